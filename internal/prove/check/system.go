package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/ringfence/ringfence/internal/ir/chance"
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

// A System is a problem in one builder, whose inputs are the state, the action and the step. Random
// draws count as components of the action, and end it.
//
// A state is the observation and then the world's hidden variables. The model cannot read those,
// and is taken to get their next values right. Where they determine the observation, both programs
// read that function of them. States are finite: an episode ends at any other
// observation, and any other hidden value counts as an escape, which a proof has to rule out.
type System struct {
	*solve.Solver
	Spec         sim.Spec
	Steps        int
	World, Model Transition
	State        []*graph.Node
	Shown        []*graph.Node // the observation, in terms of the state
	Step         *graph.Node
	Reset        *Reset
	Inputs       []solve.Input
	Names        []string // of the inputs, in formulas; an action has none

	tolerance       sim.Tolerance
	rounds, excuses bool
	unrounded       Transition // the model, given the numbers behind the observation
	start           *graph.Start
	idle            []bool // by component
	draws           []graph.Draw
	hasTail         bool             // see unbounded
	listers         []*chance.Lister // of the world and the model, after ListDraws
	tape            *tape.Tape
	truncated       *graph.Node
	continues       *graph.Node // holds whenever the world's episode goes on

	listing     *graph.Listing // the world's, if only some actions are legal
	listingTape *tape.Tape
	isLegal     *graph.Node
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
	size, b := p.World.StateSize+len(p.Spec.Hidden), &graph.Builder{}
	s := &System{Spec: p.Spec, Steps: p.Steps, tolerance: p.Tolerance, start: p.start()}
	for i := range size {
		s.State = append(s.State, b.Input(i))
		s.Inputs = append(s.Inputs, solve.Input{Range: interval.Finite})
	}
	var action []*graph.Node
	worldDraws, modelDraws := s.addDraws(p)
	for j, r := range s.Spec.Actions {
		action = append(action, b.Input(size+j))
		s.Inputs = append(s.Inputs, solve.Input{Range: interval.Of(r.Low, r.High), Whole: s.Spec.Action.Kinds[j] == sim.Integer})
	}
	s.Step = b.Input(len(s.Inputs))
	s.Inputs = append(s.Inputs, solve.Input{Range: interval.Of(0, float64(p.Steps-1)), Whole: true})
	s.Names = slices.Concat(s.names(), make([]string, len(action)), []string{formula.Step})
	s.Solver = solve.New(b, s.Inputs, budget)
	s.Shown = s.observation(p.World)
	s.inline(p, action, map[*graph.Program][]int{p.World: worldDraws, p.Model: modelDraws})
	var err error
	if s.Reset, err = s.newReset(s.start); err != nil {
		return nil, err
	}
	s.keepWholes()
	return s, nil
}

// inline makes the transitions.
func (s *System) inline(p Problem, action []*graph.Node, draws map[*graph.Program][]int) {
	given := func(program *graph.Program, observation []*graph.Node) *graph.Program {
		inputs := slices.Concat(observation, action[:program.ActionSize], s.State[s.Observed():][:len(program.Hidden)])
		for _, j := range draws[program] {
			inputs = append(inputs, action[j])
		}
		return s.unbounded(s.Inline(program, inputs))
	}
	world := given(p.World, s.Shown)
	s.restrictWorld(world, action[0])
	s.ignoreIdle(world)
	s.World = s.transition(world, world.Hidden)
	s.Model = s.World
	if !p.IsTruth() {
		s.Model = s.transition(s.restrictModel(given(p.Model, s.Shown), world), world.Hidden)
	}
	for _, next := range world.Hidden {
		s.World.Escapes = s.Any(s.World.Escapes, s.Not(s.Between(next, interval.Finite.Lo, interval.Finite.Hi)))
	}
	s.truncated = world.Truncated
	stops := []*graph.Node{s.truncated}
	for _, raise := range world.Raises {
		if !raise.Escape && !raise.Overflow { // an overflow is no fence, only more to carry
			stops = append(stops, raise.When)
		}
	}
	s.continues = s.Not(s.Any(append(stops, world.Done)...))

	roots := slices.Concat(s.World.Roots(), s.Model.Roots(), []*graph.Node{s.truncated})
	isCast := func(n *graph.Node) bool { return n.Op == graph.Float32 }
	s.rounds = AllowsRounding(p.Tolerance, p.Spec) && slices.ContainsFunc(graph.Sorted(roots...), isCast)
	s.excuses = s.rounds && p.Unrounded && slices.ContainsFunc(s.Shown, isCast)
	s.unrounded = s.Model
	if s.excuses {
		behind := slices.Clone(s.Shown)
		for j, n := range behind {
			if isCast(n) {
				behind[j] = n.Args[0]
			}
		}
		s.unrounded = s.transition(s.restrictModel(given(p.Model, behind), world), world.Hidden)
	}
	s.tape = tape.New(append(roots, s.unrounded.Roots()...)...)
}

// start returns the world's own reset, or else what its spec declares.
func (p Problem) start() *graph.Start {
	if p.World.Start != nil {
		return p.World.Start
	}
	return declaredStart(p.Spec)
}

func (p Problem) check() error {
	switch {
	case p.World == nil || p.Model == nil:
		return errors.New("a proof needs both the world and the model to be compiled")
	case len(p.start().State) == 0:
		return errors.New("a proof needs a world that declares START, or whose reset compiles")
	case p.Steps < 1 || p.Steps > maxSteps:
		return fmt.Errorf("a proof covers from 1 to %d steps, not %d", maxSteps, p.Steps)
	case p.Model.Forgets != "":
		return errors.New("a proof needs a model that keeps no state of its own: " + p.Model.Forgets)
	case len(p.Model.Hidden) > 0 && !p.IsTruth():
		return errors.New("a proof needs a model that keeps no state of its own")
	case len(p.World.Hidden) != len(p.Spec.Hidden) || len(p.start().Hidden) != len(p.Spec.Hidden):
		return errors.New("a proof needs all of the world's hidden state to be compiled")
	}
	size, actions := len(p.start().State), len(p.Spec.Actions)
	for _, program := range []*graph.Program{p.World, p.Model} {
		fitsState := program.StateSize == size && len(program.Next) == size
		if !fitsState || program.ActionSize != actions || p.Spec.Action.Size() != actions {
			return errors.New("the sizes of the states or of the actions do not match")
		}
	}
	return p.Tolerance.Check(size)
}

// names returns what formulas call the components. A hidden variable keeps its name if that can serve.
func (s *System) names() []string {
	names := slices.Clone(formula.Names(s.Spec.Names, s.Observed()))
	for i, variable := range s.Spec.Hidden {
		isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
		words := strings.FieldsFunc(variable.Name[strings.LastIndex(variable.Name, ".")+1:], isSeparator)
		name := strings.Join(words, "_")
		if !formula.IsName(name) {
			name = fmt.Sprint("hidden", i)
		}
		for name == formula.Step || slices.Contains(names, name) {
			name += "_"
		}
		names = append(names, name)
	}
	return names
}

// Observed returns how many components of a state are not hidden.
func (s *System) Observed() int { return len(s.start.State) }

func (s *System) transition(p *graph.Program, hidden []*graph.Node) Transition {
	t := Transition{
		Next:    slices.Concat(p.Next, hidden),
		Reward:  s.Apply(graph.Add, p.Reward, s.Const(0)), // which drops the sign of a zero, as a return does
		Done:    p.Done,
		Raises:  s.Bool(false),
		Escapes: s.Bool(false),
	}
	for _, raise := range p.Raises {
		if raise.Escape {
			t.Escapes = s.Any(t.Escapes, raise.When)
		} else {
			t.Raises = s.Any(t.Raises, raise.When)
		}
	}
	return t
}

// keepWholes leaves marked as whole the components that start so and stay so.
func (s *System) keepWholes() {
	for i, start := range s.Reset.state {
		s.Inputs[i].Whole = s.Reset.whole[start]
	}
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

// parse reads the clauses of an invariant.
func (s *System) parse(clauses []string) ([]*graph.Node, error) {
	if len(clauses) > maxClauses {
		return nil, fmt.Errorf("the invariant has more than the limit of %d clauses", maxClauses)
	}
	nodes := make([]*graph.Node, len(clauses))
	for i, text := range clauses {
		s.Used += 20 * len(text)
		if s.Spent() {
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

// AtStart is the condition that the state is a start, and no step has been taken.
func (s *System) AtStart() *graph.Node {
	start := s.Between(s.Step, 0, 0)
	for i, component := range s.State {
		start = s.All(start, s.Between(component, s.Start(i).Lo, s.Start(i).Hi))
	}
	return start
}

// Breaking returns the conditions of a transition from within the invariant after which a clause fails.
func (s *System) Breaking(invariant, clause *graph.Node) (before, after *graph.Node) {
	return s.All(invariant, s.continues), s.Not(s.After(clause))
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
