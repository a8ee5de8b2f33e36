package formula

import (
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

var names = []string{"x", "θ", "max"}

var samples = []string{
	"hypot(x - 12, θ) > 5",
	"not (3.5 <= max(abs(x), abs(max)) < 5)",
	"x - θ * 1.002 <= -0.5 or x == 1e+22 and θ % 2 < inf",
	"(x if θ < 0 else -x) // 2 <= x - (θ - max)",
}

func TestTextReadsBackAsWritten(t *testing.T) {
	for _, text := range samples {
		n, err := Parse(&graph.Builder{}, text, names)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := Format(n, names); got != text {
			t.Errorf("%s came back as %s", text, got)
		}
	}
}

func roundTrip(t *testing.T, b *graph.Builder, n *graph.Node) {
	t.Helper()
	text, err := Format(n, names)
	if err != nil || strings.Count(text, "(") > maxNesting/10 {
		return
	}
	if back, err := Parse(b, text, names); back != n {
		t.Fatalf("%s reads back as another node: %v", text, err)
	}
}

func TestNodesReadBackAsThemselves(t *testing.T) {
	for seed := range uint64(3000) {
		s := lanestest.New(seed, len(names), 30)
		roundTrip(t, &s.Builder, s.Condition())
	}
}

func TestPrecedenceIsPythons(t *testing.T) {
	for _, text := range []string{ // each is True in CPython
		"1 + 2 * 3 == 7", "8 / 4 / 2 == 1", "-7 // 2 == -4", "-7 % 3 == 2", "1 - 2 - 3 == -4", "not 1 > 2", "3 > 2 >= 2 < 5",
		"True or False and False", "not (not False and False)", "(1 if False else 2 if True else 3) == 2",
	} {
		var b graph.Builder
		if n, err := Parse(&b, text, nil); n != b.Bool(true) {
			t.Errorf("%s is not true: %v", text, err)
		}
	}
}

func TestBadFormulasAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "ends too soon",
		"x + 1":                          "not a condition",
		"x < 1 # or so":                  `unexpected "#"`,
		"y < 1":                          `unexpected "y"`,
		"x ** 2 < 1":                     "unexpected",
		"(x < 1) + 1 < 2":                "a condition for a number",
		"sin(x, x) < 1":                  "no function",
		"(x < 1":                         "missing",
		strings.Repeat("(", 5000):        "nested too deeply",
		strings.Repeat("x", MaxLength+1): "longer than",
	} {
		if _, err := Parse(&graph.Builder{}, text, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: error %v, want %q", text, err, want)
		}
	}
}

func TestNamesThatCannotServeAreReplaced(t *testing.T) {
	for _, given := range [][]string{nil, {"x"}, {"x", "x"}, {"x", "step"}, {"x", "if"}, {"x", "x dot"}, {"x", "1"}} {
		if got := Names(given, 2); !slices.Equal(got, []string{"s0", "s1"}) {
			t.Errorf("Names(%q) = %q", given, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range samples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var b graph.Builder
		if n, err := Parse(&b, text, names); err == nil {
			roundTrip(t, &b, n)
		}
	})
}
