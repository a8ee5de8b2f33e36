// Package gym stands in for Gymnasium worlds, and refuses everything.
package gym

import (
	"context"
	"errors"

	"github.com/ringfence/ringfence/internal/pending/cpython"
	"github.com/ringfence/ringfence/sim"
)

type World interface {
	sim.Model
	Spec() sim.Spec
	Close() error
	Restoring() string
}

func Open(context.Context, string, map[string]string, cpython.Options) (World, error) {
	return nil, errors.ErrUnsupported
}
