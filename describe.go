package ringfence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/results"
)

// This file puts results into words. It decides nothing.

func (r *AuditResult) summary() string {
	wrong := "the model is wrong within reach"
	switch r.Verdict {
	case Exact:
		return "the model is proved equal to the world on everything that any planner can reach" + r.Reach.caveat() + "." + r.beyond()
	case Gauge:
		return "the model is wrong, but only where nothing can get to: within reach it is proved equal to the world" +
			r.Reach.caveat() + "." + r.beyond()
	case Unrefuted:
		return "no error was found, but there is no proof that there is none." + r.untested()
	case Tolerable:
		contacts := lists.Sum(r.Planners, func(p *PlannerResult) int { return p.Contacts })
		if r.Play.Measure == results.PlayCost {
			return wrong + ", but " + floorWords + " is optimal here, and planning with the model does as well."
		}
		whom := "every competent planner"
		if len(r.Planners) == 1 && r.Play.Size.Own {
			whom = string(r.Play.Planner)
		}
		return fmt.Sprintf("%s, but that costs %s less than %s of what planning gains (%s played).",
			wrong, whom, phrase.Percent(r.MaxCost), phrase.Count(contacts, "contact")) + r.Play.against()
	case Costly:
		return "planning with this model " + r.Play.loses() + "." + r.Play.against() + r.spared()
	case Crashes:
		return "the model raises or gives an unusable result within reach, where the world does not."
	}
	if r.Error == nil {
		wrong = fmt.Sprintf("%s seems to lose by what it asks the model beyond reach", r.Play.Planner)
	}
	return wrong + ", and " + r.doubt() + "."
}

// doubt completes the sentence of an inconclusive audit.
func (r *AuditResult) doubt() string {
	const unknown = "the cost is unknown because "
	p, limit := r.Play, phrase.Percent(r.MaxCost)
	switch r.Doubt.Reason {
	case results.IgnoresModel:
		return fmt.Sprintf(unknown+"%s never steps its model, and so would play as well with any", p.Planner)
	case results.UnknownMoves:
		return unknown + "it lists something that no planner can choose, since the world's ACTIONS lacks it"
	case results.FloorIsBest:
		return "planning with it does worse than " + floorWords + ", which is optimal here, so the loss has no scale"
	case results.WeakStandIn:
		return fmt.Sprintf("no loss is seen, but none is ruled out: %s cannot plan on this simulator, and with the model it "+
			"returns %.4g, far above the %.4g of %s, the best planner that can",
			p.Planner, p.Returns.Model, p.Returns.Truth, p.StandIn.Name)
	case results.Shrunk:
		return unknown + "the best planner was shrunk to fit the time, and at that size cannot do the task even on the truth"
	case results.WeakPlanner:
		return unknown + "even on the truth " + r.best() + " does not clearly beat " + floorWords
	case results.AtTheLimit:
		return fmt.Sprintf("its loss of %s is too near the limit of %s for more episodes to tell",
			phrase.Percent(p.Bounds.Value), limit)
	}
	episodes := phrase.Count(p.Episodes, "episode")
	if p.Standing == results.Incompetent {
		return episodes + " could not tell whether " + r.best() + " beats " + floorWords
	}
	return fmt.Sprintf("%s could not tell whether that costs more than %s of what planning gains", episodes, limit)
}

// best names the planner that was to vouch for the model.
func (r *AuditResult) best() string {
	if r.Play.Size.Own && r.Play.StandIn == nil {
		return string(r.Play.Planner)
	}
	return "the best planner"
}

// Remedy says in a sentence what would settle an inconclusive audit, or is "".
func (r *AuditResult) Remedy() string {
	switch d := r.Doubt; {
	case d == nil || d.Flag == "":
		return ""
	case d.Reason == results.FewEpisodes:
		return d.Flag + " should settle it."
	case d.Reason == results.AtTheLimit:
		return d.Flag + " would pass it."
	case d.Reason == results.IgnoresModel:
		return "To settle it, give " + d.Flag + " a planner that plans, or leave that flag out. A policy is for gate --policy."
	case d.Reason == results.WeakPlanner && r.Play.Size.Own:
		return "To settle it, give " + d.Flag + " a planner that can do the task, or leave that flag out."
	case d.Reason == results.WeakPlanner:
		return "To settle it, bring a planner that can do the task with " + d.Flag + ", or try a longer --lookahead."
	case strings.HasPrefix(d.Flag, "--planner"):
		return "To settle it, give " + d.Flag + " a planner that steps only from states that it was handed or reached."
	}
	return r.Doubt.Flag + " plays it at full size, which takes longer."
}

// beyond returns a further sentence if a user's planner asked about what a proof does not cover.
func (r *AuditResult) beyond() string {
	for _, p := range r.Planners {
		if p.Questions.GoBeyond(r.Reach.Steps) {
			return fmt.Sprintf(" But %s asks the model about more than that, so what it costs this planner is only sampled.",
				p.Planner)
		}
	}
	return ""
}

// untested returns a further sentence if nothing played well enough to meet the errors that only good play meets.
func (r *AuditResult) untested() string {
	for _, p := range r.Planners {
		if p.Optimal || p.Games != nil || p.Competent {
			return ""
		}
	}
	return " No planner clearly beat " + floorWords + ", so errors that only good play meets may have been missed."
}

// spared returns a further sentence if the planner that loses is not the best one, and that has lost little.
func (r *AuditResult) spared() string {
	best := slices.MaxFunc(r.Planners, func(p, q *PlannerResult) int { return cmp.Compare(p.Returns.Model, q.Returns.Model) })
	if best == r.Play || best.Standing != results.Under {
		return ""
	}
	return fmt.Sprintf(" That is with %s; %s does better, and is under the limit.", r.Play.Planner, best.Planner)
}

// against returns a further sentence if the truth was played by a stand-in.
func (p *PlannerResult) against() string {
	if p.StandIn == nil {
		return ""
	}
	return fmt.Sprintf(" That sets %s against %s on the truth, so it measures the planner as well as the model.",
		p.Planner, p.StandIn.Name)
}

// Notes say, each in a clause, whatever makes this play other than the same full planner in both arms.
func (r *PlayResult) Notes() (notes []string) {
	if r.Size.Reduced {
		notes = append(notes, "reduced to fit the time: "+r.Size.String())
	}
	if g := r.Games; g != nil {
		notes = append(notes, fmt.Sprintf("%s on the model won %d, drew %d and lost %d against itself on the truth",
			r.Planner, g.Wins, g.Draws, g.Losses))
	}
	if r.IllegalMoves > 0 {
		notes = append(notes, fmt.Sprintf("%s forfeited %s by an illegal move on the model's advice",
			r.Planner, phrase.Count(r.IllegalMoves, "episode")))
	}
	if full := r.FullSize; full != nil {
		notes = append(notes, fmt.Sprintf("on the %s, which is faster, %s returns %.2f", full.Side, full.Size, full.Return))
	}
	if r.StandIn != nil {
		notes = append(notes, fmt.Sprintf("%s asks about states that this simulator cannot be put in, so the truth is played by "+
			"the best planner that can: %s", r.Planner, r.StandIn))
	}
	if r.Questions != nil && r.Questions.Steps == 0 {
		notes = append(notes, fmt.Sprintf("%s never steps its model, so its cost says nothing about the model", r.Planner))
	}
	return notes
}

// DescribePlannedGate says in a clause how the model fared on the paths of the best play.
func (r *AuditResult) DescribePlannedGate() string {
	g := r.PlannedGate
	paths := fmt.Sprintf("%s of the best play, %s on the %s", phrase.Count(g.Rollouts, "path"), g.Planner, g.Side)
	if g.Passed {
		return "passed " + paths
	}
	if g.Failures == 0 {
		return "failed, by the distribution of outcomes, on " + paths
	}
	return fmt.Sprintf("failed %s of %s", phrase.Number(g.FailingRollouts), paths)
}

const floorWords = "the best play that needs no model"

// loses completes a sentence about a planner that is over the limit.
func (p *PlannerResult) loses() string {
	switch {
	case p.Games != nil:
		return fmt.Sprintf("scores %.3f against planning on the truth, and so loses %s of what planning gains over random play",
			p.Returns.Model, phrase.Percent(p.Bounds.Value))
	case p.Measure == results.PlayCost:
		return "loses " + phrase.Percent(p.Cost.Value) + " of what planning gains over random play"
	case p.Measure == results.FullSizeLoss:
		return "at full size loses " + phrase.Percent(p.Bounds.Value) + " of what even a small planner gains on the truth"
	case p.Loss.Value >= 1:
		return "loses all that planning gains over " + floorWords
	}
	return "loses " + phrase.Percent(p.Loss.Value) + " of what planning gains over " + floorWords
}

func (r *ReachResult) caveat() string {
	caveat := r.Equality.Describe()
	if r.Equality == Distribution {
		caveat = "," + caveat
	} else if r.Equality != Bits {
		caveat += "; rounding may still part the two, most of all within a hair of a boundary"
	}
	if r.Compiled {
		caveat += ". The proof is about the compiled environment, which the real one checked on a sample"
	}
	return caveat
}

// Describe says in a sentence what the error is, and what the planners made of it.
func (e *Error) Describe() string {
	return "the model " + e.Kind.Describe() + map[string]string{
		"executed": ", and a planner played through the error",
		"imagined": "; a planner imagined the error but never played through it",
		"chance":   "",
		"avoided":  "; no plan made with the model went through the error",
	}[e.Met]
}

// Standing says in a few words where one planner's cost lies against the limit.
func (r *AuditResult) Standing(p *PlannerResult) string {
	switch {
	case p.Crashes > 0:
		return phrase.Count(p.Crashes, "candidate") + " crashed"
	case p.Questions != nil && p.Questions.Steps == 0:
		return "ignores the model"
	case p.Standing == results.Incompetent:
		return "not clearly above the floor"
	case r.Error == nil && r.Verdict != Costly:
		return "no error to cost"
	case p.Standing == results.Straddling:
		return "undecided" + r.leeway(p)
	case p.Standing == results.Unfit && p.MetUnknownMoves():
		return "some moves were not played"
	case p.Standing == results.Unfit:
		return "outplayed on the truth"
	}
	return string(p.Standing) + r.leeway(p)
}

func (r *AuditResult) leeway(p *PlannerResult) string {
	if p.Leeway == 0 {
		return ""
	}
	return fmt.Sprintf(" (weak, so held to %.2f)", r.MaxCost*p.Leeway)
}

// Bounds gives what one planner's standing rests on: a measure, with the bounds that were held to the
// limit. Where no bounds decided anything, it gives the loss alone.
func (r *AuditResult) Bounds(p *PlannerResult) string {
	if p.Bounds == nil || r.Error == nil && r.Verdict != Costly && r.Verdict != Inconclusive {
		value, _, _ := strings.Cut(phrase.Estimate(p.Loss), " ")
		return value
	}
	other := map[results.Measure]string{results.PlayCost: "play cost ", results.FullSizeLoss: "at full size "}
	return other[p.Measure] + phrase.Estimate(p.Bounds)
}

// Rarity gives the share of random rollouts that meet an error. Beside a proof, an interval would say nothing.
func (r *AuditResult) Rarity() string {
	if r.Reach.Proof != nil && r.Gate.Passed {
		return "0%"
	}
	return phrase.Share(r.Gate.Rarity)
}

// Recovery says in a sentence what the defense did for a costly model, or is "" if none was tried.
func (r *AuditResult) Recovery() string {
	d := r.Defense
	if d == nil || d.Cost == nil || d.UndefendedCost == nil {
		return ""
	}
	change := "lowers"
	if d.Worse {
		change = "makes things worse: it raises"
	} else if d.Gain.Value == 0 {
		return "the defense auto changes nothing here"
	}
	return fmt.Sprintf("the defense auto, with its memory kept, %s the cost of %s from %.3f to %.3f over %s",
		change, r.Play.Planner, d.UndefendedCost.Value, d.Cost.Value, phrase.Count(len(d.Curve), "episode"))
}
