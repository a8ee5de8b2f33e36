package play

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/mend/defense"
	"github.com/ringfence/ringfence/sim"
)

// A Lesson is one episode of defended play: a point on the learning curve.
type Lesson struct {
	Seed       uint64  `json:"seed"`
	Return     float64 `json:"return"`
	Undefended float64 `json:"undefended"` // the returns of the same seed, set by [Defended]
	Truth      float64 `json:"truth"`
	Violations int     `json:"violations"`
	Fences     int     `json:"fences"` // in memory at its end
	Patches    int     `json:"patches"`

	findings
}

// Defend plays the trial's first n seeds with a defended planner, and returns the memory at the
// end of the last. With persist one defense serves them in order; without, each has a new one.
// It leaves the trial's episodes alone, so it may run beside [Trial.Extend].
func (t *Trial) Defend(ctx context.Context, n int, c defense.Config, persist bool) (lessons []Lesson, memory *defense.Memory, err error) {
	c.Planner = t.Planner.Name
	lessons, run := make([]Lesson, n), 1
	if persist {
		run = n
	}
	advance := work.Track(ctx, "play defended", n)
	newPlayer := func() *Player { return NewPlayer(t.World, t.Planner) }
	err = work.EachWith(ctx, n/run, newPlayer, func(player *Player, job int) error {
		d, err := defense.New(c)
		for i := job * run; err == nil && i < (job+1)*run; i++ {
			if err = t.learn(ctx, player, d, i, &lessons[i]); i == n-1 {
				memory = d.Memory()
			}
			advance(1)
		}
		return err
	})
	return lessons, memory, err
}

func (t *Trial) learn(ctx context.Context, player *Player, d *defense.Defense, number int, l *Lesson) error {
	l.Seed = t.Seed + Stride*uint64(number)
	paths, err := player.Play(ctx, l.Seed, Arm{Judge: d, Observe: func(ctx context.Context, actual *sim.Batch) error {
		violation, err := d.Observe(ctx, actual)
		if violation {
			l.Violations++
		}
		return err
	}})
	if err != nil {
		return err
	}
	l.Return = paths[0].Return()
	l.Fences, l.Patches = d.Size()
	l.findings, err = inspect(ctx, t.World, gate.NewChecker(t.World.Spec, t.Model, t.Tolerance), &paths[0], nil)
	if l.first != nil {
		l.first.Episode = number
	}
	return err
}

// Defended pairs lessons with the undefended episodes of their seeds, and returns those episodes
// with the defended planner's returns and contacts.
func Defended(undefended []results.Episode, lessons []Lesson) []results.Episode {
	episodes := slices.Clone(undefended[:len(lessons)])
	for i := range episodes {
		e, l := &episodes[i], &lessons[i]
		l.Undefended, l.Truth = e.Model, e.Truth
		e.Model, e.Contacts, e.Imagined, e.FirstContact, e.Lead = l.Return, l.contacts, 0, l.first, l.lead
	}
	return episodes
}
