package ringfence

import (
	"time"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

// The defaults, for dynamics that are fast enough to afford them.
const (
	DefaultRollouts = 10_000
	DefaultEpisodes = 16
)

// The core time that each part may take by default. It is turned into steps by the engines'
// nominal costs and never by a clock, so a run's result does not depend on the machine.
const (
	gateTime   = 10 * time.Second
	searchTime = 16 * time.Second
	playTime   = 70 * time.Second
)

// maxDefaultSearch is where the search's own bookkeeping, and not the dynamics, sets the pace.
const maxDefaultSearch = 8_000_000

// A budget sizes the defaults for one world and model.
type budget struct {
	imagined time.Duration // one step of each, inside a candidate
	compared time.Duration // one step of each, in the gate or the search
	horizon  int
}

func newBudget(w *World, m *Model) budget {
	world := sim.TraitsOf(w.Sim)
	pair := world.StepCost + sim.StepCost(m.Sim)
	return budget{imagined: pair, compared: pair + world.RestoreCost, horizon: w.Spec.Horizon}
}

func (b budget) steps(t time.Duration) int { return int(t / b.compared) }

func (b budget) rollouts() int { return min(DefaultRollouts, max(8, b.steps(gateTime)/b.horizon)) }

func (b budget) searchSteps() int { return min(maxDefaultSearch, b.steps(searchTime)) }

// planner returns the planner at the largest size that lets the default episodes fit into a
// share of the time for play. It first decides less often, and then tries fewer candidates.
// Only where even a few episodes would not fit does it play a whole block between decisions.
func (b budget) planner(name results.PlannerName, shares int) results.PlannerSize {
	c := plan.Default(name)
	for b.episodes(c, shares) < DefaultEpisodes && c.Commit < c.Hold/2 {
		c.Commit++
	}
	for b.episodes(c, shares) < DefaultEpisodes && c.Candidates > 20 {
		c.Candidates = max(20, c.Candidates*3/4)
	}
	if b.episodes(c, shares) < DefaultEpisodes/4 {
		c.Commit = c.Hold
	}
	return c
}

// episodeTime counts both arms' candidates, and the comparison of the plan that each chooses.
func (b budget) episodeTime(c results.PlannerSize) float64 {
	return float64(c.Decisions(b.horizon)*c.Depth()) * float64(time.Duration(c.Candidates)*b.imagined+2*b.compared)
}

// episodes returns how many episodes of this planner fit into a share of the time for play.
func (b budget) episodes(c results.PlannerSize, shares int) int {
	return max(2, int(float64(playTime)/float64(shares)/b.episodeTime(c)))
}
