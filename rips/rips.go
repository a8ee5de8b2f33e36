// Package rips computes the Vietoris–Rips persistence of a point cloud, mod 2, in dimensions 0
// and 1. An edge enters at its Euclidean length, and a triangle with its longest edge.
//
// The bars are those of the full filtration, for points in any dimension: nothing is sampled or
// cut off. They do not depend on the number of cores. Higher homology is not computed.
//
// No triangle is ever listed. Edges enter in order, and each is labelled with its homology class.
// The lune of an edge ab is the set of points already joined to both a and b.
//
//   - With an empty lune, ab joins two components or starts a class.
//   - Otherwise each x in the lune gives a triangle, which says that ab is homologous to ax + xb.
//     Where two of them say different things, the youngest class in their difference dies.
//   - Two joined points of a lune span a tetrahedron with ab, so they say the same. It is enough
//     to ask a few points that are joined to all the rest, which bit sets find quickly.
//   - So an edge with a connected lune changes nothing, and can wait for the end of a band of lengths.
//     Bounds on blocks of points show that for most long edges, which are then never sorted or searched.
//   - After the last edge with an empty lune, the work ends as soon as no class is alive.
//
// This is the idea of the reduced Vietoris–Rips complex, with labels in place of a matrix.
package rips

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// MaxPoints is the most distinct points that [Compute] takes. It needs 2 to 7 bytes for each pair.
const MaxPoints = 20_000

// ErrTooLarge means that a cloud has over [MaxPoints] distinct points, or so many entangled loops
// that their labels take over 2 GiB. A subsample will do.
var ErrTooLarge = errors.New("the cloud is too large")

// A Bar is the range of scales over which a component or a loop exists.
type Bar struct {
	Birth, Death float64
	// Edge holds the indices of the two points whose joining ends the component, or closes the
	// loop. For a loop, it is the widest gap that the loop bridges.
	Edge [2]int

	loops [][2]int // the edges that, each closed through the spanning tree, add up to the loop
}

// Persistence returns the length of the bar.
func (b Bar) Persistence() float64 { return b.Death - b.Birth }

// A Diagram holds the bars of a cloud, longest first.
type Diagram struct {
	// H0 has a bar for each edge of a minimum spanning tree of the distinct points. The one
	// component that never dies is left out.
	H0 []Bar
	// H1 has a bar for each loop, but for those no longer than the rounding of their coordinates.
	H1 []Bar
}

// Compute returns the diagram of points, which must be finite and all of one dimension.
func Compute(ctx context.Context, points [][]float64) (*Diagram, error) {
	c, err := newCloud(points)
	if err != nil {
		return nil, err
	}
	if c.n < 2 {
		return &Diagram{}, nil
	}
	order, err := newOrder(ctx, c)
	if err != nil {
		return nil, err
	}
	f := newFiltration(c)
	if err := f.run(ctx, order); err != nil {
		return nil, err
	}
	for _, bars := range [][]Bar{f.diagram.H0, f.diagram.H1} {
		slices.SortStableFunc(bars, func(a, b Bar) int { return cmp.Compare(b.Persistence(), a.Persistence()) })
	}
	return &Diagram{H0: f.diagram.H0, H1: f.diagram.H1}, nil
}

// Cycle returns the edges, as pairs of point indices, of a cycle that represents a bar of d.H1:
// it appears at the bar's birth and is first filled at its death. It need not be the shortest.
func (d *Diagram) Cycle(bar Bar) [][2]int {
	odd := map[int]bool{} // the points at which the cycle is still open
	for _, e := range bar.loops {
		odd[e[0]], odd[e[1]] = !odd[e[0]], !odd[e[1]]
	}
	tree := map[int][]int{}
	for _, b := range d.H0 {
		tree[b.Edge[0]] = append(tree[b.Edge[0]], b.Edge[1])
		tree[b.Edge[1]] = append(tree[b.Edge[1]], b.Edge[0])
	}
	cycle := slices.Clone(bar.loops)
	var closeBelow func(point, parent int) (open bool)
	closeBelow = func(point, parent int) bool {
		open := odd[point]
		for _, child := range tree[point] {
			if child != parent && closeBelow(child, point) {
				cycle, open = append(cycle, [2]int{point, child}), !open
			}
		}
		return open
	}
	closeBelow(bar.Edge[0], -1)
	return cycle
}
