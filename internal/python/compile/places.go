package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// places is a NumPy array of indices, as from "argwhere", in which each item has a condition of its own. Only a game
// makes one, for a board with too many squares to take every way in turn. It can be looped over, counted and listed.
type places struct {
	when  []*graph.Node
	items tuple
}

// maxOpenSquares is the most elements whose truth may be decided, which doubles the paths for each.
const maxOpenSquares = 10

// nonzero returns a row of indices for each element that is not zero: an array, or else places.
func (m *machine) nonzero(v value) (rows value, dimensions int) {
	t := m.tensorOf(v, nil)
	if len(t.shape) == 0 {
		m.Refuse("the places of the elements of a scalar")
	}
	p := new(places)
	for _, x := range t.items {
		p.when = append(p.when, m.flow.Simplify(m.Truth(x)))
	}
	open := slices.DeleteFunc(slices.Clone(p.when), (*graph.Node).IsConst)
	isLeftOpen := m.listing && len(open) > maxOpenSquares
	found := tensor{shape: []int{0, len(t.shape)}, kind: number.Int64}
	for i, when := range p.when {
		if !isLeftOpen && !m.flow.Decide(when) {
			continue
		}
		found.shape[0]++
		for axis, n := range t.shape {
			found.items = append(found.items, m.int(i/sizeOf(t.shape[axis+1:])%n))
		}
	}
	if !isLeftOpen {
		return m.newArray(found), len(t.shape)
	}
	p.items = m.items(m.newArray(found))
	return p, len(t.shape)
}

func (m *machine) nonzeroByAxis(v value) tuple {
	rows, dimensions := m.nonzero(v)
	return tupleOf(counting(dimensions), func(axis int) value {
		if p, ok := rows.(*places); ok {
			return p.each(func(row value) value { return m.index(row, m.int(axis)) })
		}
		return m.index(rows, tuple{&slice{none{}, none{}, none{}}, m.int(axis)})
	})
}

func (p *places) each(f func(value) value) *places { return &places{p.when, tupleOf(p.items, f)} }

// asList returns the items as they are, in a new list.
func (m *machine) asList(p *places) *list {
	guard := func(i int) value { return &guarded{when: p.when[i], yes: p.items[i : i+1 : i+1]} }
	return m.newList(&sparse{parts: tupleOf(counting(len(p.items)), guard)})
}

// zipPlaces is "zip" for places of the same elements, and returns nil for anything else.
func (m *machine) zipPlaces(sources tuple) value {
	differs := func(v value) bool {
		p, ok := v.(*places)
		return !ok || !slices.Equal(p.when, sources[0].(*places).when)
	}
	if len(sources) == 0 || slices.ContainsFunc(sources, differs) {
		return nil
	}
	rows := *sources[0].(*places)
	rows.items = tupleOf(counting(len(rows.items)), func(i int) value {
		return tupleOf(sources, func(v value) value { return v.(*places).items[i] })
	})
	return m.pushing(m.over(&rows))
}
