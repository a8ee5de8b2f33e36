package logs

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// Evidence is what the rows have shown so far. It only grows, and outlasts a restart.
type evidence struct {
	fractions  [2]bool // in a state, and in an action
	dense      [2]bool // a state, and an action, that is not one-hot
	beyondUnit bool    // an action outside [-1, 1]
	truncation bool
	longest    int // the steps of the longest episode of a replay buffer
}

// An encoding says what the numbers of a log stand for.
type encoding struct {
	whole, oneHot [2]bool // states, and actions
	scaled        bool    // the actions, to [-1, 1]
	timeLimits    bool    // they are recorded
}

// some reports whether the values of a role, in some row of the pages at hand, pass a test.
func (l *Log) some(r role, test func([]float64) bool) bool {
	s := l.schema
	for _, p := range l.pages {
		for at := 0; at < len(p.values) && s.has(r); at += s.width() {
			if test(s.of(p.values[at:], r)) {
				return true
			}
		}
	}
	return false
}

func anyOf(test func(float64) bool) func([]float64) bool {
	return func(values []float64) bool { return slices.ContainsFunc(values, test) }
}

func nonzero(v float64) bool { return math.Abs(v) > 0 }

func hasFraction(values []float64) bool {
	for _, v := range values {
		if math.Abs(v-math.Trunc(v)) > 0 || math.Abs(v) > 1<<53 {
			return true
		}
	}
	return false
}

// isDense reports whether a vector is neither one-hot nor blank, as padding is.
func isDense(values []float64) bool {
	hot := slices.IndexFunc(values, nonzero)
	return hot >= 0 && (values[hot] != 1 || slices.ContainsFunc(values[hot+1:], nonzero))
}

// observe adds the pages at hand to the evidence.
func (l *Log) observe() {
	e := &l.seen
	for r, of := range [...]role{state: state, action: action, next: state} {
		e.fractions[of] = e.fractions[of] || l.some(role(r), hasFraction)
		e.dense[of] = e.dense[of] || !l.mayBeOneHot(of) || l.some(role(r), isDense)
	}
	if l.schema.mayScale || l.schema.layout.replayBuffer {
		e.beyondUnit = e.beyondUnit || l.some(action, anyOf(func(v float64) bool { return math.Abs(v) > 1 }))
		e.truncation = e.truncation || l.some(truncated, anyOf(nonzero))
	}
}

// space returns the world's layout of states or of actions.
func space(sig sim.Signature, r role) sim.Layout { return [...]sim.Layout{sig.State, sig.Action}[r] }

func isWhole(space sim.Layout) bool {
	return !slices.ContainsFunc(space.Kinds, func(k sim.Kind) bool { return k != sim.Integer })
}

func (l *Log) mayBeOneHot(r role) bool {
	if w := l.options.World; w != nil {
		return l.schema.size(r) > 1 && space(w.Signature, r).Size() == 1 && isWhole(space(w.Signature, r))
	}
	return l.schema.size(r) > 1 && l.schema.layout.oneHot
}

// infer returns the encoding that the evidence leaves.
func (l *Log) infer() encoding {
	s, world := l.schema, l.options.World
	var e encoding
	for r := range next {
		e.whole[r] = !l.seen.fractions[r] && (world == nil || isWhole(space(world.Signature, r)))
		e.oneHot[r] = !l.seen.dense[r]
	}
	buffer := s.layout.replayBuffer
	e.scaled = l.options.ActionBounds != nil || buffer && !e.whole[action] && !l.seen.beyondUnit
	e.whole[action] = e.whole[action] && !e.scaled
	e.timeLimits = s.has(truncated) && (!buffer || l.seen.truncation || l.traits.timeLimits)
	return e
}

// interpret settles the encoding, and all that follows from it.
func (l *Log) interpret() error {
	l.encoding = l.infer()
	l.Signature = sim.Signature{State: l.loggedSpace(state), Action: l.loggedSpace(action)}
	single := l.traits.text || l.traits.single || l.roundedToSingle()
	if w := l.options.World; w != nil {
		for r := range next {
			logged, given := space(l.Signature, r), space(w.Signature, r)
			if logged.Size() != given.Size() {
				return fmt.Errorf("%s has %d components, but the world's %s has %d; choose the columns with --columns",
					l.schema.label(r), logged.Size(), roleNames[r], given.Size())
			}
			if isWhole(given) && !isWhole(logged) {
				return fmt.Errorf("%s has fractions, but the world's %s is discrete", l.schema.label(r), roleNames[r])
			}
		}
		l.Signature = w.Signature
		single = single || slices.Contains(w.State.Kinds, sim.Float32)
	}
	numbers := sim.Layout{Kinds: []sim.Kind{sim.Float64}}
	if single {
		numbers.Kinds[0] = sim.Float32
	}
	l.Tolerance = sim.DefaultTolerance(numbers)
	l.precision = l.findPrecision()
	return l.findBounds()
}

func (l *Log) loggedSpace(r role) sim.Layout {
	s, whole := l.schema, l.encoding.whole[r]
	if l.encoding.oneHot[r] {
		return sim.Layout{Form: sim.Scalar, Kinds: []sim.Kind{sim.Integer}}
	}
	kind := sim.Float64
	if whole {
		kind = sim.Integer
	}
	kinds := slices.Repeat([]sim.Kind{kind}, s.size(r))
	if len(s.shape[r]) == 0 || whole && s.unsure[r] {
		return sim.Layout{Form: sim.Scalar, Kinds: kinds}
	}
	return sim.Layout{Form: sim.Array, Kinds: kinds, Shape: s.shape[r]}
}

// roundedToSingle reports whether float64 states were float32 once: all fit one, and some fill it.
func (l *Log) roundedToSingle() bool {
	double := func(v float64) bool { return nonzero(float64(float32(v)) - v) }
	long := func(v float64) bool { return math.Float32bits(float32(v))&0xf != 0 }
	return !l.some(state, anyOf(double)) && l.some(state, anyOf(long))
}

func (l *Log) findBounds() error {
	l.bounds = nil
	if !l.encoding.scaled {
		return nil
	}
	bounds, size := l.options.ActionBounds, l.Signature.Action.Size()
	if bounds == nil && l.options.World != nil {
		bounds = l.options.World.Actions
	}
	switch len(bounds) {
	case 0:
		return errors.New("Stable-Baselines3 scales actions to [-1, 1], and the log lacks their bounds; " +
			"give --world, or --action-bounds=LOW,HIGH")
	case 1, size:
		l.bounds = slices.Repeat(bounds, size/len(bounds))
	default:
		return fmt.Errorf("there are bounds for %d components, but an action has %d", len(bounds), size)
	}
	for _, b := range bounds {
		if !(b.Low <= b.High) || math.IsInf(b.High-b.Low, 0) {
			return fmt.Errorf("action bounds must be finite and in order, not %v to %v", b.Low, b.High)
		}
	}
	return nil
}

// decode puts a logged state or action in a lane, as the model receives it.
func (l *Log) decode(to sim.Columns, lane int, r role, values []float64) {
	switch {
	case l.encoding.oneHot[r]:
		to[0][lane] = float64(slices.Index(values, 1))
	case r == action && l.bounds != nil:
		for j, b := range l.bounds {
			to[j][lane] = b.Low + float64((min(max(values[j], -1), 1)+1)*(b.High-b.Low)/2)
		}
	default:
		to.SetRow(lane, values)
	}
}

// Signatures lists the ways to read the log, starting with its Signature. A column cannot show
// whether it holds a number or a vector of one, as JSON does.
func (l *Log) Signatures() []sim.Signature {
	forms := func(given sim.Layout) []sim.Layout {
		if given.Size() > 1 || l.traits.shaped || l.options.World != nil {
			return []sim.Layout{given}
		}
		other := sim.Layout{Form: sim.Scalar, Kinds: given.Kinds}
		if given.Form == sim.Scalar {
			other.Form, other.Shape = sim.Array, []int{1}
		}
		return []sim.Layout{given, other}
	}
	var all []sim.Signature
	for _, state := range forms(l.Signature.State) {
		for _, action := range forms(l.Signature.Action) {
			all = append(all, sim.Signature{State: state, Action: action})
		}
	}
	return all
}

// First returns the state and the action of the first row, on which to try a signature. It is for
// use before Next.
func (l *Log) First() *sim.Batch {
	b := l.Signature.NewBatch(1)
	if len(l.pages) > 0 && len(l.pages[0].lines) > 0 {
		l.decode(b.State, 0, state, l.schema.of(l.pages[0].values, state))
		l.decode(b.Action, 0, action, l.schema.of(l.pages[0].values, action))
	}
	return b
}
