package defense

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// A rule gives the outcome of a step from the model's own and that of the plain dynamics.
type rule func(d *builder, state []*graph.Node, own, plain outcome) outcome

// An amended model follows a rule. The rule is written once, as a graph: it is fused with dynamics
// that show their own, and otherwise runs after each of their steps.
type amended struct {
	*setting
	rule  rule
	extra int            // components that the rule adds to a state, for its caller to fill in
	fused *stepper.Model // may be nil

	after      *lanes.Func
	own, plain *sim.Batch
	done       sim.Columns // own, plain and amended
	borrowed   sim.Columns
}

func (s *setting) amend(r rule, extra int) *amended {
	m := &amended{setting: s, rule: r, extra: extra}
	if program := m.fuse(); program != nil {
		engine := stepper.Engine(sim.TraitsOf(s.model).Engine)
		m.fused, _ = stepper.New(program, engine) // the model already runs on it
	}
	return m
}

// fuse returns the amended program, or nil if the dynamics that it needs show none.
func (m *amended) fuse() *graph.Program {
	model, d := graph.Of(m.model), &builder{setting: m.setting}
	plain := model
	if len(m.memory.Patches) > 0 && m.memory.Borrowed == nil {
		plain = graph.Of(m.base)
	}
	if model == nil || plain == nil || len(model.Hidden)+len(plain.Hidden) > 0 {
		return nil
	}
	size, draws := model.StateSize+m.extra, model.Draws
	sameLaw := func(x, y graph.Draw) bool { return x.Law == y.Law && x.High == y.High }
	if len(plain.Draws) > 0 && !slices.EqualFunc(plain.Draws, draws, sameLaw) {
		return nil
	}
	all := d.inputs(size + model.ActionSize + len(draws))
	inputs := slices.Concat(all[:model.StateSize], all[size:])
	own := d.run(model, inputs)
	for k, x := range m.memory.Borrowed {
		inputs[m.spec.Position[k]] = d.Const(x)
	}
	o, raises := m.rule(d, all[:size], own, d.run(plain, inputs)), d.Bool(false)
	for _, when := range o.raises {
		raises = d.Apply(graph.Or, raises, when)
	}
	draws = slices.Clone(draws)
	for k := range draws {
		draws[k].When = d.Bool(true)
	}
	return &graph.Program{
		StateSize: size, ActionSize: model.ActionSize, Draws: draws,
		Next: append(o.next, all[model.StateSize:size]...), Reward: o.reward, Done: o.done, Raises: []graph.Raise{{When: raises}},
	}
}

func (m *amended) Score(ctx context.Context, from sim.State, p *sim.Plans, scores []float64) error {
	if m.fused != nil {
		if err := m.fused.Score(ctx, from, p, scores); err != nil || !crashed(scores) {
			return err
		}
	}
	return sim.ScoreBySteps(ctx, m, from, p, scores)
}

func (m *amended) Step(ctx context.Context, b *sim.Batch) error {
	size := m.memory.StateSize
	if m.after == nil {
		m.after = lanes.New(m.afterStep()...)
	}
	if m.own == nil || cap(m.own.Reward) < b.N {
		m.own, m.plain = m.spec.NewBatch(b.N), m.spec.NewBatch(b.N)
		m.done, m.borrowed = sim.NewColumns(3, b.N), sim.NewColumns(len(m.memory.Borrowed), b.N)
	}
	m.own.Ask(b)
	if err := m.model.Step(ctx, m.own); err != nil {
		return err
	}
	own, plain := m.own, m.own
	if len(m.memory.Patches) > 0 {
		plain = m.plain
		if err := m.stepPlain(ctx, b); err != nil {
			return err
		}
	}
	for i := range b.N {
		m.done[0][i], m.done[1][i] = flag(own.Done[i]), flag(plain.Done[i])
	}
	m.after.Eval(b.N, slices.Concat(b.Next[:size], sim.Columns{b.Reward, m.done[2]}),
		slices.Concat(own.Next, sim.Columns{own.Reward, m.done[0]}, plain.Next, sim.Columns{plain.Reward, m.done[1]}, b.State))
	for i := range b.N {
		b.Done[i], b.Fault[i], b.NextHandle[i] = m.done[2][i] != 0, own.Crash(i), own.NextHandle[i]
	}
	copy(b.Truncated, own.Truncated)
	for j, column := range b.NextHidden {
		copy(column, own.NextHidden[j])
	}
	return nil
}

// stepPlain steps the plain dynamics from the inputs of b. Where they crash, the model's own step stands.
func (m *amended) stepPlain(ctx context.Context, b *sim.Batch) error {
	m.plain.Ask(b)
	dynamics := m.base
	for k, x := range m.memory.Borrowed {
		column := m.borrowed[k][:b.N]
		for i := range column {
			column[i] = x
		}
		m.plain.State[m.spec.Position[k]], dynamics = column, m.model
	}
	err := dynamics.Step(ctx, m.plain)
	for i := range b.N {
		if m.plain.Crash(i) == nil {
			continue
		}
		m.plain.Next.SetRow(i, m.own.Next.Row(i))
		m.plain.Reward[i], m.plain.Done[i] = m.own.Reward[i], m.own.Done[i]
		if m.memory.Borrowed != nil {
			m.plain.Next[m.spec.Position[0]][i] = math.NaN() // no step is short of this
		}
	}
	return err
}

// afterStep returns the amended outcome, from the model's own, the plain one and the state.
func (m *amended) afterStep() []*graph.Node {
	d, size := &builder{setting: m.setting}, m.memory.StateSize
	in := d.inputs(3*size + 4 + m.extra)
	given := func(in []*graph.Node) outcome {
		return outcome{next: in[:size:size], reward: in[size], done: d.Apply(graph.Less, d.Const(0), in[size+1])}
	}
	o := m.rule(d, in[2*size+4:], given(in), given(in[size+2:]))
	return append(o.next, o.reward, o.done)
}
