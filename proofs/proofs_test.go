package proofs

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
)

// Lean accepts a theorem that rests on sorry or on a new axiom, so the test asks what each rests on.
func TestLeanChecksEveryTheorem(t *testing.T) {
	lean := testenv.Program(t, "lean")
	text, err := os.ReadFile("Ringfence.lean")
	if err != nil {
		t.Fatal(err)
	}
	theorems := regexp.MustCompile(`(?m)^theorem (\w+)`).FindAllSubmatch(text, -1)
	for _, theorem := range theorems {
		text = fmt.Appendf(text, "#print axioms Ringfence.%s\n", theorem[1])
	}
	cmd := exec.CommandContext(t.Context(), lean, "--stdin", "-DwarningAsError=true", "-DautoImplicit=false")
	cmd.Stdin = strings.NewReader(string(text))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	reports := regexp.MustCompile(`'Ringfence\.(\w+)' (?:does not depend on any axioms|depends on axioms: \[([^\]]*)\])`).FindAllStringSubmatch(string(out), -1)
	var checked []string
	for _, report := range reports {
		checked = append(checked, report[1])
		for _, axiom := range strings.Fields(strings.ReplaceAll(report[2], ",", " ")) {
			if !slices.Contains([]string{"propext", "Quot.sound", "Classical.choice"}, axiom) {
				t.Errorf("%s rests on the axiom %s", report[1], axiom)
			}
		}
	}
	for _, name := range []string{"agrees_on_reachable", "gate_passes", "plays_identically", "never_enters", "never_leaves"} {
		if !slices.Contains(checked, name) || len(checked) != len(theorems) {
			t.Errorf("Lean did not report on %s, or on every theorem:\n%s", name, out)
		}
	}
}
