package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/syntax"
	"github.com/ringfence/ringfence/sim"
)

// A carrier is variables that together hold a state, in equal parts.
type carrier []string

// methodHooks call the rules from within an Environment, which works out its reward and its end in
// the same breath as its next state. They try each place, and each guess at what holds the state.
func (f *File) methodHooks(rules caller, spec sim.Spec) []hook {
	owner, class := definition[*syntax.Class](f.module.Body, "Environment")
	if owner == nil {
		return nil
	}
	size, state := spec.State.Size(), f.unused("state_before")
	stored := f.stored(size)
	var likely, others []hook
	for _, method := range f.functions() {
		inClass := class.Start <= method.Start && method.End <= class.End
		mayStep := method.Name == "step" || inClass && method.Name != "set_state" && method.Name != "__init__"
		if !mayStep || len(method.Params) == 0 || len(method.Body) < 2 || stored == nil {
			continue
		}
		first := method.Body[max(0, slices.IndexFunc(method.Body, func(s syntax.Stmt) bool { return !isDocstring(s) }))]
		remember := f.before(first, state+" = "+stored.list(size, spec.State.Form))
		call := rules.call(state, "%s", method.Params[len(method.Params)-1].Name)
		for _, c := range f.carriers(method, stored, size) {
			last := true
			for _, s := range slices.Backward(method.Body[:len(method.Body)-1]) {
				assigns := slices.ContainsFunc(f.targets(s), func(name string) bool { return slices.Contains(c, name) })
				for _, h := range f.calls(c, s, call, spec) {
					h.owner, h.splices = owner, append(h.splices, remember)
					if assigns && last {
						likely = append(likely, h)
					} else if _, isCall := s.(*syntax.Call); assigns || isCall {
						others = append(others, h)
					}
				}
				last = last && !assigns
			}
		}
	}
	return append(likely, others...)
}

// list returns Python for a new list of the carrier's components.
func (c carrier) list(size int, form sim.Form) string {
	switch {
	case len(c) == 1 && form != sim.Scalar:
		return "list(" + c[0] + ")"
	case len(c) == size:
		return "[" + strings.Join(c, ", ") + "]"
	}
	return "[*" + strings.Join(c, ", *") + "]"
}

// calls returns the ways to pass a carrier through a call, after a statement.
func (f *File) calls(c carrier, s syntax.Stmt, call string, spec sim.Spec) (hooks []hook) {
	size := spec.State.Size()
	all, joined := strings.Join(c, ", "), c.list(size, spec.State.Form)
	switch {
	case len(c) == 1 && spec.State.Form != sim.Scalar:
		line := f.after(s, all+" = "+fmt.Sprintf(call, all))
		return []hook{{splices: []splice{line}}, {splices: []splice{line}, tuple: true}}
	case size == 1:
		return []hook{{splices: []splice{f.after(s, all+" = "+fmt.Sprintf(call, joined)+"[0]")}}}
	case len(c) == size:
		return []hook{{splices: []splice{f.after(s, all+" = "+fmt.Sprintf(call, joined))}}}
	}
	whole, parts := f.unused("measured"), make([]string, len(c))
	for i := range parts {
		parts[i] = fmt.Sprintf("%s[%d:%d]", whole, i*size/len(c), (i+1)*size/len(c))
	}
	containers := []string{joined}
	if numpy := f.alias("numpy"); numpy != "" {
		containers = []string{numpy + ".array(" + joined + ")", joined}
	}
	for _, container := range containers {
		lines := []splice{f.after(s, whole+" = "+fmt.Sprintf(call, container)), f.after(s, all+" = "+strings.Join(parts, ", "))}
		hooks = append(hooks, hook{splices: lines})
	}
	return hooks
}

// stored returns the attributes into which set_state puts its argument.
func (f *File) stored(size int) (c carrier) {
	for _, method := range f.functions() {
		if method.Name != "set_state" || len(method.Params) < 2 {
			continue
		}
		c = nil
		derived := []string{method.Params[1].Name}
		for _, assign := range syntax.Find[*syntax.Assign](method.Body) {
			isDerived := func(n *syntax.Name) bool { return slices.Contains(derived, n.ID) }
			if slices.ContainsFunc(syntax.Find[*syntax.Name](assign.Value), isDerived) {
				derived = append(derived, f.targets(assign)...)
			}
		}
		for _, name := range derived {
			if strings.Contains(name, ".") && !slices.Contains(c, name) {
				c = append(c, name)
			}
		}
	}
	if len(c) > 0 && size%len(c) != 0 {
		return c[:1]
	}
	return c
}

// carriers returns guesses at what holds the next state in a method: what it returns, what it
// stores, and what it makes those from.
func (f *File) carriers(method *syntax.Func, stored carrier, size int) (found []carrier) {
	add := func(c carrier) {
		known := slices.ContainsFunc(found, func(other carrier) bool { return slices.Equal(other, c) })
		if !known && len(c) > 0 && size%len(c) == 0 {
			found = append(found, c)
		}
	}
	for _, r := range syntax.Find[*syntax.Return](method.Body) {
		if tuple, ok := r.Value.(*syntax.Display); ok && len(tuple.Items) > 0 {
			add(f.variables(tuple.Items[0]))
		}
	}
	add(stored)
	var pieces carrier // of a state that is stored one attribute at a time
	for _, assign := range slices.Backward(syntax.Find[*syntax.Assign](method.Body)) {
		feeds := func(name string) bool {
			return slices.ContainsFunc(found, func(c carrier) bool { return slices.Contains(c, name) })
		}
		if targets := f.targets(assign); slices.ContainsFunc(targets, feeds) {
			if len(targets) > 1 || len(stored) == 1 || !slices.Contains(stored, targets[0]) {
				add(f.variables(assign.Value))
			} else if pieces = append(f.variables(assign.Value), pieces...); len(pieces) == len(stored) {
				add(pieces)
			}
		}
	}
	// Locals come first: a change to one reaches the attributes, and the reverse is not so.
	slices.SortStableFunc(found, func(a, b carrier) int { return strings.Count(a[0], ".") - strings.Count(b[0], ".") })
	return found
}

// variables returns what an expression merely packs, copies or converts.
func (f *File) variables(e syntax.Expr) (names carrier) {
	switch e := e.(type) {
	case *syntax.Name, *syntax.Attribute:
		return carrier{f.source(e)}
	case *syntax.Star:
		return f.variables(e.X)
	case *syntax.Index:
		return f.variables(e.X)
	case *syntax.Display:
		for _, item := range e.Items {
			names = append(names, f.variables(item)...)
		}
	case *syntax.Call:
		method, ok := e.Func.(*syntax.Attribute)
		if ok && slices.Contains([]string{"copy", "tolist", "astype"}, method.Name) && f.source(method.X) != f.alias("numpy") {
			return f.variables(method.X)
		} else if len(e.Args) == 1 {
			return f.variables(e.Args[0])
		}
	}
	return slices.Compact(names)
}
