package sense_test

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
)

type figure struct {
	ID, World        string
	Rollouts, Cap    int
	Seed, SampleSeed uint64
	// By block; a list that was not published is empty.
	Holes, Points, Contacts, Distinct, Clusters, Threshold, Longest []float64
}

// readings measures each published figure whose id has the prefix, block by block.
func readings(t *testing.T, prefix string, visit func(f figure, block int, r *ringfence.SenseResult)) {
	var published struct{ Figures []figure }
	data, err := os.ReadFile("testdata/published.json")
	if err == nil {
		err = json.Unmarshal(data, &published)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range published.Figures {
		if !strings.HasPrefix(f.ID, prefix) {
			continue
		}
		w, err := ringfence.OpenWorld(t.Context(), f.World, ringfence.LoadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		m, err := w.OpenModel(t.Context(), "blind")
		if err != nil {
			t.Fatal(err)
		}
		for block := range f.Holes {
			r, err := ringfence.Sense(t.Context(), w, m, ringfence.SenseOptions{
				Method: "rips", Seed: f.Seed + 10000*uint64(block), Rollouts: f.Rollouts, Cap: f.Cap, SampleSeed: f.SampleSeed, Center: []float64{12, 0},
			})
			if err != nil {
				t.Fatal(err)
			}
			visit(f, block, r)
		}
	}
}

func TestPublishedSummaries(t *testing.T) {
	blocks := 0
	readings(t, "sensor.", func(f figure, block int, r *ringfence.SenseResult) {
		blocks++
		check := func(what string, got float64, want []float64) {
			if len(want) > 0 && math.Abs(got-want[block]) > 1e-9 {
				t.Errorf("%s, block %d: %s is %v, published as %v", f.ID, block, what, got, want[block])
			}
		}
		check("holes", float64(r.Holes), f.Holes)
		check("points", float64(r.Points), f.Points)
		check("contacts", float64(r.Contacts), f.Contacts)
		check("distinct", float64(r.Distinct), f.Distinct)
		check("clusters", float64(r.Clusters), f.Clusters)
		if len(f.Threshold) > 0 {
			longest := append(r.Bars, [2]float64{})[0]
			check("the threshold", *r.Threshold, f.Threshold)
			check("the longest bar", longest[1]-longest[0], f.Longest)
		}
	})
	if blocks != 232 {
		t.Errorf("checked %d blocks of 232", blocks)
	}
}

// Of the 80 rows of the resolution study, the paper finds a loop certain in 34, impossible in 5 and
// undecided in 41, and its rule of thumb right in 78.
func TestPublishedBounds(t *testing.T) {
	loops, right := map[string]int{}, 0
	readings(t, "sensor.gap", func(f figure, block int, r *ringfence.SenseResult) {
		b := r.Bounds
		loops[string(b.Loop)]++
		if (b.WidestAngles[0] < b.BridgedAngle) == (r.Holes > 0) {
			right++
		}
		if r.Holes == 0 {
			return
		}
		if bar := r.Bars[0]; bar[0] < b.Birth.Low || bar[0] > b.Birth.High || bar[1] < b.Death.Low || bar[1] > b.Death.High {
			t.Errorf("%s, block %d: the bar %v is outside its bounds %v, %v", f.ID, block, bar, b.Birth, b.Death)
		}
	})
	if loops["certain"] != 34 || loops["impossible"] != 5 || loops["undecided"] != 41 || right != 78 {
		t.Errorf("got %v, and the rule of thumb right in %d", loops, right)
	}
}
