// Package x86 turns a vector program into machine code for AVX2 or AVX-512, and runs it.
//
// A kernel is a leaf function that uses no stack. Go cannot preempt it, so calls have to be short.
// Its memory is writable, then executable, and never both; it is unmapped when the kernel is collected.
// Nothing here checks the bounds of what a kernel reads and writes: that is for the caller.
package x86

import (
	"runtime"
	"unsafe"

	"github.com/ringfence/ringfence/internal/engine/vector"
)

// An ISA is an instruction set, named by the number of lanes in its vectors.
type ISA int

// The instruction sets.
const (
	AVX2   ISA = 4 // with FMA
	AVX512 ISA = 8 // F and DQ
)

func (isa ISA) registers() int { return 4 * int(isa) }
func (isa ISA) bytes() int     { return 8 * int(isa) }

// A Kernel runs a program on a fixed number of lanes. It is safe for concurrent use.
type Kernel struct {
	Lanes   int // at most 64
	Scratch int // the number of floats that a call needs for itself

	image []byte // the constants, then the code
	entry int
}

// Compile returns a kernel that interleaves so many vectors, to hide the latency of each.
// It fails where the system refuses executable memory.
func Compile(p *vector.Program, isa ISA, vectors int) (*Kernel, error) {
	k := assemble(p, isa, vectors)
	var err error
	if k.image, err = executable(k.image); err != nil {
		return nil, err
	}
	runtime.AddCleanup(k, release, k.image)
	return k, nil
}

// Run computes the lanes from first on, and returns a bit for each one that bailed out.
//
// A loop makes so many steps, at least one. They go back and forth between now and next, which
// hold Lanes floats for each carried value, so the result is in next if the number is odd.
func (k *Kernel) Run(out, in [][]float64, first int, scratch, now, next []float64, steps int) uint64 {
	bailouts := enter(&k.image[k.entry], &k.image[0], unsafe.SliceData(out), unsafe.SliceData(in), 8*first,
		unsafe.SliceData(scratch), unsafe.SliceData(now), unsafe.SliceData(next), steps)
	runtime.KeepAlive(k)
	return bailouts
}

// Aligned returns n zeros that start on a cache line, so that no vector straddles two.
func Aligned(n int) []float64 {
	floats := make([]float64, n+7)
	return floats[-uintptr(unsafe.Pointer(&floats[0]))%64/8:][:n]
}

// columnSize is the distance between the slices of a [][]float64. Each begins with its address.
const columnSize = int(unsafe.Sizeof([]float64{}))
