package rips

import (
	"context"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/work"
)

// A filtration is the complex of the edges that have entered so far.
type filtration struct {
	*cloud
	joined *relation
	parts  lists.Partition // into components
	label  []label         // by pair; 0 for the edges of the spanning tree
	labels *labels
	births []edge // by class
	lune   []word

	diagram Diagram
}

func newFiltration(c *cloud) *filtration {
	joined := newRelation(c.n)
	f := &filtration{
		cloud: c, joined: joined, parts: lists.Apart(c.n),
		label: make([]label, pair(c.n, 0)), labels: newLabels(), lune: make([]word, joined.words),
	}
	for a := range c.n {
		f.join(a, a) // so that a point covers itself
	}
	return f
}

func (f *filtration) run(ctx context.Context, o *order) error {
	advance := work.Track(ctx, "edges", 0)
	isOver := func(grade int) bool { return grade > o.lastBirth && f.labels.alive == 0 }
	for !isOver(o.next) {
		b, err := o.nextBand(ctx)
		if err != nil {
			return err
		}
		for i, edges := range b.sorted {
			if err := f.enterAll(ctx, edges); err != nil || isOver(b.first+i+1) {
				return err
			}
		}
		for _, t := range b.idle {
			if err := f.check(ctx); err != nil {
				return err
			}
			for e := range o.edges(b, t) {
				f.enterIdle(int(e.a), int(e.b), int(t.via))
			}
		}
		advance(b.size)
	}
	return nil
}

// check returns a reason to give up, if there is one.
func (f *filtration) check(ctx context.Context) error {
	if f.labels.size > maxLabelWords {
		return fmt.Errorf("%w: the labels of its %d loops take over 2 GiB", ErrTooLarge, len(f.births))
	}
	return ctx.Err()
}

func (f *filtration) enterAll(ctx context.Context, edges []edge) error {
	for batch := range slices.Chunk(edges, 256) {
		if err := f.check(ctx); err != nil {
			return err
		}
		for _, e := range batch {
			f.enter(e)
		}
	}
	return nil
}

func (f *filtration) join(a, b int) {
	f.joined.add(a, b)
	f.joined.add(b, a)
}

// enter adds an edge, and all the triangles that it completes.
func (f *filtration) enter(e edge) {
	a, b := int(e.a), int(e.b)
	if f.labels.alive > 0 || !f.shareNearNeighbour(a, b) { // with no class alive, only an empty lune matters
		if lune := f.joined.common(f.lune, a, b); len(lune) == 0 {
			f.bridge(e)
		} else if f.labels.alive > 0 {
			f.fill(e, lune)
		}
	}
	f.join(a, b)
}

// enterIdle adds an edge whose lune is connected, and holds x.
func (f *filtration) enterIdle(a, b, x int) {
	if f.labels.alive > 0 {
		f.setLabel(a, b, f.labels.sum(f.label[pair(a, x)], f.label[pair(b, x)]))
	}
	f.join(a, b)
}

func (f *filtration) setLabel(a, b int, class label) {
	if class != 0 { // a page of the table that is never written takes no memory
		f.label[pair(a, b)] = class
	}
}

// shareNearNeighbour looks for a point of the lune next to a or b in the order, where one usually is.
func (f *filtration) shareNearNeighbour(a, b int) bool {
	ofA, ofB := f.joined.row(a), f.joined.row(b)
	return ofA[b>>6]&ofB[b>>6] != 0 || ofA[a>>6]&ofB[a>>6] != 0
}

// bridge enters an edge that completes no triangle.
func (f *filtration) bridge(e edge) {
	if f.parts.Join(e.a, e.b) {
		f.diagram.H0 = append(f.diagram.H0, Bar{Death: f.length(e), Edge: f.ends(e)})
		return
	}
	f.label[pair(int(e.a), int(e.b))] = f.labels.newClass()
	f.births = append(f.births, e)
}

// fill enters the triangles of an edge: one for each of some points that cover its lune.
func (f *filtration) fill(e edge, lune []word) {
	a, b := int(e.a), int(e.b)
	var class label
	for first := true; len(lune) > 0; first = false {
		x := middle(lune)
		lune = without(lune, f.joined.row(x))
		ax, xb := f.label[pair(a, x)], f.label[pair(b, x)]
		if first {
			class = f.labels.sum(ax, xb)
		} else if boundary := f.labels.boundary(class, ax, xb); len(boundary) > 0 {
			f.record(boundary, e)
			f.labels.kill(boundary)
		}
	}
	f.setLabel(a, b, class)
}

// record adds the bar of the youngest class in a boundary.
func (f *filtration) record(boundary vector, death edge) {
	birth := f.births[boundary.youngest()]
	bar := Bar{Birth: f.length(birth), Death: f.length(death), Edge: f.ends(birth)}
	if bar.Persistence() > f.rounding(birth) {
		for _, w := range boundary {
			for class := range w.members {
				bar.loops = append(bar.loops, f.ends(f.births[class]))
			}
		}
		f.diagram.H1 = append(f.diagram.H1, bar)
	}
}
