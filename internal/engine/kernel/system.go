//go:build (amd64 || arm64) && unix && !noasm

package kernel

import "golang.org/x/sys/unix"

// Supported reports whether this build can run machine code.
const Supported = true

// executable returns a copy of image that can be run and cannot be written.
//
// macOS allows this too, unless the program is signed for its hardened runtime. MAP_JIT is for
// memory that is writable and executable at once.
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
func enter(code, constants *byte, out, in *[]float64, offset int, scratch, carried *float64, steps int) uint64
