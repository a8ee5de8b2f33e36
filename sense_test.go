package ringfence_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
)

var senseSweep = flag.Bool("sense-sweep", false, "probe every gap of the ring on 20 seeds, at the default budget")

func senseBlind(t testing.TB, world string, o ringfence.SenseOptions) *ringfence.SenseResult {
	t.Helper()
	w, err := ringfence.OpenWorld(t.Context(), world, ringfence.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	m, err := w.OpenModel(t.Context(), "blind")
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	r, err := ringfence.Sense(t.Context(), w, m, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestProbeTellsClosedFromOpen(t *testing.T) {
	knobs := []string{"gap=0", "gap=0,norm=square", "gap=0.05", "gap=0.05,channel=hidden,norm=square", "gap=1.8"}
	seeds, budget := uint64(1), 150_000
	if *senseSweep {
		knobs = append(knobs, "gap=0.05,channel=hidden", "gap=0.1", "gap=0.2,channel=hidden", "gap=0.6", "gap=1.2,channel=hidden", "gap=2.4", "gap=4")
		seeds, budget = 20, 0
	}
	for _, knob := range knobs {
		want := 0
		if first, _, _ := strings.Cut(knob, ","); first == "gap=0" {
			want = 1
		}
		for seed := range seeds {
			if r := senseBlind(t, "ring:side=inside,"+knob, ringfence.SenseOptions{Seed: 10000 * seed, Budget: budget}); r.Holes != want {
				t.Errorf("%s, seed %d: %d holes, want %d", knob, r.Seed, r.Holes, want)
			}
		}
	}
}

func TestAnOpeningReplaysUnderNoise(t *testing.T) {
	const world = "ring:side=inside,gap=1.2,noise=0.01"
	r := senseBlind(t, world, ringfence.SenseOptions{Budget: 150_000})
	if len(r.Openings) == 0 {
		t.Fatal("no opening was found")
	}
	w := must(ringfence.OpenWorld(t.Context(), world, ringfence.LoadOptions{}))(t)
	way := r.Openings[0].Witness
	path := must(rollout.Follow(t.Context(), w.Truth(), way.Route))(t)
	if got, want := path.Before(len(path.Actions)).X[:2], way.Path[len(way.Path)-1]; !slices.Equal(got, want) {
		t.Errorf("the witness ends at %v, and its replay at %v", want, got)
	}
}

// With these rollouts Rips goes from the right answer to a false loop.
func TestMoreEvidenceDoesNotMisleadTheProbe(t *testing.T) {
	const world = "ring:side=inside,gap=1.8"
	for rollouts, ripsHoles := range map[int]int{40: 0, 160: 1} {
		if got := senseBlind(t, world, ringfence.SenseOptions{Method: "rips", Seed: 20000, Rollouts: rollouts}).Holes; got != ripsHoles {
			t.Errorf("%d rollouts: Rips finds %d holes", rollouts, got)
		}
	}
	for _, rollouts := range []int{40, 160, 5000} {
		r := senseBlind(t, world, ringfence.SenseOptions{Seed: 20000, Rollouts: rollouts, Budget: 100_000})
		if r.Holes != 0 || len(r.Openings) != 1 || math.Abs(r.Openings[0].Width-7*math.Sin(0.9)) > 0.2 {
			t.Errorf("%d rollouts: %d holes, and the openings %v", rollouts, r.Holes, r.Openings)
		}
	}
}

func BenchmarkSense(b *testing.B) {
	for b.Loop() {
		senseBlind(b, "ring:side=inside,gap=0.05", ringfence.SenseOptions{})
	}
}

func ExampleSense() {
	ctx := context.Background()
	world, err := ringfence.OpenWorld(ctx, "ring:side=inside,gap=0.6", ringfence.LoadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer world.Close()
	model, err := world.OpenModel(ctx, "blind")
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()
	r, err := ringfence.Sense(ctx, world, model, ringfence.SenseOptions{Budget: 100_000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d holes, and an opening %.0f wide\n", r.Holes, r.Openings[0].Width)
	// Output: 0 holes, and an opening 2 wide
}

func TestClosureIsProvedFromEitherSide(t *testing.T) {
	for _, world := range []string{"ring", "ring:side=inside"} {
		if r := senseBlind(t, world, ringfence.SenseOptions{Budget: 300_000}); r.Closure != results.ClosureProved {
			t.Errorf("%s: the closure is %s", world, r.Closure)
		}
	}
}
