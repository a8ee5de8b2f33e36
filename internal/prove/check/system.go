package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/formula"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/ir/tape"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/sim"
)

// Limits on a problem.
const (
	maxSteps   = 10_000_000
	maxClauses = 4 * sim.MaxComponents
)

// A System is a problem in one builder, whose inputs are the state, the action and the step.
// States are finite, since an episode ends at a transition that gives anything else.
type System struct {
	*solve.Solver
	Spec         sim.Spec
	Steps        int
	World, Model Transition
	State        []*graph.Node
	Step         *graph.Node
	Inputs       []solve.Input
	Names        []string // of the inputs, in formulas; an action has none

	tape    *tape.Tape
	stopped *graph.Node // some of the ways in which the world's episode ends
}

// A Transition is the outcome of a program. The rest means nothing where it Raises or Escapes.
type Transition struct {
	Next                          []*graph.Node
	Reward, Done, Raises, Escapes *graph.Node
}

// Roots returns every node of the outcome.
func (t Transition) Roots() []*graph.Node {
	return append(slices.Clone(t.Next), t.Reward, t.Done, t.Raises, t.Escapes)
}

// NewSystem returns the system of a problem, or why nothing can be proved of it.
func NewSystem(p Problem, budget *solve.Budget) (*System, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	size, b := len(p.Spec.Start), &graph.Builder{}
	s := &System{Spec: p.Spec, Steps: p.Steps}
	for i := range size {
		s.State = append(s.State, b.Input(i))
		start := s.Start(i)
		s.Inputs = append(s.Inputs, solve.Input{Range: interval.Finite, Whole: start.IsPoint() && start.Lo == float64(int64(start.Lo))})
	}
	for j, r := range p.Spec.Actions {
		s.Inputs = append(s.Inputs, solve.Input{Range: interval.Of(r.Low, r.High), Whole: p.Spec.Action.Kinds[j] == sim.Integer})
	}
	s.Step = b.Input(len(s.Inputs))
	s.Inputs = append(s.Inputs, solve.Input{Range: interval.Of(0, float64(p.Steps-1)), Whole: true})
	s.Names = slices.Concat(formula.Names(p.Spec.Names, size), make([]string, len(p.Spec.Actions)), []string{formula.Step})
	s.Solver = solve.New(b, s.Inputs, budget)
	s.World, s.Model = s.adopt(p.World), s.adopt(p.Model)
	var stops []*graph.Node
	for _, raise := range p.World.Raises {
		if !raise.Escape && !strings.HasPrefix(raise.Message, "OverflowError") { // that is no fence, only more to carry
			stops = append(stops, raise.When)
		}
	}
	s.stopped = s.Any(append(s.Rebuild(stops, nil), s.World.Done)...)
	s.tape = tape.New(append(s.World.Roots(), s.Model.Roots()...)...)
	s.keepWholes()
	return s, nil
}

func (p Problem) check() error {
	size, actions := len(p.Spec.Start), len(p.Spec.Actions)
	switch {
	case p.World == nil || p.Model == nil:
		return errors.New("a proof needs both the world and the model to be compiled")
	case size == 0:
		return errors.New("a proof needs a world that declares START")
	case p.Steps < 1 || p.Steps > maxSteps:
		return fmt.Errorf("a proof covers from 1 to %d steps, not %d", maxSteps, p.Steps)
	}
	for _, program := range []*graph.Program{p.World, p.Model} {
		if program.StateSize != size || len(program.Next) != size || program.ActionSize != actions || p.Spec.Action.Size() != actions {
			return errors.New("the sizes of the states or of the actions do not match")
		}
	}
	return nil
}

func (s *System) adopt(p *graph.Program) Transition {
	roots := append(slices.Clone(p.Next), p.Reward, p.Done)
	for _, raise := range p.Raises {
		roots = append(roots, raise.When)
	}
	roots = s.Rebuild(roots, nil)
	size := len(p.Next)
	// Adding 0 drops the sign of a zero reward, as adding it to a return does.
	t := Transition{roots[:size], s.Apply(graph.Add, roots[size], s.Const(0)), roots[size+1], s.Bool(false), s.Bool(false)}
	for i, when := range roots[size+2:] {
		if p.Raises[i].Escape {
			t.Escapes = s.Any(t.Escapes, when)
		} else {
			t.Raises = s.Any(t.Raises, when)
		}
	}
	return t
}

// keepWholes leaves marked as whole the components that start so and stay so.
func (s *System) keepWholes() {
	for changed := true; changed; {
		whole := solve.Wholes(s.tape.Nodes, s.Inputs)
		s.Used += len(s.tape.Nodes)
		changed = false
		for i, next := range s.World.Next {
			if s.Inputs[i].Whole && (!whole[next] || s.Spent()) {
				s.Inputs[i].Whole, changed = false, true
			}
		}
	}
}

// Start returns the values that a component starts with.
func (s *System) Start(i int) interval.Interval {
	start := s.Spec.Start[i]
	if start.Fixed {
		return interval.Point(start.Low)
	}
	return interval.Of(start.Low, start.High)
}

// Parse reads the clauses of an invariant.
func (s *System) Parse(clauses []string) ([]*graph.Node, error) {
	if len(clauses) > maxClauses {
		return nil, fmt.Errorf("the invariant has more than the limit of %d clauses", maxClauses)
	}
	nodes := make([]*graph.Node, len(clauses))
	for i, text := range clauses {
		if s.Used += 20 * len(text); s.Spent() {
			return nil, errors.New("the invariant is too long to check")
		}
		var err error
		if nodes[i], err = formula.Parse(s.Builder, text, s.Names); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// After returns n one step of the world later, under the same action.
func (s *System) After(n *graph.Node) *graph.Node {
	return s.Rebuild([]*graph.Node{n}, func(n *graph.Node) *graph.Node {
		if n == s.Step {
			return s.Apply(graph.Add, n, s.Const(1))
		}
		if n.Op == graph.Input && int(n.Value) < len(s.State) {
			return s.World.Next[int(n.Value)]
		}
		return nil
	})[0]
}

// Continues is a condition that holds whenever the world's episode goes on.
func (s *System) Continues() *graph.Node { return s.Not(s.stopped) }

// AtStart is the condition that the state is a start, and no step has been taken.
func (s *System) AtStart() *graph.Node {
	start := s.Between(s.Step, 0, 0)
	for i, component := range s.State {
		start = s.All(start, s.Between(component, s.Start(i).Lo, s.Start(i).Hi))
	}
	return start
}

// Starts looks for a start at which a clause fails.
func (s *System) Starts(clause *graph.Node) solve.Answer { return s.Solve(s.AtStart(), s.Not(clause)) }

// Keeps looks for a transition from within the invariant after which a clause fails.
func (s *System) Keeps(invariant, clause *graph.Node) solve.Answer {
	return s.Solve(s.All(invariant, s.Continues()), s.Not(s.After(clause)))
}

// Excludes reports whether the invariant is shown to fail on a state at every step.
func (s *System) Excludes(invariant *graph.Node, state []float64) bool {
	there := s.Rebuild([]*graph.Node{invariant}, func(n *graph.Node) *graph.Node {
		if n.Op == graph.Input && n != s.Step {
			return s.Const(state[int(n.Value)])
		}
		return nil
	})[0]
	return s.Solve(s.Bool(true), there).Status == solve.Impossible
}

// Region returns a test of whether the invariant holds on a state at the last step.
// It is for one goroutine at a time.
func (s *System) Region(invariant *graph.Node) func(state []float64) bool {
	t, inputs := tape.New(invariant), make([]float64, len(s.Inputs))
	inputs[len(inputs)-1] = float64(s.Steps - 1)
	return func(state []float64) bool {
		copy(inputs[:len(inputs)-1], state)
		t.Run(inputs)
		return t.Holds(invariant)
	}
}
