package ringfence

import (
	"time"

	"github.com/ringfence/ringfence/internal/plan"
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
	gateTime   = 15 * time.Second
	searchTime = 20 * time.Second
	playTime   = 70 * time.Second
)

// maxDefaultSearch is where the search's own bookkeeping, and not the dynamics, sets the pace.
const maxDefaultSearch = 8_000_000

// A budget sizes the defaults for one world and model.
type budget struct {
	pair    time.Duration // one step of each
	horizon int
}

func newBudget(w *World, m *Model) budget {
	return budget{sim.StepCost(w.Sim) + sim.StepCost(m.Sim), w.Spec.Horizon}
}

func (b budget) steps(t time.Duration) int { return int(t / b.pair) }

func (b budget) rollouts() int { return min(DefaultRollouts, max(8, b.steps(gateTime)/b.horizon)) }

func (b budget) searchSteps() int { return min(maxDefaultSearch, b.steps(searchTime)) }

// planner returns the planner at the largest size that lets the default episodes fit into a
// share of the time for play. It first decides less often, and then tries fewer candidates.
func (b budget) planner(name string, shares int) plan.Config {
	c := plan.Default(name)
	affordable := b.steps(playTime) / shares / DefaultEpisodes
	for b.episodeSteps(c) > affordable && c.Commit < c.Hold/2 {
		c.Commit++
	}
	for b.episodeSteps(c) > affordable && c.Candidates > 20 {
		c.Candidates = max(20, c.Candidates*3/4)
	}
	return c
}

func (b budget) episodeSteps(c plan.Config) int {
	return (b.horizon + c.Commit - 1) / c.Commit * c.Candidates * c.Blocks * c.Hold
}

// episodes returns how many episodes of this planner fit into a share of the time for play.
func (b budget) episodes(c plan.Config, shares int) int {
	return max(2, b.steps(playTime)/shares/b.episodeSteps(c))
}
