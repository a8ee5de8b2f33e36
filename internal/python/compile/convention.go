package compile

import (
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/sim"
)

// A transition calls a model's functions by one of the conventions.
type transition struct {
	*machine
	sim.Signature
	state, action tuple // the components, as Python numbers
}

// convention finds out how the model is called, and returns the code that gives (next, reward, done).
func (t *transition) convention() func() tuple {
	has := func(name string) bool { // a script may leave variables called "step" and "reward"
		return !every(t.globals.get(name), func(v value) bool { return is[unbound](v) || isBasic(v) || isNumpy(v) || is[*dict](v) })
	}
	switch {
	case has("step") && has("reward"):
		return t.functions()
	case has("transition") && has("reward_func"):
		return t.worldCoder
	case has("Environment"):
		return t.environment()
	case has("step"):
		t.reject("it defines step but not reward(next_state) or reward(state, action, next_state)")
	case has("transition"):
		t.reject("it defines transition but not reward_func(state, action, next_state)")
	}
	t.reject("a model must define step and reward, or transition and reward_func, or a class Environment")
	return nil
}

func (t *transition) reject(reason string) {
	panic(abort{fmt.Errorf("%s: %s", t.file, reason)})
}

// accepts reports whether a function or method can be called with n arguments.
func (t *transition) accepts(callee value, n int) bool {
	switch callee := unwrapped(callee).(type) {
	case *method:
		return t.accepts(callee.callee, n+1)
	case *function:
		positional := 0
		for i, param := range callee.Params {
			if callee.defaults[i] == nil && (i >= n || param.KeywordOnly) {
				return false
			} else if !param.KeywordOnly {
				positional++
			}
		}
		return n <= positional || callee.Rest != ""
	}
	t.Refuse("a %s in place of one of the model's functions", typeName(callee))
	return false
}

// ask calls one of the model's functions. What is wrong with its result is put down to its first line.
func (t *transition) ask(callee value, args ...value) value {
	fn := callee
	if bound, ok := callee.(*method); ok {
		fn = bound.callee
	}
	if fn, ok := fn.(*function); ok {
		t.line = fn.Line
	}
	return t.invoke(callee, args...)
}

func (t *transition) functions() func() tuple {
	step, reward, terminal := t.globals.get("step"), t.globals.get("reward"), t.globals.get("terminal")
	switch {
	case !t.accepts(step, 2):
		t.reject("step must take (state, action)")
	case !t.accepts(reward, 1) && !t.accepts(reward, 3):
		t.reject("reward must take (next_state) or (state, action, next_state)")
	}
	fn, _ := unwrapped(reward).(*function)
	long := !t.accepts(reward, 1) || t.accepts(reward, 3) && fn != nil && len(fn.Params) > 1 && fn.Params[1].Name == "action"
	return func() tuple {
		next := t.nextState(t.ask(step, t.pack(t.State, t.state), t.pack(t.Action, t.action)))
		args := []value{t.pack(t.State, next)}
		if long {
			args = []value{t.pack(t.State, t.state), t.pack(t.Action, t.action), args[0]}
		}
		outcome := tuple{next, t.reward(t.ask(reward, args...)), t.bool(false)}
		if isCallable(terminal) {
			outcome[2] = t.done(t.ask(terminal, t.pack(t.State, next)))
		}
		return outcome
	}
}

func (t *transition) worldCoder() tuple {
	next := t.nextState(t.ask(t.globals.get("transition"), t.pack(t.State, t.state), t.pack(t.Action, t.action)))
	pair := t.unpack(t.ask(t.globals.get("reward_func"), t.pack(t.State, t.state), t.pack(t.Action, t.action), t.pack(t.State, next)), 2, -1)
	return tuple{next, t.reward(pair[0]), t.done(pair[1])}
}

func (t *transition) environment() func() tuple {
	c, ok := t.globals.get("Environment").(*class)
	if !ok {
		t.Refuse("an Environment that is not a class")
	} else if c.find("set_state") == nil || c.find("step") == nil {
		t.reject("the class Environment must define set_state(state) and step(action)")
	}
	var env value
	t.first = nil // a second run would not meet the environment as it was constructed
	t.setUp(func() { env = t.invoke(c) })
	t.redate(env, stepping) // a transition may change it, since the next meets it as it was constructed
	return func() tuple {
		t.ask(t.attribute(env, "set_state"), t.pack(t.State, t.state))
		triple := t.unpack(t.ask(t.attribute(env, "step"), t.pack(t.Action, t.action)), 3, -1)
		return tuple{t.nextState(triple[0]), t.reward(triple[1]), t.done(triple[2])}
	}
}

// inputs returns the components of a vector, whose first is input number first.
func (t *transition) inputs(layout sim.Layout, first int) tuple {
	components := make(tuple, layout.Size())
	for i, kind := range layout.Kinds {
		x := num{Node: t.Graph.Input(first + i), Kind: number.Float, Range: number.Anything()}
		if components[i] = x; kind == sim.Integer {
			components[i] = t.Exactly(x, number.Int)
		}
	}
	return components
}

// pack returns a fresh Python object that holds the components.
func (t *transition) pack(layout sim.Layout, components tuple) value {
	xs, items, kind := make([]num, len(components)), make(tuple, len(components)), number.Int64
	for i, component := range components {
		switch xs[i], _ = whole(component); {
		case layout.Kinds[i] != sim.Integer:
			xs[i], kind = xs[i].As(number.Float), number.Float64
		case xs[i].Kind != number.Int:
			xs[i] = t.Exactly(xs[i], number.Int)
		}
		items[i] = xs[i]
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
			return t.refuse("%s is a %s", what, typeName(v))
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

func (t *transition) nextState(v value) tuple { return t.exactly(t.State.Size(), v, "the next state") }
func (t *transition) reward(v value) value    { return t.real(t.exactly(1, v, "the reward")[0]) }
func (t *transition) done(v value) value      { return boolean(t.truth(v)) }

func (m *machine) program(sig sim.Signature) *graph.Program {
	t := &transition{machine: m, Signature: sig}
	m.first = &firstRun{}
	run := t.convention()
	m.era = stepping
	outcome := m.stateless(func() tuple {
		// These stand if every path raises.
		outcome := tuple{slices.Repeat(tuple{m.float(0)}, sig.State.Size()), m.float(0), m.bool(false)}
		survives := m.flow.Survives(func() {
			t.state, t.action = t.inputs(sig.State, 0), t.inputs(sig.Action, sig.State.Size())
			outcome = m.split(func() value { return run() }).(tuple)
		})
		if !survives && m.first != nil && m.first.written != nil {
			m.line = m.first.line
			m.Refuse(keepsState)
		}
		return outcome
	})
	p := &graph.Program{
		StateSize: sig.State.Size(), ActionSize: sig.Action.Size(), Reward: outcome[1].(num).Node, Done: outcome[2].(num).Node,
	}
	for _, component := range outcome[0].(tuple) {
		x, _ := whole(component)
		p.Next, p.NextIsInt = append(p.Next, x.Node), append(p.NextIsInt, x.Kind == number.Int)
	}
	seen := map[*graph.Node]bool{m.Graph.Bool(false): true}
	for _, r := range m.flow.Raises {
		if !seen[r.When] {
			p.Raises, seen[r.When] = append(p.Raises, r), true
		}
	}
	p.Branches = m.flow.Branches
	m.excludeDraws(p)
	return p
}
