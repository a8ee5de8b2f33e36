package play

import (
	"errors"
	"reflect"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/sim"
)

func running(t *testing.T, p *graph.Program) sim.Model {
	t.Helper()
	m, err := stepper.New(p, "")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestATwinAnswersOnlyWhereBothAgree(t *testing.T) {
	answered := 0
	for seed := range uint64(300) {
		s := lanestest.New(seed, 3, 8)
		world := graph.Program{StateSize: 2, ActionSize: 1, Reward: s.Number(), Done: s.Condition()}
		world.Next = []*graph.Node{s.Apply(graph.Select, s.Condition(), s.Number(), s.Number()), s.Number()}
		model := world
		switch rule := world.Next[0]; {
		case seed%5 == 0 && rule.Op == graph.Select:
			model.Next = []*graph.Node{s.Apply(graph.Select, s.Condition(), rule.Args[1], rule.Args[2]), world.Next[1]}
		case seed%5 == 1:
			model.Next = []*graph.Node{rule, s.Apply(graph.Select, s.Condition(), s.Number(), world.Next[1])}
		case seed%5 == 2:
			model.Next = []*graph.Node{s.Apply(graph.Abs, rule), world.Next[1]}
		case seed%5 == 3:
			model.Reward, model.Done = s.Apply(graph.Max, world.Reward, s.Number()), s.Condition()
		default:
			model.Raises = []graph.Raise{{When: s.Condition()}}
		}
		truth, other := running(t, &world), running(t, &model)
		both := NewTwin(sim.World{Model: truth}, other)
		for range 30 {
			state, action := s.Columns(2, 1), s.Columns(1, 1)
			step := func(m sim.Model) (*sim.Batch, error) {
				b := sim.NewBatch(1, 2, 1)
				b.State, b.Action = state, action
				return b, m.Step(t.Context(), b)
			}
			got, err := step(both)
			if errors.Is(err, ErrParted) {
				continue
			}
			answered++
			for _, m := range []sim.Model{truth, other} {
				want, _ := step(m)
				same := lanestest.Same(got.Next[0][0], want.Next[0][0]) && lanestest.Same(got.Next[1][0], want.Next[1][0])
				if !same || !lanestest.Same(got.Reward[0], want.Reward[0]) || got.Done[0] != want.Done[0] || want.Fault[0] != nil {
					t.Fatalf("seed %d at %v and %v: the twin gives %+v, and one side %+v", seed, state, action, got, want)
				}
			}
		}
	}
	if answered < 3000 {
		t.Errorf("the twins answered only %d times", answered)
	}
}

func TestATwinChangesNoEpisode(t *testing.T) {
	w := sim.World{Spec: sim.Spec{Horizon: 3, Actions: []sim.Range{{Low: -1, High: 1}}, Start: []sim.Start{{Range: sim.Range{High: 2}}}}}
	w.Action.Kinds = []sim.Kind{sim.Float64}
	if err := w.Complete(); err != nil {
		t.Fatal(err)
	}
	open := func(next string) sim.Model {
		text := "def step(s, a):\n    x = s[0] + a[0] / 10\n    return [" + next + "]\ndef reward(s):\n    return s[0]\n"
		p, err := compile.Program(source.File{Name: "walk.py", Text: text}, w.Signature)
		if err != nil {
			t.Fatal(err)
		}
		return running(t, p)
	}
	w.Model = open("0.0 if x > 5.7 else x") // which only some starts can imagine their way to
	model, planner := open("x"), plan.Default("shooting")
	apart := &Trial{World: w, Model: model, Planner: planner, Imagine: 4}
	twinned := &Trial{World: w, Model: model, Planner: planner, Imagine: 4, Twin: &Arm{Judge: plan.Trusting(NewTwin(w, model))}}
	const episodes = 40
	if err := errors.Join(apart.Extend(t.Context(), episodes), twinned.Extend(t.Context(), episodes)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(apart.Episodes, twinned.Episodes) {
		t.Errorf("apart %+v, and twinned %+v", apart.Result().Returns, twinned.Result().Returns)
	}
	if lead := twinned.twinLead.Load(); lead == episodes {
		t.Errorf("the twin never parted, so the comparison says little")
	}
}
