package ringfence

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/prove/certificate"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/invariant"
	"github.com/ringfence/ringfence/sim"
)

// The equalities that a proof can show.
const (
	Bits  = check.Bits  // every planner plays identically
	Reals = check.Reals // the proof used algebra, so rounding may still part the two
)

// A Proof shows that a model equals the world on everything reachable.
type Proof struct {
	Equality check.Equality `json:"equality"`
	// Invariant holds at the start, every action keeps it, and on it the two agree.
	Invariant []string `json:"invariant"`
	// Beyond is a transition out of reach on which the model is wrong, if one was found.
	Beyond *Case `json:"beyond,omitempty"`

	world, model Source
	steps        int
	found        invariant.Result
}

// Allows reports whether a state lies in the proved region, which holds every reachable one.
func (p *Proof) Allows(state []float64) bool { return p.found.Contains(state) }

// Certificate returns the proof as self-contained JSON, for [Verify].
func (p *Proof) Certificate() ([]byte, error) {
	c, err := certificate.New(p.world, p.model, p.steps, p.found)
	if err != nil {
		return nil, err
	}
	return c.Marshal()
}

// A Verification says whether a certificate holds, and which sources it is about.
type Verification = certificate.Report

// Verify checks the certificate in a file. It runs no Python and searches for nothing.
func Verify(ctx context.Context, path string) (*Verification, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(source.Decode(f), certificate.MaxSize+1))
	if err != nil {
		return nil, err
	}
	report, err := certificate.Verify(ctx, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &report, nil
}

func (r *reacher) prove(ctx context.Context) error {
	w, m, result := r.world, r.model, r.result
	problem := check.Problem{World: graph.Of(w.Sim), Model: graph.Of(m.Sim), Spec: w.Spec, Steps: result.Steps}
	if problem.World == nil || problem.Model == nil {
		result.Tried = append(result.Tried, "no proof was attempted, since that needs both the world and the model compiled")
		return nil
	}
	found, err := invariant.Find(ctx, problem)
	if err != nil || !found.Proved {
		result.Tried = append(result.Tried, found.Tried)
		return err
	}
	result.Status = Unreachable
	result.Proof = &Proof{Equality: found.Equality, Invariant: found.Lines, world: w.Source, model: m.Source, steps: result.Steps, found: found}
	if point := found.Beyond; point != nil {
		// The engines, and not only the prover, must see the error there.
		step := sim.Route{Start: sim.State{X: point.State}, Actions: [][]float64{point.Action}}
		var cases []*Case
		if cases, err = gate.Routes(ctx, w.Truth(), gate.NewChecker(w.Spec, m.Sim, r.options.Tolerance), []sim.Route{step}); err == nil {
			result.Beyond = cases[0]
		}
	}
	return err
}

// isSettled reports whether there is a proof that leaves no room for an error of the size in
// question. One over the reals allows for rounding, which a tight tolerance does not.
func (r *reacher) isSettled() bool {
	p := r.result.Proof
	return p != nil && (p.Equality == Bits || slices.Min(r.options.Tolerance.Abs) >= check.Tolerance)
}

func (r *reacher) enclose(ctx context.Context) error {
	world := graph.Of(r.world.Sim)
	if world == nil {
		return nil
	}
	sealed, err := invariant.Enclosed(ctx, world, r.world.Spec, r.result.Steps)
	if sealed.Proved {
		r.result.Enclosed, r.result.Enclosure = Proved, sealed.Description
	}
	return err
}
