// Package compiled runs a [graph.Program] as a [sim.Model].
package compiled

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/graph"
	"github.com/ringfence/ringfence/internal/lanes"
	"github.com/ringfence/ringfence/sim"
)

// An Engine is "native", "portable", "avx2" or "avx512", or empty for the best available.
type Engine = lanes.Engine

// A Model is a program that is ready to run. It is safe for concurrent use.
type Model struct {
	program *graph.Program
	step    *lanes.Func
}

// New returns p on the engine e, or an error if this machine lacks it.
func New(p *graph.Program, e Engine) (*Model, error) {
	roots := append(slices.Clone(p.Next), p.Reward, p.Done)
	for _, r := range p.Raises {
		roots = append(roots, r.When)
	}
	return &Model{p, lanes.New(roots...)}, e.Check()
}

// Program returns the graph that m runs.
func (m *Model) Program() *graph.Program { return m.program }

// Engine returns "native" or "portable".
func (m *Model) Engine() string { return "portable" }

// Step implements [sim.Model]. A lane's fault is the first [*graph.Raise] that holds.
func (m *Model) Step(_ context.Context, b *sim.Batch) error {
	flags := sim.NewColumns(1+len(m.program.Raises), b.N)
	m.step.Eval(b.N, slices.Concat(b.Next, sim.Columns{b.Reward}, flags), slices.Concat(b.State, b.Action))
	for i := range b.N {
		b.Done[i], b.Fault[i] = flags[0][i] != 0, nil
		if r := slices.IndexFunc(flags[1:], func(c []float64) bool { return c[i] != 0 }); r >= 0 {
			b.Fault[i] = &m.program.Raises[r]
		}
	}
	return nil
}

// Score implements [sim.Scorer].
func (m *Model) Score(ctx context.Context, from sim.State, p *sim.Plans, scores []float64) error {
	return sim.Score(ctx, struct{ sim.Model }{m}, from, p, scores)
}
