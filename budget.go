package ringfence

import (
	"time"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// The defaults, for dynamics that are fast enough to afford them.
const (
	DefaultRollouts = 10_000
	DefaultEpisodes = 16
	DefaultGames    = 64 // in a game for two
)

// The core time that each part may take by default. It is turned into steps by the engines'
// nominal costs and never by a clock, so a run's result does not depend on the machine.
const (
	gateTime   = 10 * time.Second
	searchTime = 16 * time.Second
	playTime   = 70 * time.Second
	gameTime   = 300 * time.Second // for play in a game for two, where a whole game gives only a win, a draw or a loss
)

// questionTime is the nominal cost of a question to another process, and its answer.
const questionTime = 25 * time.Microsecond

// maxDefaultSearch is where the search's own bookkeeping, and not the dynamics, sets the pace.
const maxDefaultSearch = 8_000_000

// A budget sizes the defaults for one world and model.
type budget struct {
	imagined time.Duration // one step of each, inside a candidate
	compared time.Duration // one step of each, in the gate or the search
	play     time.Duration // for all the shares
	horizon  int
	sampled  bool // see [gate.IsSampled]
}

func newBudget(w *World, m *Model) budget {
	world, model := sim.TraitsOf(w.Sim), sim.TraitsOf(m.Sim)
	pair := world.StepCost + model.StepCost
	restore := world.RestoreCost
	if model.Batcher != nil {
		restore += model.RestoreCost
	}
	compared := pair + restore + gate.NoiseCost(m.Sim)
	b := budget{imagined: pair, compared: compared, play: playTime, horizon: w.Spec.Horizon, sampled: gate.IsSampled(m.Sim)}
	if w.Spec.IsContest() {
		b.play = gameTime
	}
	return b
}

// soloBudget is for an arm that plans on one side, and is not compared with the other.
func soloBudget(w *World, on sim.Model) budget {
	traits := sim.TraitsOf(on)
	return budget{imagined: traits.StepCost, compared: traits.StepCost + traits.RestoreCost, play: playTime, horizon: w.Spec.Horizon}
}

func (b budget) steps(t time.Duration) int { return int(t / b.compared) }

func (b budget) rollouts() int {
	steps := b.steps(gateTime)
	if b.sampled { // an error has to be met several times before it counts
		steps *= 2
	}
	return min(DefaultRollouts, max(8, steps/b.horizon))
}

func (b budget) searchSteps() int { return min(maxDefaultSearch, b.steps(searchTime)) }

// episodes returns how many episodes of this cost fit into a share of the time for play.
func (b budget) episodes(c plan.Cost, shares int) int {
	left := float64(b.play)/float64(shares) - float64(c.Shared*float64(b.compared))
	each := float64(c.Scored*float64(b.imagined)) + float64(c.Stepped*float64(b.compared)) + float64(c.Asked*float64(questionTime))
	return int(max(2, min(MaxEpisodes, left/max(1, each+float64(c.Overhead)))))
}

// shooting returns that sampler at the size that fits a share of the time for play.
func (b budget) shooting(w *World, shares int) plan.Sampler {
	return plan.Default(results.Shooting).For(w.Sim).Fit(b.task(w, nil, SizeOptions{}, shares))
}

// task returns the task of a planner on a model, in a share of the time for play.
func (b budget) task(w *World, on sim.Model, asked SizeOptions, shares int) plan.Task {
	return plan.Task{World: w.Truth(), Model: on, Asked: asked, Episodes: func(c plan.Cost) int { return b.episodes(c, shares) }}
}
