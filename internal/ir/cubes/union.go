package cubes

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A literal confines a variable to some classes, a bit for each.
type literal struct {
	variable int // an input, or from firstDerived on a union that was set apart
	classes  uint64
}

const (
	firstDerived = 1 << 30
	// The classes of a derived variable.
	fails, holds = 1, 2
)

// A cube is a conjunction, in the order of its variables. A union is a disjunction. Neither is ever changed.
type (
	cube  []literal
	union []cube
)

const (
	// maxFactor is the most cubes that are multiplied out, and in a negation also the most variables.
	maxFactor = 4
	// maxComparisons of cubes bounds the time spent on conditions that do not suit.
	maxComparisons = 1 << 22
)

// formulas are conditions as unions.
type formulas struct {
	classes int
	conds   []union
	derived []union // each reads only those before it

	unions      map[*graph.Node]union
	apart       map[*graph.Node]int // its variable
	comparisons int
}

// newFormulas returns nil if there is too much to do.
func newFormulas(classes int, nodes, conds []*graph.Node, atoms map[*graph.Node]literal) *formulas {
	f := &formulas{classes: classes, unions: map[*graph.Node]union{}, apart: map[*graph.Node]int{}}
	for _, n := range nodes {
		atom, isAtom := atoms[n]
		switch {
		case isAtom:
			f.unions[n] = f.only(atom)
		case n.Op == graph.Bool && n.Value != 0:
			f.unions[n] = union{{}}
		case n.Op == graph.Or:
			f.unions[n] = f.or(f.unions[n.Args[0]], f.unions[n.Args[1]])
		case n.Op == graph.And:
			f.unions[n] = f.and(f.factor(n.Args[0]), f.factor(n.Args[1]))
		case n.Op == graph.Not:
			f.unions[n] = f.not(n.Args[0])
		}
		if f.comparisons > maxComparisons {
			return nil
		}
	}
	for _, cond := range conds {
		f.conds = append(f.conds, f.unions[cond])
	}
	f.unions, f.apart = nil, nil // the rest is kept for making pages
	return f
}

// all returns every class of a variable.
func (f *formulas) all(variable int) uint64 {
	if variable >= firstDerived {
		return fails | holds
	}
	return 1<<f.classes - 1
}

func (f *formulas) only(l literal) union {
	switch l.classes {
	case 0:
		return nil
	case f.all(l.variable):
		return union{{}}
	}
	return union{{l}}
}

// setApart makes a variable of a node's union, and confines it.
func (f *formulas) setApart(n *graph.Node, class uint64) union {
	if f.apart[n] == 0 {
		f.apart[n] = firstDerived + len(f.derived)
		f.derived = append(f.derived, f.unions[n])
	}
	return union{{{f.apart[n], class}}}
}

func (f *formulas) factor(n *graph.Node) union {
	if len(f.unions[n]) > maxFactor {
		return f.setApart(n, holds)
	}
	return f.unions[n]
}

func (f *formulas) and(x, y union) (product union) {
	for _, c := range x {
		for _, d := range y {
			if both, isPossible := intersect(c, d); isPossible {
				product = f.add(product, both)
			}
		}
	}
	return product
}

func intersect(c, d cube) (both cube, isPossible bool) {
	both = slices.Clone(c)
	for _, l := range d {
		i, isShared := slices.BinarySearchFunc(both, l, func(x, y literal) int { return cmp.Compare(x.variable, y.variable) })
		if !isShared {
			both = slices.Insert(both, i, l)
		}
		if both[i].classes &= l.classes; both[i].classes == 0 {
			return nil, false
		}
	}
	return both, true
}

func (f *formulas) or(x, y union) union {
	if len(x) < len(y) {
		x, y = y, x
	}
	x = slices.Clone(x)
	for _, c := range y {
		x = f.add(x, c)
	}
	return x
}

// add puts a cube in a union that is still being made. Two that differ in the classes of one variable become one.
func (f *formulas) add(u union, c cube) union {
	f.comparisons += len(u)
	for i, d := range u {
		if !slices.EqualFunc(c, d, func(x, y literal) bool { return x.variable == y.variable }) {
			continue
		}
		merged, differences := slices.Clone(c), 0
		for k, l := range d {
			if l != c[k] {
				merged[k].classes |= l.classes
				differences++
			}
		}
		if differences <= 1 {
			merged = slices.DeleteFunc(merged, func(l literal) bool { return l.classes == f.all(l.variable) })
			return f.add(slices.Delete(u, i, i+1), merged)
		}
	}
	return append(u, c)
}

func (f *formulas) not(n *graph.Node) union {
	variables := map[int]bool{}
	for _, l := range slices.Concat(f.unions[n]...) {
		variables[l.variable] = true
	}
	if max(len(f.unions[n]), len(variables)) > maxFactor {
		return f.setApart(n, fails)
	}
	none := union{{}}
	for _, c := range f.unions[n] {
		var outside union
		for _, l := range c {
			outside = append(outside, cube{{l.variable, f.all(l.variable) &^ l.classes}})
		}
		none = f.and(none, outside)
	}
	return none
}

// inputs returns those that any cube reads, first the one that is most often held to a single class.
func (f *formulas) inputs() []int {
	pinned := map[int]int{}
	for _, u := range slices.Concat(f.conds, f.derived) {
		for _, l := range slices.Concat(u...) {
			if l.variable < firstDerived {
				pinned[l.variable] += 64 / bits.OnesCount64(l.classes)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(pinned), func(x, y int) int { return cmp.Or(pinned[y]-pinned[x], x-y) })
}
