package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// A choice is a value whose type or identity depends on the input. Exactly one option holds.
type choice struct {
	options []option
	// shared is set when the options are numbers that differ only in kind, as in max(0, x).
	// They then have one node, so the arithmetic done for each of them comes out the same.
	shared *num
	// fork is the merge that made it, if its two sides had no option in common.
	fork *fork
}

type fork struct {
	cond    *graph.Node
	yes, no value
}

type option struct {
	when  *graph.Node
	value value
}

// whole returns a number without regard to its kind, apart from being a bool or not.
func whole(v value) (num, bool) {
	if c, ok := v.(*choice); ok && c.shared != nil {
		return *c.shared, true
	}
	x, ok := v.(num)
	return x, ok
}

// every reports whether all the options of a value pass a test.
func every(v value, test func(value) bool) bool {
	return !some(v, func(v value) bool { return !test(v) })
}

// some reports whether any option does.
func some(v value, test func(value) bool) bool {
	if c, ok := v.(*choice); ok {
		return slices.ContainsFunc(c.options, func(o option) bool { return test(o.value) })
	}
	return test(v)
}

// everyKind reports whether v is a number whose possible kinds all pass a test.
func everyKind(v value, test func(number.Kind) bool) bool {
	_, ok := whole(v)
	return ok && every(v, func(x value) bool { return test(x.(num).Kind) })
}

// narrow drops the options that the path rules out.
func (m *machine) narrow(v value) value {
	v = m.dense(v)
	c, ok := v.(*choice)
	if !ok {
		return v
	}
	var open []option
	m.Spend(len(c.options) / 4)
	for _, o := range c.options {
		if cond := m.flow.Simplify(o.when); !cond.IsConst() {
			open = append(open, o)
		} else if cond.Value != 0 {
			return o.value
		}
	}
	switch len(open) {
	case 0: // no input comes this way
		return c.options[0].value
	case 1:
		return open[0].value
	case len(c.options):
		return c
	}
	return &choice{options: open, shared: c.shared}
}

// pick decides which option a value is.
func (m *machine) pick(v value) value {
	v = m.narrow(v)
	if c, ok := v.(*choice); ok {
		m.flow.Decide(c.options[0].when) // it is open, so this starts the split over
	}
	return v
}

// where returns the condition that v passes a test of its type. It is made of the options' own
// conditions, so that a later pick on either side of a branch knows what is left.
func (m *machine) where(v value, test func(value) bool) *graph.Node {
	var passing, failing []*graph.Node // the negated conditions of those options
	for _, o := range m.options(v) {
		if test(o.value) {
			passing = append(passing, m.Not(o.when))
		} else {
			failing = append(failing, m.Not(o.when))
		}
	}
	if len(passing) <= len(failing) {
		return m.Not(m.And(passing...))
	}
	return m.And(failing...)
}

// Merge returns the value that is yes where cond holds, and no elsewhere.
func (m *machine) Merge(cond *graph.Node, yes, no value) value {
	defer m.descend()()
	switch {
	case cond.IsConst() && cond.Value == 0:
		return no
	case cond.IsConst(), same(yes, no):
		return yes
	case is[*paged](yes), is[*paged](no):
		return m.mergePaged(cond, yes, no)
	case is[*sparse](yes), is[*sparse](no):
		return m.mergeSparse(cond, yes, no)
	case alike(yes, no):
		return m.mergeAlike(cond, yes, no)
	}
	c := &choice{options: m.mergeOptions(cond, m.options(yes), m.options(no))}
	x, okX := whole(yes)
	y, okY := whole(no)
	if okX && okY && x.Kind.IsBool() == y.Kind.IsBool() {
		shared := m.Select(cond, x, y)
		c.shared = &shared
		if !shared.Kind.IsBool() {
			shared.Kind = number.Float
		}
		for i, o := range c.options {
			x := o.value.(num)
			c.options[i].value = num{Node: shared.Node, Kind: x.Kind, Range: x.Clamp(shared.Range)}
		}
	}
	if len(c.options) == 1 {
		return c.options[0].value
	}
	if c.shared == nil && len(c.options) == len(m.options(yes))+len(m.options(no)) {
		c.fork = &fork{cond, yes, no}
	}
	return c
}

// same reports whether two values are one object, or equal constants of one type.
func same(x, y value) bool {
	s, okS := x.(tuple)
	t, okT := y.(tuple)
	if okS || okT {
		return okS && okT && len(s) == len(t) && (len(s) == 0 || &s[0] == &t[0])
	}
	return x == y
}

// alike reports whether two values merge into one that is not a choice.
func alike(x, y value) bool {
	switch x := x.(type) {
	case num:
		y, ok := y.(num)
		return ok && x.Kind == y.Kind
	case tuple:
		y, ok := y.(tuple)
		return ok && len(x) == len(y)
	case complexNumber:
		return is[complexNumber](y)
	case *record:
		y, ok := y.(*record)
		return ok && x.class == y.class
	}
	return false
}

func (m *machine) mergeAlike(cond *graph.Node, yes, no value) value {
	switch yes := yes.(type) {
	case num:
		return m.Select(cond, yes, no.(num))
	case complexNumber:
		return complexNumber{m.Select(cond, yes.re, no.(complexNumber).re), m.Select(cond, yes.im, no.(complexNumber).im)}
	case *record:
		return &record{yes.class, m.Merge(cond, yes.items, no.(*record).items).(tuple)}
	}
	merged := slices.Clone(yes.(tuple))
	for i, other := range no.(tuple) {
		if !same(merged[i], other) {
			merged[i] = m.Merge(cond, merged[i], other)
		}
	}
	m.allot(len(merged))
	return merged
}

func (m *machine) options(v value) []option {
	if c, ok := v.(*choice); ok {
		return c.options
	}
	return []option{{m.Graph.Bool(true), v}}
}

func (m *machine) mergeOptions(cond *graph.Node, yes, no []option) (merged []option) {
	m.Spend(len(yes) + len(no) + len(yes)*len(no)/8)
	no = slices.Clone(no)
	for _, o := range yes {
		other := option{m.Graph.Bool(false), o.value}
		if i := slices.IndexFunc(no, func(p option) bool { return same(o.value, p.value) || alike(o.value, p.value) }); i >= 0 {
			other = no[i]
			no = slices.Delete(no, i, i+1)
		}
		merged = append(merged, option{m.Graph.Apply(graph.Select, cond, o.when, other.when), m.Merge(cond, o.value, other.value)})
	}
	for _, o := range no {
		merged = append(merged, option{m.And(m.Not(cond), o.when), o.value})
	}
	return merged
}

// blend merges a function of each option. Where it gives nil, the result does not matter.
func (m *machine) blend(c *choice, f func(value) value) (merged value) {
	if len(c.options) > flow.MaxChain && c.fork != nil {
		return m.blendForks(c, f)
	}
	for _, o := range slices.Backward(c.options) {
		if v := f(o.value); merged == nil {
			merged = v
		} else if v != nil {
			merged = m.Merge(o.when, v, merged)
		}
	}
	return merged
}

// blendForks is blend by the conditions that made a choice, which are far fewer nodes than those of many options.
func (m *machine) blendForks(v value, f func(value) value) value {
	defer m.descend()()
	c, ok := v.(*choice)
	if !ok {
		return f(v)
	} else if c.fork == nil {
		return m.blend(c, f)
	}
	yes, no := m.blendForks(c.fork.yes, f), m.blendForks(c.fork.no, f)
	if yes == nil || no == nil {
		return orElse(yes, no)
	}
	return m.Merge(c.fork.cond, yes, no)
}

// ifBound returns v where it is bound, and the result of otherwise elsewhere.
func (m *machine) ifBound(v value, then func(value) value, otherwise func() value) value {
	if is[unbound](v) {
		return otherwise()
	}
	if c, ok := v.(*choice); ok {
		if i := slices.IndexFunc(c.options, func(o option) bool { return is[unbound](o.value) }); i >= 0 {
			rest := &choice{options: slices.Delete(slices.Clone(c.options), i, i+1)}
			return m.flow.Branch(c.options[i].when, otherwise, func() value { return then(m.blend(rest, itself)) })
		}
	}
	return then(v)
}

func itself(v value) value { return v }

// snapshot is pick for a value that will only be read. A choice of lists of one length, or of arrays
// of one shape, becomes a copy with their contents merged, so that what follows is computed once.
func (m *machine) snapshot(v value) value {
	c, ok := v.(*choice)
	if !ok {
		return v
	}
	switch first := c.options[0].value.(type) {
	case *list:
		if every(c, is[*list]) && !some(c, isDeque) {
			return m.newList(m.blend(c, func(v value) value { return v.(*list).cell.Get() }))
		}
	case *array:
		if every(c, func(v value) bool {
			a, ok := v.(*array)
			return ok && a.kind == first.kind && slices.Equal(a.shape, first.shape)
		}) {
			cell := m.newCell(m.blend(c, func(v value) value { return m.elements(v.(*array)) }))
			return &array{cell, counting(len(first.at)), first.shape, first.kind}
		}
	}
	return m.pick(v)
}
