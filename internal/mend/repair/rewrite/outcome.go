package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/convention"
	"github.com/ringfence/ringfence/internal/python/syntax"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// outcomeHooks pass the reward or the ending through the rules, in whichever convention the file has.
func (f *File) outcomeHooks(rules string, part results.Part, spec sim.Spec) []hook {
	value := Outcomes[part]
	call := func(state, value string) string {
		return fmt.Sprintf("%s(%s, action, %s, %s)", rules, state, flat(spec.State, "next_state"), value)
	}
	apply := func(state string) string { return value + " = " + call(state, value) }
	hooks := f.subclass(spec, apply)
	const params = "(state, action, next_state)"
	if f.defines("reward_func") {
		free := f.unused("free_reward_func")
		hooks = append(hooks, f.redefine("reward_func", free, params,
			"reward, done = "+free+params, apply(flat(spec.State, "state")), "return reward, done"))
	}
	entry := "reward"
	if part == results.PartTermination {
		entry = f.ending()
	}
	if entry == "" {
		return append(hooks, f.redefine("terminal", "", params, "return "+call(flat(spec.State, "state"), "False")))
	}
	// The first keeps the signature that the model's own calls may rely on, for rules that need no more.
	free, alone := f.unused("free_"+strings.TrimLeft(entry, "_")), "(next_state)"
	short := strings.Replace(call("None", free+alone), "action", "None", 1)
	return append(hooks,
		f.redefine(entry, free, alone, "return "+short),
		f.redefine(entry, free, params, "return "+call(flat(spec.State, "state"), free+alone)),
		f.redefine(entry, free, params, "return "+call(flat(spec.State, "state"), free+params)))
}

// defines reports whether the module gives a name a value.
func (f *File) defines(name string) bool {
	d, _ := definition[syntax.Expr](f.module.Body, name)
	return d != nil || f.binds(name)
}

// ending returns the name of the function that says whether an episode is over, if there is one.
func (f *File) ending() string {
	if f.defines("terminal") {
		return "terminal"
	}
	for _, s := range f.module.Body {
		if d, ok := s.(*syntax.Define); ok && convention.Ending.MatchString(d.Name) {
			return d.Name
		}
	}
	return ""
}

// lastDefinition returns the statement below which everything that a convention calls is defined.
func (f *File) lastDefinition() syntax.Stmt {
	for _, s := range slices.Backward(f.module.Body) {
		if _, guarded := s.(*syntax.If); !guarded {
			return s
		}
	}
	return f.module.Body[len(f.module.Body)-1]
}

// redefine defines a function at the end of the file, keeping what its name stood for as free.
func (f *File) redefine(name, free, params string, body ...string) hook {
	h := hook{owner: f.lastDefinition(), caller: "def " + name + params + ":" + indented(f.tab(), body)}
	if free != "" {
		h.caller = free + " = " + name + "\n\n\n" + h.caller
	}
	return h
}

func indented(indent string, lines []string) string {
	return "\n" + indent + strings.Join(lines, "\n"+indent)
}

// subclass extends an Environment with a statement that changes next_state, reward or done after
// each step. The statement is given Python for the components of the state before.
func (f *File) subclass(spec sim.Spec, statement func(state string) string) []hook {
	if !f.defines("Environment") {
		return nil
	}
	free, before, tab := f.unused("FreeEnvironment"), "self."+f.unused("state_before"), f.tab()
	class := "class Environment(" + free + "):" + indented(tab, []string{
		"def set_state(self, state):", tab + before + " = " + flat(spec.State, "state"), tab + "super().set_state(state)",
	}) + "\n" + indented(tab, []string{
		"def step(self, action):", tab + "next_state, reward, done = super().step(action)",
		tab + statement(before), tab + "return next_state, reward, done",
	})
	return []hook{{owner: f.lastDefinition(), caller: free + " = Environment\n\n\n" + class}}
}

// flat returns Python for a new list of the components of a value.
func flat(l sim.Layout, value string) string {
	if isVector(l) {
		return "list(" + value + ")"
	}
	components := l.Subscripts()
	for j := range components {
		components[j] = value + components[j]
	}
	return "[" + strings.Join(components, ", ") + "]"
}

func isVector(l sim.Layout) bool { return l.IsLeaf() && l.Form != sim.Scalar && len(l.Shape) <= 1 }

// shaped returns Python that gives a list of components the shape of a state.
func shaped(l sim.Layout, list string) string {
	switch {
	case isVector(l):
		return list
	case l.Form == sim.Scalar:
		return list + "[0]"
	}
	return "(lambda flat: " + l.Display(subscripts("flat", l.Size())) + ")(" + list + ")"
}
