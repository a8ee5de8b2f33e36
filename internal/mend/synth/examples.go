package synth

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	stepsAtOnce = 1 << 15 // bounds the transitions that are in memory
	paperSteps  = 1 << 17 // that the paper's examples are spread over
	keptOfAKind = 512     // that examples are spread over
)

// transitions visits those of some rollouts of the training block, from the first-th on.
func (l *Loop) transitions(ctx context.Context, first, steps int, visit func(results.Case)) (rollouts int, err error) {
	rollouts = min(l.Gate.Rollouts-first, max(steps/l.World.Horizon, 1))
	paths, err := rollout.Paths(ctx, l.World, l.Gate.Seed+uint64(first), rollouts)
	for _, p := range paths {
		b := p.Batch(l.World.Spec)
		for t, action := range p.Actions {
			outcome := results.Outcome{Next: p.Next[t].X, Reward: b.Reward[t], Done: b.Done[t]}
			if len(l.World.Players) > 1 {
				outcome.SecondReward = new(b.SecondReward[t])
			}
			visit(results.Case{State: p.Before(t).X, Action: action, Expected: outcome})
		}
	}
	return rollouts, err
}

// examples returns m transitions of the training block. The paper's are evenly spaced. Otherwise each
// kind has its turn, so that a rare reward or ending is shown, and none is shown twice.
func (l *Loop) examples(ctx context.Context, m int) ([]results.Case, error) {
	if l.Paper {
		var all []results.Case
		_, err := l.transitions(ctx, 0, paperSteps, func(c results.Case) { all = append(all, c) })
		return linear.Spread(all, m), err
	}
	kinds := kinds{cases: map[kind][]results.Case{}, counts: map[outcomeKind]int{}, seen: map[string]bool{}}
	for first := 0; first < l.Gate.Rollouts; {
		rollouts, err := l.transitions(ctx, first, stepsAtOnce, func(c results.Case) { kinds.add(c, l.World.Spec) })
		if err != nil {
			return nil, err
		}
		first += rollouts
	}
	return kinds.choose(m), nil
}

// An outcomeKind is an ending or not, with a round reward or else the size of one.
type outcomeKind struct {
	done, round bool
	reward      float64
}

// A motionKind tells apart discrete actions, and which of the first components stand still or become 0.
type motionKind struct {
	action       float64
	still, zeros uint8
}

type kind struct {
	outcomeKind
	motionKind
}

// kinds sorts transitions, in the order in which each kind is first met.
type kinds struct {
	order  []kind
	cases  map[kind][]results.Case
	counts map[outcomeKind]int
	seen   map[string]bool
}

func kindOf(c results.Case, spec sim.Spec) kind {
	k := kind{outcomeKind: outcomeKind{done: c.Expected.Done, reward: c.Expected.Reward}}
	k.round = k.reward == literal.Digits(k.reward, 4)
	if !k.round { // sizes a factor of 16 apart, with all the small ones together
		k.reward = math.Copysign(float64(max(1, math.Ilogb(k.reward)>>2+2)), k.reward)
	}
	if spec.Action.Kinds[0] == sim.Integer {
		k.action = c.Action[0]
	}
	for j, next := range c.Expected.Next[:min(len(c.State), 8)] {
		if next == c.State[j] {
			k.still |= 1 << j
		} else if next == 0 && spec.State.Kinds[j] != sim.Integer {
			k.zeros |= 1 << j
		}
	}
	return k
}

func (ks *kinds) add(c results.Case, spec sim.Spec) {
	k := kindOf(c, spec)
	ks.counts[k.outcomeKind]++
	if len(ks.cases[k]) == keptOfAKind || !isNew(ks.seen, c) {
		return
	}
	if ks.cases[k] == nil {
		ks.order = append(ks.order, k)
	}
	ks.cases[k] = append(ks.cases[k], c)
}

// choose deals m transitions among the outcomes, the rarest first, and within each among the motions.
func (ks *kinds) choose(m int) []results.Case {
	outcomes := lists.Distinct(lists.Map(ks.order, func(k kind) outcomeKind { return k.outcomeKind }))
	motions := map[outcomeKind][][]results.Case{}
	for _, k := range ks.order {
		motions[k.outcomeKind] = append(motions[k.outcomeKind], ks.cases[k])
	}
	slices.SortStableFunc(outcomes, func(a, b outcomeKind) int { return cmp.Compare(ks.counts[a], ks.counts[b]) })
	// Where there are too many outcomes, the endings and the commonest still get a turn.
	if i := slices.IndexFunc(outcomes, func(k outcomeKind) bool { return k.done }); i >= m-1 {
		outcomes[0], outcomes[i] = outcomes[i], outcomes[0]
	}
	if len(outcomes) > m {
		outcomes = append(outcomes[:m-1], outcomes[len(outcomes)-1])
	}
	sizes := lists.Map(outcomes, func(k outcomeKind) int { return len(slices.Concat(motions[k]...)) })
	var chosen []results.Case
	for i, share := range deal(sizes, m) {
		chosen = append(chosen, draw(motions[outcomes[i]], share)...)
	}
	return chosen
}

// draw returns m cases, as many from each group as from any other, and evenly spaced within it.
func draw(groups [][]results.Case, m int) (chosen []results.Case) {
	for i, share := range deal(lists.Map(groups, func(group []results.Case) int { return len(group) }), m) {
		chosen = append(chosen, linear.Spread(groups[i], share)...)
	}
	return chosen
}

// deal hands out m turns, one at a time, to those that still have room.
func deal(room []int, m int) []int {
	shares := make([]int, len(room))
	for round := 0; m > 0 && len(room) > 0 && round < slices.Max(room); round++ {
		for i := range room {
			if m > 0 && round < room[i] {
				shares[i]++
				m--
			}
		}
	}
	return shares
}

// isNew reports whether a true transition is not among those seen, and adds it to them.
func isNew(seen lists.Set[string], c results.Case) bool {
	return seen.Add(fmt.Sprint(c.State, c.Action, c.Expected))
}
