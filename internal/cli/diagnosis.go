package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/results"
)

// flawsShown is how many flaws the terminal has room for. The JSON has them all.
const flawsShown = 4

// diagnosis says what to change and where, as a paragraph for each flaw. The usual error leads,
// since the others are measured against it.
func (p *page) diagnosis(flaws results.Diagnosis, drift []results.Drift) {
	usual := func(f results.Flaw) bool { return f.Everywhere }
	ordered := slices.DeleteFunc(slices.Clone(flaws), func(f results.Flaw) bool { return !usual(f) })
	ordered = append(ordered, slices.DeleteFunc(slices.Clone(flaws), usual)...)
	for i, f := range ordered[:min(len(ordered), flawsShown)] {
		p.line("")
		label := "wrong"
		if ordered[0].Everywhere && !f.Everywhere && f.Part == ordered[0].Part {
			label = "far worse"
		}
		p.line("%s\t%s", label, f.What)
		p.line("  when\t%s", occasion(f))
		if f.Line != nil {
			p.line("  line %d\t%s", *f.Line, strings.ReplaceAll(f.Code, "\t", " "))
		}
		if f.Edit != nil {
			p.line("  tried\t%s, which mends every such failure examined", f.Edit.What)
		}
		if last := len(drift) - 1; i == 0 && f.Everywhere && f.Part == results.PartState && last > 0 {
			p.line("  drift\t%.2g from the true state after 1 step, and %.2g after %d on its own predictions",
				drift[0].Distance.Value, drift[last].Distance.Value, drift[last].Steps)
		}
		if len(flaws) > 1 && f.Part != results.PartChance {
			p.line("  share\t%s of the failures", phrase.Percent(f.Share))
		}
	}
	if more := len(flaws) - flawsShown; more > 0 {
		p.line("and\t%s more, in --json", phrase.Count(more, "flaw"))
	}
	if len(flaws) > 0 {
		p.line("")
	}
}

func occasion(f results.Flaw) string {
	switch {
	case f.Everywhere && f.Precision >= 0.9:
		return "in nearly every step"
	case f.Condition == results.Always:
		return "no short condition tells these steps from the others"
	case min(f.Precision, f.Recall) < 0.95:
		return fmt.Sprintf("%s (roughly: %.0f%% of such steps seen fail, which is %.0f%% of these failures)",
			f.Condition, 100*f.Precision, 100*f.Recall)
	}
	return f.Condition
}
