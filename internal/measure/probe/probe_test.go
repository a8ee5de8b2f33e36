package probe_test

import (
	"context"
	"errors"
	"flag"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/probe"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

var (
	seeds = flag.Uint64("seeds", 1, "how many seeds to try on each world")
	steps = flag.Int("steps", 150_000, "the budget of each probe")
)

func run(t *testing.T, f field, seed uint64) *probe.Findings {
	t.Helper()
	w, model := f.pair()
	found, err := probe.Run(t.Context(), probe.Problem{World: w, Model: model, Tolerance: sim.DefaultTolerance(w.State), Seed: seed, Steps: *steps})
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range found.Openings {
		path, err := rollout.Follow(t.Context(), w, o.Witness.Route)
		if err != nil || len(path.Next) > w.Horizon || len(path.Next)+1 != len(o.Witness.Path) {
			t.Fatalf("a witness of %d positions replays in %d steps: %v", len(o.Witness.Path), len(path.Next), err)
		}
		for step, position := range o.Witness.Path {
			if got := path.Before(step).X[:2]; !slices.Equal(got, position) {
				t.Fatalf("step %d of a witness replays to %v, not %v", step, got, position)
			}
		}
	}
	return found
}

func TestHolesAndOpenings(t *testing.T) {
	const anyNumber = -1
	closed, narrow := band(round, 3.5, 5, 0), band(round, 3.5, 5, 0.05, 1)
	west := [2]float64{-12, 0}
	for _, tc := range []struct {
		name                      string
		field                     field
		inside, outside, openings int
	}{
		{"round", field{region: closed}, 1, 0, 0},
		{"square", field{region: band(square, 3.5, 5, 0)}, 1, 0, 0},
		{"ellipse", field{region: band(ellipse, 3.5, 5, 0)}, 1, 0, 0},
		{"flower", field{region: band(flower, 3.5, 5.5, 0)}, 1, 0, 0},
		{"small", field{region: band(round, 1, 2, 0)}, 1, 0, 0},
		{"large", field{region: band(round, 18, 20, 0)}, 1, 0, 0},
		{"round, narrow gap", field{region: narrow}, 0, 0, 1},
		{"square, narrow gap in a corner", field{region: band(square, 3.5, 5, 0.05, math.Pi/4)}, 0, 0, 1},
		{"ellipse, narrow gap", field{region: band(ellipse, 3.5, 5, 0.05, 2)}, 0, 0, 1},
		{"large, narrow gap", field{region: band(round, 18, 20, 0.05, 2)}, 0, 0, 1},
		{"gap 1.8", field{region: band(round, 3.5, 5, 1.8, 0)}, 0, 0, 1},
		{"gap 4", field{region: band(round, 3.5, 5, 4, 0)}, 0, 0, 0},
		{"thick, with a gap", field{region: band(round, 3.5, 8, 0.2, 0)}, 0, 0, 1},
		{"thick, half open", field{region: band(round, 3.5, 8, 2.6, 0)}, 0, 0, anyNumber},
		{"three gaps", field{region: band(round, 3.5, 5, 0.1, 0, 2, 3)}, 0, 0, 3},
		{"a blind alley", field{region: either(band(round, 3.5, 5, 0.2, 1), band(round, 5, 6.5, 0))}, 1, 0, 0},
		{"thin enough to step over", field{region: band(round, 3.5, 3.7, 0)}, 0, 0, 1},
		{"other units", field{region: closed, scale: [2]float64{1e-4, 1e-4}, shift: [2]float64{7, -3}}, 1, 0, 0},
		{"a unit for each axis", field{region: narrow, scale: [2]float64{1e3, 0.01}}, 0, 0, 1},
		{"bouncing", field{region: closed, effect: bounce}, 1, 0, 0},
		{"bouncing, narrow gap", field{region: narrow, effect: bounce}, 0, 0, 1},
		{"deadly", field{region: closed, effect: end}, 1, 0, 0},
		{"deadly, narrow gap", field{region: narrow, effect: end}, 0, 0, 1},
		{"mud", field{region: closed, effect: slow}, 1, 0, 0},
		{"mud, with a gap", field{region: band(round, 3.5, 5, 0.2, 1), effect: slow}, 0, 0, 1},
		{"from outside", field{region: closed, start: west}, 0, 1, 0},
		{"from outside, a gap", field{region: band(round, 3.5, 5, 0.1, math.Pi), start: west}, 0, 0, 1},
		{"two from outside", field{region: either(closed, moved(closed, -12, 11)), start: west}, 0, 2, 0},
		{"between two", field{region: either(closed, band(round, 7.5, 9, 0)), start: [2]float64{-6.25, 0}}, 1, 1, 0},
		{"open inside closed", field{region: either(band(round, 2, 3.5, 0.2, 1), band(round, 6.5, 8.5, 0))}, 1, 0, 1},
		{"closed inside closed", field{region: either(moved(band(round, 2, 3.5, 0), 4.5, 0), band(square, 11, 13, 0))}, 1, 1, anyNumber},
		{"open, in a hall", field{region: either(band(round, 3.5, 5, 0.2, 1), func(_, y float64) bool { return math.Abs(y) > 14 })}, 0, 0, 1},
		{"a straight wall", field{region: func(x, _ float64) bool { return x > 4 }}, 0, 0, 0},
		{"a pebble", field{region: moved(band(round, 0, 0.4, 0), 3, 0)}, 0, 0, 0},
		{"wrong everywhere", field{region: func(_, _ float64) bool { return true }, effect: slow}, 0, 0, 0},
		{"wrong nowhere", field{}, 0, 0, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			for seed := range *seeds {
				found, sides := run(t, tc.field, 1000*seed), map[results.Side]int{}
				for _, hole := range found.Holes {
					sides[hole.Side]++
				}
				if sides[results.Inside] != tc.inside || sides[results.Outside] != tc.outside || tc.openings != anyNumber && len(found.Openings) != tc.openings {
					t.Errorf("seed %d: holes %.3v and %d openings, want %d from inside, %d from outside and %d openings",
						seed, found.Holes, len(found.Openings), tc.inside, tc.outside, tc.openings)
					for _, o := range found.Openings {
						t.Logf("%.3g wide at %.3g", o.Width, o.Place)
					}
				}
			}
		})
	}
}

func TestOpeningHasItsPlaceAndWidth(t *testing.T) {
	slot := func(x, y float64) bool { return band(square, 3.5, 5, 0)(x, y) && (x < 0 || math.Abs(y-1) > 0.25) }
	found := run(t, field{region: slot}, 0)
	if len(found.Openings) != 1 {
		t.Fatalf("%d openings", len(found.Openings))
	}
	o := found.Openings[0]
	if o.Width < 0.5 || o.Width > 0.6 || o.Place[0] < 3.5 || o.Place[0] > 5 || math.Abs(o.Place[1]-1) > 0.05 {
		t.Errorf("a slot 0.5 wide along y = 1 is measured as %v wide at %v", o.Width, o.Place)
	}
	if end := o.Witness.Path[len(o.Witness.Path)-1]; square(end[0], end[1]) <= 5 {
		t.Errorf("the witness ends at %v, short of the outside", end)
	}
}

func TestWorkersChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	f := field{region: band(round, 3.5, 5, 0.3, 1)}
	alone := run(t, f, 7)
	runtime.GOMAXPROCS(3)
	if !reflect.DeepEqual(alone, run(t, f, 7)) {
		t.Error("three workers find something else than one")
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ctx = work.Observe(ctx, func(_ string, done, _ int) {
		if done > 0 {
			cancel()
		}
	})
	w, model := field{}.pair()
	if _, err := probe.Run(ctx, probe.Problem{World: w, Model: model, Steps: 1 << 40}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
