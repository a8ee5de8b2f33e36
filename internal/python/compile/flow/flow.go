// Package flow runs imperative code on every path at once, and leaves selects where paths meet.
//
// All mutable state lives in cells, and every write goes on a trail. One path runs at a time. When
// it leaves for a [Join], its writes are put aside as an arm and undone, so that the next path
// starts from the same state. When the join closes, each cell gets the merge of its values in the
// arms. Branches, return, break, continue and exceptions are all this one mechanism.
//
// A path ends by panicking, so Go state that outlives a path must be in a cell or be restored by defer.
package flow

import "github.com/ringfence/ringfence/internal/ir/graph"

// A Value is whatever the language computes. Nil means that there is none, and merges with anything.
type Value = any

// A Language gives values their meaning.
type Language interface {
	// Merge returns the value that is yes where cond holds, and no elsewhere.
	Merge(cond *graph.Node, yes, no Value) Value
	// Spend counts work, and may panic to end it.
	Spend(steps int)
}

// A Machine is the state of one run.
type Machine struct {
	Graph    *graph.Builder
	Raises   []graph.Raise
	Branches []graph.Branch
	Effects  []int // for the language's own use; like Raises, they are taken back when a split starts over

	language   Language
	path       *literal
	facts      facts
	trail      []write
	departures []departure
	open       int // joins
	stamp      int
	stopping   bool        // the panic under way ends a path
	undecided  *graph.Node // the panic under way asks for a split on this
}

// New returns a machine at the start of its only path.
func New(language Language) *Machine {
	none := facts{about: map[*graph.Node][]*literal{}}
	return &Machine{Graph: new(graph.Builder), language: language, path: &literal{}, facts: none}
}

// Try runs body on a new path and takes back its writes. It returns what they left in the cells.
func (m *Machine) Try(body func()) map[*Cell]Value {
	mark := len(m.trail)
	defer m.undo(mark)
	m.path, m.departures = &literal{}, nil
	m.Raises, m.Branches, m.Effects = nil, nil, nil
	body()
	written := map[*Cell]Value{}
	for _, w := range m.trail[mark:] {
		written[w.cell] = Whole(w.cell.value)
	}
	return written
}

// Aside runs body on the current path, takes back all that it did, and returns what it raised.
func (m *Machine) Aside(body func()) []graph.Raise {
	path, mark, raises, branches := m.path, len(m.trail), m.Raises, m.Branches
	m.Raises = nil
	m.Survives(body)
	m.undo(mark)
	raised := m.Raises
	m.path, m.Raises, m.Branches = path, raises, branches
	return raised
}

// A Cell is a mutable place. Change it with [Machine.Set].
type Cell struct {
	Phase  int    // for the language's own use
	Dead   bool   // nothing will read it again, so it is not merged
	OnRead func() // called by Get, if it is not nil
	value  Value
	stamp  int
}

// Init gives a new cell its first value, on every path.
func (c *Cell) Init(v Value) { c.value = v }

// Get returns the value on the current path.
func (c *Cell) Get() Value { return Whole(c.Peek()) }

// A Draft stands in a cell for a value that is dear to make, and is made only if it is read whole.
type Draft interface{ Whole() Value }

// Whole returns what a [Draft] stands for, and any other value as it is.
func Whole(v Value) Value {
	if d, ok := v.(Draft); ok {
		return d.Whole()
	}
	return v
}

// Peek is [Cell.Get] that may give a [Draft].
func (c *Cell) Peek() Value {
	if c.OnRead != nil {
		c.OnRead()
	}
	return c.value
}

type write struct {
	cell  *Cell
	value Value
}

// Set writes a cell on the current path.
func (m *Machine) Set(c *Cell, v Value) {
	m.trail = append(m.trail, write{c, c.value})
	c.value = v
}

func (m *Machine) undo(mark int) {
	for i := len(m.trail) - 1; i >= mark; i-- {
		m.trail[i].cell.value = m.trail[i].value
	}
	m.trail = m.trail[:mark]
}

// Loop returns a function to call between the turns of a loop. That keeps on the trail only the first write
// to each live cell, so that a path which leaves late does not go through those of every turn.
func (m *Machine) Loop() (turn func()) {
	mark, kept := len(m.trail), 0
	return func() {
		if len(m.trail)-mark < 2*kept+16 {
			return
		}
		m.trail = m.trail[:mark+len(m.firstWrites(m.trail[mark:mark], mark))]
		kept = len(m.trail) - mark
	}
}

// firstWrites appends the first write to each live cell since a mark.
func (m *Machine) firstWrites(writes []write, mark int) []write {
	m.stamp++
	for _, w := range m.trail[mark:] {
		if c := w.cell; c.stamp != m.stamp && !c.Dead {
			c.stamp = m.stamp
			writes = append(writes, w)
		}
	}
	return writes
}

// A Join is a place where paths meet.
type Join struct {
	entry                   *literal
	depth, mark, departures int
	arms                    []arm
}

// An arm is a path that has arrived at a join.
type arm struct {
	path   *literal
	result Value
	writes []write
}

type departure struct {
	path *literal
	to   *Join
}

// Block runs body, and continues with the merge of the paths that return from it or leave for its join.
func (m *Machine) Block(body func(*Join) Value) Value {
	j := m.openJoin()
	defer func() { m.open-- }()
	var result Value
	if m.Survives(func() { result = body(j) }) {
		if len(j.arms) == 0 {
			return result
		}
		m.arrive(j, result)
	}
	return m.closeJoin(j)
}

// Region is [Machine.Block] for statements, which give no value.
func (m *Machine) Region(body func(*Join)) { m.Block(func(j *Join) Value { body(j); return nil }) }

// Branch runs yes where cond holds and no elsewhere, and merges them.
func (m *Machine) Branch(cond *graph.Node, yes, no func() Value) Value {
	cond = m.Simplify(cond)
	if cond.IsConst() && cond.Value != 0 {
		return yes()
	} else if cond.IsConst() {
		return no()
	}
	j := m.openJoin()
	defer func() { m.open-- }()
	side := func(cond *graph.Node, body func() Value) {
		m.undo(j.mark)
		m.path = j.entry.and(cond, false)
		m.Survives(func() { m.arrive(j, body()) })
	}
	side(cond, yes)
	side(m.Graph.Apply(graph.Not, cond), no)
	return m.closeJoin(j)
}

// When runs body where cond holds.
func (m *Machine) When(cond *graph.Node, body func()) {
	m.Branch(cond, func() Value { body(); return nil }, func() Value { return nil })
}

// Leave takes the current path to a join. It does not return.
func (m *Machine) Leave(j *Join, result Value) {
	m.arrive(j, result)
	m.Stop()
}

// Stop ends the current path, which must have left or raised. It does not return.
func (m *Machine) Stop() {
	m.stopping = true
	panic(m)
}

// Survives runs body, and reports whether any path came to its end.
func (m *Machine) Survives(body func()) bool {
	defer func() {
		if m.stopping {
			m.stopping = false
			_ = recover()
		}
	}()
	body()
	return true
}

// Split runs body, which may call [Machine.Decide].
func (m *Machine) Split(body func() Value) Value {
	result, cond := m.attempt(body)
	if cond == nil {
		return result
	}
	again := func() Value { return m.Split(body) }
	return m.Branch(cond, again, again)
}

// Decide returns the truth of cond. If the path leaves it open, the innermost [Machine.Split]
// starts over, once for each answer.
func (m *Machine) Decide(cond *graph.Node) bool {
	cond = m.Simplify(cond)
	if !cond.IsConst() {
		m.language.Spend(10)
		m.undecided = cond
		panic(m)
	}
	return cond.Value != 0
}

// attempt runs body, or takes back all that it did and returns the condition that it needs.
func (m *Machine) attempt(body func() Value) (result Value, undecided *graph.Node) {
	path, mark, departures, raises, branches := m.path, len(m.trail), len(m.departures), len(m.Raises), len(m.Branches)
	effects := len(m.Effects)
	defer func() {
		if m.undecided == nil {
			return
		}
		undecided, m.undecided = m.undecided, nil
		_ = recover()
		m.undo(mark)
		for _, d := range m.departures[departures:] {
			d.to.arms = d.to.arms[:len(d.to.arms)-1]
		}
		m.path, m.departures = path, m.departures[:departures]
		m.Raises, m.Branches, m.Effects = m.Raises[:raises], m.Branches[:branches], m.Effects[:effects]
	}()
	return body(), nil
}

func (m *Machine) openJoin() *Join {
	m.open++
	return &Join{entry: m.path, depth: m.open, mark: len(m.trail), departures: len(m.departures)}
}

func (m *Machine) arrive(j *Join, result Value) {
	m.language.Spend(4 + (len(m.trail)-j.mark)/4)
	writes := m.firstWrites(nil, j.mark)
	for i, w := range writes {
		writes[i].value = w.cell.value
	}
	j.arms = append(j.arms, arm{m.path, result, writes})
	m.departures = append(m.departures, departure{m.path, j})
}

func (m *Machine) closeJoin(j *Join) Value {
	m.undo(j.mark)
	gone := m.departures[:j.departures]
	for _, d := range m.departures[j.departures:] {
		if d.to.depth < j.depth {
			gone = append(gone, d)
		}
	}
	m.language.Spend(len(m.departures) - j.departures)
	m.departures = gone
	if len(j.arms) == 0 {
		m.Stop()
	}
	conds, common := m.selectors(j.arms)
	m.path = m.pathAfter(j, common, gone[j.departures:])
	m.mergeWrites(j.arms, conds)
	return m.merge(conds, func(i int) Value { return j.arms[i].result })
}

func (m *Machine) mergeWrites(arms []arm, conds []*graph.Node) {
	var cells []*Cell
	values := map[*Cell][]Value{}
	for i, a := range arms {
		for _, w := range a.writes {
			if w.cell.Dead {
				continue
			}
			if values[w.cell] == nil {
				m.language.Spend(len(arms))
				cells, values[w.cell] = append(cells, w.cell), make([]Value, len(arms))
			}
			values[w.cell][i] = w.value
		}
	}
	for _, c := range cells {
		m.Set(c, m.merge(conds, func(i int) Value {
			if v := values[c][i]; v != nil {
				return v
			}
			return c.value
		}))
	}
}

// MaxChain is the most alternatives that are chosen among one by one.
const MaxChain = 16

// merge chooses the value of the first arm whose condition holds.
func (m *Machine) merge(conds []*graph.Node, value func(arm int) Value) (merged Value) {
	if len(conds) > MaxChain {
		return m.mergeHalves(conds, 0, len(conds), value)
	}
	for i := len(conds) - 1; i >= 0; i-- {
		if v := value(i); merged == nil {
			merged = v
		} else if v != nil {
			merged = m.language.Merge(conds[i], v, merged)
		}
	}
	return merged
}

// mergeHalves is merge for a run of many arms. Neighbours with one value then share a select, and
// no value lies under more than a few conditions.
func (m *Machine) mergeHalves(conds []*graph.Node, from, to int, value func(arm int) Value) Value {
	if to-from == 1 {
		return value(from)
	}
	middle := (from + to) / 2
	first, second := m.mergeHalves(conds, from, middle, value), m.mergeHalves(conds, middle, to, value)
	if first == nil {
		return second
	} else if second == nil {
		return first
	}
	return m.language.Merge(m.anyOf(conds[from:middle]), first, second)
}

func (m *Machine) anyOf(conds []*graph.Node) *graph.Node {
	if len(conds) == 1 {
		return conds[0]
	}
	return m.Graph.Apply(graph.Or, m.anyOf(conds[:len(conds)/2]), m.anyOf(conds[len(conds)/2:]))
}
