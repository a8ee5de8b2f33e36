package gate

import (
	"math"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A moment sums up the errors in one column.
type moment struct{ sum, squares, worst float64 }

// moments hold a moment for each state component, and then for the reward. Sums depend on their
// order, so there is one set for each episode or block, whichever worker takes it.
type moments []moment

// hugeError bounds what is summed, so that no total overflows.
const hugeError = 1e140

// measure adds the errors of the last Check to the moments of each lane.
func (c *Checker) measure(of func(lane int) *moments) {
	if c.exact {
		return
	}
	size := len(c.want.Next)
	for j := range size + 1 {
		want, got := column(c.want, j), column(c.Got, j)
		if sameBits(want, got) {
			continue
		}
		for lane := range want {
			if got[lane] == want[lane] || c.wrong[lane] && c.Got.Crash(lane) != nil {
				continue
			}
			m := of(lane)
			if *m == nil {
				*m = make(moments, size+1)
			}
			if d := min(max(got[lane]-want[lane], -hugeError), hugeError); !math.IsNaN(d) {
				(*m)[j].add(moment{d, float64(d * d), math.Abs(d)})
			}
		}
	}
}

// column returns a component of the next states, or the rewards if j is past the last.
func column(b *sim.Batch, j int) []float64 {
	if j < len(b.Next) {
		return b.Next[j][:b.N]
	}
	return b.Reward[:b.N]
}

func (m *moment) add(other moment) {
	*m = moment{m.sum + other.sum, m.squares + other.squares, max(m.worst, other.worst)}
}

func (m *moments) add(other moments) {
	if *m == nil && other != nil {
		*m = make(moments, len(other))
	}
	for j := range other {
		(*m)[j].add(other[j])
	}
}

func (m moments) residuals(columns, transitions int) results.Residuals {
	r := results.Residuals{RMSE: make([]float64, columns), Bias: make([]float64, columns), Worst: make([]float64, columns)}
	n := float64(max(1, transitions))
	for j, total := range m {
		r.RMSE[j], r.Bias[j], r.Worst[j] = math.Sqrt(total.squares/n), total.sum/n, total.worst
	}
	return r
}
