package compile

import (
	"maps"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/convention"
)

// withEndings also ends an episode where a function that is named like an ending says so, unless the
// file sets "terminal" to None. One that the model calls itself is a helper, and is left to it. But
// where the convention has no other way to end, a helper that takes a whole state is the ending too,
// unless a model keeps it private.
func (t *transition) withEndings(call func() tuple, endless bool) func() tuple {
	terminal := t.globals.get("terminal")
	if is[none](terminal) {
		return call
	}
	var endings []func(next tuple) value
	var unclear string
	helpers := t.mentionedBy(convention.EntryPoints)
	for _, name := range endingNames(t.globals) {
		callee := t.globals.get(name)
		switch {
		case !isCallable(callee) || is[*class](callee) || is[*object](callee) && classOf(callee).find("__call__") == nil:
		case name == "terminal" && is[*builtin](callee):
			endings = append(endings, func(next tuple) value { return t.ask(callee, t.pack(t.State, next)) })
		case name != "terminal" && same(callee, terminal):
		case !helpers[name], endless && name == "terminal":
			endings = append(endings, t.ofNext(name, callee))
		case !endless || isCallable(terminal):
		case t.takesState(callee) && (t.isWorld || name[0] != '_'):
			endings = append(endings, t.ofNext(name, callee))
		default:
			unclear = name
		}
	}
	if unclear != "" && endings == nil && t.isWorld {
		t.reject(t.globals.get(unclear), unclear+" may be meant to end episodes; define terminal(state), or set terminal = None")
	}
	endings = append(endings, t.methodEndings(helpers)...)
	return func() tuple {
		results := call()
		for _, ending := range endings {
			results[2] = boolean(t.either(results[2].(num).Node, func() *graph.Node { return t.truth(ending(results[0].(tuple))) }))
		}
		return results
	}
}

func (t *transition) takesState(callee value) bool {
	name := parameter(callee, 0)
	return (convention.State.MatchString(name) || name == parameter(t.globals.get("step"), 0)) &&
		(t.accepts(callee, 1) || t.accepts(callee, 3))
}

// methodEndings returns the endings among the methods and properties of the Environment.
func (t *transition) methodEndings(helpers map[string]bool) (endings []func(next tuple) value) {
	var namespaces []*namespace
	own := classOf(t.instance)
	for c := own; c != nil && c.attributes != nil; c = c.base {
		namespaces = append(namespaces, c.attributes)
	}
	for _, name := range endingNames(namespaces...) {
		found := own.find(name)
		if helpers[name] || !is[*function](found) && !is[*descriptor](found) {
			continue
		}
		if d, ok := found.(*descriptor); ok && d.kind == "property" {
			endings = append(endings, func(tuple) value { return t.attribute(t.instance, name) })
		} else if callee := t.bound(found, t.instance, own); t.accepts(callee, 0) {
			endings = append(endings, func(tuple) value { return t.ask(callee) })
		} else {
			endings = append(endings, t.ofNext(name, callee))
		}
	}
	return endings
}

func endingNames(namespaces ...*namespace) (names []string) {
	for _, n := range namespaces {
		names = slices.AppendSeq(names, maps.Keys(n.cells))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !convention.Ending.MatchString(name) })
}

// mentionedBy returns the names that some entry points mention, directly or through other functions.
func (t *transition) mentionedBy(entryPoints []string) map[string]bool {
	found := map[string]bool{}
	pending := slices.Clone(entryPoints)
	for _, name := range entryPoints {
		if fn := functionOf(t.globals.get(name)); fn != nil {
			pending = append(pending, fn.Name)
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, name := range t.mentions[pending[0]] {
			if !found[name] {
				found[name] = true
				pending = append(pending, name)
			}
		}
	}
	return found
}
