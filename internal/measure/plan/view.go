package plan

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// ErrStray means that a user's planner asked an opaque simulator about a state that it cannot be put in.
var ErrStray = errors.New("it asks about a state that it was not handed and did not reach, and this simulator cannot be put in one")

const (
	// remembered is how many reached states a view keeps at least, beyond those of the current decision.
	remembered = 1 << 16
	maxCrashed = 4 // routes in one decision
)

// A view is a model as a user's planner sees it for one episode: by observations alone. It remembers
// how each was reached, which gives back a simulator's hidden state, and the time.
//
// Where the world cannot be stepped past the end of an episode, no view can: the last step is done,
// and any after it stays put and pays nothing. So a right model plays exactly as the truth does.
type view struct {
	spec   *sim.Spec
	model  sim.Model
	lister sim.Lister // the model's
	opaque bool       // the model is
	sticky bool       // the end of an episode is

	recent, older map[string]*visit
	now           int
	// Of the current decision:
	noise     sim.Noise // each question has a fork of its own
	questions results.Questions
	crashed   []sim.Route
	failure   error

	inner *sim.Batch
	from  []*visit // by lane of inner; nil for a stray
	lanes []int    // by lane of inner, the lane that was asked
	key   []byte
}

// A visit is an arrival at an observation.
type visit struct {
	state  sim.State
	time   int
	made   int // the time of the decision that imagined it
	ended  bool
	before *visit // nil for a state that was handed
	action []float64
}

func newView(spec *sim.Spec, model sim.Model, opaqueWorld bool) *view {
	return &view{
		spec: spec, model: model, opaque: sim.TraitsOf(model).Opaque, sticky: opaqueWorld || spec.Truncates,
		lister: sim.TraitsOf(model).Lister, recent: map[string]*visit{}, inner: spec.NewBatch(1),
	}
}

// hand begins a decision in a true state.
func (v *view) hand(state sim.State, now int) {
	if len(v.recent) > remembered {
		v.recent, v.older = map[string]*visit{}, v.recent
	}
	v.now, v.noise, v.questions, v.crashed = now, state.Noise, results.Questions{}, nil
	v.find(state.X)
	v.recent[string(v.key)] = &visit{state: state, time: now, made: now}
}

// find returns the visit to an observation, or nil, and leaves the observation's key in v.key.
func (v *view) find(x []float64) *visit {
	v.key = v.key[:0]
	for _, value := range x {
		v.key = binary.LittleEndian.AppendUint64(v.key, math.Float64bits(value+0)) // −0 becomes 0
	}
	found := v.recent[string(v.key)]
	if found == nil {
		if found = v.older[string(v.key)]; found != nil {
			v.recent[string(v.key)] = found
		}
	}
	return found
}

// Step implements [sim.Model].
func (v *view) Step(ctx context.Context, b *sim.Batch) error {
	v.questions.Calls++
	v.questions.Steps += b.N
	if v.failure == nil {
		v.failure = v.gather(b)
	}
	if v.failure != nil {
		return v.failure
	}
	if v.inner.N == 0 {
		return nil
	}
	if v.lister != nil {
		return v.stepListed(ctx, b)
	}
	if err := v.model.Step(ctx, v.inner); err != nil {
		return err
	}
	for i, lane := range v.lanes {
		v.answer(i, b, lane)
	}
	return nil
}

// stepListed refuses the illegal actions of v.inner, and pays each other the reward of its mover.
func (v *view) stepListed(ctx context.Context, b *sim.Batch) error {
	inner := v.inner
	if err := (lenient{model: v.model}).Step(ctx, inner); err != nil {
		return err
	}
	for i, lane := range v.lanes {
		if action := inner.Action.Row(i); inner.Fault[i] == nil && !inner.Legal.Has(i, int(action[0])) {
			b.Fault[lane] = fmt.Errorf("it was asked about the action %s, which is not legal there", v.spec.FormatAction(action))
			continue
		}
		if inner.Legal.Mover[i] == 1 {
			inner.Reward[i] = inner.SecondReward[i]
		}
		v.answer(i, b, lane)
	}
	return nil
}

// Traits implements [sim.Engine].
func (v *view) Traits() sim.Traits {
	t := sim.Traits{StepCost: sim.StepCost(v.model)}
	if v.lister != nil {
		t.Lister = v
	}
	return t
}

// List implements [sim.Lister]. Nothing is legal in a state that is known to have ended.
func (v *view) List(ctx context.Context, b *sim.Batch) error {
	b.Legal.Prepare(v.spec.Choices, b.N)
	for lane := range b.N {
		v.questions.Calls++
		state := sim.State{X: b.State.Row(lane), Hidden: make([]float64, len(v.spec.Hidden))}
		b.Legal.Set(lane, 0)
		b.Fault[lane] = nil
		switch from := v.find(state.X); {
		case from == nil && v.opaque:
			v.failure = ErrStray
			return v.failure
		case from != nil && from.ended:
			continue
		case from != nil:
			state = from.state
		}
		one, err := v.list(ctx, state)
		if err != nil {
			return err
		}
		if b.Fault[lane] = one.Fault[0]; one.Fault[0] == nil {
			b.Legal.Set(lane, int(one.Legal.Mover[0]), one.Legal.Actions(0)...)
		}
	}
	return nil
}

func (v *view) list(ctx context.Context, state sim.State) (*sim.Batch, error) {
	v.inner.Resize(1)
	v.inner.SetState(0, state)
	return v.inner, v.lister.List(ctx, v.inner)
}

// checkListed reports an action that the model does not list, where it lists some. That is the planner's fault.
func (v *view) checkListed(ctx context.Context, state sim.State, action []float64) error {
	if v.lister == nil {
		return nil
	}
	b, err := v.list(ctx, state)
	if err == nil && b.Fault[0] == nil && b.Legal.Count(0) > 0 && !b.Legal.Has(0, int(action[0])) {
		return fmt.Errorf("it chose the action %s, which is not among model.legal_actions(state)", v.spec.FormatAction(action))
	}
	return err
}

// gather puts in v.inner the lanes that need the model, and answers the others.
func (v *view) gather(b *sim.Batch) error {
	if b.N > cap(v.inner.Reward) {
		v.inner = v.spec.NewBatch(b.N)
	}
	v.inner.Resize(b.N)
	v.from, v.lanes = v.from[:0], v.lanes[:0]
	for lane := range b.N {
		x, action := b.State.Row(lane), b.Action.Row(lane)
		from := v.find(x)
		_, allowed := allow(v.spec, action)
		switch {
		case from == nil && v.opaque:
			return ErrStray
		case !allowed && slices.Contains(v.spec.Action.Kinds, sim.Integer), slices.ContainsFunc(action, math.IsNaN):
			b.Fault[lane] = fmt.Errorf("it was asked about the action %v, but %s", action, describeActions(v.spec))
			continue
		case from != nil && from.ended && v.sticky:
			stay(b, lane, 0)
			continue
		}
		i := len(v.lanes)
		if from != nil {
			v.inner.SetState(i, from.state)
		} else {
			v.inner.State.SetRow(i, x)
		}
		v.inner.Action.SetRow(i, action)
		v.inner.Noise[i] = v.noise.Fork(v.questions.Steps - b.N + lane)
		if from == nil || from.ended || !allowed {
			v.questions.Strays++
		}
		v.from, v.lanes = append(v.from, from), append(v.lanes, lane)
	}
	v.inner.Resize(len(v.lanes))
	return nil
}

// answer copies lane i of v.inner to a lane of b, and remembers the arrival.
func (v *view) answer(i int, b *sim.Batch, lane int) {
	from, inner := v.from[i], v.inner
	if b.Fault[lane] = inner.Crash(i); b.Fault[lane] != nil {
		// As with the samplers, a crash within reach is counted, and never wins.
		if route, ok := v.route(from, inner.Action.Row(i)); ok {
			v.crashed = append(v.crashed[:min(len(v.crashed), maxCrashed-1)], route)
			stay(b, lane, math.Inf(-1))
		}
		return
	}
	next := inner.NextState(i)
	b.Next.SetRow(lane, next.X)
	b.Reward[lane], b.Done[lane] = inner.Reward[i], inner.Ended(i)
	if from == nil {
		return
	}
	b.Done[lane] = b.Done[lane] || v.spec.Truncates && from.time+1 >= v.spec.Horizon
	v.questions.Deepest = max(v.questions.Deepest, from.time+1)
	arrival := &visit{state: next, time: from.time + 1, made: v.now, ended: b.Done[lane], before: from, action: inner.Action.Row(i)}
	if known := v.find(next.X); known == nil || arrival.replaces(known) {
		v.recent[string(v.key)] = arrival
	}
}

// replaces chooses between two arrivals at one observation: the one that can go on, and then the one
// of the later decision, and then the one with more time left.
func (a *visit) replaces(b *visit) bool {
	switch {
	case a.ended != b.ended:
		return b.ended
	case a.made != b.made:
		return a.made > b.made
	}
	return a.time < b.time
}

// route returns the way to a visit and one step on, or false if play could not take it.
func (v *view) route(to *visit, last []float64) (route sim.Route, ok bool) {
	route.Actions = [][]float64{last}
	for ; to != nil && !to.ended; to = to.before {
		if _, allowed := allow(v.spec, route.Actions[len(route.Actions)-1]); !allowed {
			break
		}
		if to.before == nil {
			route.Start = to.state
			slices.Reverse(route.Actions)
			return route, true
		}
		route.Actions = append(route.Actions, to.action)
	}
	return route, false
}

// stay answers a lane with its own state, as the end of an episode.
func stay(b *sim.Batch, lane int, reward float64) {
	b.Next.SetRow(lane, b.State.Row(lane))
	b.Reward[lane], b.Done[lane], b.Fault[lane] = reward, true, nil
}
