// Package x86 encodes kernels for AVX2 and AVX-512.
package x86

import (
	"math"

	"golang.org/x/sys/cpu"

	"github.com/ringfence/ringfence/internal/engine/kernel"
	"github.com/ringfence/ringfence/internal/engine/vector"
)

// An isa is named by the number of lanes in its vectors.
type isa int

// The instruction sets, each a [kernel.ISA].
const (
	AVX2   isa = 4 // with FMA
	AVX512 isa = 8 // F and DQ
)

func (s isa) Lanes() int     { return int(s) }
func (s isa) Registers() int { return 4 * int(s) }
func (isa) Reach() int       { return math.MaxInt32 }

func (s isa) Available() bool {
	if s == AVX512 {
		return kernel.Supported && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
	}
	return kernel.Supported && cpu.X86.HasAVX2 && cpu.X86.HasFMA
}

func (isa) InMemory(op vector.Op, arg int) bool { return arg == 1 || op == vector.MulAdd && arg == 2 }
func (isa) Overwrites(vector.Op, int) bool      { return true }

func (s isa) Encoder(*vector.Program) kernel.Encoder { return &encoder{isa: s} }

func (isa) Flush([]byte) {} // the processor keeps its caches in step
