//go:build amd64 && unix && !noasm

package x86

import (
	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"
)

// Available reports whether this machine has the instruction set.
func (isa ISA) Available() bool {
	if isa == AVX512 {
		return cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
	}
	return cpu.X86.HasAVX2 && cpu.X86.HasFMA
}

// executable returns a copy of image that can be run and cannot be written.
func executable(image []byte) ([]byte, error) {
	mapped, err := unix.Mmap(-1, 0, len(image), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	copy(mapped, image)
	if err := unix.Mprotect(mapped, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		release(mapped)
		return nil, err
	}
	return mapped, nil
}

func release(mapped []byte) { _ = unix.Munmap(mapped) } // a failure only keeps the memory

//go:noescape
func enter(code, constants *byte, out, in *[]float64, offset int, scratch, now, next *float64, steps int) uint64
