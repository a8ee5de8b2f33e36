package defense

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/compiled"
	"github.com/ringfence/ringfence/internal/graph"
	"github.com/ringfence/ringfence/internal/lanes"
	"github.com/ringfence/ringfence/sim"
)

// amend returns the model with auto's fences and patches. They are written once, as a graph: it is
// fused with a model that shows its own, and otherwise runs after each of the model's steps.
func (a *auto) amend() sim.Model {
	if len(a.memory.Fences)+len(a.memory.Patches) == 0 {
		return a.model
	}
	m := &amended{setting: a.setting}
	if program := a.fuse(); program != nil {
		m.fused, _ = compiled.New(program, engineOf(a.model)) // the model already runs on it
	}
	return m
}

func engineOf(m sim.Model) compiled.Engine {
	if named, ok := m.(interface{ Engine() string }); ok {
		return compiled.Engine(named.Engine())
	}
	return ""
}

type amended struct {
	*setting
	fused  *compiled.Model // may be nil
	after  *lanes.Func
	plain  *sim.Batch
	output sim.Columns
	spare  sim.Columns // the two flags Done, then a borrower's position
}

// Score leaves a crash to Step, which also serves a model whose graph cannot follow every lane.
func (m *amended) Score(ctx context.Context, from sim.State, p *sim.Plans, scores []float64) error {
	if m.fused != nil {
		if err := m.fused.Score(ctx, from, p, scores); err != nil || !slices.ContainsFunc(scores, math.IsNaN) {
			return err
		}
	}
	return sim.Score(ctx, struct{ sim.Model }{m}, from, p, scores)
}

func (m *amended) Step(ctx context.Context, b *sim.Batch) error {
	size := len(b.State)
	if m.after == nil {
		m.after = lanes.New(m.afterStep()...)
	}
	if m.plain == nil || cap(m.plain.Reward) < b.N {
		m.plain, m.output, m.spare = m.spec.NewBatch(b.N), sim.NewColumns(size+2, b.N), sim.NewColumns(2+len(m.spec.Position), b.N)
	}
	if err := m.model.Step(ctx, b); err != nil {
		return err
	}
	plain := b
	if len(m.memory.Patches) > 0 {
		plain = m.plain
		if err := m.stepPlain(ctx, b); err != nil {
			return err
		}
	}
	for i := range b.N {
		m.spare[0][i], m.spare[1][i] = flag(b.Done[i]), flag(plain.Done[i])
	}
	m.after.Eval(b.N, m.output, slices.Concat(b.State, b.Next, sim.Columns{b.Reward, m.spare[0]}, plain.Next, sim.Columns{plain.Reward, m.spare[1]}))
	for i := range b.N {
		if b.Crash(i) == nil {
			for j, column := range b.Next {
				column[i] = m.output[j][i]
			}
			b.Reward[i], b.Done[i] = m.output[size][i], m.output[size+1][i] != 0
		}
	}
	return nil
}

// stepPlain steps the plain dynamics from the inputs of b. A lane that crashes goes nowhere.
func (m *amended) stepPlain(ctx context.Context, b *sim.Batch) error {
	m.plain.Ask(b)
	dynamics := m.base
	for k, x := range m.memory.Borrowed {
		column := m.spare[2+k][:b.N]
		for i := range column {
			column[i] = x
		}
		m.plain.State[m.spec.Position[k]], dynamics = column, m.model
	}
	err := dynamics.Step(ctx, m.plain)
	for i := range b.N {
		if m.plain.Crash(i) != nil {
			m.plain.Next[m.spec.Position[0]][i] = math.NaN()
		}
	}
	return err
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// afterStep returns the amended outcome, from the state, the model's outcome and the plain one.
func (s *setting) afterStep() []*graph.Node {
	d, size := &drawing{setting: s}, s.memory.StateSize
	in := d.inputs(3*size + 4)
	given := func(in []*graph.Node) outcome {
		return outcome{in[:size], in[size], d.Apply(graph.Less, d.Const(0), in[size+1])}
	}
	o := d.amend(in[:size], given(in[size:]), given(in[2*size+2:]))
	return append(o.next, o.reward, o.done)
}

// fuse returns the amended program, or nil if the dynamics that it needs show none.
func (s *setting) fuse() *graph.Program {
	model, d := graph.Of(s.model), &drawing{setting: s}
	plain := model
	if len(s.memory.Patches) > 0 && s.memory.Borrowed == nil {
		plain = graph.Of(s.base)
	}
	if model == nil || plain == nil {
		return nil
	}
	state := d.inputs(model.StateSize)
	elsewhere := slices.Clone(state)
	for k, x := range s.memory.Borrowed {
		elsewhere[s.spec.Position[k]] = d.Const(x)
	}
	own, raises := d.run(model, state)
	free := own
	if len(s.memory.Patches) > 0 {
		var more *graph.Node
		free, more = d.run(plain, elsewhere)
		raises = d.Apply(graph.Or, raises, more)
	}
	o := d.amend(state, own, free)
	return &graph.Program{
		StateSize: model.StateSize, ActionSize: model.ActionSize,
		Next: o.next, Reward: o.reward, Done: o.done, Raises: []graph.Raise{{When: raises}},
	}
}
