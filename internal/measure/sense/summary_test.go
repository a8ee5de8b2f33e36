package sense_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/measure/sense"
	"github.com/ringfence/ringfence/results"
)

func summarise(t *testing.T, points [][]float64, grid float64) *results.Reading {
	t.Helper()
	e, err := sense.Given(points, grid)
	if err != nil {
		t.Fatal(err)
	}
	r, err := sense.Summarise(t.Context(), e, sense.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(r); err != nil {
		t.Fatal(err)
	}
	return r
}

// arc spreads n points evenly over a circle about (3, −1), but for a gap of so many radians.
func arc(n int, radius, gap float64) (points [][]float64) {
	for i := range n {
		y, x := math.Sincos(gap/2 + (2*math.Pi-gap)*float64(i)/float64(n-1))
		points = append(points, []float64{3 + radius*x, radius*y - 1})
	}
	return points
}

func TestResolutionIsWhereTheAnswerFlips(t *testing.T) {
	narrow := summarise(t, arc(300, 2, 0.5), 0)
	if want := 4 * math.Sin(0.25); narrow.Holes != 1 || math.Abs(narrow.Resolution.Gap-want) > 1e-9 {
		t.Fatalf("%d holes bridging %v, want 1 bridging %v", narrow.Holes, narrow.Resolution.Gap, want)
	}
	for share, want := range map[float64]int{0.98: 1, 1.02: 0} {
		gap := 2 * math.Asin(share*narrow.Resolution.Limit/4)
		if got := summarise(t, arc(300, 2, gap), 0).Holes; got != want {
			t.Errorf("a gap of %v of the limit gives %d holes", share, got)
		}
	}
}

func TestBoundsHoldOnThickRings(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		points, thickness := arc(30+r.IntN(300), 1, 1.5*r.Float64()*r.Float64()), 0.25*r.Float64()
		for _, p := range points {
			radius := 1 + thickness*float64(r.IntN(2))
			p[0], p[1] = (p[0]-3)*radius, (p[1]+1)*radius
		}
		got := summarise(t, points, 0)
		bar, b := got.Bars[0], got.Bounds
		if bar[0] < b.Birth.Low-1e-12 || bar[0] > b.Birth.High+1e-12 || bar[1] < b.Death.Low || bar[1] > b.Death.High {
			t.Fatalf("the bar %v is outside its bounds %v, %v", bar, b.Birth, b.Death)
		}
	}
}

func TestOddClouds(t *testing.T) {
	line := [][]float64{{0, 0}, {1, 1}, {2, 2}, {3, 3}, {9, 9}}
	if r := summarise(t, line, 0); r.Holes != 0 || r.Clusters != 2 || r.Bounds != nil {
		t.Errorf("a line with a stray point: %+v", r)
	}
	if r := summarise(t, slices.Repeat(line[:3], 5), 0); r.Threshold != nil || !strings.Contains(r.Prompt(), "too few") {
		t.Errorf("three points, repeated: %+v", r)
	}
	once := summarise(t, arc(50, 1, 0.2), 0)
	if r := summarise(t, slices.Repeat(arc(50, 1, 0.2), 3), 0); r.Points != 150 || *r.Threshold != *once.Threshold || r.Holes != 1 {
		t.Errorf("repeating the points changed the reading: %+v", r)
	}
	if r := summarise(t, arc(50, 1e200, 0.2), 0); r.Holes != 1 {
		t.Errorf("a huge circle has %d holes", r.Holes)
	}
	if r := summarise(t, arc(50, 0.05, 0.2), 0.05); len(r.Notes) != 1 {
		t.Errorf("a grid that swallows the cloud has the notes %q", r.Notes)
	}
}

func TestGridRoundsHalvesToEven(t *testing.T) {
	r := summarise(t, [][]float64{{0.5}, {-0.25}, {1.5}, {2.5}, {1}}, 1)
	if want := [][]float64{{0.5}, {1.5}, {1}}; !slices.EqualFunc(r.Cloud, want, slices.Equal) {
		t.Errorf("got %v, want %v", r.Cloud, want)
	}
}

func TestFlipChangesOnlyTheCountAndItsSentence(t *testing.T) {
	shapes := regexp.MustCompile(`(?i)\b(ring|circ|annul|dis[ck]|round|square|ellip|spher|band|radi|torus)`)
	for gap, want := range map[float64]string{0.2: "- holes: 0", 3: "- holes: 1"} {
		r := summarise(t, arc(50, 1, gap), 0)
		honest := strings.Split(r.Prompt(), "\n")
		changed := slices.DeleteFunc(strings.Split(r.FlippedPrompt(), "\n"), func(line string) bool { return slices.Contains(honest, line) })
		if len(changed) != 2 || changed[0] != want {
			t.Errorf("gap %v: the flip changed %q", gap, changed)
		}
		if word := shapes.FindString(r.Prompt()); word != "" {
			t.Errorf("the prompt says %q", word)
		}
	}
}
