//go:build !(amd64 || arm64) || !unix || noasm

package kernel

import "errors"

// Supported reports whether this build can run machine code.
const Supported = false

func executable([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }

func release([]byte) {}

func enter(_, _ *byte, _, _ *[]float64, _ int, _, _ *float64, _ int) uint64 {
	panic("kernel: none can have been compiled")
}
