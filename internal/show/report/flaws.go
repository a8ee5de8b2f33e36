package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/results"
)

// A flaw is one of the diagnosis, as the page shows it.
type flaw struct {
	results.Flaw
	Heading      string
	Test, Remark string // when it shows
	Number       int    // of its line
	Card         int    // the number of its example, or 0
	Residuals    []residual
}

type residual struct {
	Name              string
	RMSE, Bias, Worst float64
}

// Of a wide state, so many components are named.
const maxNames = 8

var headings = map[results.Part]string{
	results.PartCrash: "A crash", results.PartLegal: "The legal actions", results.PartState: "The next state",
	results.PartReward: "The reward", results.PartTermination: "The ending", results.PartChance: "The random draws",
}

func (s *section) listFlaws() {
	for i, f := range s.Diagnosis.UsualFirst() {
		shown := flaw{Flaw: f, Heading: headings[f.Part], Number: *cmp.Or(f.Line, new(0))}
		shown.Test, shown.Remark = f.When()
		if len(f.Names) > maxNames {
			shown.Names = append(f.Names[:maxNames:maxNames], "…")
		}
		if s.Diagnosis.IsFarWorse(f) {
			shown.Heading = "Far worse than usual"
		}
		if i == 0 && f.Everywhere && (f.Part == results.PartState || f.Part == results.PartReward) {
			shown.Residuals = s.residuals()
		}
		s.Flaws = append(s.Flaws, shown)
	}
}

// residuals returns those of the gate, the largest first.
func (s *section) residuals() []residual {
	r, names := s.Gate.Residuals, append(slices.Clip(s.names.Next), "reward")
	rows := lists.Make(len(r.RMSE), func(j int) residual { return residual{names[j], r.RMSE[j], r.Bias[j], r.Worst[j]} })
	slices.SortStableFunc(rows, func(a, b residual) int { return cmp.Compare(b.RMSE, a.RMSE) })
	return rows[:min(len(rows), maxNames)]
}

// RepairCommand returns the command that may mend what no tried edit does, or nil.
func (s *section) RepairCommand() []string {
	unmended := func(f flaw) bool {
		return f.Edit == nil && f.Line != nil && !f.Everywhere && f.Part != results.PartLegal
	}
	if !slices.ContainsFunc(s.Flaws, unmended) {
		return nil
	}
	return slices.Concat([]string{"ringfence", "repair"}, s.Request.Shared, []string{"--output=mended.py", "--", s.Model})
}

// NextNames explains the first name in a condition that the model's source does not have, or is "".
func (s *section) NextNames() string {
	for _, f := range s.Flaws {
		for j, name := range s.names.Next {
			if strings.Contains(f.Test, name) {
				return name + " is state" + s.Request.World.Spec.State.Subscripts()[j] + " after the step, as the model gives it."
			}
		}
	}
	return ""
}
