package search

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/cells"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// A round's jobs are always split this many ways, so that no result depends on the workers.
const shares = 4

// maxOffered is the most routes that Accept is shown in a round.
const maxOffered = 8

// execute runs a round of jobs, learns from them, and returns the shortest routes to the goal.
func (s *searcher) execute(ctx context.Context, jobs []job) ([]sim.Route, error) {
	for len(s.runners) < shares {
		s.runners = append(s.runners, &runner{searcher: s, goal: s.NewGoal(), batch: s.World.NewBatch(maxJobs / shares)})
	}
	err := work.Each(ctx, shares, func(i int) error {
		return s.runners[i].run(ctx, jobs[i*len(jobs)/shares:(i+1)*len(jobs)/shares])
	})
	if err != nil {
		return nil, err
	}
	var hits []*node
	for _, r := range s.runners {
		s.spent += r.steps
		hits = append(hits, r.hits...)
		for _, n := range r.arrivals {
			s.frontier.add(n)
		}
		for i := range r.targets {
			s.aim.targets[i].learn(&r.targets[i])
		}
	}
	slices.SortStableFunc(hits, func(a, b *node) int { return a.depth - b.depth })
	var routes []sim.Route
	for _, n := range hits[:min(len(hits), maxOffered)] {
		routes = append(routes, n.route(len(s.World.Actions)))
	}
	return routes, nil
}

// A runner steps a share of a round's jobs together. It only reads the searcher.
type runner struct {
	*searcher
	goal      Goal
	batch     *sim.Batch
	distances sim.Columns
	draws     sim.Columns
	guards    [maxJobs / shares]cells.Key // by lane
	offered   cells.Archive[struct{}]     // the earliest arrival in each cell, this round

	steps    int
	hits     []*node
	arrivals []*node
	targets  []target
}

func (r *runner) run(ctx context.Context, jobs []job) error {
	r.steps, r.hits, r.arrivals = 0, nil, r.arrivals[:0]
	r.offered.Clear()
	r.targets = append(r.targets[:0], r.aim.targets...)
	if len(r.distances) != len(r.targets) {
		r.distances = sim.NewColumns(len(r.targets), maxJobs/shares)
	}
	b, runs := r.batch, make([]rollout.Run, len(jobs))
	for i, j := range jobs {
		runs[i] = rollout.Run{From: j.from.state, Actions: j.actions}
	}
	return rollout.Drive(ctx, r.World, b, runs, func(t int, live []int, stop []bool) error {
		hit, err := r.goal(ctx, b)
		if err != nil {
			return err
		}
		r.steps += b.N
		depth := func(lane int) int { return jobs[live[lane]].from.depth + t + 1 }
		here := func(lane int) *node {
			j := jobs[live[lane]]
			return &node{
				parent: j.from, actions: j.actions[:(t+1)*len(b.Action)], depth: depth(lane),
				state: b.NextState(lane), guards: r.guards[lane],
			}
		}
		r.measure(depth, here)
		for lane := range live {
			switch {
			case hit[lane]:
				r.hits = append(r.hits, here(lane))
				stop[lane] = true
			case b.Ended(lane) || b.Crash(lane) != nil:
				stop[lane] = true
			case r.isNews(lane, depth(lane)):
				r.arrivals = append(r.arrivals, here(lane))
			}
		}
		return nil
	})
}

// measure notes the near misses of each target, and which rare outcomes each lane had.
func (r *runner) measure(depth func(lane int) int, here func(lane int) *node) {
	b := r.batch
	clear(r.guards[:])
	if len(r.targets) == 0 {
		return
	}
	r.aim.kernel.Eval(b.N, r.distances, slices.Concat(b.State, b.Action, b.Hidden, r.drawn()))
	var length [maxJobs / shares]uint8
	for lane := range b.N {
		length[lane] = uint8((depth(lane) - 1) * lengths / r.Steps)
	}
	for i, column := range r.distances {
		target := &r.targets[i]
		var nearest [lengths]int // one more than the lane
		for lane, distance := range column[:b.N] {
			if distance == 0 {
				r.guards[lane] = r.guards[lane].Mix(uint64(i) + 1)
			}
			if m := &target.misses[length[lane]]; distance < m.gap {
				m.gap, nearest[length[lane]] = distance, lane+1
			}
			if distance > target.widest && distance <= math.MaxFloat64 {
				target.widest = distance
			}
		}
		for k, lane := range nearest {
			if lane > 0 {
				target.misses[k].end = here(lane - 1)
			}
		}
	}
}

func (r *runner) isNews(lane, depth int) bool {
	if r.frontier.grid == nil { // the opening: sample the routes, to learn the world's extent
		return depth%4 == 0 || depth == 1
	}
	key := r.guards[lane]
	for _, axis := range r.frontier.grid {
		key = axis.Cut(key, component(r.batch.Next, r.batch.NextHidden, axis.Component)[lane])
	}
	if !r.frontier.Improves(key, float64(depth)) || !r.offered.Improves(key, float64(depth)) {
		return false
	}
	r.offered.Put(key, struct{}{}, float64(depth))
	return true
}
