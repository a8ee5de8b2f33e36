package rips

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/base/work"
)

// An edge joins the points a > b.
type edge struct {
	square uint64
	a, b   int32
}

const grades = 1 << 14

// An order hands out the edges from short to long, a band at a time. Most clouds need only the
// first bands, so all that it keeps of a pair is a grade: a longer edge never has a lower one.
type order struct {
	*cloud
	grade []uint16 // by pair
	count []int    // of the pairs in each grade
	// No edge above this grade has an empty lune.
	lastBirth int
	blocks    *blocks

	next, given int // the first grade not yet handed out, and the number of edges below it
	band        band
	room        []edge
}

func newOrder(ctx context.Context, c *cloud) (*order, error) {
	o := &order{cloud: c, grade: make([]uint16, pair(c.n, 0)), count: make([]int, grades)}
	floor, shift := c.gradeScale()
	advance := work.Track(ctx, "distances", len(o.grade))
	err := work.Each(ctx, c.n, func(a int) error {
		p, row := c.point(a), o.row(a)
		for b := range row {
			row[b] = uint16(min((max(square(p, c.point(b)), floor)-floor)>>shift, grades-1))
		}
		advance(a)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, g := range o.grade {
		o.count[g]++
	}
	if o.blocks, err = newBlocks(ctx, o); err != nil {
		return nil, err
	}
	return o, o.findLastBirth(ctx)
}

// gradeScale spreads the grades over the bits of the squared lengths, so about logarithmically.
func (c *cloud) gradeScale() (floor uint64, shift int) {
	floor, ceiling := uint64(math.MaxUint64), uint64(0)
	for a := 1; a < c.n; a++ {
		floor = min(floor, square(c.point(a), c.point(a-1)))
		ceiling = max(ceiling, square(c.point(a), c.point(0)))
	}
	ceiling += 2 << 52 // four times the square: no edge is over twice the reach of point 0
	return floor, bits.Len64((ceiling - floor) / grades)
}

// row returns the grades of the edges from a to the points before it.
func (o *order) row(a int) []uint16 { return o.grade[a*(a-1)/2:][:a] }

// findLastBirth looks for a point in the lune of every edge. The one that served the last edge
// nearly always serves the next.
func (o *order) findLastBirth(ctx context.Context) error {
	var mu sync.Mutex
	raise := func(grade int) int {
		mu.Lock()
		defer mu.Unlock()
		o.lastBirth = max(o.lastBirth, grade)
		return o.lastBirth
	}
	return work.Each(ctx, o.n, func(a int) error {
		last, x, toX := raise(0), 0, uint16(grades)
		for b, g := range o.row(a) {
			if int(g) <= last || toX < g && x != b && o.grade[pair(x, b)] < g {
				continue
			}
			if found, ok := o.inLune(a, b, g); ok {
				x, toX = found, o.grade[pair(a, found)]
			} else {
				last = raise(int(g))
			}
		}
		return nil
	})
}

// inLune finds a point whose edges to a and b are both below a grade, looking near a first.
func (o *order) inLune(a, b int, grade uint16) (int, bool) {
	for step := 1; step <= max(a, o.n-a); step++ {
		for _, x := range [2]int{a - step, a + step} {
			if x >= 0 && x < o.n && o.grade[pair(a, x)] < grade && o.grade[pair(x, b)] < grade {
				return x, true
			}
		}
	}
	return 0, false
}

// A band holds the edges of some grades.
type band struct {
	first, end int
	size       int      // of all its edges
	sorted     [][]edge // by grade, but for those of the idle tiles
	idle       []tile   // whose edges have connected lunes
}

// nextBand returns the next edges, valid until the next call. Each band may cost a pass over the grades, so bands
// grow; but slowly, since a narrow one has more idle tiles, and only to a size that is small beside that table.
func (o *order) nextBand(ctx context.Context) (*band, error) {
	widest := max(16*o.n, len(o.grade)/24)
	want := min(max(16*o.n, o.given/2), widest)
	b := &o.band
	*b = band{first: o.next, sorted: b.sorted[:0], idle: b.idle[:0]}
	for ; o.next < grades && (b.size == 0 || b.size+o.count[o.next] <= want); o.next++ {
		b.size += o.count[o.next]
	}
	b.end = o.next
	if o.given += b.size; b.size > len(o.room) {
		o.room = make([]edge, max(b.size, widest)) // which takes memory only where it is written
	}
	room := o.room
	for _, count := range o.count[b.first:b.end] {
		b.sorted, room = append(b.sorted, room[:0:count]), room[count:]
	}
	tiles, err := o.blocks.tiles(ctx, b.first, b.end)
	if err != nil {
		return nil, err
	}
	for _, row := range tiles {
		for _, t := range row {
			if t.via >= 0 {
				b.idle = append(b.idle, t)
				continue
			}
			for e, grade := range o.edges(b, t) {
				b.sorted[grade] = append(b.sorted[grade], e)
			}
		}
	}
	return b, work.Each(ctx, len(b.sorted), func(i int) error {
		o.sort(b.sorted[i])
		return nil
	})
}

// edges yields those of a tile, not yet measured, with their grades from the band's first.
func (o *order) edges(b *band, t tile) iter.Seq2[edge, int] {
	return func(yield func(edge, int) bool) {
		starts := o.blocks.starts
		from, to, first, span := starts[t.b], starts[t.b+1], b.first, uint(b.end-b.first)
		for a := starts[t.a]; a < starts[t.a+1]; a++ {
			for i, g := range o.row(a)[from:min(to, a)] {
				if grade := int(g) - first; uint(grade) < span && !yield(edge{a: int32(a), b: int32(from + i)}, grade) {
					return
				}
			}
		}
	}
}

// sort measures edges, and orders them by length and then by index.
func (o *order) sort(edges []edge) {
	for i, e := range edges {
		edges[i].square = square(o.point(int(e.a)), o.point(int(e.b)))
	}
	slices.SortFunc(edges, func(e, f edge) int {
		if e.square != f.square {
			return cmp.Compare(e.square, f.square)
		}
		return int(cmp.Or(e.a-f.a, e.b-f.b))
	})
}
