package ranks

import (
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/results"
)

// An axis cuts one input into bins.
type axis struct {
	input int
	edges []float64 // the least value of each bin but the first
	whole bool
}

// maxValues is the most values of a whole input that get a bin each.
const maxValues = 24

// newAxis cuts at quantiles of some steps, more finely towards the ends.
func newAxis(input int, steps []*step) axis {
	a := axis{input: input, whole: true}
	values := make([]float64, len(steps))
	for i, s := range steps {
		values[i] = s.inputs[input]
		a.whole = a.whole && values[i] == float64(int64(values[i]))
	}
	slices.Sort(values)
	if distinct := slices.Compact(slices.Clone(values)); a.whole && len(distinct) <= maxValues {
		a.edges = distinct[1:]
		return a
	}
	for _, share := range []int{1, 4, 16, 32, 48, 60, 63} {
		edge := values[len(values)*share/64]
		if !a.whole {
			edge = roundWithin(edge, (values[len(values)-1]-values[0])/256)
		}
		a.edges = append(a.edges, edge)
	}
	slices.Sort(a.edges)
	a.edges = slices.Compact(a.edges)
	return a
}

// roundWithin returns a number of few digits that is so near to v.
func roundWithin(v, slack float64) float64 {
	for digits := 1; digits < 16; digits++ {
		if short := literal.Digits(v, digits); max(short-v, v-short) <= slack {
			return short
		}
	}
	return v
}

func (a axis) bins() int { return len(a.edges) + 1 }

func (a axis) bin(s *step) int {
	i, onEdge := slices.BinarySearch(a.edges, s.inputs[a.input])
	return i + lists.Bit[int](onEdge)
}

// A span is the bins of an axis from first up to end.
type span struct {
	axis
	first, end int
}

// A region is where all of its spans hold.
type region []span

func (r region) holds(s *step) bool {
	return !slices.ContainsFunc(r, func(in span) bool { return in.bin(s) < in.first || in.bin(s) >= in.end })
}

func (r region) bounds() []results.Bound {
	bounds := []results.Bound{}
	for _, in := range r {
		b := results.Bound{Input: in.input}
		if in.first > 0 {
			b.Low = new(in.edges[in.first-1])
		}
		if in.end < in.bins() {
			if b.High = new(in.edges[in.end-1]); in.whole {
				*b.High--
			}
		}
		if b.Low != nil || b.High != nil {
			bounds = append(bounds, b)
		}
	}
	return bounds
}

// A plane is a pair of axes. Each rectangle of its bins is a region to test.
type plane struct{ x, y axis }

// maxPaired is the most inputs of which every pair makes a plane. Beyond that only neighbours do.
const maxPaired, maxPlanes = 6, 32

func newPlanes(steps []*step) (planes []plane) {
	axes := lists.Make(len(steps[0].inputs), func(input int) axis { return newAxis(input, steps) })
	for i, y := range axes {
		for k, x := range axes[:i] {
			if len(axes) <= maxPaired || k == i-1 && (i%2 == 1 || i == len(axes)-1) {
				planes = append(planes, plane{x, y})
			}
		}
	}
	if len(planes) > maxPlanes { // the last has the action
		planes = append(planes[:maxPlanes-1], planes[len(planes)-1])
	}
	return planes
}

func (p plane) cells() int { return p.x.bins() * p.y.bins() }

func (p plane) regions() int { return p.cells() * (p.x.bins() + 1) * (p.y.bins() + 1) / 4 }

// best returns the rectangle with the most evidence, given the sum in each cell, or nil if none beats a level.
func (p plane) best(cells []sum, level float64) (best region, most float64) {
	if most = level; !mayBeat(cells, level) {
		return nil, level
	}
	for left := range p.x.bins() {
		strip := make([]sum, p.y.bins())
		for right := left; right < p.x.bins(); right++ {
			for k := range strip {
				strip[k].add(cells[right*len(strip)+k])
			}
			for bottom := range strip {
				var total sum
				for top := bottom; top < len(strip); top++ {
					total.add(strip[top])
					if total.beats(most) {
						best, most = region{{p.x, left, right + 1}, {p.y, bottom, top + 1}}, total.evidence()
					}
				}
			}
		}
	}
	if best != nil {
		best.widen(cells, most)
	}
	return best, most
}

// widen takes away each side of a rectangle without which its evidence is nearly as good. The best of
// many rectangles has such sides by luck.
func (r region) widen(cells []sum, evidence float64) {
	for k := range r {
		for _, side := range []struct {
			at  *int
			far int
		}{{&r[k].first, 0}, {&r[k].end, r[k].bins()}} {
			was := *side.at
			*side.at = side.far
			if !r.total(cells).beats(0.95 * evidence) {
				*side.at = was
			}
		}
	}
}

func (r region) total(cells []sum) (total sum) {
	for x := r[0].first; x < r[0].end; x++ {
		for _, cell := range cells[x*r[1].bins():][r[1].first:r[1].end] {
			total.add(cell)
		}
	}
	return total
}
