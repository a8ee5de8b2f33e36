package repair

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/ringfence/ringfence/internal/base/linear"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/engine/load"
)

func TestConventions(t *testing.T) {
	models, err := txtar.ParseFile("testdata/conventions.txtar")
	if err != nil {
		t.Fatal(err)
	}
	w, _ := builtin(t, "ring:side=inside")
	for _, f := range models.Files {
		t.Run(f.Name, func(t *testing.T) {
			result := run(t, problem(w, string(f.Data), "portable")) // so it must still compile
			if !result.Passed {
				t.Fatal(result.Reason)
			}
			rest := strings.ReplaceAll(result.Text, "def free_", "def ")
			for line := range strings.Lines(string(f.Data)) {
				var kept bool
				if _, rest, kept = strings.Cut(rest, line); !kept {
					t.Fatalf("the line %q is lost from\n%s", line, result.Text)
				}
			}
			testenv.Python(t, "numpy")
			demandGate(t, w, result.Text, load.CPython, 8)
		})
	}
}

func TestTabsAndCarriageReturnsStay(t *testing.T) {
	w, model := cart.world(t, "x2 > 2.0"), strings.TrimSpace(cart.model("x2 < -2.0 * v2"))
	clean := mend(t, w, model).Text
	demand(t, clean, "# if x2 < -2.0")
	for _, newline := range []string{"\r\n", "\r"} {
		save := strings.NewReplacer("#     ", "# \t", "    ", "\t", "\n", newline).Replace
		if text := mend(t, w, save(model)).Text; text != save(clean) {
			t.Errorf("got %q, want %q", text, save(clean))
		}
	}
}

func TestModelThatNeedsCPython(t *testing.T) {
	testenv.Python(t)
	w := cart.world(t, "if x2 >= 1.25: return [1.25, 0.0]")
	p := problem(w, cart.model(`if eval("x2 < -1.0"): return [x, 0.0]`), "")
	p.Rollouts, p.SearchSteps = 20, 5000
	demand(t, run(t, p).Text, "# if eval", "if x >= 1.25:")
}

var corpusSize = flag.Int("corpus", 4, "how many of the corpus's failing ring programs to repair")

func TestCorpus(t *testing.T) {
	failing := slices.DeleteFunc(testenv.Corpus(t), func(a testenv.Artifact) bool {
		return a.Failures == nil || *a.Failures == 0 || !strings.HasPrefix(a.World, "ring")
	})
	for _, p := range linear.Spread(failing, *corpusSize) {
		t.Run(p.ID, func(t *testing.T) {
			w, _ := builtin(t, p.World)
			mend(t, w, p.Code)
		})
	}
}
