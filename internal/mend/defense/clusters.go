package defense

import (
	"math"

	"github.com/ringfence/ringfence/internal/base/linear"
)

// Clusters find the nearest of many points. They keep them in groups, each within reach of its
// first, and pass over the groups that are too far away to matter.
type clusters struct {
	reach  float64
	groups [][]vector
	gaps   []float64
}

func (c *clusters) add(p vector) {
	for i, group := range c.groups {
		if linear.Distance(p, group[0]) <= c.reach {
			c.groups[i] = append(group, p)
			return
		}
	}
	c.groups = append(c.groups, []vector{p})
}

// nearest returns the distance from p to the nearest point, or 0 if that is not a number.
// Once it finds a point nearer than enough, it settles for that one.
func (c *clusters) nearest(p vector, enough float64) float64 {
	best := math.Inf(1)
	c.gaps = c.gaps[:0]
	for _, group := range c.groups {
		gap := linear.SquaredDistance(p, group[0])
		if gap < enough*enough {
			return math.Sqrt(gap)
		}
		c.gaps, best = append(c.gaps, gap), min(best, gap)
	}
	if math.IsNaN(best) {
		return 0
	}
	limit := 1.001 * (math.Sqrt(best) + c.reach)
	for i, group := range c.groups {
		for k := 1; k < len(group) && c.gaps[i] <= limit*limit; k++ {
			if gap := linear.SquaredDistance(p, group[k]); gap < best {
				best = gap
			}
		}
	}
	return math.Sqrt(best)
}
