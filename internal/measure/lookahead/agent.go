package lookahead

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

// Squared distances from a course.
const (
	onCourse  = 1e-3 * 1e-3 // nearer than this, the plan is played as it stands
	offCourse = 0.1 * 0.1   // farther than this, it is worth searching again
)

const (
	trackingDepth  = 12
	trackingCommit = 2
	// An episode may search so many times at once, and as many again over its length.
	searchesInHand = 4
)

// A beamAgent searches for a course, and follows it.
type beamAgent struct {
	*planner
	beam     beam
	course   *course
	steering [][]float64 // the next actions on the way back to the course
	searches int
	searched int // the time of the last
	widened  int
}

func (a *beamAgent) Decide(ctx context.Context, sofar *sim.Path) (plan.Decision, error) {
	now, known := len(sofar.Actions), len(a.beam.crashed)
	actions, err := a.intend(ctx, sofar.Before(now), now)
	switch {
	case err != nil:
		return plan.Decision{}, err
	case len(actions) == 0 && now > 0: // with nothing better to do, it goes on as before
		actions = sofar.Actions[now-1:]
	case len(actions) == 0:
		actions = [][]float64{a.spec.Idle()}
	}
	d := plan.NewDecision(actions...)
	d.Crashed = a.beam.crashed[known:]
	return d, nil
}

func (a *beamAgent) End() {}

// intend returns a whole new plan, or the next action of the old, or nothing.
func (a *beamAgent) intend(ctx context.Context, state sim.State, now int) ([][]float64, error) {
	horizon := a.spec.Horizon
	maySearch := a.searches < searchesInHand+searchesInHand*now/horizon
	if a.course == nil || now >= len(a.course.actions) {
		if !maySearch {
			return nil, nil
		}
		return a.search(ctx, state, now)
	}
	distance := a.course.distance(now, func(j int) float64 { return state.X[j] })
	isDue := a.searches == 1 || now-a.searched >= horizon/(4*searchesInHand) && !slices.Equal(state.X, a.course.states[a.searched])
	switch {
	case distance > offCourse && maySearch && isDue:
		return a.search(ctx, state, now)
	case distance > onCourse:
		return a.steer(ctx, state, now)
	}
	a.steering = nil
	return a.course.actions[now : now+1], nil
}

// steer returns the next action on the way back to the course.
func (a *beamAgent) steer(ctx context.Context, from sim.State, now int) (next [][]float64, err error) {
	if len(a.steering) == 0 && a.mayRegulate() {
		a.steering, err = a.regulate(ctx, from, now)
	}
	if len(a.steering) == 0 && err == nil {
		a.steering, err = a.track(ctx, from, now)
	}
	if len(a.steering) > 0 {
		next, a.steering = a.steering[:1], a.steering[1:]
	}
	return next, err
}

// track returns the first actions of the route that keeps closest to the course.
func (a *beamAgent) track(ctx context.Context, from sim.State, now int) ([][]float64, error) {
	depth := min(trackingDepth, len(a.course.actions)-now)
	back := pass{from: from, now: now, depth: depth, width: a.trackingWidth(), hold: 1, budget: a.trackingSteps(), track: a.course}
	found, err := a.beam.run(ctx, back)
	if err != nil {
		return nil, err
	}
	return found.actions[:min(len(found.actions), trackingCommit)], nil
}

// search sets a new course, and returns its actions.
func (a *beamAgent) search(ctx context.Context, from sim.State, now int) ([][]float64, error) {
	p := pass{from: from, now: now, depth: a.spec.Horizon - now, width: a.width}
	if a.searches > 0 {
		p.width = max(leastWidth, p.width/2)
	}
	p.budget = a.searchSteps(p.width, p.depth)
	a.searches, a.searched, a.steering = a.searches+1, now, nil
	best, err := a.widening(ctx, p)
	if err == nil {
		a.course, err = a.beam.newCourse(ctx, from, now, best.actions)
	}
	if err != nil {
		return nil, err
	}
	return best.actions, nil
}

// widening searches again, twice as wide, while it has found nothing better than to hold one action. A sparse
// reward is easily missed, and to find it in one arm and not the other would drown any loss in luck.
func (a *beamAgent) widening(ctx context.Context, p pass) (*finding, error) {
	best, err := a.bestOfPasses(ctx, p)
	if err != nil || a.widened == a.widenings {
		return best, err
	}
	floor, err := a.bestHeld(ctx, p)
	for err == nil && best.earned <= floor && a.widened < a.widenings {
		a.widened++
		p.width, p.budget = 2*p.width, 2*p.budget
		best, err = a.bestOfPasses(ctx, p)
	}
	return best, err
}

// bestHeld returns the most that one action earns if it is held throughout, give or take rounding.
func (a *beamAgent) bestHeld(ctx context.Context, p pass) (float64, error) {
	held := sim.NewPlans(len(a.actions.constants), 1, p.depth, len(a.spec.Actions))
	for i, action := range a.actions.constants {
		held.Action.SetRow(i, action)
	}
	scores, top := make([]float64, held.N), math.Inf(-1)
	err := sim.Score(ctx, plan.Lenient(a.model), p.from, held, scores)
	for _, score := range scores {
		if score > top {
			top = score
		}
	}
	return top + float64(1e-6*math.Abs(top)), err
}

// bestOfPasses makes a pass with each hold, and spends on others the steps that those leave.
func (a *beamAgent) bestOfPasses(ctx context.Context, p pass) (best *finding, err error) {
	var last *finding
	try := func() {
		if last, err = a.beam.run(ctx, p); err != nil {
			return
		}
		p.budget -= a.beam.spent
		if best == nil || len(best.actions) == 0 || len(last.actions) > 0 && last.earned >= best.earned {
			best = last
		}
	}
	for i := 0; i < len(a.holds) && err == nil; i++ {
		p.hold = a.holds[i]
		try()
	}
	for err == nil && last.diedOut && p.budget >= 4*a.beam.spent && (p.hold > a.leastHold || p.width < a.fullWidth()) {
		if p.hold == a.leastHold {
			p.width *= 2
		}
		p.hold = a.leastHold
		try()
	}
	// Where the task is only to last, a route that skirts the edge is as good as any, until the model is a little off.
	if err == nil && best.isTied && a.beam.best != nil && p.budget > 0 {
		p.within, p.budget = a.beam.seen.middle(), max(p.budget, a.beam.spent)
		try()
	}
	return best, err
}
