package defense

import (
	"context"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Run is the defended play of a trial's first seeds.
type Run struct {
	Curve   []results.DefendedEpisode // its seeds and undefended returns are set by [Run.Pair]
	Memory  *Memory                   // at the end of the last episode
	replays []play.Replay
}

// Play plays n episodes. With persist one defense serves them in order; without, each has a new one.
func Play(ctx context.Context, t *play.Trial, n int, c Config, persist bool) (*Run, error) {
	c.Planner, c.Forgetful = t.Planner.Traits().Size.Name, !persist
	r := &Run{Curve: make([]results.DefendedEpisode, n), replays: make([]play.Replay, n)}
	perJob := 1
	if persist {
		perJob = n
	}
	advance := work.Track(ctx, "play defended", n)
	newPlayer := func() *play.Player { return play.NewPlayer(t.World, t.Planner) }
	return r, work.EachWith(ctx, n/perJob, newPlayer, func(player *play.Player, job int) error {
		d, err := New(c)
		if err != nil {
			return err
		}
		for i := job * perJob; i < (job+1)*perJob; i++ {
			known := d.memory.Violations
			observe := func(ctx context.Context, actual *sim.Batch) error {
				_, err := d.Observe(ctx, actual)
				return err
			}
			if r.replays[i], err = t.Replay(ctx, player, i, play.Arm{Judge: d, Observe: observe}); err != nil {
				return err
			}
			d.EndEpisode()
			point := &r.Curve[i]
			point.Return, point.Violations = r.replays[i].Return, d.memory.Violations-known
			point.Fences, point.Patches = d.Size()
			if i == n-1 {
				r.Memory = d.Memory()
			}
			advance(1)
		}
		return nil
	})
}

// Pair completes the curve from the undefended episodes, and returns them as they went when defended.
func (r *Run) Pair(undefended []results.Episode) (defended []results.Episode) {
	for i, replay := range r.replays {
		e, point := undefended[i], &r.Curve[i]
		point.Seed, point.Undefended, point.Truth = e.Seed, e.Model, e.Truth
		defended = append(defended, replay.Into(e))
	}
	return defended
}
