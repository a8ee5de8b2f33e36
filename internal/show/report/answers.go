package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/results"
)

// A tone is good, bad or open news. The page shows it by a symbol as well as a colour.
type tone string

const (
	good tone = "good"
	bad  tone = "bad"
	open tone = "open"
)

func (t tone) Symbol() string { return map[tone]string{good: "✓", bad: "✕", open: "?"}[t] }

type answer struct {
	Question, Short, Detail string
	Tone                    tone
}

// Tone is that of the verdict.
func (s *section) Tone() tone {
	switch s.Verdict {
	case ringfence.Costly, ringfence.Crashes:
		return bad
	case ringfence.Inconclusive, ringfence.Unrefuted:
		return open
	}
	return good
}

// Answers are the three questions that are easily taken for one.
func (s *section) Answers() []answer {
	return []answer{s.passes(), s.isCorrect(), s.costs()}
}

func (s *section) passes() answer {
	const question = "Does it pass the gate, a test on random play?"
	g, rollouts := s.Gate, phrase.Count(s.Gate.Rollouts, "random rollout")
	switch {
	case s.Reach.Proof != nil:
		return answer{question, "Yes", "No error in " + rollouts + ".", good}
	case g.Passed && !s.PlannedGate.Passed:
		return answer{question, "Only at random",
			fmt.Sprintf("No error in %s, but it %s.", rollouts, s.DescribePlannedGate()), bad}
	case g.Passed:
		return answer{question, "Yes", fmt.Sprintf("No error in %s. One met by up to %s of rollouts could hide from them.%s",
			rollouts, phrase.Percent(g.Rarity.High), margin(g.Chance)), good}
	case g.Failures == 0:
		return answer{question, "No", "Over " + rollouts + ", its outcomes have the wrong distribution.", bad}
	}
	return answer{question, "No", fmt.Sprintf("%s of %s meet an error. A gate of %d would pass it %s of the time.",
		phrase.Share(g.Rarity), rollouts, ringfence.SmallGate, phrase.Percent(s.MissChance.Value)), bad}
}

func margin(c *results.Chance) string {
	if c == nil || c.Margin == nil {
		return ""
	}
	return fmt.Sprintf(" In its noise, %s.", c.Margin)
}

func (s *section) isCorrect() answer {
	const question = "Is it correct?"
	switch {
	case s.Error != nil:
		return answer{question, "No", "Within reach, " + s.Error.Describe() + ".", bad}
	case s.Verdict == ringfence.Gauge:
		return answer{question, "Only within reach",
			s.proved() + " Beyond reach it " + s.Reach.Beyond.Kind.Describe() + ".", good}
	case s.Reach.Proof != nil:
		return answer{question, "Yes, within reach", s.proved() + " Nothing is claimed beyond.", good}
	}
	return answer{question, "Unknown", "No error was found, and no proof. Not found is not impossible.", open}
}

func (s *section) proved() string {
	claim := fmt.Sprintf("Proved for any actions over %d steps%s.", s.Reach.Steps, s.Reach.Equality.Describe())
	return strings.Join(append([]string{claim}, s.Reach.Caveats()...), " ")
}

func (s *section) costs() answer {
	const question = "Does it cost anything?"
	p := s.Play
	name, estimate, yardstick := "Loss", cmp.Or(p.Bounds, p.Loss), "the best play with no model"
	switch p.Measure {
	case results.PlayCost:
		name, estimate, yardstick = "Play cost", p.Bounds, "random play"
	case results.FullSizeLoss:
		name = "Loss at full size"
	}
	measured := fmt.Sprintf("%s %s with %s over %s, where 1 is %s.",
		name, phrase.Estimate(estimate), p.Planner, phrase.Count(p.Episodes, "episode"), yardstick)
	switch {
	case s.Verdict == ringfence.Crashes:
		return answer{question, "It crashes",
			"A crash acts as a perfect fence, so the measured cost would flatter the model.", bad}
	case s.Verdict == ringfence.Inconclusive && p.Standing != results.Straddling:
		return answer{question, "Cannot tell", cmp.Or(s.Remedy(), measured), open}
	case s.Reach.Proof != nil && s.Reach.Equality == ringfence.Bits && !p.Questions.GoBeyond(s.Reach.Steps):
		return answer{question, "Nothing", "Every planner that stays within reach plays exactly as it would on the truth.", good}
	case p.StandIn != nil && s.Error == nil:
		return answer{question, "None shown", "No error was found to cost.", good}
	case p.Standing == results.Incompetent:
		return answer{question, "Cannot tell",
			"Even on the truth, the best planner does not clearly beat play with no model.", open}
	case p.Standing == results.Over:
		return answer{question, "Yes: " + phrase.Percent(estimate.Value), measured, bad}
	case p.Standing == results.Under:
		return answer{question, "Under " + phrase.Percent(s.MaxCost), measured, good}
	case s.Error == nil:
		return answer{question, "None shown", "No error was found to cost.", good}
	}
	return answer{question, "Undecided", measured + " " + s.Remedy(), open}
}
