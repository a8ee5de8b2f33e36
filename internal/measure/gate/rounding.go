package gate

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/measure/precision"
	"github.com/ringfence/ringfence/sim"
)

// corners is how many ways a state is moved: all up, all down, and alternating both ways.
const corners = 4

// A box holds the states within a radius of its centre, by component.
type box struct{ centre, radius []float64 }

// excuseRounding clears the lanes that are wrong only because the world rounds, and counts them.
//
// Next to a threshold, such as the end of a track, a perfect model that reads a rounded state takes
// the other branch; and a search that steers at thresholds would find that. So the model is asked
// again, from the numbers that the world really had. Only where the world cannot name one, or
// computes in the narrow type itself, does any number within two roundings stand in.
func (c *Checker) excuseRounding(ctx context.Context) error {
	c.Excused = 0
	if !c.rounds || c.CrashesOnly {
		return nil
	}
	lanes, err := c.sensitiveLanes(ctx)
	if err != nil || len(lanes) == 0 {
		return err
	}
	boxes, err := c.unrounded(ctx, lanes)
	if err != nil {
		return err
	}
	want, got, err := c.askAtCorners(ctx, lanes, boxes)
	if err != nil {
		return err
	}
	wrong := make([]bool, want.N)
	c.tolerance.Refute(want, got, wrong)
	for k, lane := range lanes {
		if slices.Contains(wrong[k*corners:][:corners], false) {
			c.wrong[lane] = false
			c.Excused++
		}
	}
	return nil
}

// worldRounds reports whether any component of the state passes through a narrow type.
func worldRounds(spec *sim.Spec) bool {
	for j := range spec.State.Kinds {
		if shownEpsilon(spec, j) > 0 {
			return true
		}
	}
	return false
}

// shownEpsilon also counts a component that looks exact: 0.5 may stand for 0.49999999999999994.
func shownEpsilon(spec *sim.Spec, j int) float64 {
	if spec.State.Kinds[j] == sim.Float32 {
		return max(spec.Epsilon(j), sim.Epsilon32)
	}
	return spec.Epsilon(j)
}

// sensitiveLanes returns the wrong lanes in which a generous move of the state changes the model's
// answer by as much as its error. Asking the world is costly, and can help in no others.
func (c *Checker) sensitiveLanes(ctx context.Context) (sensitive []int, err error) {
	var (
		lanes []int
		boxes []box
	)
	for lane, wrong := range c.wrong[:c.want.N] {
		// A recorded transition has no world behind it, to say what was rounded.
		known := c.want.Handle[lane] != nil || c.spec.Rounding.Epsilon != nil
		if !wrong || !known || c.Got.Crash(lane) != nil || c.oddsOf(lane) != nil {
			continue
		}
		b := box{c.want.State.Row(lane), make([]float64, len(c.want.State))}
		for j, v := range b.centre {
			b.radius[j] = 16 * shownEpsilon(&c.spec, j) * math.Abs(v)
		}
		lanes, boxes = append(lanes, lane), append(boxes, b)
	}
	if len(lanes) == 0 {
		return nil, nil
	}
	_, moved, err := c.askAtCorners(ctx, lanes, boxes)
	for k := 0; err == nil && k < len(lanes); k++ {
		if c.isSensitive(lanes[k], moved, k*corners) {
			sensitive = append(sensitive, lanes[k])
		}
	}
	return sensitive, err
}

// isSensitive compares a lane's error with the model's answers at its corners, which begin at first.
func (c *Checker) isSensitive(lane int, moved *sim.Batch, first int) bool {
	if slices.ContainsFunc(moved.Fault[first:][:corners], func(err error) bool { return err != nil }) {
		return true // the move left the model's domain, and tells nothing
	}
	covers := func(j int, want, got, answers []float64) bool {
		closer := func(v float64) bool { return 2*math.Abs(v-got[lane]) >= math.Abs(want[lane]-got[lane]) }
		return c.tolerance.Accepts(j, want[lane], got[lane]) || slices.ContainsFunc(answers[first:][:corners], closer)
	}
	for j := range moved.Next {
		if !covers(j, c.want.Next[j], c.Got.Next[j], moved.Next[j]) {
			return false
		}
	}
	done := c.want.Done[lane]
	return covers(len(moved.Next), c.want.Reward, c.Got.Reward, moved.Reward) &&
		(c.Got.Done[lane] == done || slices.Contains(moved.Done[first:][:corners], done))
}

// unrounded returns, for each lane, the states that the world may really have been in.
func (c *Checker) unrounded(ctx context.Context, lanes []int) ([]box, error) {
	states := lists.Map(lanes, c.want.StateOf)
	var exact [][]float64
	if world := c.spec.Rounding.Unrounder; world != nil {
		var err error
		if exact, err = world.Unround(ctx, states); err != nil {
			return nil, err
		}
	}
	boxes := make([]box, len(lanes))
	for k, state := range states {
		boxes[k] = box{state.X, make([]float64, len(state.X))}
		tie := c.isLatticeTie(lanes[k])
		for j, shown := range state.X {
			if epsilon := c.spec.Epsilon(j); exact != nil && !math.IsNaN(exact[k][j]) {
				boxes[k].centre[j] = exact[k][j]
			} else if !tie && !looksExact(shown, epsilon) {
				boxes[k].radius[j] = 2 * epsilon * math.Abs(shown)
			}
		}
	}
	return boxes, nil
}

// isLatticeTie reports whether the model reached the world's very next state from one of short
// decimals. Then it rounded as the world did, and a tie with a threshold is no accident.
func (c *Checker) isLatticeTie(lane int) bool {
	for j, column := range c.want.State {
		v := column[lane]
		epsilon := min(c.spec.Epsilon(j), sim.Epsilon32)
		isShort := epsilon == 0 || math.Abs(v-literal.Digits(v, 3)) <= 16*epsilon*math.Abs(v)
		if !isShort || c.Got.Next[j][lane] != c.want.Next[j][lane] {
			return false
		}
	}
	return true
}

// looksExact reports whether v uses a third of its type's bits at most, or is a whole number that
// does with half, as a rounded number hardly ever does.
func looksExact(v, epsilon float64) bool {
	available := -math.Ilogb(epsilon) + 1
	return epsilon == 0 || precision.Bits(v) <= available/3 || v == math.Trunc(v) && precision.Bits(v) <= available/2
}

// askAtCorners steps the model from the corners of each lane's box, and repeats the truth to match. The lanes rise.
func (c *Checker) askAtCorners(ctx context.Context, lanes []int, boxes []box) (want, got *sim.Batch, err error) {
	want = c.want.Pick(slices.Sorted(slices.Values(slices.Repeat(lanes, corners))))
	got = c.spec.NewBatch(want.N)
	for i := range want.N {
		b, corner := boxes[i/corners], i%corners
		for j, centre := range b.centre {
			want.State[j][i] = centre + b.radius[j]
			if (corner+j*(corner/2))%2 == 1 {
				want.State[j][i] = centre - b.radius[j]
			}
		}
	}
	got.Ask(want)
	return want, got, c.model.Step(ctx, got)
}
