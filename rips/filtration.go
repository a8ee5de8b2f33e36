package rips

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/ringfence/ringfence/internal/base/work"
)

// A filtration is the complex of the edges that have entered so far.
type filtration struct {
	*cloud
	words  int
	joined []uint64 // a bit set of neighbours for each point
	parent []int32  // union-find over the components
	label  []label  // by pair; 0 for the edges of the spanning tree
	labels *labels
	births []edge // by class
	lune   []word

	diagram Diagram
}

func newFiltration(c *cloud) *filtration {
	words := (c.n + 63) / 64
	f := &filtration{
		cloud: c, words: words, joined: make([]uint64, c.n*words), parent: make([]int32, c.n),
		label: make([]label, pair(c.n, 0)), labels: newLabels(), lune: make([]word, words),
	}
	for a := range f.parent {
		f.parent[a] = int32(a)
		f.join(a, a) // so that a point covers itself
	}
	return f
}

func (f *filtration) run(ctx context.Context, o *order) error {
	advance := work.Track(ctx, "edges", 0)
	for o.next <= o.lastBirth || f.labels.alive > 0 {
		band, err := o.nextBand(ctx)
		if err != nil {
			return err
		}
		for i, e := range band {
			if i%256 == 0 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if f.labels.size > maxLabelWords {
					return fmt.Errorf("%w: the labels of its %d loops take over 2 GiB", ErrTooLarge, len(f.births))
				}
			}
			f.enter(e)
		}
		advance(len(band))
	}
	return nil
}

func (f *filtration) neighbours(a int) []uint64 { return f.joined[a*f.words:][:f.words] }

func (f *filtration) join(a, b int) { f.joined[a*f.words+b>>6] |= 1 << (b & 63) }

// enter adds an edge, and all the triangles that it completes.
func (f *filtration) enter(e edge) {
	a, b := int(e.a), int(e.b)
	if !f.haveCommonNeighbour(a, b) {
		f.bridge(e)
	} else if f.labels.alive > 0 {
		f.fill(e, f.findLune(a, b))
	}
	f.join(a, b)
	f.join(b, a)
}

// haveCommonNeighbour looks first among the points next to them in the order, where one usually is.
func (f *filtration) haveCommonNeighbour(a, b int) bool {
	ofA, ofB := f.neighbours(a), f.neighbours(b)
	if ofA[b>>6]&ofB[b>>6] != 0 || ofA[a>>6]&ofB[a>>6] != 0 {
		return true
	}
	for i, w := range ofA {
		if w&ofB[i] != 0 {
			return true
		}
	}
	return false
}

func (f *filtration) findLune(a, b int) []word {
	ofA, ofB, lune, n := f.neighbours(a), f.neighbours(b), f.lune, 0
	for i, w := range ofA {
		w &= ofB[i]
		lune[n] = word{i, w}
		if w != 0 {
			n++
		}
	}
	return lune[:n]
}

// bridge enters an edge that completes no triangle.
func (f *filtration) bridge(e edge) {
	if a, b := f.root(e.a), f.root(e.b); a != b {
		f.parent[a] = b
		f.diagram.H0 = append(f.diagram.H0, Bar{Death: f.length(e), Edge: f.ends(e)})
		return
	}
	f.label[pair(int(e.a), int(e.b))] = f.labels.newClass()
	f.births = append(f.births, e)
}

func (f *filtration) root(a int32) int32 {
	for f.parent[a] != a {
		f.parent[a] = f.parent[f.parent[a]]
		a = f.parent[a]
	}
	return a
}

// fill enters the triangles of an edge: one for each of some points that cover its lune.
func (f *filtration) fill(e edge, lune []word) {
	a, b := int(e.a), int(e.b)
	var class label
	for first := true; len(lune) > 0; first = false {
		w := lune[len(lune)/2] // the middle of the order tends to cover most
		x := w.at<<6 + bits.TrailingZeros64(w.bits)
		lune = without(lune, f.neighbours(x))
		ax, xb := f.label[pair(a, x)], f.label[pair(b, x)]
		if first {
			class = f.labels.sum(ax, xb)
		} else if boundary := f.labels.boundary(class, ax, xb); len(boundary) > 0 {
			f.record(boundary, e)
			f.labels.kill(boundary)
		}
	}
	if class != 0 { // a page of the table that is never written takes no memory
		f.label[pair(a, b)] = class
	}
}

// without takes a dense set out of a sparse one, in place.
func without(set []word, dense []uint64) []word {
	n := 0
	for _, w := range set {
		w.bits &^= dense[w.at]
		set[n] = w
		if w.bits != 0 {
			n++
		}
	}
	return set[:n]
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
