package campaign

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestSeedsArePooled(t *testing.T) {
	gate := func(seed, failing int) string {
		return fmt.Sprintf(`{"rarity": {"value": %v, "low": 0, "high": 1}, "rollouts": 100, "seed": %d}`, float64(failing)/100, seed)
	}
	const cost = `{"loss": {"value": 0, "low": -0.1, "high": 0.2}}`
	// The bounds of a share are Wilson's: for none in n, the upper is z² / (n + z²).
	for name, c := range map[string]struct {
		field            string
		results          []string
		value, low, high float64
	}{
		"none":            {"rarity", []string{gate(0, 0), gate(1000, 0)}, 0, 0, 3.8415 / 203.8415},
		"shared rollouts": {"rarity", []string{gate(1, 0), gate(0, 0)}, 0, 0, 3.8415 / 104.8415},
		"rare":            {"rarity", []string{gate(0, 0), gate(1000, 2)}, 0.01, 0.00275, 0.03572},
		"alike":           {"loss", []string{cost, cost}, 0, -0.1, 0.2},
		"counts":          {"holes", []string{`{"holes": 0}`, `{"holes": 2}`}, 1, 0, 13.7062},
		"yes or no":       {"passed", []string{`{"passed": false}`}, 0, 0, 3.8415 / 4.8415},
	} {
		var p pool
		for _, result := range c.results {
			r, _ := read([]byte(result), c.field)
			p.readings = append(p.readings, r)
		}
		if e := p.estimate(); math.Abs(e.Value-c.value)+math.Abs(e.Low-c.low)+math.Abs(e.High-c.high) > 1e-4 {
			t.Errorf("%s: got %#v", name, e)
		}
	}
}

func TestThePageNamesItsCells(t *testing.T) {
	c := parse(t, "[[grid]]\ncommand = 'gate'\nmodel = '<b>.py'\nworld = 'cart'\nknobs = {wall = [1, 2, 3]}\n")
	plots := newPlots(c)
	for i, record := range []*Record{
		{Result: []byte(`{"passed": true}`)}, {Result: []byte(`{"passed": false, "first_crash": {}}`)}, {Error: "no <i>wall</i>"},
	} {
		plots.add(c.cell(i), record)
	}
	var page strings.Builder
	if err := plots.write(&page, nil); err != nil {
		t.Fatal(err)
	}
	_, failed, _ := strings.Cut(page.String(), `id="failed"`)
	failed, crashed, _ := strings.Cut(failed, `id="crashed"`)
	for want, within := range map[string]string{
		"passed, for model = &lt;b&gt;.py, world = cart</h3>": page.String(), `class="flag"`: page.String(),
		"knobs.wall = 3": failed, "no &lt;i&gt;wall": failed, "knobs.wall = 2": crashed,
	} {
		if !strings.Contains(within, want) {
			t.Errorf("%q is missing from:\n%s", want, within)
		}
	}
}
