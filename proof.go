package ringfence

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/prove/certificate"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/invariant"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// An Equality says in what sense a proof shows a model to equal its world.
type Equality = results.Equality

// The equalities that a proof can show.
const (
	Bits  = results.Bits  // every planner plays identically
	Reals = results.Reals // the proof used algebra, so rounding may still part the two
	// WithinTolerance means that rounding to float32 is all that parts them, by no more than the gate allows.
	WithinTolerance = results.WithinTolerance
	Distribution    = results.Distribution // the two draw in different ways, with the same chances
)

// A Proof shows that a model equals the world on everything reachable.
type Proof struct {
	results.Terms
	// Invariant holds at the start, every action keeps it, and on it the two agree.
	Invariant []string `json:"invariant"`
	// Beyond is a transition out of reach on which the model is wrong, if one was found.
	Beyond *Case `json:"beyond,omitempty"`

	subject certificate.Subject
	steps   int
	found   invariant.Result
}

// Allows reports whether a state lies in the proved region, which holds every reachable one.
func (p *Proof) Allows(state []float64) bool { return p.found.Contains(state) }

// Certificate returns the proof as self-contained JSON, for [Verify].
func (p *Proof) Certificate() ([]byte, error) {
	return certificate.New(p.subject, p.steps, p.found.Claim).Marshal()
}

// A Verification says whether a certificate holds, and which sources it is about.
type Verification = results.Verification

// Verify checks the certificate in a file. It runs no Python and searches for nothing.
func Verify(ctx context.Context, path string) (*Verification, error) {
	data, err := source.Head(path, certificate.MaxSize+1)
	if err != nil {
		return nil, err
	}
	report, err := certificate.Verify(ctx, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

// beyondDraws is how many times a step beyond reach is tried, when it depends on chance.
const beyondDraws = 1024

func (r *reacher) prove(ctx context.Context) error {
	w, m, result := r.world, r.model, r.result
	problem := r.problem()
	if problem.World == nil || problem.Model == nil {
		result.Tried = append(result.Tried, "no proof was attempted, since that needs both the world and the model compiled")
		return nil
	}
	found, err := invariant.Find(ctx, problem)
	if err != nil || !found.Proved {
		result.Tried = append(result.Tried, found.Tried)
		return err
	}
	if (found.Equality == Reals || found.Equality == Distribution) && !check.AllowsRounding(r.options.Tolerance, w.Spec) {
		const tried = "the model equals the world in exact arithmetic, but that allows errors of %g, and the tolerance is tighter"
		result.Tried = append(result.Tried, fmt.Sprintf(tried, check.Tolerance))
		return nil
	}
	subject := certificate.Subject{World: w.Source, Model: m.Source, Environment: w.env, IsTruth: problem.IsTruth()}
	subject.World.Name = cmp.Or(w.Source.Name, w.Name)
	subject.Model.Name = cmp.Or(m.Source.Name, m.Name)
	result.Status = Unreachable
	terms := found.Terms(found.Ties, w.env != nil)
	result.Proof = &Proof{Terms: terms, Invariant: found.Lines, subject: subject, steps: result.Steps, found: found}
	// The search that follows looks for ties that are common. A long one would meet a float32's by luck.
	if found.Equality == WithinTolerance && r.options.Budget == newBudget(w, m).searchSteps() {
		r.options.Budget /= 10
	}
	if found.Beyond == nil {
		return nil
	}
	// The engines, and not only the prover, must see the error there.
	state, size := found.Beyond.State, w.Spec.State.Size()
	start := sim.State{X: state[:size:size], Hidden: state[size:]}
	routes := []sim.Route{{Start: start, Actions: [][]float64{found.Beyond.Action[:len(w.Spec.Actions)]}}}
	for i := 0; i < beyondDraws && len(found.Beyond.Action) > len(w.Spec.Actions); i++ {
		routes = append(routes, routes[0])
		routes[i].Start.Noise = start.Noise.Fork(i)
	}
	cases, err := gate.Routes(ctx, w.Truth(), gate.NewChecker(w.Spec, m.Sim, r.options.Tolerance).ListAgainst(w.Sim), routes)
	result.Beyond = cmp.Or(cases...)
	return err
}

// problem has a nil World or Model where that side cannot be proved about.
func (r *reacher) problem() check.Problem {
	return check.Problem{
		World: r.world.provable(), Model: graph.Of(r.model.Sim), Spec: r.world.Spec, Steps: r.result.Steps,
		Tolerance: r.options.Tolerance, Unrounded: r.world.Spec.Rounding.Unrounder != nil,
	}
}

// searchCrash looks for a witness of a crash, unless it is proved that there is none.
func (r *reacher) searchCrash(ctx context.Context) error {
	if problem := r.problem(); problem.World != nil && problem.Model != nil {
		if proved, err := invariant.Crashless(ctx, problem); proved || err != nil {
			return err
		}
	}
	return r.search(ctx, nil, true)
}

// provable returns the world's program, if that and the spec say all that an episode can do.
func (w *World) provable() *graph.Program {
	program := graph.Of(w.Sim)
	if _, resets := w.Sim.(sim.Resetter); resets && program != nil && program.Start == nil {
		return nil
	}
	return program
}

// isSettled reports whether there is a proof that leaves no witness to look for.
func (r *reacher) isSettled() bool { return r.result.Proof != nil && !r.result.Ties }

func (r *reacher) enclose(ctx context.Context) error {
	world := r.world.provable()
	if world == nil || world.Legal != nil {
		return nil
	}
	sealed, err := invariant.Enclosed(ctx, world, r.world.Spec, r.result.Steps)
	if sealed.Proved {
		r.result.Enclosed, r.result.Enclosure = Proved, sealed.Description
	}
	return err
}
