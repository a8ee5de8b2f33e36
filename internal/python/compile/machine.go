package compile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// A machine is the state of one compilation.
type machine struct {
	number.Arith
	flow     *flow.Machine
	file     string
	line     int
	globals  *namespace
	phase    int
	mentions map[string][]string // see [syntax.Module]

	lasting map[*flow.Cell]int        // the cells that outlast a transition and that one has written, with the line
	fresh   map[*flow.Cell]*flow.Cell // see watch

	handler     func(*exception) // takes an exception to the innermost "try", if there is one
	handling    value            // the exception that a bare "raise" repeats
	complaining bool             // see evalComplaint

	draws []draw
	// seedsInStep means that a step fixes its own draws, by a seed or a cache, so that they are no noise.
	seedsInStep bool
	seed        num // of the episode, during an environment's reset
	streams     int // see [generator]

	listing bool // it runs a game or a listing of legal actions; see [sparse]
	boards  bool // a list takes an item at an unknown index by a select in each place

	tabling          tabling
	wroteFrozen      bool
	arraysAreScalars bool // see [sim.Signature]

	byColumns bool // an array has been transposed, so NumPy may lay out new ones by columns
	layouts   map[*flow.Cell]layout

	keyIndexes map[*value]*keyIndex
	rowOrigins map[any]rowOrigin // by [mergedIdentity]

	steps, calls, depth int
	ascend              func()
}

func newMachine(file string) *machine {
	m := &machine{file: file, line: 1, layouts: map[*flow.Cell]layout{}, lasting: map[*flow.Cell]int{}}
	m.keyIndexes, m.rowOrigins = map[*value]*keyIndex{}, map[any]rowOrigin{}
	m.flow = flow.New(m)
	m.Arith = number.Arith{Graph: m.flow.Graph, Faults: m}
	m.ascend = func() { m.depth-- }
	m.globals = m.newNamespace()
	m.globals.cell("__name__").Init("model")
	return m
}

// Refuse leaves the model to CPython, or only this path if it is about to raise. It does not return.
func (m *machine) Refuse(format string, args ...any) { panic(m.refusal(format, args...)) }

// refusal is what Refuse panics with, for a place where Go must see that.
func (m *machine) refusal(format string, args ...any) abort {
	reason := fmt.Sprintf("%.200s", printable(fmt.Sprintf(format, args...)))
	if m.complaining {
		m.Escape(m.Graph.Bool(true), reason)
	}
	return abort{&Unsupported{m.file, m.line, reason}}
}

func (m *machine) giveUp(reason string) { panic(abort{&Unsupported{m.file, m.line, reason}}) }

// Spend counts work against the limits.
func (m *machine) Spend(steps int) {
	m.steps += steps
	if m.steps > maxSteps {
		m.giveUp("too much work to do at compile time")
	}
	if m.Graph.Len() > maxNodes {
		m.giveUp("the graph would be too large")
	}
}

// allot counts the making of a collection.
func (m *machine) allot(items int) {
	if items > maxItems {
		m.Refuse("a collection of more than %d items", maxItems)
	}
	m.Spend(1 + items/2)
}

// descend counts a level of recursion, and returns the function that ends it.
func (m *machine) descend() func() {
	m.depth++
	if m.depth > maxDepth {
		m.giveUp("code or data that is nested too deeply")
	}
	m.Spend(1)
	return m.ascend
}

// split runs an operation that may pick among alternatives or decide conditions.
func (m *machine) split(body func() value) value {
	line := m.line
	return m.flow.Split(func() value {
		defer m.descend()()
		m.line = line
		return body()
	})
}

// do is split for an operation that gives nothing.
func (m *machine) do(body func()) { m.split(func() value { body(); return nil }) }

// condition is split for an operation that gives a condition.
func (m *machine) condition(body func() *graph.Node) *graph.Node {
	return m.split(func() value { return boolean(body()) }).(num).Node
}

// both and either are "and" and "or": the second condition is evaluated only where it matters.
func (m *machine) both(first *graph.Node, second func() *graph.Node) *graph.Node {
	return m.flow.Branch(first, func() value { return boolean(second()) }, func() value { return m.bool(false) }).(num).Node
}

func (m *machine) either(first *graph.Node, second func() *graph.Node) *graph.Node {
	return m.flow.Branch(first, func() value { return m.bool(true) }, func() value { return boolean(second()) }).(num).Node
}

// choose returns yes where cond holds, and no elsewhere.
func (m *machine) choose(cond *graph.Node, yes, no value) value {
	cond = m.flow.Simplify(cond)
	if !cond.IsConst() {
		return m.Merge(cond, yes, no)
	} else if cond.Value != 0 {
		return yes
	}
	return no
}

// A namespace holds variables or attributes.
type namespace struct {
	cells map[string]*flow.Cell
	phase int
	// A described object has attributes from the start, which fill puts in each cell as it is made.
	given func() []string
	fill  func(cell *flow.Cell, name string)
}

func (m *machine) newNamespace() *namespace {
	m.Spend(4)
	return &namespace{cells: map[string]*flow.Cell{}, phase: m.phase}
}

func (n *namespace) cell(name string) *flow.Cell {
	c := n.cells[name]
	if c == nil {
		c = &flow.Cell{Phase: n.phase}
		c.Init(unbound{})
		n.cells[name] = c
		if n.fill != nil {
			n.fill(c, name)
		}
	}
	return c
}

// names returns, in order, every name that has had a value on some path.
func (n *namespace) names() []string {
	names := slices.Collect(maps.Keys(n.cells))
	if n.given != nil {
		names = append(names, n.given()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (n *namespace) get(name string) value {
	if n.cells[name] != nil || n.fill != nil {
		return n.cell(name).Get()
	}
	return unbound{}
}

func (n *namespace) has(name string) bool { return !is[unbound](n.get(name)) }
