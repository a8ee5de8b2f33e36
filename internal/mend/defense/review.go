package defense

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/results"
)

// A fence can cost return even with a way past it, since few of a planner's candidates thread a narrow opening
// from afar. So episodes begin either with the fences up, or with the harmless ones down until the first
// obstacle is met, whichever has returned more. The episodes before the first fence are of the second kind.

// isHarmless reports whether a fence's obstacle does no more than stop the mover.
func (a *auto) isHarmless(f Fence) bool {
	return !f.Done && f.Sent == nil && f.Reward >= -a.memory.History.Rewards
}

// review credits an episode's return to the way that it began, and begins the next.
func (a *auto) review(e episode) {
	h := &a.memory.History
	tally := &h.Fenced
	if a.beganOpen {
		tally = &h.Open
	}
	if sum := tally.Sum + e.earned; math.Abs(sum) <= math.MaxFloat64 {
		if tally.Episodes == 0 || e.earned > tally.Best {
			tally.Best = e.earned
		}
		tally.Episodes, tally.Sum = tally.Episodes+1, sum
	}
	a.begin()
}

// begin lowers the harmless fences if episodes that began without them have returned more.
func (a *auto) begin() {
	open, fenced := a.memory.History.Open, a.memory.History.Fenced
	a.lowered = open.Episodes > 0 && fenced.Episodes > 0 && promise(open) > promise(fenced)
	a.beganOpen = a.lowered || !slices.ContainsFunc(a.memory.Fences, a.isHarmless)
	a.start, a.probe, a.amended = nil, nil, nil
}

// promise is the mean return with the best one counted twice, so that one unlucky episode rules nothing out.
func promise(t results.Tally) float64 { return (t.Sum + t.Best) / float64(t.Episodes+1) }

// standing returns the fences that stop imagined steps.
func (a *auto) standing() []Fence {
	return lists.Keep(a.memory.Fences, func(f Fence) bool { return !a.lowered || !a.isHarmless(f) })
}
