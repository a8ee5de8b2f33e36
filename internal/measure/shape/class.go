package shape

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Classify probes a model on the plane of the first two position components. It returns "" for a
// world that has no such plane, or no region of its own to measure against. Plain may be nil.
func Classify(ctx context.Context, w sim.World, model, plain sim.Model) (results.Class, error) {
	opaque := sim.TraitsOf(w.Model).Opaque || sim.TraitsOf(model).Opaque || sim.TraitsOf(plain).Opaque
	if opaque || !drawAlike(model, plain) || len(w.Position) < 2 || w.State.Kinds[w.Position[0]] == sim.Integer {
		return "", nil
	}
	mark, err := landmark(ctx, w, plain)
	if mark == nil || err != nil {
		return "", err
	}
	slice := around(w.Spec, mark.X, mark.Y, 8*mark.Outer/5, 81)
	resting, crashed, err := Special(ctx, w.Spec, model, plain, slice.Batch(w.Spec, Nudge(w.Spec)))
	if err != nil {
		return "", err
	}
	speeds := []float64{1.5, 0.5}
	for j := 0; j < len(slice.Rest) && len(speeds) > 0; j++ {
		if !slices.Contains(w.Position, j) && w.State.Kinds[j] != sim.Integer {
			slice.Rest[j], speeds = slice.Rest[j]+speeds[0], speeds[1:]
		}
	}
	moving, crashedMoving, err := Special(ctx, w.Spec, model, plain, slice.Batch(w.Spec, Nudge(w.Spec)))
	switch {
	case err != nil:
		return "", err
	case crashed || crashedMoving:
		return results.ClassCrash, nil
	case slices.Contains(resting, true):
		return byZones(slice, mark, resting), nil
	case slices.Contains(moving, true):
		return results.ClassMoving, nil
	}
	return results.ClassBlind, nil
}

func around(spec sim.Spec, x, y, reach float64, points int) Slice {
	return Slice{
		Axes: [2]int(spec.Position[:2]), Size: [2]int{points, points}, Rest: AtRest(spec),
		Window: [2]sim.Range{{Low: x - reach, High: x + reach}, {Low: y - reach, High: y + reach}},
	}
}

// byZones is the paper's table, with its lengths as shares of the outer radius.
func byZones(slice Slice, mark *sim.Landmark, special []bool) results.Class {
	const bins = 72
	var inner, far [2]float64 // probes, and special ones among them
	covered := map[int]bool{}
	count := func(zone *[2]float64, special bool) {
		zone[0]++
		zone[1] += lists.Bit[float64](special)
	}
	for i := range special {
		x, y := slice.At(i, 0)-mark.X, slice.At(i, 1)-mark.Y
		switch distance := maths.Hypot(x, y); {
		case distance < mark.Inner-mark.Outer/10:
			count(&inner, special[i])
		case distance > 8*mark.Outer/5:
			count(&far, special[i])
		case distance <= mark.Outer+mark.Outer/10 && special[i]:
			covered[int(maths.Mod(maths.Atan2(y, x), 2*math.Pi)/(2*math.Pi)*bins)%bins] = true
		}
	}
	filled, unbounded := inner[1] > inner[0]/2, far[1] > far[0]/5
	switch coverage := float64(len(covered)) / bins; {
	case coverage <= 0.04:
		return results.ClassPoint
	case coverage < 0.97:
		return results.ClassArc
	case filled && unbounded:
		return results.ClassUnbounded
	case filled:
		return results.ClassDisc
	case unbounded:
		return results.ClassComplement
	}
	return results.ClassLoop
}

// landmark returns the one that the world declares, or else the circle round the bounded region
// that it treats specially, sought at growing distances from the start. It may find none.
func landmark(ctx context.Context, w sim.World, plain sim.Model) (*sim.Landmark, error) {
	if w.Landmark != nil || sim.StepCost(w.Model) > slowest {
		return w.Landmark, nil
	}
	rest := AtRest(w.Spec)
	for reach := 0.5; reach < 1000; reach *= 3 {
		slice := around(w.Spec, rest[w.Position[0]], rest[w.Position[1]], reach, 121)
		special, _, err := Special(ctx, w.Spec, w.Model, plain, slice.Batch(w.Spec, Nudge(w.Spec)))
		if err != nil {
			return nil, err
		}
		box, found := slice.Bounds(special)
		if !found || box[0].Low == slice.Window[0].Low || box[1].Low == slice.Window[1].Low ||
			box[0].High == slice.At(len(special)-1, 0) || box[1].High == slice.At(len(special)-1, 1) {
			continue
		}
		mark := &sim.Landmark{X: box[0].Middle(), Y: box[1].Middle(), Inner: math.Inf(1)}
		for i := range special {
			if distance := maths.Hypot(slice.At(i, 0)-mark.X, slice.At(i, 1)-mark.Y); special[i] {
				mark.Inner, mark.Outer = min(mark.Inner, distance), max(mark.Outer, distance)
			}
		}
		if mark.Inner < mark.Outer/5 { // a solid region has no hole to take the middle from
			mark.Inner = 0.7 * mark.Outer
		}
		return mark, nil
	}
	return nil, nil
}

// slowest is the dearest step at which the search for a landmark is still a small part of an audit.
const slowest = 20 * time.Microsecond

// Bounds returns the box round the marked points, if there are any.
func (s Slice) Bounds(marks []bool) (box [2]sim.Range, found bool) {
	marked := lists.Map(lists.Marked(marks), func(i int) []float64 { return []float64{s.At(i, 0), s.At(i, 1)} })
	copy(box[:], linear.Box(marked))
	return box, len(marked) > 0
}

// drawAlike reports whether a model meets the same noise as the plain dynamics, if there are any.
// Otherwise it would seem to leave them everywhere.
func drawAlike(model, plain sim.Model) bool {
	if plain == nil || !sim.TraitsOf(model).Draws && !sim.TraitsOf(plain).Draws {
		return true
	}
	p, q := graph.Of(model), graph.Of(plain)
	sameLaw := func(a, b graph.Draw) bool { return a.Law == b.Law && a.High == b.High }
	return p != nil && q != nil && slices.EqualFunc(p.Draws, q.Draws, sameLaw)
}
