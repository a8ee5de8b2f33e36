package load

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// The sample on which a compiled environment must agree with the real one before it is used. It is
// fixed, so that no seed decides which engine runs.
const (
	checkedEpisodes = 48
	checkedSteps    = 256 // of each episode, of which the real environment takes only some
	checkedStride   = 25
	maxChecked      = 1500
	maxEscaping     = 0.05 // past this share of escapes, CPython alone is quicker
)

// check sets the compiled environment against the real one, on some starts and steps.
func (s *simulator) check(ctx context.Context) error {
	seeds := make([]uint64, checkedEpisodes)
	for i := range seeds {
		seeds[i] = uint64(i) << (i % 2 * 40) // some need a second word
	}
	starts, err := s.compareStarts(ctx, seeds)
	if err != nil {
		return err
	}
	b, err := s.sample(ctx, starts)
	if err != nil {
		return err
	}
	s.checked = b.N
	return s.compareSteps(ctx, b)
}

// sample returns the inputs of some steps of random episodes: one in so many, and the first few
// that take each way through the source.
func (s *simulator) sample(ctx context.Context, starts []sim.State) (*sim.Batch, error) {
	const perWay = 3
	b, kept := s.Spec.NewBatch(len(starts)), s.Spec.NewBatch(maxChecked)
	for lane, start := range starts {
		start.Noise = sim.NoiseOf(uint64(lane))
		b.SetState(lane, start)
	}
	stream, ways, seen := random.New(0), newWays(s.Program, b.N), map[string]int{}
	n, steps, escapes := 0, 0, []error(nil)
	length := min(s.Spec.Horizon, checkedSteps)
	for t := range length {
		s.drawActions(b, stream, t)
		if err := s.keepLegal(ctx, b, stream); err != nil {
			return nil, err
		}
		if err := s.Model.Step(ctx, b); err != nil {
			return nil, err
		}
		for lane, way := range ways(b) {
			steps++
			seen[way]++
			if isEscape(b.Fault[lane]) {
				escapes = append(escapes, b.Fault[lane])
			} else if n < maxChecked && (steps%checkedStride == 0 || seen[way] <= perWay && n < steps/4) {
				kept.CopyInputs(n, b, lane)
				n++
			}
		}
		if float64(len(escapes)) > maxEscaping*float64(b.N*length) {
			return nil, escapes[len(escapes)-1]
		}
		if err := s.finish(ctx, b); err != nil {
			return nil, err
		}
		b.Advance()
		for lane, start := range starts {
			if b.Ended(lane) || b.Fault[lane] != nil {
				start.Noise = b.Noise[lane]
				b.SetState(lane, start)
			}
		}
	}
	kept.Resize(n)
	return kept, nil
}

// drawActions holds each lane's action for 1, 2, 4, 8, 16 or 32 steps, which takes some far from the start.
func (s *simulator) drawActions(b *sim.Batch, stream *random.Stream, t int) {
	for j, column := range b.Action {
		for lane := range column {
			if t%(1<<(lane%6)) == 0 {
				column[lane] = random.Draw(&s.Spec, j, stream)
			}
		}
	}
}

// keepLegal draws again where an action is illegal.
func (s *simulator) keepLegal(ctx context.Context, b *sim.Batch, stream *random.Stream) error {
	if s.Spec.Choices == 0 {
		return nil
	}
	err := s.List(ctx, b)
	for lane := 0; err == nil && lane < b.N; lane++ {
		if n := b.Legal.Count(lane); n > 0 && !b.Legal.Has(lane, int(b.Action[0][lane])) {
			b.Action[0][lane] = float64(b.Legal.Nth(lane, stream.Below(n)))
		}
	}
	return err
}

// newWays returns a function that tells, for each of n lanes, which of the source's tests hold.
func newWays(p *graph.Program, n int) func(*sim.Batch) []string {
	tests := []*graph.Node{p.Done}
	for _, branch := range p.Branches[:min(len(p.Branches), 256)] {
		tests = append(tests, branch.Cond)
	}
	f, outcomes := lanes.Machine{}.Func(tests...), sim.NewColumns(len(tests), n)
	return func(b *sim.Batch) []string {
		f.Eval(b.N, outcomes, slices.Concat(b.State, b.Action, b.Hidden, stepper.DrawsOf(p, b)))
		return lists.Make(b.N, func(lane int) string { return lists.Key(outcomes.Row(lane)) })
	}
}

// compareStarts returns the real starts, or an error if a compiled one differs.
func (s *simulator) compareStarts(ctx context.Context, seeds []uint64) ([]sim.State, error) {
	want, err := s.judge.Reset(ctx, seeds)
	if err != nil || s.starter == nil {
		return want, err
	}
	slacks := s.slacks(s.Program.Start.Outputs())
	for i, seed := range seeds {
		got, ok := s.starter.Start(seed)
		x, y := slices.Concat(want[i].X, want[i].Hidden), slices.Concat(got.X, got.Hidden)
		if j := firstDifference(x, y, slacks); ok && j >= 0 {
			return nil, s.difference(fmt.Sprintf("after reset(seed=%d)", seed), j, x[j], y[j])
		}
	}
	return want, nil
}

// compareSteps steps a batch both ways, and returns an error for the first lane that differs.
func (s *simulator) compareSteps(ctx context.Context, got *sim.Batch) error {
	want := s.Spec.NewBatch(got.N)
	want.Ask(got)
	if err := s.judge.Step(ctx, want); err != nil {
		return err
	}
	if err := s.Model.Step(ctx, got); err != nil {
		return err
	}
	slacks := s.slacks(s.Program.Outputs())
	for lane := range got.N {
		where := func() string {
			return fmt.Sprintf("from %s by %s", s.Spec.State.Format(got.State.Row(lane)), s.Spec.Action.Format(got.Action.Row(lane)))
		}
		if want.Ended(lane) {
			want.NextHidden.SetRow(lane, got.NextHidden.Row(lane))
		}
		outcome := func(b *sim.Batch) []float64 {
			return slices.Concat(b.Next.Row(lane), b.NextHidden.Row(lane), b.Reward[lane:lane+1])
		}
		x, y := outcome(want), outcome(got)
		switch j := firstDifference(x, y, slacks); {
		case isEscape(got.Fault[lane]), got.Fault[lane] != nil && want.Fault[lane] != nil:
		case got.Fault[lane] != nil || want.Fault[lane] != nil:
			return fmt.Errorf("a difference from its compiled form: %s only one fails, with %w", where(),
				cmp.Or(got.Fault[lane], want.Fault[lane]))
		case got.Done[lane] != want.Done[lane] || got.Truncated[lane] != want.Truncated[lane]:
			return fmt.Errorf("a difference from its compiled form: %s they end the episode differently", where())
		case j >= 0:
			return s.difference(where(), j, x[j], y[j])
		}
	}
	return nil
}

func (s *simulator) difference(where string, j int, want, got float64) error {
	names := slices.Clone(s.Spec.Names)
	for _, v := range s.Spec.Hidden {
		names = append(names, v.Name)
	}
	name := append(names, "the reward")[j]
	return fmt.Errorf("a difference from its compiled form: %s, %s is %v and not %v", where, name, want, got)
}

// slacks returns how far each output may differ, relative to its size or to 1, when two maths
// libraries part in their last bits.
func (s *simulator) slacks(outputs []*graph.Node) []float64 {
	const wide, narrow = 1e-10, 4e-6
	slack := map[*graph.Node]float64{}
	for _, n := range graph.Sorted(outputs...) {
		slack[n] = wide
		if n.Op == graph.Float32 || slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return slack[arg] == narrow }) {
			slack[n] = narrow
		}
	}
	all := make([]float64, len(outputs))
	for j, n := range outputs {
		all[j] = slack[n]
	}
	for _, place := range s.Places {
		for _, input := range place.Shape.Unordered(false) {
			if j := input - s.Program.ActionSize; j >= s.Program.StateSize {
				all[j] = math.Inf(1)
			}
		}
	}
	return all
}

func firstDifference(want, got, slacks []float64) int {
	for j, x := range want {
		same := x == got[j] || math.IsNaN(x) && math.IsNaN(got[j])
		if !same && !(math.Abs(x-got[j])/max(1, math.Abs(x)) <= slacks[j]) {
			return j
		}
	}
	return -1
}
