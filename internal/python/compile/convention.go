package compile

import (
	"fmt"
	"strings"
)

// convention finds out how the model is called, and returns the code that gives (next, reward, done).
func (t *transition) convention() func() tuple {
	has := func(name string) bool { // a script may leave variables called "step" and "reward"
		return !every(t.globals.get(name), func(v value) bool { return is[unbound](v) || isBasic(v) || isNumpy(v) || is[*dict](v) })
	}
	switch {
	case t.Players != nil:
		return t.game()
	case has("step_batch") && !t.isWorld:
		t.Refuse("step_batch")
	case has("step") && has("reward"):
		return t.withEndings(t.functions(), true)
	case has("transition") && has("reward_func"):
		return t.withEndings(t.worldCoder(), false)
	case has("Environment"):
		return t.withEndings(t.environment(), false)
	case has("step"):
		t.reject(t.globals.get("step"), "the model defines step but no reward")
	case has("transition"):
		t.reject(t.globals.get("transition"), "the model defines transition but no reward_func")
	}
	t.reject(nil, "a model defines step and reward, or transition and reward_func, or class Environment")
	return nil
}

// functionOf returns the definition behind a callable, or nil.
func functionOf(callee value) *function {
	if bound, ok := callee.(*method); ok {
		callee = bound.callee
	}
	fn, _ := unwrapped(callee).(*function)
	return fn
}

// reject reports bad input, at the definition of a callable if it has one.
func (t *transition) reject(callee value, reason string) {
	if fn := functionOf(callee); fn != nil {
		panic(abort{fmt.Errorf("%s:%d: %s", t.file, fn.Line, reason)})
	}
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
	panic(t.refusal("a %s in place of one of the model's functions", typeName(callee)))
}

// parameter returns the name of a callable's parameter, or "".
func parameter(callee value, i int) string {
	if is[*method](callee) {
		i++
	}
	if fn := functionOf(callee); fn != nil && i < len(fn.Params) {
		return fn.Params[i].Name
	}
	return ""
}

// take checks that one of the model's functions has these parameters.
func (t *transition) take(name string, callee value, parameters ...string) value {
	if !t.accepts(callee, len(parameters)) {
		t.reject(callee, fmt.Sprintf("%s must take (%s)", name, strings.Join(parameters, ", ")))
	}
	return callee
}

// ask calls one of the model's functions. What is wrong with its result is put down to its first line.
func (t *transition) ask(callee value, args ...value) value {
	if fn := functionOf(callee); fn != nil {
		t.line = fn.Line
	}
	return t.invoke(callee, args...)
}

// askOfAll calls a function of the state, the action and the next state.
func (t *transition) askOfAll(callee value, next tuple) value {
	return t.ask(callee, t.pack(t.State, t.state), t.pack(t.Action, t.action), t.pack(t.State, next))
}

// ofNext returns the call of a function that takes the next state, alone or after the state and the action.
func (t *transition) ofNext(name string, callee value) func(next tuple) value {
	short := t.accepts(callee, 1)
	if t.accepts(callee, 3) && (!short || parameter(callee, 1) == "action") {
		return func(next tuple) value { return t.askOfAll(callee, next) }
	}
	if !short {
		t.reject(callee, name+" must take (next_state) or (state, action, next_state)")
	}
	return func(next tuple) value { return t.ask(callee, t.pack(t.State, next)) }
}

func (t *transition) stepBy(callee value) tuple {
	return t.nextState(t.ask(callee, t.pack(t.State, t.state), t.pack(t.Action, t.action)))
}

func (t *transition) functions() func() tuple {
	step := t.take("step", t.globals.get("step"), "state", "action")
	reward := t.ofNext("reward", t.globals.get("reward"))
	return func() tuple {
		next := t.stepBy(step)
		return tuple{next, t.reward(reward(next)), t.bool(false)}
	}
}

func (t *transition) worldCoder() func() tuple {
	step := t.take("transition", t.globals.get("transition"), "state", "action")
	reward := t.take("reward_func", t.globals.get("reward_func"), "state", "action", "next_state")
	return func() tuple {
		next := t.stepBy(step)
		pair := t.unpack(t.askOfAll(reward, next), 2, -1)
		return tuple{next, t.reward(pair[0]), t.done(pair[1])}
	}
}

func (t *transition) environment() func() tuple {
	c, ok := t.globals.get("Environment").(*class)
	if !ok {
		t.Refuse("an Environment that is not a class")
	}
	if initializer, ok := c.find("__init__").(*function); ok && !t.accepts(initializer, 1) {
		t.reject(initializer, "Environment() must need no arguments")
	}
	t.setUp(func() { t.instance = t.invoke(c) })
	for _, method := range [][2]string{{"set_state", "state"}, {"step", "action"}} {
		if c.find(method[0]) == nil {
			t.reject(nil, "class Environment has no method "+method[0])
		}
		t.take(method[0], t.attribute(t.instance, method[0]), method[1])
	}
	return func() tuple {
		t.ask(t.attribute(t.instance, "set_state"), t.pack(t.State, t.state))
		triple := t.unpack(t.ask(t.attribute(t.instance, "step"), t.pack(t.Action, t.action)), 3, -1)
		return tuple{t.nextState(triple[0]), t.reward(triple[1]), t.done(triple[2])}
	}
}
