package load

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/gym"
	"github.com/ringfence/ringfence/sim"
)

// Gym loads a Gymnasium environment, compiled if it can be. Its knobs are arguments of
// gymnasium.make, but engine=cpython forbids compiling.
func Gym(ctx context.Context, n Name, o Options) (Loaded, sim.Spec, error) {
	arguments := map[string]string{}
	for _, s := range n.Settings {
		arguments[s.Knob] = s.Value
	}
	var why error
	if arguments["engine"] == CPython {
		delete(arguments, "engine")
		why = errors.New("the knob engine")
	} else if arguments["restore"] == "replay" {
		why = errors.New("the knob restore")
	}
	env, err := gym.Open(ctx, n.ID, arguments, o.Python)
	if err != nil {
		return Loaded{}, sim.Spec{}, err
	}
	w := sim.World{Model: env, Spec: env.Spec()}
	if err := w.Complete(); err != nil {
		return Loaded{}, w.Spec, errors.Join(fmt.Errorf("%s: %w", gym.Name(n.ID), err), env.Close())
	}
	if why == nil {
		var s *simulator
		if s, why = newSimulator(ctx, env, o); why == nil {
			spec := w.Spec
			spec.Signature, spec.Hidden, spec.Rounding.Unrounder = s.Spec.Signature, s.Spec.Hidden, s
			spec.Lister = s.Traits().Lister
			return Loaded{Model: s, Note: s.note(), Env: s.Env, Interpreted: &w}, spec, nil
		}
	}
	if ctx.Err() != nil {
		return Loaded{}, w.Spec, errors.Join(ctx.Err(), env.Close())
	}
	return Loaded{Model: env, Note: fmt.Sprintf("not compiled because of %v; %s", why, env.Restoring())}, w.Spec, nil
}

// A simulator is a compiled environment, with the real one behind it for whatever the graph cannot follow.
type simulator struct {
	*compile.Simulator
	*escaping
	env     *gym.World
	judge   *gym.Judge
	starter *stepper.Starter // nil if only Python can draw its starts
	unround *lanes.Func
	checked int // steps
}

func newSimulator(ctx context.Context, env *gym.World, o Options) (*simulator, error) {
	described, err := env.Describe(ctx)
	if err != nil {
		return nil, err
	}
	compiled, err := compile.Environment(described)
	if err != nil {
		return nil, err
	}
	p := compiled.Program
	s := &simulator{Simulator: compiled, env: env, judge: env.Judge(compiled.Places, len(p.Hidden), scripts(p))}
	s.starter, s.unround = stepper.NewStarter(p.Start), lanes.New(unrounded(p)...)
	open := func(context.Context, error) (Loaded, error) { return Loaded{Model: s.judge}, nil }
	if s.escaping, err = newEscaping(p, o.compiledEngine(), open); err != nil {
		return nil, err
	}
	return s, s.check(ctx)
}

// scripts returns the function that gives the real environment the draws of a program; see [gym.Script].
func scripts(p *graph.Program) gym.Script {
	var b graph.Builder
	var roots []*graph.Node
	for k, d := range b.Inline(p, nil).Draws {
		x := b.Input(p.FirstDraw() + k)
		if d.IsWhole() {
			x = b.Apply(graph.Div, b.Apply(graph.Add, x, b.Const(0.5)), b.Const(d.High+1))
		}
		roots = append(roots, b.Apply(graph.Select, d.When, x, b.Const(math.NaN())))
	}
	f := lanes.Machine{}.Func(roots...)
	return func(b *sim.Batch) sim.Columns {
		script := sim.NewColumns(len(roots), b.N)
		if len(roots) > 0 {
			f.Eval(b.N, script, slices.Concat(b.State, b.Action, b.Hidden, stepper.DrawsOf(p, b)))
		}
		return script
	}
}

func (s *simulator) note() string {
	return fmt.Sprintf("compiled, and %d of its steps checked against the real environment; %s", s.checked, s.env.Episodes())
}

func (s *simulator) Close() error { return s.env.Close() }

// Traits implements [sim.Engine].
func (s *simulator) Traits() sim.Traits {
	t := s.escaping.Traits()
	t.Original = s.judge
	return t
}

// Reset implements [sim.Resetter].
func (s *simulator) Reset(ctx context.Context, seeds []uint64) ([]sim.State, error) {
	if s.starter == nil {
		return s.judge.Reset(ctx, seeds)
	}
	states := make([]sim.State, len(seeds))
	for i, seed := range seeds {
		var ok bool
		if states[i], ok = s.starter.Start(seed); !ok {
			drawn, err := s.judge.Reset(ctx, seeds[i:i+1])
			if err != nil {
				return nil, err
			}
			states[i] = drawn[0]
		}
	}
	return states, nil
}

// unrounded returns the observation before its last rounding, in terms of the program's inputs.
// That is NaN throughout if the environment also rounds along the way.
func unrounded(p *graph.Program) []*graph.Node {
	bare := func(n *graph.Node) *graph.Node {
		if n.Op == graph.Float32 {
			return n.Args[0]
		}
		return n
	}
	inner := slices.Concat(p.Hidden, lists.Map(p.Next, bare))
	var b graph.Builder
	nodes := slices.Repeat([]*graph.Node{b.Const(math.NaN())}, p.StateSize)
	if roundsToFloat32(inner...) {
		return nodes
	}
	for j := range nodes {
		if p.Next[j].Op != graph.Float32 {
			nodes[j] = b.Input(j)
		} else if shown := p.Observation[j]; shown != nil {
			nodes[j] = b.Rebuild([]*graph.Node{bare(shown)}, nil)[0]
		}
	}
	return nodes
}

func roundsToFloat32(roots ...*graph.Node) bool {
	return slices.ContainsFunc(graph.Sorted(roots...), func(n *graph.Node) bool { return n.Op == graph.Float32 })
}

// Unround implements [sim.Unrounder].
func (s *simulator) Unround(_ context.Context, states []sim.State) ([][]float64, error) {
	b := s.Spec.NewBatch(len(states))
	for lane, state := range states {
		b.SetState(lane, state)
	}
	s.unround.Eval(b.N, b.Next, slices.Concat(b.State, b.Action, b.Hidden))
	return lists.Make(b.N, b.Next.Row), nil
}
