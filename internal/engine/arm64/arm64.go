// Package arm64 encodes kernels for NEON, which every 64-bit ARM processor has.
//
// The code keeps to x0–x11 and the vector registers, all of which Go expects a call to overwrite. It leaves alone the
// stack pointer, the goroutine in x28, the frame pointer, and x18, which is the system's. So a signal may come at any time.
package arm64

import (
	"github.com/ringfence/ringfence/internal/engine/kernel"
	"github.com/ringfence/ringfence/internal/engine/vector"
)

// NEON has two lanes in a vector.
var NEON kernel.ISA = neon{}

type neon struct{}

func (neon) Lanes() int      { return 2 }
func (neon) Registers() int  { return spare }
func (neon) Reach() int      { return 1 << 27 }
func (neon) Available() bool { return kernel.Supported && canFlush }

// A fused product is added in place. So its addend has to be copied unless it dies there, and may as well be loaded.
func (neon) InMemory(op vector.Op, arg int) bool   { return op == vector.MulAdd && arg == 2 }
func (neon) Overwrites(op vector.Op, arg int) bool { return op != vector.MulAdd || arg == 2 }

func (neon) Encoder(p *vector.Program) kernel.Encoder { return &encoder{program: p} }

func (neon) Flush(code []byte) { flush(code) }
