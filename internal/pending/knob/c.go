// Package knob stands in for the knobs, and refuses everything.
package knob

import (
	"errors"

	"github.com/ringfence/ringfence/internal/source"
)

type Knob struct{ Name, Value, Comment string }

func List(source.File) ([]Knob, error)                    { return nil, errors.ErrUnsupported }
func Set(f source.File, _, _ string) (source.File, error) { return f, errors.ErrUnsupported }
