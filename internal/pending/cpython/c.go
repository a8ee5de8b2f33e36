// Package cpython stands in for the CPython engine, and refuses everything.
package cpython

import (
	"context"
	"errors"
	"time"

	"github.com/ringfence/ringfence/internal/source"
	"github.com/ringfence/ringfence/sim"
)

type Options struct {
	Python, Dir string
	Trust       bool
	Timeout     time.Duration
	Memory      int64
}

func Open(context.Context, source.File, sim.Signature, Options) (sim.Model, error) {
	return nil, errors.ErrUnsupported
}
func Constants(context.Context, source.File, Options, ...string) (map[string]any, error) {
	return nil, errors.ErrUnsupported
}
