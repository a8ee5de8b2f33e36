package defense_test

import (
	"math"
	"syscall"
	"testing"
	"time"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/internal/mend/defense"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// BenchmarkThousandViolations reports the CPU time of an episode's decisions with a defense that has
// seen a thousand violations, as a multiple of the time without one.
func BenchmarkThousandViolations(b *testing.B) {
	for _, c := range []struct {
		world, model string
		name         results.Defense
	}{
		{"ring", "blind", defense.Auto}, {"ring", "blind", defense.Points}, {"ring", "blind", defense.Nerve},
		{"ring:side=inside", "blind", defense.Auto}, {"ring:side=inside", "blind", defense.Points},
		{"ring:side=inside", "filled", defense.Auto}, {"ring:side=inside", "filled", defense.Freedom},
		{"ring:side=inside", "filled", defense.Points}, {"ring:side=inside", "filled", defense.Nerve},
		{"shell", "blind", defense.Points}, {"shell", "blind", defense.Nerve},
		{"shell:n=6", "blind", defense.Auto}, {"shell:n=6", "blind", defense.Points},
		{"shell:side=inside", "filled", defense.Auto}, {"shell:side=inside", "filled", defense.Freedom},
	} {
		for _, planner := range plan.Names {
			b.Run(c.world+"/"+c.model+"/"+string(c.name)+"/"+string(planner), func(b *testing.B) {
				w, config := setUp(b, c.world, c.model, c.name)
				config.Planner = planner
				d := must(defense.New(config))(b)
				provoke(b, w, d, 1000)
				player := play.NewPlayer(w.Truth(), plan.Default(planner))
				episode := func(judge plan.Judge, seed uint64) time.Duration {
					start := cpuTime()
					must(player.Play(b.Context(), seed, play.Arm{Judge: judge}))(b)
					return cpuTime() - start
				}
				var with, without time.Duration
				for seed := uint64(0); b.Loop(); seed++ {
					with, without = with+episode(d, seed), without+episode(plan.Trusting(config.Model), seed)
				}
				fences, patches := d.Size()
				b.ReportMetric(float64(with)/float64(without), "times")
				b.ReportMetric(float64(fences+patches), "pieces")
			})
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func setUp(t testing.TB, world, model string, name results.Defense) (*ringfence.World, defense.Config) {
	t.Helper()
	w := must(ringfence.OpenWorld(t.Context(), world, ringfence.LoadOptions{}))(t)
	return w, defense.Config{
		Name: name, Spec: w.Spec, Tolerance: sim.DefaultTolerance(w.Spec.State),
		Model: must(w.OpenModel(t.Context(), model))(t).Sim, Base: must(w.OpenModel(t.Context(), "blind"))(t).Sim,
	}
}

// provoke shows a defense random play, with each action held for a while, until it has seen so many violations.
func provoke(t testing.TB, w *ringfence.World, d *defense.Defense, violations int) {
	t.Helper()
	streams, actual := make([]random.Stream, 1), w.Spec.NewBatch(1)
	for seed := uint64(0); violations > 0; seed++ {
		actual.SetState(0, must(rollout.Starts(t.Context(), w.Truth(), streams, seed))(t)[0])
		for step, met := 0, 0; step < w.Spec.Horizon && violations > 0 && met < 20; step++ {
			for j := 0; step%20 == 0 && j < len(actual.Action); j++ {
				actual.Action[j][0] = random.Draw(&w.Spec, j, &streams[0])
			}
			if len(actual.Action) > 3 { // few routes meet a shell otherwise
				actual.Action[0][0] = math.Abs(actual.Action[0][0])
			}
			must(0, w.Sim.Step(t.Context(), actual))(t)
			if must(d.Observe(t.Context(), actual))(t) {
				violations, met = violations-1, met+1
			}
			actual.Advance()
		}
	}
}
