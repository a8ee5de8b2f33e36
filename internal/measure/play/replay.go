package play

import (
	"context"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/results"
)

// A Replay is one of a trial's seeds, played by another arm in the model's place.
type Replay struct {
	Return float64
	findings
}

// Replay plays an episode with an arm. It leaves the trial alone, so it may run beside [Trial.Extend].
func (t *Trial) Replay(ctx context.Context, player *Player, number int, arm Arm) (Replay, error) {
	player.uncut = player.uncut || t.Uncut
	paths, err := player.Play(ctx, t.Seed+Stride*uint64(number), arm)
	if err != nil {
		return Replay{}, err
	}
	found, err := inspect(ctx, t.World, gate.NewChecker(t.World.Spec, t.Model, t.Tolerance), &paths[0], nil)
	if found.first != nil {
		found.first.Episode = number
	}
	return Replay{paths[0].Return(), found}, err
}

// Into returns the episode of the same seed as it went in the replay.
func (r Replay) Into(e results.Episode) results.Episode {
	e.Model, e.Contacts, e.Touched, e.Imagined = r.Return, len(r.contacts), r.contacts, 0
	e.FirstContact, e.Lead = r.first, r.lead
	return e
}
