package region

import (
	"cmp"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
)

const (
	maxTerms = 16
	maxSides = 12     // in one term
	maxTries = 20_000 // partial terms looked at, for each term
)

// A cell is the points with one label that are on the same side of every surface.
type cell struct {
	holds  []bool // per side
	points []int
}

func (c *cell) meets(term []int) bool {
	return !slices.ContainsFunc(term, func(side int) bool { return !c.holds[side] })
}

func bit(holds bool) byte { return lists.Bit[byte](holds) }

func cells(d *Data, sides []side) (in, out []*cell) {
	known, key := map[string]*cell{}, make([]byte, len(sides)+1)
	for i, p := range d.Points {
		for k := 0; k < len(sides); k += 2 { // the two sides of a surface are adjacent
			margin := sides[k].margin(p)
			key[k], key[k+1] = bit(margin >= 0), bit(margin <= 0)
		}
		key[len(sides)] = bit(d.Inside[i])
		c := known[string(key)]
		if c == nil {
			c = &cell{holds: lists.Map(key[:len(sides)], func(b byte) bool { return b == 1 })}
			known[string(key)] = c
			if d.Inside[i] {
				in = append(in, c)
			} else {
				out = append(out, c)
			}
		}
		c.points = append(c.points, i)
	}
	slices.SortStableFunc(in, func(a, b *cell) int { return len(b.points) - len(a.points) })
	return in, out
}

// cover returns a short formula that holds inside and nowhere else, or the points that stand in
// its way. It takes one term after another, each holding as much as it can.
func cover(d *Data, sides []side) (*Region, []int) {
	in, out := cells(d, sides)
	if mixed := clashes(in, out); len(mixed) > 0 {
		return nil, mixed
	}
	var terms [][]int
	for open := slices.Clone(in); len(open) > 0; {
		s := &termSearch{seed: open[0], tries: maxTries}
		s.extend(nil, open, out)
		if s.weight == 0 || len(terms) == maxTerms {
			return nil, open[0].points
		}
		terms = append(terms, s.best)
		open = slices.DeleteFunc(open, func(c *cell) bool { return c.meets(s.best) })
	}
	return factor(terms, in, out, sides), nil
}

// clashes returns the points that share a cell with a greater number of the other label.
func clashes(in, out []*cell) (points []int) {
	for _, a := range in {
		for _, b := range out {
			if slices.Equal(a.holds, b.holds) {
				fewer := slices.MinFunc([][]int{a.points, b.points}, func(x, y []int) int { return len(x) - len(y) })
				points = append(points, fewer...)
			}
		}
	}
	return points
}

// A termSearch looks, by branch and bound, for the sides of a seed that shut out every cell
// outside and keep the most points inside. Among equals it takes the fewest sides.
type termSearch struct {
	seed   *cell
	tries  int
	best   []int
	weight int
}

func (s *termSearch) extend(term []int, in, out []*cell) {
	weight := weigh(in)
	s.tries--
	if s.tries < 0 || weight < s.weight || weight == s.weight && len(term) >= len(s.best) {
		return
	}
	if len(out) == 0 {
		s.best, s.weight = slices.Clone(term), weight
		return
	}
	if len(term) == maxSides {
		return
	}
	type step struct {
		side    int
		in, out []*cell
	}
	var steps []step
	for _, side := range s.fewestWays(out) {
		steps = append(steps, step{side, within(in, side), within(out, side)})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Or(weigh(b.in)-weigh(a.in), len(a.out)-len(b.out)) })
	for _, step := range steps {
		s.extend(append(term, step.side), step.in, step.out)
	}
}

// fewestWays returns the sides that shut out the cell that is hardest to shut out.
func (s *termSearch) fewestWays(out []*cell) (fewest []int) {
	var ways []int
	for i, c := range out {
		ways = ways[:0]
		for side, holds := range c.holds {
			if s.seed.holds[side] && !holds {
				ways = append(ways, side)
			}
		}
		if i == 0 || len(ways) < len(fewest) {
			fewest = slices.Clone(ways)
		}
	}
	return fewest
}

func weigh(cells []*cell) (points int) {
	for _, c := range cells {
		points += len(c.points)
	}
	return points
}

func within(cells []*cell, side int) []*cell {
	return lists.Keep(cells, func(c *cell) bool { return c.holds[side] })
}

// factor takes out the sides that most terms share and that hold throughout,
// and drops the terms and sides that are then needless.
func factor(terms [][]int, in, out []*cell, sides []side) *Region {
	r := &Region{}
	for k, s := range sides {
		users := lists.Count(terms, func(term []int) bool { return slices.Contains(term, k) })
		if 2*users > len(terms) && len(within(in, k)) == len(in) {
			r.all, out = append(r.all, s), within(out, k)
		}
	}
	for i, term := range terms {
		terms[i] = thin(term, func(fewer []int) bool {
			return !slices.ContainsFunc(out, func(c *cell) bool { return c.meets(fewer) })
		})
	}
	for _, term := range thin(terms, func(fewer [][]int) bool {
		return !slices.ContainsFunc(in, func(c *cell) bool { return !slices.ContainsFunc(fewer, c.meets) })
	}) {
		r.any = append(r.any, linear.Pick(sides, slices.Sorted(slices.Values(term))))
	}
	return r
}

// thin drops each item, from the last, without which the rest still do.
func thin[T any](items []T, suffice func([]T) bool) []T {
	for i := len(items) - 1; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(items), i, i+1); suffice(fewer) {
			items = fewer
		}
	}
	return items
}
