// Package compile stands in for the front end, and refuses everything.
package compile

import (
	"errors"

	"github.com/ringfence/ringfence/internal/graph"
	"github.com/ringfence/ringfence/internal/source"
	"github.com/ringfence/ringfence/sim"
)

type Unsupported struct{ error }

func Program(source.File, sim.Signature) (*graph.Program, error) { return nil, errors.ErrUnsupported }
func Constants(source.File, ...string) (map[string]any, error)   { return nil, errors.ErrUnsupported }
