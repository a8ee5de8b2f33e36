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

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/envspec"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	format = "ringfence certificate"
	// Version is that of the format.
	Version = 2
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
	// IsEnvironment means that the world's text is the description of a Gymnasium environment, in JSON.
	IsEnvironment bool `json:"world_is_environment,omitempty"`
	// IsTruth means that the model is the world itself, and so is given its hidden state.
	IsTruth bool `json:"model_is_world,omitempty"`
}

// A Subject is what a proof is about.
type Subject struct {
	World, Model source.File  // with their knobs already set
	Environment  *envspec.Env // stands in for the world's text, if it is not nil
	IsTruth      bool
}

// A Source is a Python file with its hash.
type Source struct {
	source.File
	SHA256 string `json:"sha256"`
}

// New returns the certificate of a proof.
func New(s Subject, steps int, claim check.Claim) *Certificate {
	if s.Environment != nil {
		text, _ := json.Marshal(s.Environment) // its only floats are the finite bounds of actions
		s.World.Text = string(text)
	}
	if s.IsTruth {
		s.Model.Text = s.World.Text
	}
	return &Certificate{header{format, Version}, steps, claim, stored(s.World), stored(s.Model), s.Environment != nil, s.IsTruth}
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

// Verify checks a certificate. The error is for data that is no certificate of this version, or
// for a context that ended.
func Verify(ctx context.Context, data []byte) (*results.Verification, error) {
	c, err := parse(data)
	if err != nil {
		return nil, err
	}
	report, err := c.check(ctx)
	v := &results.Verification{
		Valid:   err == nil,
		Terms:   c.Terms(report.Ties, c.IsEnvironment),
		Steps:   c.Steps,
		Clauses: c.Invariant.Clauses,
		States:  len(c.Invariant.States),
		Beyond:  c.Beyond,
		World:   results.Identity{Name: c.World.Name, SHA256: c.World.Hash()},
		Model:   results.Identity{Name: c.Model.Name, SHA256: c.Model.Hash()},
		Work:    report.Work,
	}
	if err != nil {
		v.Reason = err.Error()
	}
	return v, ctx.Err()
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
		const tooNew = "the certificate has version %d, and this ringfence reads up to %d; use a newer one"
		return nil, fmt.Errorf(tooNew, c.Version, Version)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a reader would take such a field for something that was checked
	if err = decoder.Decode(&c); err == nil {
		err = checkKeys(json.NewDecoder(bytes.NewReader(data)))
	}
	if err != nil {
		return nil, fmt.Errorf("not a certificate: %w", err)
	}
	return &c, nil
}

// checkKeys refuses a repeated field: a reader might take it from one place, and the decoder from another.
func checkKeys(d *json.Decoder) error {
	opening, err := d.Token()
	if _, nested := opening.(json.Delim); !nested {
		return err
	}
	var keys []string
	for d.More() {
		if opening == json.Delim('{') {
			token, _ := d.Token() // the text has been decoded once
			key := fmt.Sprint(token)
			if slices.ContainsFunc(keys, func(seen string) bool { return strings.EqualFold(seen, key) }) {
				return fmt.Errorf("it has %.40q twice", key)
			}
			keys = append(keys, key)
		}
		if err := checkKeys(d); err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}

func (c *Certificate) compileWorld() (spec sim.Spec, world *graph.Program, err error) {
	if !c.IsEnvironment {
		return compile.World(c.World.File)
	}
	// The compiler takes a description to be of real objects, and an edited one need not be.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the description of the environment is malformed: %v", cause)
		}
	}()
	var env envspec.Env
	if err := json.Unmarshal([]byte(c.World.Text), &env); err != nil {
		return sim.Spec{}, nil, err
	}
	compiled, err := compile.Environment(&env)
	if err != nil {
		return sim.Spec{}, nil, err
	}
	return compiled.Spec, compiled.Program, nil
}

func (c *Certificate) check(ctx context.Context) (none check.Report, err error) {
	for _, s := range []Source{c.World, c.Model} {
		if len(s.Text) > source.MaxSize && (!c.IsEnvironment || s.Text != c.World.Text) {
			return none, fmt.Errorf("the source %.200q is larger than the limit of %d MiB", s.Name, source.MaxSize>>20)
		}
		if s.SHA256 != s.Hash() {
			return none, fmt.Errorf("the source %.200q does not match its hash", s.Name)
		}
	}
	if c.IsTruth && c.Model.Text != c.World.Text {
		return none, errors.New("the model is said to be the world, and their sources differ")
	}
	spec, world, err := c.compileWorld()
	model := world
	if err == nil && !c.IsTruth {
		model, err = compile.Program(c.Model.File, spec.Signature)
	}
	if err != nil {
		return none, fmt.Errorf("the sources do not compile: %w", err)
	}
	if c.Steps < spec.Horizon {
		return none, fmt.Errorf("it covers %d steps, and an episode has %d", c.Steps, spec.Horizon)
	}
	return check.Check(ctx, check.Problem{World: world, Model: model, Spec: spec, Steps: c.Steps}, c.Claim)
}
