// Package lookahead is the planner `search`, which looks as far as the horizon and no farther.
//
// Where the states are few it lists them and iterates values, over chance too, which is exact. Elsewhere it runs a beam
// search that keeps the best arrival in each cell of a grid, which promises nothing. It steers back to
// that plan after a small surprise, and searches again after a large one.
package lookahead

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	// By default a pass tries so many actions at each step, from no more than so many states.
	fullLanes    = 600
	maxWidth     = 200
	leastWidth   = 2
	maxWidenings = 3
	maxNumbers   = 1 << 27 // in the record of one pass, which is a gibibyte
	nodeSize     = 4       // numbers

	// listedStarts is how many starts the shared table is listed from.
	listedStarts = 64
	// bookkeeping is the nominal time that the planner itself spends on a step of the model.
	bookkeeping = 40 * time.Nanosecond
)

type planner struct {
	spec      sim.Spec
	model     sim.Model
	actions   actionSet
	holds     []int // a search makes one pass with each
	width     int   // states that the beam keeps at each step
	leastHold int   // for when those die out
	widenings int   // times that an episode may double the width of a search
	reduced   bool
	overhead  time.Duration // nominal, beside each step of the model

	lister lister
	table  *table // nil if the states are too many
}

// New implements [plan.Kind].
func New(ctx context.Context, t plan.Task) (plan.Planner, error) {
	p := &planner{spec: t.World.Spec, model: t.Model, actions: newActionSet(t.World.Spec), holds: holds(t), overhead: bookkeeping}
	p.leastHold = max(1, t.Asked.Hold)
	isCut, err := truncatesEarly(ctx, t.World)
	if err != nil {
		return nil, err
	}
	if isCut {
		world := sim.TraitsOf(t.World.Model)
		p.model = cutByWorld{t.Model, t.World}
		p.overhead += 4*bookkeeping + world.StepCost + world.RestoreCost
	}
	if err := p.size(t); err != nil {
		return nil, err
	}
	return p, p.listStates(ctx, t)
}

// size sets the width that was asked for, or else the largest that leaves time for enough episodes.
func (p *planner) size(t plan.Task) error {
	p.width = p.fullWidth()
	if t.Asked.Candidates > 0 {
		p.width = max(leastWidth, t.Asked.Candidates)
		if !p.fits(p.width) {
			return fmt.Errorf("%d candidates of %d steps are over the limit of %d numbers", p.width, p.spec.Horizon, maxNumbers)
		}
	}
	for t.Asked.Candidates == 0 && p.width > leastWidth && !p.hasTime(t, 1) {
		p.width, p.reduced = max(leastWidth, p.width*3/4), true
	}
	for p.widenings < maxWidenings && p.hasTime(t, 2<<p.widenings) && p.fits(p.width<<(p.widenings+1)) {
		p.widenings++
	}
	return nil
}

// hasTime reports whether enough episodes would fit the time, if their searches were so many times as wide.
func (p *planner) hasTime(t plan.Task, times int) bool {
	wider := *p
	wider.width *= times
	return t.Episodes(wider.Cost(p.spec.Horizon)) >= plan.Wanted
}

// fits reports whether the record of a pass of this width is within the limit on memory.
func (p *planner) fits(width int) bool {
	return float64(width)*float64(p.spec.Horizon*(nodeSize+p.spec.Action.Size())) <= maxNumbers
}

func (p *planner) fullWidth() int { return min(maxWidth, fullLanes/p.actions.branching) }

// holds returns for how many steps the passes hold an action: long enough to get somewhere with few
// choices, and then short enough to balance what is unstable. A real-valued action can be gentle instead.
func holds(t plan.Task) []int {
	if t.Asked.Hold > 0 {
		return []int{t.Asked.Hold}
	}
	long, short := min(max(t.World.Horizon/20, 1), 8), 1
	if !slices.Contains(t.World.Action.Kinds, sim.Integer) {
		short = min(long, 2)
	}
	return slices.Compact([]int{long, short})
}

// listStates makes the table that all episodes share, if the states are few enough.
func (p *planner) listStates(ctx context.Context, t plan.Task) error {
	if p.actions.all == nil {
		return nil
	}
	starts, err := rollout.Starts(ctx, t.World, make([]random.Stream, listedStarts), 0)
	if err != nil {
		return err
	}
	for _, p.lister = range p.listers(t) {
		if p.table, err = p.lister.list(ctx, starts, 0); p.table != nil || err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) Traits() plan.Traits {
	size := results.PlannerSize{Name: results.Search, Blocks: p.spec.Horizon, Hold: 1, Commit: 1}
	if p.table == nil {
		size.Candidates, size.Reduced = p.width, p.reduced
	} else {
		size.States = len(p.table.states)
	}
	return plan.Traits{Size: size}
}

// Cost is the mean of the two arms, of which only the model's is ever surprised. A search goes to the
// horizon, however soon the episode ends.
func (p *planner) Cost(length int) plan.Cost {
	if p.table != nil {
		return plan.Cost{Stepped: float64(4 * p.spec.Horizon), Shared: float64(p.table.spent)}
	}
	const searches = 2
	steps := searches*p.searchSteps(p.width, p.spec.Horizon) + length*p.trackingSteps()/(2*trackingCommit)
	return plan.Cost{Stepped: float64(steps), Overhead: time.Duration(2*steps) * p.overhead}
}

// searchSteps returns how many steps of the model one search may take.
func (p *planner) searchSteps(width, depth int) int {
	return len(p.holds) * width * p.actions.branching * depth
}

func (p *planner) trackingWidth() int { return min(max(leastWidth, p.width/16), 16) }

func (p *planner) trackingSteps() int { return p.trackingWidth() * p.actions.branching * trackingDepth }

func (p *planner) Begin(_ context.Context, e *plan.Episode, _ plan.Judge) (plan.Agent, error) {
	stream := e.Stream
	searching := &beamAgent{planner: p, beam: beam{spec: p.spec, model: p.model, actions: &p.actions, stream: &stream}}
	if p.table == nil {
		return searching, nil
	}
	n := len(p.actions.all)
	return &tableAgent{planner: p, current: p.table, order: stream.Sample(n, n), allowance: p.lister.limit, fallback: searching}, nil
}
