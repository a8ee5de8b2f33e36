package vector

import "slices"

// A region holds the instructions that matter only in the lanes where its guard holds. In other
// lanes their results may be anything, so their bailouts and bounds count only within the guard.
type region struct {
	guard    Value
	index    map[Instr]Value
	bailouts [2]Value // the conditions so far that do not repeat, and those that do
}

// where builds a value that matters only in the lanes where all the conditions hold.
func (b *builder) where(conds []Value, build func() Value) Value {
	outer := b.region
	b.region = b.everywhere
	guard := b.truth(true)
	for _, cond := range conds {
		guard = b.and(guard, cond)
	}
	b.region = b.guarded[guard]
	if b.region == nil {
		b.region = &region{guard, map[Instr]Value{}, [2]Value{b.never, b.never}}
		b.guarded[guard], b.regions = b.region, append(b.regions, b.region)
	}
	v := build()
	b.region = outer
	return v
}

// program returns what the outputs, carries and bailouts need.
func (b *builder) program() *Program {
	b.testSuspects()
	for _, r := range b.regions {
		for _, bailouts := range r.bailouts {
			b.flag(b.and(r.guard, bailouts))
		}
	}
	for _, bailouts := range b.everywhere.bailouts {
		if bailouts != b.never {
			b.emit(Bailout, 0, bailouts)
		}
	}
	var once, repeat []Value
	for v, needed := range b.needed() {
		switch {
		case !needed || b.instrs[v].Op < Output:
		case b.repeats[v]:
			repeat = append(repeat, Value(v))
		default:
			once = append(once, Value(v))
		}
	}
	return &Program{Instrs: b.instrs, Once: b.section(once), Repeat: b.section(repeat)}
}

func (b *builder) needed() []bool {
	needed := make([]bool, len(b.instrs))
	for v, in := range slices.Backward(b.instrs) {
		if needed[v] || in.Op >= Output && in.Op <= Bailout {
			needed[v], needed[b.home[v].guard] = true, true
			for _, arg := range in.Args() {
				needed[arg] = true
			}
		}
	}
	return needed
}

// section holds back the instructions of each region until another needs one, so that they stand
// together and can be skipped together.
func (b *builder) section(values []Value) (s Section) {
	waiting := map[*region][]Value{}
	release := func(v Value, user *region) {
		if r := b.home[v]; r != user && len(waiting[r]) > 0 && v >= waiting[r][0] {
			s, waiting[r] = b.extend(s, r.guard, waiting[r]...), nil
		}
	}
	for _, v := range values {
		r := b.home[v]
		for _, arg := range b.instrs[v].Args() {
			release(arg, r)
		}
		if release(r.guard, r); r == b.everywhere {
			s = b.extend(s, r.guard, v)
		} else {
			waiting[r] = append(waiting[r], v)
		}
	}
	for _, r := range b.regions {
		if len(waiting[r]) > 0 {
			s = b.extend(s, r.guard, waiting[r]...)
		}
	}
	return s
}

// worthSkip is the fewest instructions that repay a branch, and the trips to memory around it.
const worthSkip = 32

// extend adds instructions, behind their guard if that is worth while and is known by then.
func (b *builder) extend(s Section, guard Value, values ...Value) Section {
	if len(values) < worthSkip || b.instrs[guard].Op == Const || b.repeats[guard] && !b.repeats[values[0]] {
		guard = Always
	}
	if len(s) == 0 || s[len(s)-1].Guard != guard {
		s = append(s, Stretch{Guard: guard})
	}
	last := &s[len(s)-1]
	last.Values = append(last.Values, values...)
	return s
}
