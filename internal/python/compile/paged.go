package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
)

// A paged is a long tuple that is being changed item by item. It is a tree of short tuples, so that a
// change copies only those above the item, and a merge passes over those that both sides share.
//
// It lives only in a cell, and [flow.Cell.Get] gives the tuple that it stands for.
type paged struct {
	machine *machine
	root    tuple
	span    int // the items under each part of the root
	length  int
	flat    tuple // once it has been asked for
}

const (
	pageSize = 16
	minPaged = 4 * pageSize // anything shorter is as quickly copied whole
)

// An indexed is a tuple or a *paged.
type indexed interface {
	size() int
	at(i int) value
}

func (t tuple) size() int      { return len(t) }
func (t tuple) at(i int) value { return t[i] }
func (p *paged) size() int     { return p.length }

func (p *paged) at(i int) value {
	var part value = p.root
	for span := p.span; span > 0; span /= pageSize {
		part = part.(tuple)[i/span%pageSize]
	}
	return part
}

// Whole returns the tuple.
func (p *paged) Whole() value {
	if p.flat == nil {
		p.machine.allot(p.length)
		p.flat = tupleOf(counting(p.length), p.at)
	}
	return p.flat
}

// peek is [machine.items] for a reader of a few items, which need not have the tuple made.
func (m *machine) peek(v value) indexed {
	if l, ok := v.(*list); ok {
		if p, ok := l.cell.Peek().(*paged); ok {
			return p
		}
	}
	return m.items(v)
}

func (m *machine) paginate(items indexed) *paged {
	if p, ok := items.(*paged); ok {
		return p
	}
	p := &paged{machine: m, root: items.(tuple), span: 1, length: items.size()}
	for len(p.root) > pageSize {
		var pages tuple
		for page := range slices.Chunk(p.root, pageSize) {
			pages = append(pages, page)
		}
		m.allot(len(pages))
		p.root, p.span = pages, p.span*pageSize
	}
	return p
}

// with returns the items with others at some positions.
func (m *machine) with(items indexed, at []int, others tuple) value {
	if items.size() < minPaged*len(at) {
		changed := m.concat(flow.Whole(items).(tuple))
		for k, i := range at {
			changed[i] = others[k]
		}
		return changed
	}
	p := m.paginate(items)
	for k, i := range at {
		p = p.with(i, others[k])
	}
	return p
}

// with returns p with another item at a position, which may be the one past its end.
func (p *paged) with(i int, item value) *paged {
	q := &paged{machine: p.machine, root: p.root, span: p.span, length: max(p.length, i+1)}
	if q.length > maxItems {
		q.machine.allot(q.length)
	}
	if i == q.span*pageSize {
		q.root, q.span = tuple{q.root}, q.span*pageSize
	}
	var change func(part value, span int) value
	change = func(part value, span int) value {
		if span == 0 {
			return item
		}
		old, _ := part.(tuple)
		k := i / span % pageSize
		page := make(tuple, max(len(old), k+1))
		q.machine.allot(copy(page, old))
		page[k] = change(page[k], span/pageSize)
		return page
	}
	q.root = change(q.root, q.span).(tuple)
	return q
}

// push adds items to the end of the list in a cell.
func (m *machine) push(c *flow.Cell, more tuple) {
	m.add(c, func() value {
		items, ok := c.Peek().(indexed)
		if p, isPaged := items.(*paged); isPaged && p.flat != nil { // it is being read whole
			return m.extended(p.flat, more)
		}
		t, isTuple := items.(tuple)
		if !ok || items.size() < minPaged*len(more) || isTuple && !isOvertaken(t) {
			return m.joined(c.Get(), more)
		}
		p := m.paginate(items)
		for _, item := range more {
			p = p.with(p.length, item)
		}
		return p
	})
}

// mergePaged is [machine.Merge] where a side is paged.
func (m *machine) mergePaged(cond *graph.Node, yes, no value) value {
	x, okX := yes.(indexed)
	y, okY := no.(indexed)
	if !okX || !okY || x.size() != y.size() {
		return m.Merge(cond, flow.Whole(yes), flow.Whole(no))
	}
	p := m.paginate(x)
	return &paged{machine: m, root: m.Merge(cond, p.root, m.paginate(y).root).(tuple), span: p.span, length: p.length}
}
