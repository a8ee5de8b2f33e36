package gate

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// blur is a few float32 roundings, relative to the value.
const blur = 0x1p-22

// excuseRounding clears the lanes that are wrong only because the model saw a rounded state.
//
// A simulator steps from float64 numbers and shows them as float32. Next to a threshold, such as
// the end of a track, even a perfect model then takes the other branch; and a search that steers
// at thresholds would find that. So the model is asked again from states that round alike.
func (c *Checker) excuseRounding(ctx context.Context) error {
	if !slices.Contains(c.spec.State.Kinds, sim.Float32) {
		return nil
	}
	var lanes []int
	for lane, wrong := range c.wrong[:c.want.N] {
		if wrong && c.want.Handle[lane] != nil && c.Got.Crash(lane) == nil {
			lanes = append(lanes, lane)
		}
	}
	if len(lanes) == 0 {
		return nil
	}
	const ways = 4 // all up, all down, and alternating both ways
	want, got := c.spec.NewBatch(ways*len(lanes)), c.spec.NewBatch(ways*len(lanes))
	for i := range want.N {
		lane, way := lanes[i/ways], i%ways
		for j, kind := range c.spec.State.Kinds {
			v := c.want.State[j][lane]
			if kind == sim.Float32 {
				v += float64(float64(1-2*((way+j*(way/2))%2)) * blur * math.Abs(v))
			}
			want.State[j][i], want.Next[j][i] = v, c.want.Next[j][lane]
		}
		want.Action.SetRow(i, c.want.Action.Row(lane))
		want.Handle[i], want.Reward[i], want.Done[i] = c.want.Handle[lane], c.want.Reward[lane], c.want.Done[lane]
	}
	got.Ask(want)
	if err := c.model.Step(ctx, got); err != nil {
		return err
	}
	still := make([]bool, want.N)
	c.tolerance.Refute(want, got, still)
	for k, lane := range lanes {
		c.wrong[lane] = !slices.Contains(still[k*ways:(k+1)*ways], false)
	}
	return nil
}
