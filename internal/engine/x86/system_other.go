//go:build !amd64 || !unix || noasm

package x86

import "errors"

// Available reports whether this machine has the instruction set.
func (ISA) Available() bool { return false }

func executable([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }

func release([]byte) {}

func enter(_, _ *byte, _, _ *[]float64, _ int, _, _, _ *float64, _ int) uint64 {
	panic("x86: no kernel can have been compiled")
}
