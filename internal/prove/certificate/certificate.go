// Package certificate stores a proof with all that is needed to check it again.
//
// A certificate is untrusted input. Checking compiles its two sources, runs neither in Python,
// looks for no invariant and does bounded work. A valid certificate speaks only of the sources
// inside it: compare their hashes with those of the files that you care about.
package certificate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/invariant"
	"github.com/ringfence/ringfence/internal/python/compile"
)

const (
	format = "ringfence certificate"
	// Version is that of the format.
	Version = 1
	// MaxSize is the most bytes that a certificate may have.
	MaxSize = 128 << 20
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// A Certificate claims that a model equals a world on every transition of the first Steps steps.
type Certificate struct {
	header
	Steps int `json:"steps"`
	check.Claim
	World Source `json:"world"`
	Model Source `json:"model"`
}

// A Source is a Python file with its hash.
type Source struct {
	source.File
	SHA256 string `json:"sha256"`
}

// New returns the certificate of a proof about these sources, with their knobs already set.
func New(world, model source.File, steps int, result invariant.Result) (*Certificate, error) {
	if !result.Proved {
		return nil, errors.New("there is no proof to write a certificate for")
	}
	return &Certificate{header{format, Version}, steps, result.Claim, stored(world), stored(model)}, nil
}

func stored(f source.File) Source {
	f.Text = string([]rune(f.Text)) // as JSON will have it, should a comment not be UTF-8
	return Source{f, f.Hash()}
}

// Marshal returns the certificate as JSON.
func (c *Certificate) Marshal() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // formulas are full of < and >
	if len(c.Invariant.States) == 0 {
		encoder.SetIndent("", "  ")
	}
	err := encoder.Encode(c)
	return out.Bytes(), err
}

// A Report is the outcome of [Verify]. Unless it is Valid, the rest is only what was claimed.
type Report struct {
	Valid    bool           `json:"valid"`
	Reason   string         `json:"reason,omitempty"` // why it is not valid
	Equality check.Equality `json:"equality"`
	Steps    int            `json:"steps"`
	Clauses  []string       `json:"clauses,omitempty"`
	States   int            `json:"states,omitempty"` // how many the invariant lists
	Beyond   *check.Point   `json:"beyond,omitempty"`
	World    Identity       `json:"world"`
	Model    Identity       `json:"model"`
	Work     int            `json:"work"`
}

// An Identity says which file a certificate is about.
type Identity struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// Verify checks a certificate. The error is for data that is no certificate of this version, or
// for a context that ended.
func Verify(ctx context.Context, data []byte) (Report, error) {
	c, err := parse(data)
	if err != nil {
		return Report{}, err
	}
	report := Report{
		Equality: c.Equality, Steps: c.Steps, Clauses: c.Invariant.Clauses, States: len(c.Invariant.States), Beyond: c.Beyond,
		World: Identity{c.World.Name, c.World.Hash()}, Model: Identity{c.Model.Name, c.Model.Hash()},
	}
	if report.Work, err = c.check(ctx); err != nil {
		report.Reason = err.Error()
	}
	report.Valid = err == nil
	return report, ctx.Err()
}

func parse(data []byte) (*Certificate, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("the certificate is larger than the limit of %d MiB", MaxSize>>20)
	}
	data, err := io.ReadAll(source.Decode(bytes.NewReader(data)))
	var c Certificate
	if err == nil {
		err = json.Unmarshal(data, &c.header)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("not a certificate: %w", err)
	case c.Format != format || c.Version < 1:
		return nil, fmt.Errorf(`not a certificate: it needs "format": %q and a "version"`, format)
	case c.Version > Version:
		return nil, fmt.Errorf("the certificate has version %d, and this ringfence reads up to %d; use a newer one", c.Version, Version)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a reader would take such a field for something that was checked
	if err := decoder.Decode(&c); err != nil {
		return nil, fmt.Errorf("not a certificate: %w", err)
	}
	if key := repeatedKey(gjson.ParseBytes(data)); key != "" {
		return nil, fmt.Errorf("not a certificate: it has %.40q twice", key)
	}
	return &c, nil
}

// repeatedKey finds a field that a reader might take from one place, and the decoder from another.
func repeatedKey(value gjson.Result) (repeated string) {
	var keys []string
	if value.Type == gjson.JSON {
		value.ForEach(func(key, inner gjson.Result) bool {
			if repeated = repeatedKey(inner); value.IsObject() {
				if slices.ContainsFunc(keys, func(seen string) bool { return strings.EqualFold(seen, key.Str) }) {
					repeated = key.Str
				}
				keys = append(keys, key.Str)
			}
			return repeated == ""
		})
	}
	return repeated
}

func (c *Certificate) check(ctx context.Context) (work int, err error) {
	for _, s := range []Source{c.World, c.Model} {
		if len(s.Text) > source.MaxSize {
			return 0, fmt.Errorf("the source %.200q is larger than the limit of %d MiB", s.Name, source.MaxSize>>20)
		}
		if s.SHA256 != s.Hash() {
			return 0, fmt.Errorf("the source %.200q does not match its hash", s.Name)
		}
	}
	spec, world, model, err := compile.Pair(c.World.File, c.Model.File)
	if err != nil {
		return 0, fmt.Errorf("the sources do not compile: %w", err)
	}
	if c.Steps < spec.Horizon {
		return 0, fmt.Errorf("it covers %d steps, and an episode has %d", c.Steps, spec.Horizon)
	}
	return check.Check(ctx, check.Problem{World: world, Model: model, Spec: spec, Steps: c.Steps}, c.Claim)
}
