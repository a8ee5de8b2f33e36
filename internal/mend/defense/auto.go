package defense

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

// Auto's memory is a summary of bounded size, so planning does not slow down as violations mount.
// Past a limit, the oldest entry goes.
const (
	maxProducts  = 64      // that the fences and patches add to an imagined step
	minTests     = 14      // of a position, however many products they take
	maxCrossings = 6       // per fence
	maxHistory   = 1 << 14 // numbers, in the starts of the moves and again in the stops
)

// standsOut is how many times the model's usual error an obstacle must cause. A model that is a
// little wrong everywhere, say in a constant, has met no obstacle.
const standsOut = 4

// auto fences where the model promised more than the world gave, and patches where it promised
// less. Both start without bounds, and real steps that contradict them trim them.
type auto struct {
	*setting
	amended   *amended // nil when it is out of date
	scratch   *sim.Batch
	forgetful bool // see [Config]

	// About the episode under way.
	start     vector // nil before its first step
	probe     *probe // nil unless one is under way
	lowered   bool   // the harmless fences are down
	beganOpen bool   // with none of them standing
}

func newAuto(s *setting, forgetful bool) *auto {
	a := &auto{setting: s, scratch: s.spec.NewBatch(1), forgetful: forgetful}
	a.begin()
	return a
}

func (a *auto) Mark(ctx context.Context, from sim.State, plans *sim.Plans, marks plan.Marks) error {
	if a.probe != nil {
		return sim.Score(ctx, a.probe.guide, from, plans.Cut(probeLookahead), marks.Score)
	}
	return marks.Trust(ctx, a.belief(), from, plans)
}

// belief returns the model with all that has been learnt.
func (a *auto) belief() sim.Model {
	if len(a.memory.Fences)+len(a.memory.Patches) == 0 {
		return a.model
	}
	if a.amended == nil {
		a.amended = a.amend(mending(a.standing()).apply, 0)
	}
	return a.amended
}

func (a *auto) learn(ctx context.Context, s step) error {
	defer a.memory.forget() // it has work only after a change, which has already dropped a.amended
	if a.start == nil {
		a.start = a.position(s.actual.State)
	}
	isObstacle := s.violation && a.obstructed(s.actual, s.predicted)
	if isObstacle && a.lowered {
		a.lowered, a.amended = false, nil
	}
	if a.probe != nil {
		a.follow(a.position(s.actual.Next), isObstacle)
		return nil
	}
	// From here on the prediction is the amended one: what is already known teaches nothing.
	expected := s.predicted
	if len(a.memory.Fences)+len(a.memory.Patches) > 0 {
		expected = a.scratch
		expected.Ask(s.actual)
		if err := a.belief().Step(ctx, expected); err != nil || expected.Crash(0) != nil {
			return err
		}
	}
	from, got, predicted := a.position(s.actual.State), a.position(s.actual.Next), a.position(s.predicted.Next)
	switch {
	case isObstacle:
		if step := segment(from, predicted); !a.obstructed(s.actual, expected) {
			a.press(step, pushPressure)
		} else if !a.widen(step) {
			a.fence(s.actual, s.predicted)
		}
		return a.startProbe(ctx, s)
	case !s.violation && a.obstructed(s.actual, expected):
		a.confirm(from)
		return nil
	}
	move := segment(from, got)
	a.noteMove(move)
	a.linger(move)
	history := &a.memory.History
	history.Rewards = max(history.Rewards, math.Abs(s.actual.Reward[0]))
	if s.violation && a.misplaced(s.actual, s.predicted) && short(from, predicted, got) {
		if a.misplaced(s.actual, expected) && short(from, a.position(expected.Next), got) {
			return a.free(ctx, s)
		}
		return nil
	}
	history.Steps, history.Error = history.Steps+1, history.Error+linear.Distance(got, predicted)
	history.Stride = max(history.Stride, linear.Distance(from, got))
	return nil
}

// misplaced reports whether a predicted position is wrong in a way that no smooth error explains:
// one of the two steps stopped dead, or the error is much more than is usual.
func (a *auto) misplaced(actual, predicted *sim.Batch) bool {
	if a.samePlace(actual.Next, predicted.Next) {
		return false
	}
	h, miss := a.memory.History, linear.Distance(a.position(actual.Next), a.position(predicted.Next))
	return a.samePlace(actual.State, actual.Next) || a.samePlace(actual.State, predicted.Next) ||
		h.Steps > 0 && miss*float64(h.Steps) >= standsOut*h.Error
}

func (a *auto) samePlace(want, got sim.Columns) bool {
	return !slices.ContainsFunc(a.spec.Position, func(j int) bool { return !a.tolerance.Accepts(j, want[j][0], got[j][0]) })
}

// obstructed reports whether a predicted move was stopped, ended the episode, or was punished by
// more than any reward so far.
func (a *auto) obstructed(actual, predicted *sim.Batch) bool {
	from, to := a.position(actual.State), a.position(predicted.Next)
	if length := linear.Distance(from, to); length == 0 || math.IsInf(length, 0) {
		return false
	}
	promised, got := predicted.Reward[0], actual.Reward[0]
	accepted := a.tolerance.Accepts(len(actual.Next), got, promised)
	return a.misplaced(actual, predicted) && short(from, a.position(actual.Next), to) ||
		actual.Done[0] && !predicted.Done[0] && (accepted || got < promised) ||
		!accepted && a.memory.History.Steps > 0 && promised-got > standsOut*max(a.memory.History.Rewards, math.Abs(promised))
}

// forget drops the oldest fences or patches, whichever cost more, until the rest are within the limit.
func (m *Memory) forget() {
	for m.overfull() {
		if 2*len(m.Patches) > m.tests() {
			m.Patches = m.Patches[1:]
		} else {
			m.Fences = m.Fences[1:]
		}
	}
}

func (m *Memory) overfull() bool {
	return m.tests() > max(minTests, maxProducts/max(1, len(m.Position)))
}

// tests counts the dot products of an imagined step.
func (m *Memory) tests() int {
	return len(m.Patches) + lists.Sum(m.Fences, func(f Fence) int { return 2 + len(f.Crossings) + lists.Bit[int](f.Radius > 0) })
}

// latest appends an item to a list, and keeps the last so many.
func latest[T any](list []T, limit int, item T) []T {
	list = append(list, item)
	return list[max(0, len(list)-limit):]
}
