package compile

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/syntax"
	"github.com/ringfence/ringfence/sim"
)

// An analysis finds hidden state: whatever one transition writes and a later one reads on the way to
// a result. All else is constant. It knows nothing of conventions, only how to run a transition.
//
// It runs one, makes an input of each scalar that changed, and runs again, until nothing new changes.
// The inputs that then reach a result, directly or through one another, are the state. A change that
// numbers cannot stand for, such as a list that grows, is state if its cell is read at all.
type analysis struct {
	*machine
	instance value                 // the object that is stepped, if any; the other root is the module
	run      func() *graph.Program // gives nil if every path raises

	slots     []*slot
	slotAt    map[place]*slot
	untracked map[*flow.Cell]origin
	widened   bool
	spreading map[*flow.Cell]bool // see patientRounds
}

// A slot is a place whose scalar changes.
type slot struct {
	place
	origin
	// forms are the constants that it may hold, and a number of each kind. The first is as it was made.
	forms []value
	// variables are its number, and then a flag for each form but the first.
	variables []*variable
	next      value
}

// A variable is one number of hidden state.
type variable struct {
	sim.Variable
	origin
	now, next *graph.Node
	overflows *graph.Node // holds where next is an integer past maxCounter
}

// An outcome is what one run of a transition gave.
type outcome struct {
	program *graph.Program
	written map[*flow.Cell]value
	stale   *origin // of an untracked cell that it read
}

const (
	// maxCounter bounds a hidden integer, so that counting needs no check that would seem to read it.
	maxCounter = 1 << 31
	maxForms   = 32
	maxRounds  = 200
	// A change that moves along a list, as in a delay line, would take a round for each item. So in a list
	// that still widens after this many, every number is taken to change.
	patientRounds = 16
)

func (m *machine) newAnalysis(instance value, run func() *graph.Program) *analysis {
	return &analysis{
		machine: m, instance: instance, run: run,
		slotAt: map[place]*slot{}, untracked: map[*flow.Cell]origin{}, spreading: map[*flow.Cell]bool{},
	}
}

func (o origin) String() string { return "it keeps state between steps in " + o.name }

func (a *analysis) newSlot(at place, o origin, made value) *slot {
	v := &variable{Variable: sim.Variable{Name: o.name}, origin: o}
	if x, ok := made.(num); ok {
		v.Start = x.Node.Value
		if !x.Node.IsConst() || x.Kind.IsInt() && math.Abs(v.Start) > maxCounter {
			v.Start = math.NaN()
		}
	}
	s := &slot{place: at, origin: o, forms: []value{made}, variables: []*variable{v}}
	a.slots = append(a.slots, s)
	a.slotAt[at] = s
	a.widened = true
	return s
}

// form returns the index of a scalar among the forms of s, or -1.
func (s *slot) form(v value) int {
	return slices.IndexFunc(s.forms, func(form value) bool { return same(form, v) || alike(form, v) })
}

// allow lets a slot hold scalars of this form.
func (a *analysis) allow(s *slot, form value) {
	if s.form(form) >= 0 {
		return
	}
	if len(s.forms) == maxForms {
		a.untracked[s.cell] = s.origin
	}
	name := s.name + " is " + spell(form)
	if is[num](form) {
		name = fmt.Sprintf("type(%s) is %s", s.name, typeName(form))
	}
	s.forms = append(s.forms, form)
	s.variables = append(s.variables, &variable{Variable: sim.Variable{Name: name, Kind: sim.Integer}, origin: s.origin})
	a.widened = true
}

// spread marks the cells of the latest slots, and lets each number in those be of any kind that another is.
func (a *analysis) spread(latest []*slot) {
	for _, s := range latest {
		a.spreading[s.cell] = true
	}
	numbers := slices.DeleteFunc(a.tracked(), func(s *slot) bool { return !a.spreading[s.cell] || !is[num](s.forms[0]) })
	kinds := map[*flow.Cell]tuple{}
	for _, s := range numbers {
		for _, form := range s.forms {
			kinds[s.cell] = withKind(kinds[s.cell], form)
		}
	}
	for _, s := range numbers {
		for _, example := range kinds[s.cell] {
			a.allow(s, example)
		}
	}
}

// withKind adds v to some examples, if it is a number of a new kind.
func withKind(examples tuple, v value) tuple {
	if !is[num](v) || slices.ContainsFunc(examples, func(example value) bool { return alike(example, v) }) {
		return examples
	}
	return append(examples, v)
}

func (a *analysis) tracked() []*slot {
	return slices.DeleteFunc(slices.Clone(a.slots), func(s *slot) bool {
		_, untracked := a.untracked[s.cell]
		return untracked
	})
}

func (a *analysis) variables() (all []*variable) {
	for _, s := range a.tracked() {
		all = append(all, s.variables...)
	}
	return all
}

// current returns the value of a slot in terms of its variables.
func (a *analysis) current(s *slot) (v value) {
	x := num{Node: s.variables[0].now, Kind: number.Float, Range: number.Anything()}
	if x.Node.IsConst() {
		x = a.float(x.Node.Value)
	}
	for i, form := range s.forms {
		if example, ok := form.(num); ok {
			form = a.ofKind(x, example.Kind)
		}
		if i == 0 {
			v = form
		} else {
			v = a.Merge(a.Graph.Apply(graph.Less, a.Graph.Const(0), s.variables[i].now), form, v)
		}
	}
	return v
}

func (m *machine) ofKind(x num, kind number.Kind) num {
	if kind.IsBool() {
		return m.Cast(x, kind)
	}
	if kind.IsInt() {
		x.Range = x.Clamp(number.Range{Lo: -maxCounter, Hi: maxCounter})
	}
	return x.As(kind)
}

// advance sets the next value of each variable of a slot.
func (a *analysis) advance(s *slot) {
	zero, overflows := a.Graph.Const(0), a.Graph.Bool(false)
	for _, v := range s.variables {
		v.next, v.overflows = zero, overflows
	}
	amount := s.variables[0]
	for i, o := range a.options(orElse(s.next, s.forms[0])) {
		if form := s.form(o.value); form > 0 {
			s.variables[form].next = a.Graph.Apply(graph.Select, o.when, a.Graph.Const(1), zero)
		}
		x, ok := o.value.(num)
		if !ok {
			continue
		}
		if i == 0 {
			amount.next = a.real(x).Node
		}
		amount.next = a.Graph.Apply(graph.Select, o.when, a.real(x).Node, amount.next)
		if x.Kind.IsInt() {
			amount.overflows = a.Or(amount.overflows, a.And(o.when, a.Less(a.int(maxCounter), a.Apply(graph.Abs, x))))
		}
	}
}

// substitute returns v with the current value of each slot in it.
func (a *analysis) substitute(at place, v value) value {
	switch v := v.(type) {
	case tuple:
		items := make(tuple, len(v))
		for i, item := range v {
			items[i] = a.substitute(at.item(i), item)
		}
		return items
	case *record:
		return &record{v.class, a.substitute(at, v.items).(tuple)}
	}
	if s := a.slotAt[at]; s != nil {
		return a.current(s)
	}
	return v
}

// try runs a transition from the variables' current nodes, and then puts every object back.
func (a *analysis) try() (o outcome) {
	a.steps = 0
	a.fresh = map[*flow.Cell]*flow.Cell{}
	defer func() {
		for cell := range a.fresh {
			cell.OnRead = nil
		}
	}()
	o.written = a.flow.Try(func() {
		done := map[*flow.Cell]bool{}
		for _, s := range a.tracked() {
			if !done[s.cell] {
				done[s.cell] = true
				a.flow.Set(s.cell, a.substitute(place{cell: s.cell}, s.cell.Get()))
			}
		}
		for cell, origin := range a.untracked {
			a.watch(cell, func() {
				if o.stale == nil || origin.global && !o.stale.global {
					o.stale = &origin
				}
			})
		}
		o.program = a.run()
	})
	return o
}

// follow is try with these variables as the inputs after the action. The others are as they were made.
func (a *analysis) follow(first *graph.Program, inputs []*variable) outcome {
	for _, v := range a.variables() {
		v.now = a.Graph.Const(v.Start)
	}
	for i, v := range inputs {
		if v != nil {
			v.now = a.Graph.Input(first.FirstDraw() + i)
		}
	}
	o := a.try()
	if o.program == nil {
		a.Refuse("state that makes every transition fail")
	}
	a.widened = false
	a.compare(o)
	for _, s := range a.tracked() {
		a.advance(s)
	}
	return o
}

// find returns the hidden variables, given the first transition. If numbers cannot stand for all the
// state, it returns the origin of what they cannot.
func (a *analysis) find(first outcome) (state []*variable, rest *origin) {
	if len(a.lasting) == 0 {
		return nil, nil
	}
	err := syntax.Catch[abort](func() {
		a.compare(first)
		last := first
		for round := 0; a.widened; round++ {
			if round == maxRounds {
				a.Refuse("state that does not settle")
			}
			known := len(a.slots)
			last = a.follow(first.program, a.variables())
			if round >= patientRounds && a.widened {
				a.spread(a.slots[known:])
			}
		}
		state, rest = a.live(last.program), last.stale
	})
	if err != nil { // some later state does not compile
		return nil, a.suspect()
	}
	return state, rest
}

// suspect returns the changing place that is written last, as a counter most often is.
func (a *analysis) suspect() *origin {
	origins := slices.Collect(maps.Values(a.untracked))
	for _, s := range a.slots {
		origins = append(origins, s.origin)
	}
	if len(origins) == 0 {
		return &origin{name: "an object", line: a.line}
	}
	return new(slices.MaxFunc(origins, func(x, y origin) int { return cmp.Or(x.line-y.line, cmp.Compare(x.name, y.name)) }))
}

// live returns the variables that reach a result of p, now or in a later transition.
func (a *analysis) live(p *graph.Program) []*variable {
	all, next := a.variables(), map[*graph.Node]*graph.Node{}
	for _, v := range all {
		next[v.now] = v.next
	}
	reached := graph.Influences(p.Outputs(), next)
	all = slices.DeleteFunc(all, func(v *variable) bool { return !reached[v.now] })
	slices.SortStableFunc(all, func(x, y *variable) int { return cmp.Compare(x.Name, y.Name) })
	return all
}

// carry returns the program whose hidden state is these variables. A nil one is passed on unchanged.
func (a *analysis) carry(first *graph.Program, state []*variable) *graph.Program {
	p := a.follow(first, state).program
	for i, v := range state {
		if v == nil {
			p.Hidden = append(p.Hidden, a.Graph.Input(first.FirstDraw()+i))
			continue
		}
		p.Hidden = append(p.Hidden, v.next)
		if v.overflows != a.Graph.Bool(false) {
			p.Raises = append(p.Raises, graph.Raise{
				When: v.overflows, File: a.file, Line: v.line, Message: number.NotAComponent, Escape: true,
			})
		}
	}
	return p
}

// onlyBuildsTables reports whether all that the first transition leaves for later ones is constants,
// such as a table that it builds on demand, with which they compute the very same graph. It spends the analysis.
func (a *analysis) onlyBuildsTables(first outcome) (only bool) {
	err := syntax.Catch[abort](func() {
		for cell, v := range first.written {
			a.flow.Set(cell, v)
		}
		built := map[*flow.Cell]value{}
		warm := a.newAnalysis(a.instance, a.run)
		for cell := range a.lasting {
			if a.isConstant(cell.Get()) {
				built[cell] = cell.Get()
			} else {
				warm.untracked[cell] = origin{}
			}
		}
		for _, v := range built {
			a.freeze(v)
		}
		lasting := len(a.lasting)
		again := warm.try()
		only = again.stale == nil && again.program != nil && len(a.lasting) == lasting &&
			slices.Equal(first.program.Outputs(), again.program.Outputs()) &&
			slices.Equal(first.program.Raises, again.program.Raises)
		for cell, v := range built {
			only = only && same(v, orElse(again.written[cell], v))
		}
	})
	return only && err == nil
}
