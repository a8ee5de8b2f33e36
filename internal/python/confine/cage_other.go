//go:build !(linux && (amd64 || arm64))

package confine

import (
	"fmt"
	"syscall"
)

// New returns [ErrUnavailable].
func New(Policy) (*Cage, error) {
	return nil, fmt.Errorf("%w: that needs Linux on x86-64 or ARM64", ErrUnavailable)
}

// Orders cannot be reached, as there is no cage.
func (*Cage) Orders(_, _ int) Orders { return Orders{} }

func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
