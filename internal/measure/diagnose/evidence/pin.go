package evidence

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// A Pin is a place where the world's behaviour changes.
type Pin struct {
	Near [2]Sample // the same step but for the last digits, with different labels
	Wide [2]Sample // a little further out on either side
}

// A Labeller sorts samples by what the world did in them.
type Labeller func(ctx context.Context, samples []Sample) ([]int, error)

const (
	halvings  = 50 // bring two actions to within a few ulps
	maxBack   = 64 // the most steps before a target at which a variation may begin
	maxAhead  = 16
	maxReplay = 1000
)

// A pair is two ways through the same stretch, and the part of the line between them on which the
// labels are known to change.
type pair struct {
	a, b branch
	at   [2]float64 // the shares of b at the two ends
	ends [2]walk
	wide [2]walk
}

// A walk is a trail with the label of each step.
type walk struct {
	*trail
	labels []int
}

// replays reports whether the way to a sample can be taken again from a slightly different start.
func (r *Record) replays(s Sample) bool {
	_, resets := r.world.Model.(sim.Resetter) // then only the world knows its starts
	varies := slices.ContainsFunc(r.world.Start, func(s sim.Start) bool { return s.Low < s.High })
	return !resets && varies && s.trail.depth == 0 && s.t < maxReplay
}

// steers reports whether actions can be varied smoothly.
func (r *Record) steers() bool { return !slices.Contains(r.world.Action.Kinds, sim.Integer) }

// Surround records variations of the steps that lead up to each target, and ways on from it.
func (r *Record) Surround(ctx context.Context, targets []Sample) error {
	var branches []branch
	for _, target := range targets {
		onward, varied := r.vary(target, 1<<r.stream.Below(5), 1+r.stream.Below(maxAhead))
		branches = append(branches, onward, varied)
	}
	return r.record(ctx, branches)
}

// Pin finds boundaries near the targets. For each, it looks for other last actions under which
// some label differs, and bisects between the two. One action seldom moves a landing far, so it
// goes further back until there is a difference. With discrete actions it moves the start instead.
func (r *Record) Pin(ctx context.Context, targets []Sample, label Labeller) error {
	pairs, err := r.contrast(ctx, targets, label)
	wideAt := 12
	if slices.Contains(r.world.State.Kinds, sim.Float32) {
		wideAt = 3 // rounding would blur a closer pair
	}
	for i := 0; i < halvings && err == nil; i++ {
		for _, p := range pairs {
			if i == wideAt {
				p.wide = p.ends
			}
		}
		err = r.halve(ctx, pairs, label)
	}
	if err != nil {
		return err
	}
	for _, p := range pairs {
		if pin, ok := p.pin(); ok {
			r.Pins = append(r.Pins, pin)
			r.Samples = append(r.Samples, pin.Wide[:]...)
		}
	}
	return nil
}

// Straddle records two steps on either side of a boundary near each target, as [Record.Pin] finds
// them but after only so many halvings.
func (r *Record) Straddle(ctx context.Context, targets []Sample, label Labeller, halvings int) error {
	pairs, err := r.contrast(ctx, targets, label)
	for i := 0; i < halvings && err == nil; i++ {
		err = r.halve(ctx, pairs, label)
	}
	for _, p := range pairs {
		if t := firstDifference(p.ends); t >= 0 {
			r.Samples = append(r.Samples, Sample{p.ends[0].trail, t}, Sample{p.ends[1].trail, t})
		}
	}
	return err
}

// contrast returns a pair with different labels for as many of the targets as it can.
func (r *Record) contrast(ctx context.Context, targets []Sample, label Labeller) (pairs []*pair, err error) {
	targets = lists.Keep(targets, func(s Sample) bool { return r.steers() || r.replays(s) })
	for back := 1; back <= maxBack && len(targets) > 0; back += (back + 1) / 2 {
		var branches []branch
		for _, target := range targets {
			a, b := r.vary(target, back+r.stream.Below(3), r.stream.Below(2)*r.stream.Below(min(maxAhead, 2*back)))
			branches = append(branches, a, b)
		}
		walks, err := r.walk(ctx, branches, label)
		if err != nil {
			return nil, err
		}
		var left []Sample
		for i, target := range targets {
			ends := [2]walk(walks[2*i:])
			if t := firstDifference(ends); t < 0 {
				left = append(left, target)
			} else {
				a, b := branches[2*i], branches[2*i+1]
				a.actions, b.actions = a.actions[:t+1], b.actions[:t+1]
				pairs = append(pairs, &pair{a: a, b: b, at: [2]float64{0, 1}, ends: ends})
				r.Samples = append(r.Samples, Sample{ends[0].trail, t}, Sample{ends[1].trail, t})
			}
		}
		targets = left
	}
	return pairs, nil
}

// firstDifference returns the first step that two walks label differently, or −1.
func firstDifference(w [2]walk) int {
	for t := range min(len(w[0].labels), len(w[1].labels)) {
		if w[0].labels[t] != w[1].labels[t] {
			return t
		}
	}
	return -1
}

// vary returns the steps around a target, and a variation of them.
func (r *Record) vary(target Sample, back, ahead int) (a, b branch) {
	first, t := max(0, target.t+1-back), target.trail
	moveStart := !r.steers() && r.replays(target)
	if moveStart {
		first = 0
	}
	a = branch{t.Before(first), t.depth + first, slices.Clone(t.Actions[first : target.t+1])}
	ahead = min(ahead, plan.Reach(r.world.Spec)-a.depth-len(a.actions))
	a.actions = append(a.actions, slices.Repeat([][]float64{r.action()}, max(0, ahead))...)

	b = branch{a.from, a.depth, slices.Repeat([][]float64{r.action()}, len(a.actions))}
	if moveStart {
		b.actions, b.from.X = a.actions, slices.Clone(a.from.X)
		for j, start := range r.world.Start {
			b.from.X[j] = between(start.Low, start.High, r.stream.Float())
		}
	} else if !r.steers() { // a few held actions would soon be used up
		b.actions = slices.Clone(a.actions)
		for range 1 + len(b.actions)/4 {
			b.actions[r.stream.Below(len(b.actions))] = r.action()
		}
	}
	return a, b
}

func (r *Record) action() []float64 { return rollout.Action(&r.world.Spec, r.stream) }

// between never leaves the range from a to b, whatever the rounding.
func between(a, b, share float64) float64 {
	return min(max(a+float64(share*(b-a)), min(a, b)), max(a, b))
}

func blend(a, b []float64, share float64) []float64 {
	mixed := make([]float64, len(a))
	for j := range a {
		mixed[j] = between(a[j], b[j], share)
	}
	return mixed
}

func (r *Record) halve(ctx context.Context, pairs []*pair, label Labeller) error {
	middles := make([]branch, len(pairs))
	for i, p := range pairs {
		share := (p.at[0] + p.at[1]) / 2
		middles[i] = branch{from: p.a.from, depth: p.a.depth}
		middles[i].from.X = blend(p.a.from.X, p.b.from.X, share) // they differ only if both are starts
		for t, action := range p.a.actions {
			middles[i].actions = append(middles[i].actions, blend(action, p.b.actions[t], share))
		}
	}
	walks, err := r.walk(ctx, middles, label)
	for i, middle := range walks {
		p, end := pairs[i], 0
		if firstDifference([2]walk{p.ends[0], middle}) >= 0 {
			end = 1
		}
		p.at[end], p.ends[end] = (p.at[0]+p.at[1])/2, middle
	}
	return err
}

func (r *Record) walk(ctx context.Context, branches []branch, label Labeller) ([]walk, error) {
	trails, err := r.drive(ctx, branches)
	if err != nil || len(trails) == 0 {
		return nil, err
	}
	labels, err := label(ctx, slices.Concat(lists.Map(trails, (*trail).samples)...))
	if err != nil {
		return nil, err
	}
	walks := make([]walk, len(trails))
	for i, t := range trails {
		walks[i], labels = walk{t, labels[:len(t.Actions)]}, labels[len(t.Actions):]
	}
	return walks, nil
}

// pin returns the step at which the two ends part, unless the wide ends part somewhere else.
func (p *pair) pin() (pin Pin, ok bool) {
	t := firstDifference(p.ends)
	if t < 0 || firstDifference(p.wide) != t {
		return pin, false
	}
	for end := range 2 {
		pin.Near[end], pin.Wide[end] = Sample{p.ends[end].trail, t}, Sample{p.wide[end].trail, t}
	}
	return pin, p.wide[1].labels[t] == p.ends[1].labels[t]
}
