// Package confine keeps untrusted Python from touching anything but its pipes.
//
// The cage is built here, as a Landlock ruleset and a seccomp filter. The interpreter steps into
// it by running [Script] before any untrusted code. So the Go process is never restricted or
// re-executed, needs no privilege, and may be anyone's binary.
//
// A confined process can still learn that a path exists, and its size. Kernel bugs and timing
// channels are out of scope.
package confine

import (
	_ "embed"
	"errors"
	"os"
)

// Script is the Python module whose enter(orders) confines the process that calls it.
//
//go:embed ringfence_confine.py
var Script string

// ErrUnavailable means that this system cannot confine a process.
var ErrUnavailable = errors.New("this system cannot confine Python code")

// A Cage is a policy in the kernel's terms.
type Cage struct {
	// Ruleset must be inherited by the process, and closed by the caller.
	Ruleset *os.File
	grant
}

// Orders are the argument of the script's enter function.
type Orders struct {
	Ruleset  int    `json:"ruleset"`  // the descriptor of the Landlock ruleset
	Restrict int    `json:"restrict"` // the number of the system call that enforces it
	Filter   []byte `json:"filter"`   // the seccomp program
}
