package rips_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/rips"
)

func compute(t testing.TB, points [][]float64) *rips.Diagram {
	t.Helper()
	d, err := rips.Compute(t.Context(), points)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// sameBars pairs each bar with the nearest one left. Only bars as short as the tolerance may go unpaired.
func sameBars(t *testing.T, what string, got []rips.Bar, want [][2]float64, tolerance float64) {
	t.Helper()
	apart := func(a, b float64) float64 { return math.Abs(a-b) / max(a, b, math.SmallestNonzeroFloat64) }
	want = slices.Clone(want)
	for _, bar := range got {
		nearest, least := -1, tolerance
		for i, w := range want {
			if d := max(apart(w[0], bar.Birth), apart(w[1], bar.Death)); d <= least {
				nearest, least = i, d
			}
		}
		if nearest >= 0 {
			want = slices.Delete(want, nearest, nearest+1)
		} else if apart(bar.Birth, bar.Death) > tolerance {
			t.Fatalf("%s: the bar [%v, %v) is extra", what, bar.Birth, bar.Death)
		}
	}
	for _, w := range want {
		if apart(w[0], w[1]) > tolerance {
			t.Fatalf("%s: the bar %v is missing", what, w)
		}
	}
}

func TestBarsAndCyclesMatchTheNaiveReduction(t *testing.T) {
	for _, f := range families {
		for seed, n := range []int{0, 1, 2, 3, 4, 5, 6, 8, 11, 14, 17, 20, 24, 28, 33, 45} {
			points, what := f.cloud(uint64(seed), n), fmt.Sprint(f.name, " of ", n)
			got, want := compute(t, points), reduce(points)
			sameBars(t, what+", H0", got.H0, want.h0, 1e-12)
			sameBars(t, what+", H1", got.H1, want.h1, 1e-12)
			for _, bar := range got.H1 {
				birth, death := want.life(got.Cycle(bar))
				sameBars(t, what+", cycle", []rips.Bar{bar}, [][2]float64{{birth, death}}, 1e-12)
				if gap := distance(points[bar.Edge[0]], points[bar.Edge[1]]); math.Abs(gap-birth) > 1e-12*birth {
					t.Fatalf("%s: the edge of a bar born at %v is %v long", what, birth, gap)
				}
			}
		}
	}
}

func TestBarsMatchRipser(t *testing.T) {
	ripser := testenv.Program(t, "ripser")
	for seed, f := range families {
		size := 200
		if slices.Contains([]string{"circle", "rings", "clusters"}, f.name) { // so that most edges are in idle tiles
			size = 450
		}
		points := f.cloud(uint64(seed), size)
		var text strings.Builder
		for _, p := range points {
			for j := range p {
				p[j] = float64(float32(p[j])) // as Ripser reads it
			}
			fmt.Fprintln(&text, strings.Trim(fmt.Sprint(p), "[]"))
		}
		cmd := exec.CommandContext(t.Context(), ripser, "--format", "point-cloud", "--dim", "1")
		cmd.Stdin = strings.NewReader(text.String())
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		var want [2][][2]float64
		dim := 0
		for line := range strings.Lines(string(out)) {
			var bar [2]float64
			if strings.Contains(line, "in dim 1") {
				dim = 1
			} else if _, err := fmt.Sscanf(line, " [%g,%g)", &bar[0], &bar[1]); err == nil {
				want[dim] = append(want[dim], bar)
			}
		}
		got := compute(t, points)
		sameBars(t, f.name+", H0", got.H0, want[0], 6e-6) // Ripser prints six digits
		sameBars(t, f.name+", H1", got.H1, want[1], 6e-6)
	}
}

func TestRoundingMakesNoBars(t *testing.T) {
	var grid [][]float64
	for i := range 100 {
		grid = append(grid, []float64{7 + 0.1*float64(i/10), 0.1 * float64(i%10)})
	}
	if got := len(compute(t, grid).H1); got != 81 {
		t.Errorf("a grid of 81 cells has %d bars", got)
	}
}

func TestAnyScale(t *testing.T) {
	for _, side := range []float64{1e-300, 1e-160, 1, 1e160, 1e300} {
		got := compute(t, [][]float64{{0, 0}, {side, 0}, {side, side}, {0, side}})
		sameBars(t, fmt.Sprint("side ", side), got.H1, [][2]float64{{side, side * math.Sqrt2}}, 1e-15)
	}
}

func TestWorkersChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, f := range families {
		points := f.cloud(1, 150)
		runtime.GOMAXPROCS(1)
		alone := compute(t, points)
		runtime.GOMAXPROCS(5)
		if !reflect.DeepEqual(alone, compute(t, points)) {
			t.Errorf("%s: five workers give another diagram than one", f.name)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, points := range map[string][][]float64{
		"point 1 has 1 coordinates, but point 0 has 2": {{0, 0}, {1}},
		"point 1 has the coordinate NaN":               {{0}, {math.NaN()}},
		"point 0 has the coordinate -Inf":              {{math.Inf(-1)}},
		"20001 points, and the limit is 20000":         families[1].cloud(0, rips.MaxPoints+1),
	} {
		if _, err := rips.Compute(t.Context(), points); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRepeatsDoNotCountTowardsTheLimit(t *testing.T) {
	corners := [][]float64{{0, 0}, {4, 0}, {4, 3}, {0, 3}}
	if got, want := compute(t, slices.Repeat(corners, rips.MaxPoints)), compute(t, corners); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCancel(t *testing.T) {
	for _, during := range []string{"distances", "edges"} {
		ctx, cancel := context.WithCancel(t.Context())
		ctx = work.Observe(ctx, func(task string, done, _ int) {
			if task == during && done > 0 {
				cancel()
			}
		})
		if _, err := rips.Compute(ctx, families[0].cloud(0, 300)); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled during %s: got %v", during, err)
		}
		cancel()
	}
}

func BenchmarkCompute(b *testing.B) {
	for _, f := range families {
		for _, n := range []int{500, 2000} {
			b.Run(fmt.Sprint(f.name, "/", n), func(b *testing.B) {
				points := f.cloud(0, n)
				for b.Loop() {
					compute(b, points)
				}
			})
		}
	}
}
