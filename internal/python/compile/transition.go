package compile

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/sim"
)

// A transition turns the inputs of a program into Python objects, and a model's results into its outputs.
type transition struct {
	*machine
	sim.Signature
	isWorld       bool
	instance      value        // the Environment, under that convention
	call          func() tuple // gives (next, reward, done)
	state, action tuple        // the components, as Python numbers
	legal         *graph.Listing
}

func (m *machine) newTransition(sig sim.Signature, isWorld bool) *transition {
	t := &transition{machine: m, Signature: sig, isWorld: isWorld}
	m.phase, m.arraysAreScalars = constructing, sig.ArraysAreScalars
	m.boards = sig.Choices > 0
	t.call = t.convention()
	m.phase = stepping
	return t
}

// model returns the program of a model. Of the state that it keeps, it carries what a world has too.
func (t *transition) model(shared []sim.Variable) *graph.Program {
	p, state, forgotten := t.analyse(func(state []*variable) []*variable {
		carried := make([]*variable, len(shared))
		for _, v := range state {
			if i := slices.Index(shared, v.Variable); i >= 0 {
				carried[i] = v
			}
		}
		return carried
	})
	for _, v := range state {
		if !slices.Contains(shared, v.Variable) && (forgotten == nil || v.global && !forgotten.global) {
			forgotten = &v.origin
		}
	}
	if forgotten != nil && forgotten.global && len(shared) == 0 {
		t.cannotCarry(*forgotten, "") // only an instance is put back between transitions
	}
	if forgotten != nil {
		p.Forgets = fmt.Sprintf("%s:%d: %s, which starts afresh in each transition", t.file, forgotten.line, forgotten)
	}
	t.numberNoise(p)
	return p
}

// world returns the program of a world, and its hidden variables.
func (t *transition) world() (p *graph.Program, hidden []sim.Variable) {
	p, state, rest := t.analyse(slices.Clone)
	if rest != nil {
		t.cannotCarry(*rest, ", which is not a fixed set of numbers")
	}
	for i, v := range state {
		if math.IsNaN(v.Start) || i == sim.MaxComponents {
			t.cannotCarry(v.origin, ", which is too large or starts at random")
		}
		hidden = append(hidden, v.Variable)
	}
	for _, r := range p.AllRaises() {
		if len(state) > 0 && r.Escape && r.Message != number.NotAComponent { // CPython cannot take over in mid-episode
			t.cannotCarry(state[0].origin, fmt.Sprintf(", and line %d may meet %s", r.Line, r.Message))
		}
	}
	t.numberNoise(p)
	return p, hidden
}

func (t *transition) cannotCarry(o origin, why string) {
	t.line = o.line
	t.Refuse("%s%s", o, why)
}

// analyse returns a program, and the state that the source keeps; see [analysis.find].
// The program's hidden state is what arrange makes of that state; see [analysis.carry].
func (t *transition) analyse(arrange func([]*variable) []*variable) (p *graph.Program, state []*variable, rest *origin) {
	a := t.newAnalysis(t.instance, t.program)
	first := a.try()
	if first.program == nil {
		for cell, line := range t.lasting {
			if cell.Phase == importing {
				t.cannotCarry(origin{name: "a global", line: line}, "")
			}
		}
		zero := t.float(0)
		return t.assemble(tuple{slices.Repeat(tuple{zero}, t.State.Size()), zero, t.bool(false)}), nil, nil
	}
	p = first.program
	state, rest = a.find(first)
	if carried := arrange(state); len(state) > 0 && len(carried) > 0 {
		p = a.carry(first.program, carried)
	}
	if (rest != nil || len(state) > 0) && a.onlyBuildsTables(first) {
		return first.program, nil, nil
	}
	return p, state, rest
}

// program runs one transition, and returns nil if every path raises.
func (t *transition) program() (p *graph.Program) {
	t.legal = t.list()
	t.flow.Survives(func() {
		t.state, t.action = t.inputs(t.State, 0), t.inputs(t.Action, t.State.Size())
		p = t.assemble(t.split(func() value { return t.call() }).(tuple))
	})
	return p
}

func (t *transition) assemble(results tuple) *graph.Program {
	p := &graph.Program{
		StateSize: t.State.Size(), ActionSize: t.Action.Size(),
		Reward: results[1].(num).Node, Done: results[2].(num).Node, Branches: t.flow.Branches, Draws: t.noise(),
		Raises: t.distinct(t.flow.Raises), Legal: t.legal,
	}
	if len(results) > 3 {
		p.SecondReward = results[3].(num).Node
	}
	for _, component := range results[0].(tuple) {
		x, _ := whole(component)
		p.Next = append(p.Next, x.Node)
		p.NextIsInt = append(p.NextIsInt, x.Kind == number.Int)
	}
	return p
}

// distinct drops the raises that cannot be the first to hold.
func (t *transition) distinct(all []graph.Raise) (raises []graph.Raise) {
	seen := map[*graph.Node]bool{t.Graph.Bool(false): true}
	for _, r := range all {
		if !seen[r.When] {
			seen[r.When] = true
			raises = append(raises, r)
		}
	}
	return raises
}

// inputs returns the components of a vector, whose first is input number first.
func (t *transition) inputs(layout sim.Layout, first int) tuple {
	components := make(tuple, layout.Size())
	for i, kind := range layout.Kinds {
		x := num{Node: t.Graph.Input(first + i), Kind: number.Float, Range: number.Anything()}
		components[i] = x
		if kind == sim.Integer {
			components[i] = t.Exactly(x, number.Int)
		}
	}
	return components
}

// pack returns a fresh Python object that holds the components.
func (t *transition) pack(layout sim.Layout, components tuple) value {
	return sim.Fold(layout, components, t.packLeaf, t.packTree)
}

func (t *transition) packTree(l sim.Layout, parts []value) value {
	switch l.Form {
	case sim.Tuple:
		return tuple(parts)
	case sim.Dict:
		for i, part := range parts {
			parts[i] = tuple{t.key(l, i), part}
		}
		return t.newDict(tuple(parts))
	}
	return t.newList(tuple(parts))
}

// key returns the key of a dictionary's part.
func (t *transition) key(l sim.Layout, i int) value {
	if n, err := strconv.Atoi(l.Keys[i]); l.IntKeys && err == nil {
		return t.int(n)
	}
	return l.Keys[i]
}

func (t *transition) packLeaf(layout sim.Layout, components []value) value {
	xs, items, kind := make([]num, len(components)), make(tuple, len(components)), number.Int64
	for i, component := range components {
		switch xs[i], _ = whole(component); {
		case layout.Kinds[i] != sim.Integer:
			xs[i], kind = xs[i].As(number.Float), number.Float64
		case xs[i].Kind != number.Int:
			xs[i] = t.Exactly(xs[i], number.Int)
		}
		items[i] = t.decode(layout, xs[i])
	}
	switch {
	case layout.Form == sim.Scalar:
		return items[0]
	case layout.Form == sim.Tuple:
		return items
	case layout.Form == sim.List:
		return t.newList(items)
	case layout.Shape == nil:
		return t.newArray(tensor{xs, []int{len(xs)}, kind})
	}
	return t.newArray(tensor{xs, layout.Shape, kind})
}

// numbers returns the numbers in a result, however nested, as ints and floats: a tuple or a choice of them.
func (t *transition) numbers(v value, what string) value {
	if x, ok := whole(v); ok {
		if everyKind(v, number.Kind.IsInt) {
			return tuple{x.As(number.Int)}
		}
		return tuple{t.real(x)}
	}
	return t.split(func() value {
		switch v := plain(t.snapshot(v)).(type) {
		case num:
			return t.numbers(v, what)
		case *array:
			return t.numbers(t.elements(v), what)
		case tuple, *list:
			var all value = tuple{}
			for _, item := range t.items(v) {
				all = t.joined(all, t.numbers(item, what))
			}
			return all
		case none, *dict:
			return t.fail("TypeError", "%s must be made of numbers, not %s", what, typeName(v))
		default:
			panic(t.refusal("%s is a %s", what, typeName(v)))
		}
	})
}

// exactly returns the n numbers of a result, and raises where it has another count.
func (t *transition) exactly(n int, v value, what string) tuple {
	all := t.numbers(v, what)
	return t.split(func() value {
		items := t.pick(all).(tuple)
		if len(items) != n {
			t.fail("ValueError", "%s has %d numbers, and should have %d", what, len(items), n)
		}
		return items
	}).(tuple)
}

// components returns the numbers of a result that should have a layout, and raises where it does not.
func (t *transition) components(layout sim.Layout, v value, what string) tuple {
	if len(layout.Symbols) > 0 {
		return tupleOf(t.cells(layout, v, what), func(cell value) value { return t.encode(layout, cell, what) })
	}
	if layout.IsLeaf() {
		return t.exactly(layout.Size(), v, what)
	}
	return t.split(func() value {
		all := tuple{}
		for i, part := range t.parts(layout, plain(t.pick(v)), what) {
			all = t.extended(all, t.components(layout.Parts[i], part, what+"["+layout.Key(i)+"]"))
		}
		return all
	}).(tuple)
}

// parts returns what a container holds, in the order of its layout.
func (t *transition) parts(layout sim.Layout, v value, what string) (parts tuple) {
	d, isDict := v.(*dict)
	switch {
	case layout.Form == sim.Dict && isDict && d.kind == "dict":
		for i := range layout.Parts {
			missing := func() value { return t.fail("ValueError", "%s lacks the key %s", what, layout.Key(i)) }
			parts = append(parts, t.lookUp(d, t.key(layout, i), missing))
		}
		if n := len(t.entries(d)); n != len(parts) {
			t.fail("ValueError", "%s has %d keys, and should have %d", what, n, len(parts))
		}
	case layout.Form != sim.Dict && (is[tuple](v) || is[*list](v) || is[*array](v)):
		if parts = t.items(v); len(parts) != len(layout.Parts) {
			t.fail("ValueError", "%s has %d items, and should have %d", what, len(parts), len(layout.Parts))
		}
	case is[none](v), isDict, is[*list](v), is[*array](v), is[num](v):
		t.fail("ValueError", "%s is a %s, unlike the world's", what, typeName(v))
	default:
		t.Refuse("%s is a %s", what, typeName(v)) // CPython can read its fields
	}
	return parts
}

func (t *transition) nextState(v value) tuple { return t.components(t.State, v, "the next state") }
func (t *transition) reward(v value) value    { return t.real(t.exactly(1, v, "the reward")[0]) }
func (t *transition) done(v value) value      { return boolean(t.truth(v)) }
