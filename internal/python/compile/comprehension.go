package compile

import (
	"github.com/ringfence/ringfence/internal/python/syntax"
)

func (f *frame) comprehension(e *syntax.Comprehension, source value) value {
	inner := &frame{machine: f.machine, scope: f.newScope(e.Scope, f.scope)}
	run := func(yield func(value)) { inner.clauses(e, 0, source, yield) }
	if e.Kind != syntax.Generator {
		defer inner.scope.release()
		if e.Kind == syntax.List {
			return f.newList(f.fold(run, tuple{}, f.grown))
		}
		return f.collection(e.Kind, f.gather(run))
	}
	inner.scope.capture()
	if len(e.Clauses) > 1 {
		return f.pushing(run)
	}
	return f.mapping(source, func(item value) value {
		inner.assign(e.Clauses[0].Target, item)
		return inner.eval(e.Item)
	})
}

// clauses runs a comprehension from clause i on. The first clause's source is already evaluated.
func (f *frame) clauses(e *syntax.Comprehension, i int, source value, yield func(value)) {
	defer f.descend()()
	if i == len(e.Clauses) {
		yield(f.eval(e.Item))
		return
	}
	clause := e.Clauses[i]
	if clause.Target == nil {
		f.flow.When(f.test(clause.X), func() { f.clauses(e, i+1, nil, yield) })
		return
	}
	if i > 0 {
		source = f.eval(clause.X)
	}
	f.iterate(source, func(item value) {
		f.assign(clause.Target, item)
		f.clauses(e, i+1, nil, yield)
	})
}

// arguments evaluates the positional arguments of a call, to a tuple or a choice of tuples.
func (f *frame) arguments(call *syntax.Call, callee value) value {
	b, _ := callee.(*builtin)
	ignoresOrder := b != nil && oneOf(b.name, "any all min max")
	if !ignoresOrder || len(call.Args) != 1 || len(call.Keywords) > 0 {
		return f.spread(call.Args, false)
	}
	e, ok := call.Args[0].(*syntax.Comprehension)
	if !ok || e.Kind != syntax.Generator && e.Kind != syntax.List {
		return f.spread(call.Args, false)
	}
	source := f.eval(e.Clauses[0].X)
	if set, ok := source.(*dict); ok && set.kind != "dict" {
		return tuple{f.inAnyOrder(e, set)}
	}
	return tuple{f.comprehension(e, source)}
}

// inAnyOrder gives the numbers that a comprehension makes of a set, whose order is not defined.
// So the order must not show: it may change nothing, and a transition escapes where it would raise.
func (f *frame) inAnyOrder(e *syntax.Comprehension, set *dict) (items value) {
	defer func(outer int) { f.phase = outer }(f.phase)
	f.phase = max(f.phase, stepping) + 1
	inner := &frame{machine: f.machine, scope: f.newScope(e.Scope, f.scope)}
	f.withHandler(func(*exception) { f.Escape(f.Graph.Bool(true), "an exception in a loop over a set") }, func() {
		items = f.gather(func(yield func(value)) {
			inner.clauses(e, 0, f.unordered(set, nil), func(item value) {
				x, ok := whole(item)
				if !ok {
					f.Refuse("a loop over a set, whose order is not defined")
				}
				f.Escape(f.IsNaN(f.real(x)), "a NaN in a loop over a set")
				yield(item)
			})
		})
	})
	return items
}
