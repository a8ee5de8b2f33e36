package compile

import (
	"errors"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/envspec"
	"github.com/ringfence/ringfence/internal/python/syntax"
	"github.com/ringfence/ringfence/sim"
)

// A Simulator is a compiled Gymnasium environment.
type Simulator struct {
	Spec    sim.Spec
	Program *graph.Program
	// Env is the description, without the objects that were never read. It compiles to the same program.
	Env *envspec.Env
	// Places say how the program's inputs stand for the real environment's objects.
	Places []envspec.Place
}

// Environment compiles the reset and step of a described environment. It runs no Python.
//
// The state is whatever those two write. It is found by running both over and over, each step from
// the most general state seen so far, until neither leaves anything new; see [shape].
func Environment(env *envspec.Env) (s *Simulator, err error) {
	w := sim.World{Model: unready{}, Spec: sim.Spec{
		Signature: env.Signature, Actions: env.Actions, Horizon: env.Horizon, Truncates: env.Truncates,
	}}
	if err := w.Complete(); err != nil {
		return nil, err
	}
	if len(env.Objects) == 0 || len(env.ActionTypes) != len(env.Actions) {
		return nil, errors.New("the description of the environment is malformed")
	}
	for _, tabling := range []tabling{nestedTables, flatTables} {
		m := newMachine("the environment")
		m.tabling, m.phase = tabling, stepping
		m.Legacy, m.arraysAreScalars = env.NumPy < 2, env.Signature.ArraysAreScalars
		e := &episode{transition: &transition{machine: m, Signature: env.Signature}, env: env}
		if err = syntax.Catch[abort](func() { s = e.compile(w.Spec) }); err == nil || !m.wroteFrozen {
			break
		}
	}
	return s, err
}

// unready stands for an environment while its spec is completed.
type unready struct {
	sim.Model
	sim.Resetter
}

// An episode runs the reset and the step of an environment.
type episode struct {
	*transition
	env  *envspec.Env
	heap *heap

	start       graph.Start
	made        []int // the draws of the reset
	step        *graph.Program
	first, next map[*stateVariable]*graph.Node
}

func (e *episode) compile(spec sim.Spec) *Simulator {
	e.heap = &heap{
		description: e.newDescription(e.env.Objects), firstInput: e.State.Size() + e.Action.Size(),
		shapes: map[*flow.Cell]*shape{}, named: map[string]*stateVariable{}, widened: true,
	}
	e.instance = e.usable(e.heap.value(0, "self"))
	for round := 0; e.heap.widened; round++ {
		if round == maxRounds {
			e.Refuse("state that does not settle")
		}
		e.heap.widened, e.heap.hasty = false, round >= patientRounds
		e.attempt("reset", e.reset)
		e.attempt("step", e.advance)
	}
	s := &Simulator{Spec: spec, Env: new(*e.env)}
	inputs := e.assignInputs(&s.Spec)
	s.Program = e.link(inputs, len(s.Spec.Hidden))
	s.Env.Objects, s.Places = e.heap.used(), e.heap.export(inputs)
	return s
}

// attempt runs a method, and then puts every object back.
func (e *episode) attempt(name string, run func(method value)) {
	e.steps, e.fresh = 0, map[*flow.Cell]*flow.Cell{}
	e.flow.Try(func() {
		method := e.attribute(e.instance, name)
		if fn := functionOf(method); fn != nil {
			e.file, e.line = e.unitOf(fn.closure).file, fn.Line
		}
		if !e.flow.Survives(func() { run(method) }) {
			raise := e.flow.Raises[len(e.flow.Raises)-1]
			e.file, e.line = raise.File, raise.Line
			e.Refuse("a %s that always meets %s", name, raise.Message)
		}
	})
	for cell := range e.fresh {
		cell.OnRead = nil
	}
}

func nodesOf(numbers tuple) (nodes []*graph.Node) {
	for _, v := range numbers {
		x, _ := whole(v)
		nodes = append(nodes, x.Node)
	}
	return nodes
}

func (e *episode) reset(method value) {
	e.streams, e.seed = 0, e.draw(number.Int, number.Range{Hi: number.Limit - 1})
	pair := e.unpack(e.machine.call(method, nil, []keyword{{"seed", e.seed}}), 2, -1)
	e.start = graph.Start{State: nodesOf(e.components(e.State, pair[0], "the observation"))}
	e.first = e.heap.capture()
	e.start.Raises = e.flow.Raises
	e.made = e.flow.Effects
}

func (e *episode) advance(method value) {
	e.seed = num{}
	e.heap.install(func(s *shape) { e.Refuse("%s, which is kept between steps and is not a fixed set of numbers", s.name) })
	e.legal = e.mask()
	results := e.unpack(e.invoke(method, e.packAction()), 5, -1)
	done, truncated := e.done(results[2]), e.truth(results[3])
	outcome := tuple{e.components(e.State, results[0], "the observation"), e.reward(results[1]), done}
	e.step = e.assemble(outcome)
	if truncated != e.Graph.Bool(false) {
		e.step.Truncated = truncated
	}
	e.next = nil
	e.flow.When(e.Not(e.Or(e.step.Done, truncated)), func() { e.next = e.heap.capture() })
}

// mask returns the legal actions, which the outermost wrapper keeps if the environment has them.
func (e *episode) mask() *graph.Listing {
	if e.Choices == 0 {
		return nil
	}
	allowed := e.split(func() value {
		return tupleOf(e.unpack(e.attribute(e.instance, "action_mask"), e.Choices, -1), e.done)
	})
	return &graph.Listing{Allowed: nodesOf(allowed.(tuple)), Stray: e.Graph.Bool(false), Mover: e.Graph.Const(0)}
}

// packAction returns an action in the types that the real environment is handed.
func (e *episode) packAction() value {
	components := e.inputs(e.Action, e.State.Size())
	for j, name := range e.env.ActionTypes {
		kind, ok := kindNamed(name)
		if !ok {
			e.Refuse("an action of type %s", name)
		}
		components[j] = e.Cast(components[j].(num), kind)
	}
	leaf := func(l sim.Layout, items []value) value {
		switch l.Form {
		case sim.Array:
			return e.newArray(tensor{e.tensor(tuple(items)).items, l.Shape, items[0].(num).Kind})
		case sim.Scalar:
			return items[0]
		}
		return tuple(items)
	}
	return sim.Fold(e.Action, components, leaf, e.packTree)
}

// valueOf returns a variable's node in a captured state. It is 0 where its place does not exist.
func (e *episode) valueOf(state map[*stateVariable]*graph.Node, v *stateVariable) *graph.Node {
	if state[v] == nil {
		return e.Graph.Const(0)
	}
	return state[v]
}

// live returns the variables that reach a result, now or in a later step, in the order of their names.
func (e *episode) live() []*stateVariable {
	next := map[*graph.Node]*graph.Node{}
	for _, v := range e.heap.variables {
		next[v.input] = e.next[v]
	}
	reached := graph.Influences(e.step.Outputs(), next)
	live := slices.DeleteFunc(slices.Clone(e.heap.variables), func(v *stateVariable) bool { return !reached[v.input] })
	slices.SortFunc(live, func(x, y *stateVariable) int { return strings.Compare(x.Name, y.Name) })
	return live
}

// stepWith returns the step, with the next values of some variables as its hidden state, and each
// variable's input replaced where replace gives a node.
func (e *episode) stepWith(hidden []*stateVariable, replace func(*stateVariable) *graph.Node) *graph.Program {
	p, inputs := *e.step, make([]*graph.Node, e.heap.firstInput)
	for _, v := range hidden {
		p.Hidden = append(p.Hidden, e.valueOf(e.next, v))
	}
	for i := range inputs {
		inputs[i] = e.Graph.Input(i)
	}
	for _, v := range e.heap.variables {
		inputs = append(inputs, replace(v))
	}
	substitute := func(n *graph.Node) *graph.Node {
		if n.Op == graph.Input && n.Value >= 0 {
			return inputs[int(n.Value)]
		}
		return nil
	}
	replaced := e.Graph.Substitute(&p, substitute)
	replaced.Raises = slices.DeleteFunc(replaced.Raises, func(r graph.Raise) bool { return r.When == e.Graph.Bool(false) })
	e.Spend(len(graph.Sorted(p.Outputs()...)) / 16)
	return replaced
}

// dropIdleFlags clears the flags that the step reads and that make no difference to it, as when a
// number is an int on some steps and a NumPy integer on others.
func (e *episode) dropIdleFlags() {
	const maxTried = 64
	for i, flag := range e.live() {
		if !flag.isFlag || i >= maxTried {
			continue
		}
		others := slices.DeleteFunc(e.live(), func(v *stateVariable) bool { return v == flag })
		with := func(x float64, hidden []*stateVariable) *graph.Program {
			return e.stepWith(hidden, func(v *stateVariable) *graph.Node {
				if v == flag {
					return e.Graph.Const(x)
				}
				return v.input
			})
		}
		off, on := with(0, others), with(1, others)
		sameEnd := func(x, y graph.Raise) bool { return x.Escape == y.Escape }
		if slices.Equal(off.Outputs(), on.Outputs()) && slices.EqualFunc(off.Raises, on.Raises, sameEnd) {
			for j, v := range others {
				e.next[v] = off.Hidden[j]
			}
			e.step, off.Hidden = off, nil
		}
	}
}

// assignInputs gives each live variable an input: that of the observation if it shows the variable
// exactly, and otherwise a hidden one, which it adds to the spec.
func (e *episode) assignInputs(spec *sim.Spec) map[*stateVariable]int {
	e.dropIdleFlags()
	inputs, shown := map[*stateVariable]int{}, map[[2]*graph.Node]int{}
	for j, next := range e.step.Next {
		shown[[2]*graph.Node{e.start.State[j], next}] = j
	}
	for _, v := range e.live() {
		if j, ok := shown[[2]*graph.Node{e.valueOf(e.first, v), e.valueOf(e.next, v)}]; ok {
			inputs[v] = j
		} else {
			inputs[v] = e.heap.firstInput + len(spec.Hidden)
			spec.Hidden = append(spec.Hidden, v.Variable)
		}
	}
	if len(spec.Hidden) > sim.MaxComponents {
		e.Refuse("a hidden state of more than %d numbers", sim.MaxComponents)
	}
	return inputs
}

// link returns the program over its final inputs.
func (e *episode) link(inputs map[*stateVariable]int, hiddenSize int) *graph.Program {
	hidden, tooLarge := make([]*stateVariable, hiddenSize), e.Graph.Bool(false)
	for _, v := range e.live() {
		if i := inputs[v] - e.heap.firstInput; i >= 0 {
			hidden[i] = v
		}
		if v.isCounter {
			size := e.Graph.Apply(graph.Abs, v.input)
			tooLarge = e.Or(tooLarge, e.Graph.Apply(graph.Less, e.Graph.Const(maxCounter), size))
		}
	}
	escape := graph.Raise{When: tooLarge, File: e.file, Line: e.line, Message: "an integer of the state past 2**31", Escape: true}
	e.step.Raises = slices.Insert(e.step.Raises, 0, escape)
	p := e.stepWith(hidden, func(v *stateVariable) *graph.Node {
		if i, ok := inputs[v]; ok {
			return e.Graph.Input(i)
		}
		return e.Graph.Const(0)
	})
	e.numberNoise(p)
	for _, v := range hidden {
		e.start.Hidden = append(e.start.Hidden, e.valueOf(e.first, v))
	}
	for j := range p.Next {
		p.Observation = append(p.Observation, e.observation(p, j))
	}
	p.Start = e.numberDraws(e.start, e.made)
	return p
}

// observation returns component j of the observation in terms of the state that it shows, or nil.
func (e *episode) observation(p *graph.Program, j int) *graph.Node {
	first := e.heap.firstInput
	shown := e.Graph.Rebuild(p.Next[j:j+1], func(n *graph.Node) *graph.Node {
		if i := slices.Index(p.Hidden, n); i >= 0 && !n.IsConst() {
			return e.Graph.Input(first + i)
		} else if n.Op == graph.Input {
			return e.Graph.Input(0)
		}
		return nil
	})[0]
	if slices.Contains(graph.Sorted(shown), e.Graph.Input(0)) {
		return nil
	}
	in := func(n *graph.Node, state []*graph.Node) *graph.Node {
		return e.Graph.Rebuild([]*graph.Node{n}, func(n *graph.Node) *graph.Node {
			if n.Op == graph.Input {
				return state[int(n.Value)-first]
			}
			return nil
		})[0]
	}
	// A state that steps leave rounded may start with all its digits.
	for _, n := range []*graph.Node{shown, e.Graph.Apply(graph.Float32, shown)} {
		if in(n, p.Hidden) == p.Next[j] && in(n, e.start.Hidden) == e.start.State[j] {
			return n
		}
	}
	return nil
}
