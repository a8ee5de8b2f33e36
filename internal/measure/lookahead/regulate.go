package lookahead

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/sim"
)

// Random tries steer too roughly to hold an unstable plant on its course, and a model that is a little off would be
// blamed for the fall. So real-valued actions are corrected by a Gauss-Newton step on the distances from the course.

const (
	regulatedDepth = 2 * trackingDepth
	// Corrections are in shares of an action's range.
	nudge  = 1e-3 // by which slopes are measured
	effort = 0.1  // the distance that weighs as much as a correction of 1
)

// stretches are the steps at which a correction begins, and the one before it ends.
var stretches = [...]int{0, trackingCommit, 4, 8, 16, regulatedDepth}

// A correction shifts one component of the planned actions over a stretch of steps.
type correction struct {
	component, first, end int
	direction             float64 // the range, signed away from the nearer bound
}

// apply shifts the action of step t, if that is in the stretch.
func (c correction) apply(spec *sim.Spec, action []float64, t int, share float64) {
	if r := spec.Actions[c.component]; c.first <= t && t < c.end {
		action[c.component] = min(max(action[c.component]+float64(share*c.direction), r.Low), r.High)
	}
}

func corrections(spec *sim.Spec, planned [][]float64) (all []correction) {
	for s, first := range stretches[:len(stretches)-1] {
		for j, r := range spec.Actions {
			c := correction{j, first, stretches[s+1], r.High - r.Low}
			if first < len(planned) && planned[first][j]-r.Low > r.High-planned[first][j] {
				c.direction = -c.direction
			}
			all = append(all, c)
		}
	}
	return all
}

// mayRegulate reports whether the actions are real-valued, and few enough that their slopes cost about as much as steering.
func (p *planner) mayRegulate() bool {
	steps := regulatedDepth * (len(stretches) - 1) * len(p.spec.Actions)
	return !slices.Contains(p.spec.Action.Kinds, sim.Integer) && steps <= 2*p.trackingSteps()
}

// regulate returns the next planned actions, corrected. It returns none if an early end or a crash is near, which no slope shows.
func (a *beamAgent) regulate(ctx context.Context, from sim.State, now int) (actions [][]float64, err error) {
	planned := a.course.actions[now:min(now+regulatedDepth, len(a.course.actions))]
	all := corrections(&a.spec, planned)
	slopes, gaps, err := a.linearise(ctx, from, now, planned, all)
	if gaps == nil {
		return nil, err
	}
	for k := range slopes {
		fine := make([]float64, len(all))
		fine[k] = effort
		slopes[k] = append(slopes[k], fine...)
	}
	shares, _ := linear.LeastSquares(slopes, append(gaps, make([]float64, len(all))...))
	if !linear.Finite(shares) {
		return nil, nil
	}
	actions = lists.Map(planned[:min(len(planned), trackingCommit)], slices.Clone)
	for t, action := range actions {
		for k, c := range all {
			c.apply(&a.spec, action, t, shares[k])
		}
	}
	return actions, nil
}

// linearise returns the scaled gaps between the course and what its actions would now do, and their slopes by each
// correction. It stops where the gap is too wide for slopes to mean much.
func (a *beamAgent) linearise(ctx context.Context, from sim.State, now int, planned [][]float64, all []correction) (
	slopes [][]float64, gaps []float64, err error) {
	plain := len(all) // the lane without a correction
	batch := a.spec.NewBatch(plain + 1)
	for lane := range batch.N {
		batch.SetState(lane, from)
	}
	slopes = make([][]float64, len(all))
	nudged := make([]float64, len(a.spec.Actions))
	for t, action := range planned {
		batch.Action.SetRow(plain, action)
		for k, c := range all {
			copy(nudged, action)
			c.apply(&a.spec, nudged, t, nudge)
			batch.Action.SetRow(k, nudged)
		}
		if err := step(ctx, a.model, batch); err != nil {
			return nil, nil, err
		}
		time := now + t + 1
		stops := func(lane int) bool {
			return batch.Ended(lane) && time < len(a.course.actions) || batch.Crash(lane) != nil
		}
		for lane := range batch.N {
			if stops(lane) {
				return nil, nil, nil
			}
		}
		for j, next := range batch.Next {
			gaps = append(gaps, (a.course.states[time][j]-next[plain])*a.course.scales[j])
			for k := range slopes {
				slopes[k] = append(slopes[k], (next[k]-next[plain])*a.course.scales[j]/nudge)
			}
		}
		if t > trackingCommit && a.course.distance(time, func(j int) float64 { return batch.Next[j][plain] }) > offCourse {
			break
		}
		batch.Advance()
	}
	return slopes, gaps, nil
}
