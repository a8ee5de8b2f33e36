package cli

import (
	"strings"

	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/results"
)

// flawsShown is how many flaws the terminal has room for. The JSON has them all.
const flawsShown = 4

// diagnosis says what to change and where, as a paragraph for each flaw.
func (p *page) diagnosis(flaws results.Diagnosis, drift []results.Drift) {
	ordered := flaws.UsualFirst()
	for i, f := range ordered[:min(len(ordered), flawsShown)] {
		p.line("")
		label := "wrong"
		if flaws.IsFarWorse(f) {
			label = "far worse"
		}
		p.line("%s\t%s", label, f.What)
		condition, words := f.When()
		p.line("  when\t%s", strings.TrimSpace(condition+" "+words))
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
