// Package kernel turns a vector program into machine code, and runs it. It orders the instructions and
// gives them registers, and an [ISA] encodes them.
//
// A kernel is a leaf function that uses no stack. Go cannot preempt it, so calls have to be short.
// Its memory is writable, then executable, and never both; it is unmapped when the kernel is collected.
// Nothing here checks the bounds of what a kernel reads and writes: that is for the caller.
package kernel

import (
	"errors"
	"runtime"
	"unsafe"

	"github.com/ringfence/ringfence/internal/engine/vector"
)

// An Image is the code that runs a program on a fixed number of lanes.
type Image struct {
	Lanes   int    // at most 64
	Scratch int    // the number of floats that a call needs for itself
	Bytes   []byte // the constants, then the code
	Entry   int    // where the code begins
}

// A Kernel is an image in executable memory. It is safe for concurrent use.
type Kernel struct{ Image }

// Compile assembles a program for an instruction set that is available.
// It fails where the system refuses executable memory, or if the code is too long for its branches.
func Compile(p *vector.Program, isa ISA, vectors int) (*Kernel, error) {
	k := &Kernel{Assemble(p, isa, vectors)}
	if len(k.Bytes) > isa.Reach() {
		return nil, errors.New("the code is too long")
	}
	var err error
	if k.Bytes, err = executable(k.Bytes); err != nil {
		return nil, err
	}
	isa.Flush(k.Bytes[k.Entry:])
	runtime.AddCleanup(k, release, k.Bytes)
	return k, nil
}

// Run computes the lanes from first on, and returns a bit for each one that bailed out.
//
// A loop makes so many steps, at least one. Each updates carried, which has Lanes floats for each value.
func (k *Kernel) Run(out, in [][]float64, first int, scratch, carried []float64, steps int) uint64 {
	bailouts := enter(&k.Bytes[k.Entry], &k.Bytes[0], unsafe.SliceData(out), unsafe.SliceData(in), 8*first,
		unsafe.SliceData(scratch), unsafe.SliceData(carried), steps)
	runtime.KeepAlive(k)
	return bailouts
}

// Aligned returns n zeros that start on a cache line, so that no vector straddles two.
func Aligned(n int) []float64 {
	floats := make([]float64, n+7)
	return floats[-uintptr(unsafe.Pointer(&floats[0]))%64/8:][:n]
}

// SliceSize is the distance between the slices of a [][]float64. Each begins with its address.
const SliceSize = int(unsafe.Sizeof([]float64{}))
