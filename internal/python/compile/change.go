package compile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// A place is a cell, or an item of the tuples in it.
type place struct {
	cell *flow.Cell
	path string // the indices, such as "[2][0]"
}

func (p place) item(i int) place { return place{p.cell, fmt.Sprintf("%s[%d]", p.path, i)} }

// An origin tells the user of a place.
type origin struct {
	name   string // such as "self.tank.fuel"
	line   int    // of a write
	global bool   // it belongs to the module, and not to an instance
}

// A comparison walks the objects as they were made and as a transition left them, side by side, and
// tells the analysis what differs. An object that was replaced by one of the same shape counts as
// changed in place, which is the same as long as nothing else holds either of them.
type comparison struct {
	*analysis
	outcome

	holders  map[value][]place // of each object as made
	replaced map[value]bool
	stands   map[value]value // for each object as left, the one that it stands for
	origins  map[*flow.Cell]origin
}

// A position is where a comparison has got to.
type position struct {
	place
	origin
	when *graph.Node // the condition under which the objects on the way are those that were left
}

func (p position) within(suffix string) position {
	p.name += suffix
	return p
}

// compare widens the analysis to cover an outcome, and sets the next value of each slot.
func (a *analysis) compare(o outcome) {
	c := &comparison{
		analysis: a, outcome: o,
		holders: map[value][]place{}, replaced: map[value]bool{}, stands: map[value]value{}, origins: map[*flow.Cell]origin{},
	}
	for _, s := range a.slots {
		s.next = nil
	}
	a.steps = 0
	start := position{when: a.Graph.Bool(true)}
	c.namespaces(start, a.globals, a.globals)
	if a.instance != nil {
		c.values(start.within("self"), a.instance, a.instance)
	}
	for made := range c.replaced {
		for _, holder := range c.holders[made][1:] {
			c.cannotFollow(holder.cell)
		}
	}
	for cell, line := range a.lasting {
		if _, seen := c.origins[cell]; !seen {
			c.origins[cell] = origin{"an object", line, cell.Phase == importing}
			c.cannotFollow(cell)
		}
	}
}

func (c *comparison) cannotFollow(cell *flow.Cell) {
	if _, known := c.untracked[cell]; !known && cell != nil {
		c.untracked[cell] = c.origins[cell]
		c.widened = true
	}
}

// namespaces takes the variables that are never assigned first, so that an object is known by a constant's name.
func (c *comparison) namespaces(at position, made, left *namespace) {
	for name := range left.cells {
		made.cell(name)
	}
	names := slices.SortedFunc(maps.Keys(made.cells), func(x, y string) int {
		return cmp.Or(c.lasting[made.cells[x]]-c.lasting[made.cells[y]], cmp.Compare(x, y))
	})
	for _, name := range names {
		c.cells(at.within(name), made.cells[name], left.cell(name), c.values)
	}
}

func (c *comparison) cells(at position, made, left *flow.Cell, compare func(at position, made, left value)) {
	at.place = place{cell: made}
	at.line = cmp.Or(c.lasting[made], at.line)
	at.global = made.Phase == importing
	c.origins[made] = at.origin
	compare(at, made.Get(), orElse(c.written[left], left.Get()))
}

func (c *comparison) values(at position, made, left value) {
	defer c.descend()()
	if _, untracked := c.untracked[at.cell]; untracked {
		return
	}
	if isScalar(made) {
		c.scalars(at, made, left)
		return
	}
	c.alternatives(at, left, func(at position, left value) {
		if !c.containers(at, made, left) {
			c.cannotFollow(at.cell)
		}
	})
}

func (c *comparison) alternatives(at position, left value, compare func(at position, left value)) {
	when := at.when
	for _, o := range c.options(left) {
		at.when = c.And(when, o.when)
		compare(at, o.value)
	}
}

func isScalar(v value) bool {
	return is[num](v) || is[string](v) || is[syntax.Bytes](v) || is[none](v) || is[unbound](v) || is[*member](v)
}

func (c *comparison) scalars(at position, made, left value) {
	if x, ok := left.(num); ok && x.Node == c.program.Done { // no step follows one that ends the episode
		left = number.Condition(x.Kind, c.Graph.Bool(false))
	}
	s := c.slotAt[at.place]
	mayChange := c.spreading[at.cell] && is[num](made)
	if s == nil && same(made, left) && !mayChange {
		return
	}
	if !every(left, isScalar) {
		c.cannotFollow(at.cell)
		return
	}
	if s == nil {
		s = c.newSlot(at.place, at.origin, made)
	}
	for _, o := range c.options(left) {
		c.allow(s, o.value)
	}
	s.next = c.Merge(at.when, left, orElse(s.next, left))
}

// containers reports whether two values have one shape, and compares their contents.
func (c *comparison) containers(at position, made, left value) bool {
	switch x := made.(type) {
	case tuple:
		y, ok := left.(tuple)
		if !ok || len(x) != len(y) {
			return false
		}
		for i := range x {
			item := at.within(fmt.Sprintf("[%d]", i))
			item.place = at.item(i)
			c.values(item, x[i], y[i])
		}
		return true
	case *record:
		return alike(x, left) && c.containers(at, x.items, plain(left))
	case *list:
		y, ok := left.(*list)
		return ok && c.pair(at, x, y, func() { c.cells(at, x.cell, y.cell, c.values) })
	case *dict:
		y, ok := left.(*dict)
		return ok && x.kind == y.kind && c.pair(at, x, y, func() { c.cells(at, x.cell, y.cell, c.entries) })
	case *array:
		y, ok := left.(*array)
		return ok && slices.Equal(x.at, y.at) && slices.Equal(x.shape, y.shape) && x.kind == y.kind &&
			c.pair(at, x.cell, y.cell, func() { c.cells(at, x.cell, y.cell, c.values) })
	case *object:
		y, ok := left.(*object)
		return ok && x.class == y.class &&
			c.pair(at, x, y, func() { c.namespaces(at.within("."), x.attributes, y.attributes) })
	}
	return same(made, left) && c.pair(at, made, left, func() { c.code(at, made) })
}

// entries compares the values of a dict that has kept its keys.
func (c *comparison) entries(at position, made, left value) {
	x, _ := made.(tuple)
	c.alternatives(at, left, func(at position, left value) {
		y := left.(tuple)
		if !slices.EqualFunc(x, y, func(p, q value) bool { return same(p.(tuple)[0], q.(tuple)[0]) }) {
			c.cannotFollow(at.cell)
			return
		}
		for i := range x {
			entry := at.within("[" + spell(x[i].(tuple)[0]) + "]")
			entry.place = at.item(i).item(1)
			c.values(entry, x[i].(tuple)[1], y[i].(tuple)[1])
		}
	})
}

// code goes through what a class or function holds.
func (c *comparison) code(at position, v value) {
	switch v := v.(type) {
	case *class:
		if v.attributes != nil {
			c.namespaces(at.within("."), v.attributes, v.attributes)
		}
	case *function:
		for i, initial := range v.defaults {
			if cell := cellOf(initial); cell != nil {
				c.containers(at.within("."+v.Params[i].Name), initial, initial)
			}
		}
		for s := v.closure; s != nil && s.class == nil; s = s.parent {
			c.pair(at, s, s, func() { c.namespaces(at.within("."), s.namespace, s.namespace) })
		}
	}
}

// pair notes that one object stands for another, and compares their contents unless that is done
// under another name. It reports false where sharing would make the two differ.
func (c *comparison) pair(at position, made, left value, contents func()) bool {
	if other, taken := c.stands[left]; taken && other != made {
		return false
	}
	holders := c.holders[made]
	if len(holders) > 0 && holders[0] != at.place {
		c.holders[made] = append(holders, at.place)
		return made == left
	}
	if len(holders) == 0 {
		c.holders[made] = []place{at.place}
	}
	if made != left {
		c.replaced[made] = true
	}
	c.stands[left] = made
	contents()
	return true
}

// spell writes a key or a scalar much as Python would.
func spell(v value) string {
	switch v := v.(type) {
	case string:
		return fmt.Sprintf("'%.40s'", printable(v))
	case *member:
		return v.class.name + "." + v.name
	}
	s, _ := spelled(v)
	return s
}
