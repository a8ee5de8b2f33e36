package rollout

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// A Run is actions to take from a state, by step and then component.
type Run struct {
	From    sim.State
	Actions []float64
}

// RunOf returns a route as a run.
func RunOf(route sim.Route) Run { return Run{route.Start, slices.Concat(route.Actions...)} }

// Drive steps the world along runs side by side in b, each to its end or its episode's.
// After step t it calls visit with the run in each lane. To end one there, visit sets stop[lane],
// as it must for a lane that crashed. An illegal action is replaced, also in its run; see [Legalize].
func Drive(ctx context.Context, w sim.World, b *sim.Batch, runs []Run, visit func(t int, live []int, stop []bool) error) error {
	live, stop := make([]int, 0, len(runs)), make([]bool, len(runs))
	b.Resize(len(runs))
	for i, run := range runs {
		if len(run.Actions) > 0 {
			b.SetState(len(live), run.From)
			live = append(live, i)
		}
	}
	b.Resize(len(live))
	for t, size := 0, len(b.Action); b.N > 0; t++ {
		for lane, i := range live {
			actions := runs[i].Actions[t*size:]
			b.Action.SetRow(lane, actions)
			stop[lane] = len(actions) == size
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		coming := func(lane int) []float64 { return runs[live[lane]].Actions[t*size:] }
		if err := foresee(ctx, w, b, t, coming); err != nil {
			return err
		}
		if err := Legalize(ctx, w, b); err != nil {
			return err
		}
		for lane := 0; w.Lister != nil && lane < b.N; lane++ {
			coming(lane)[0] = b.Action[0][lane]
		}
		if err := w.Step(ctx, b); err != nil {
			return err
		}
		if err := visit(t, live, stop); err != nil {
			return err
		}
		live = Continue(b, live, stop)
	}
	return nil
}
