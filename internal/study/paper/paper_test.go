package paper

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
)

// The quick selection has a figure or two of every method.
var quick = []string{
	"curve.gap0", "curve.gap0.1", "artifact.ratio", "artifact.complement", "artifact.point_fit_state", "evidence.*.gap0", "ring",
	"grid.gap0.facing", "gamma.gap0.6", "funnel.gap0.6", "neck.witness", "defence.nerve.eps0.5.persistent.closed", "defence.freedom.episodic",
	"sensor.curve", "sensor.bounds", "sensor.rule_of_thumb", "shell.n3.*", "cone.n3", "torus", "cart.w4.cem", "pendulum.w1.2", "intervention",
	"army.cap25",
}

func TestFiguresComeOut(t *testing.T) {
	patterns := quick
	if testenv.All() {
		patterns = nil
	}
	figures, err := Select(patterns)
	if err != nil {
		t.Fatal(err)
	}
	r, err := Reproduce(t.Context(), figures, false)
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range r.Figures {
		if !m.OK {
			t.Errorf("%s: measured %v, published %v", m.ID, m.Measured, m.Published)
		}
	}
	if page, err := r.Page(); err != nil || bytes.Count(page, []byte("<figure>")) != len(pictures) {
		t.Errorf("the page lacks a plot: %v", err)
	}
}

func TestEveryFigureOfThePostIsCovered(t *testing.T) {
	figures, _ := Select(nil)
	for _, f := range figures {
		if f.Blog != "" && !f.NeedsLLM && f.method().lacking != "" {
			t.Errorf("%s: %s", f.ID, f.method().lacking)
		}
	}
}

func TestAWrongFigureIsCaught(t *testing.T) {
	figures, _ := Select([]string{"curve.gap0"})
	figures[0].Value = figures[0].Value.(float64) + 2e-9
	if r, err := Reproduce(t.Context(), figures, false); err != nil || r.OK {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestTheEmbeddedFiguresAreThePublishedOnes(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "spec/published.json"))
	var published []Figure
	if err != nil || json.Unmarshal(data, &published) != nil {
		t.Fatal("cannot read the published figures:", err)
	}
	embedded, _ := Select(nil)
	isArmy := func(f Figure) bool { return f.Setup.text("world") == "army" }
	if !reflect.DeepEqual(slices.DeleteFunc(embedded, isArmy), published) {
		t.Error("they differ")
	}
}
