package ringfence

import (
	"fmt"

	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/results"
)

// This file puts results into words. It decides nothing.

func (r *AuditResult) summary() string {
	wrong := "the model is wrong within reach"
	switch r.Verdict {
	case Exact:
		return "the model is proved equal to the world on everything that any planner can reach" + r.Reach.caveat() + "."
	case Gauge:
		return "the model is wrong, but only where nothing can get to: within reach it is proved equal to the world" + r.Reach.caveat() + "."
	case Unrefuted:
		return "no error was found, but there is no proof that there is none."
	case Tolerable:
		contacts := 0
		for _, p := range r.Planners {
			contacts += p.Contacts
		}
		return fmt.Sprintf("%s, but that costs every competent planner less than %s of what planning gains (%s played).",
			wrong, phrase.Percent(r.MaxCost), phrase.Count(contacts, "contact"))
	case Costly:
		return "planning with this model " + r.Play.loses() + "."
	case Crashes:
		return "the model raises or gives an unusable result within reach, where the world does not."
	}
	if r.Play.Standing == results.Incompetent {
		return wrong + ", and the cost is unknown because even on the truth the best planner does not clearly beat " + floorWords + "."
	}
	return fmt.Sprintf("%s, and %s could not tell whether that costs more than %s of what planning gains.",
		wrong, phrase.Count(r.Play.Episodes, "episode"), phrase.Percent(r.MaxCost))
}

const floorWords = "the best play that needs no model"

// loses completes a sentence about a planner that is over the limit.
func (p *PlannerResult) loses() string {
	switch {
	case p.Measure == results.PlayCost:
		return "loses " + phrase.Percent(p.Cost.Value) + " of what planning gains over random play"
	case p.Loss.Value >= 1:
		return "loses all that planning gains over " + floorWords
	}
	return "loses " + phrase.Percent(p.Loss.Value) + " of what planning gains over " + floorWords
}

func (r *ReachResult) caveat() string {
	if r.Equality == Bits {
		return ", bit for bit"
	}
	return ", in exact arithmetic; rounding may still part the two, most of all within a hair of a boundary"
}

// Describe says in a sentence what the error is, and what the planners made of it.
func (e *Error) Describe() string {
	return "the model " + e.Kind.Describe() + map[string]string{
		"executed": ", and a planner played through the error",
		"imagined": "; a planner imagined the error but never played through it",
		"avoided":  "; no plan made with the model went through the error",
	}[e.Met]
}

// Standing says in a few words where one planner's cost lies against the limit.
func (r *AuditResult) Standing(p *PlannerResult) string {
	switch {
	case p.Crashes > 0:
		return phrase.Count(p.Crashes, "candidate") + " crashed"
	case p.Standing == results.Incompetent:
		return "not clearly above the floor"
	case r.Error == nil && r.Verdict != Costly:
		return "no error to cost"
	case p.Standing == results.Straddling:
		return "undecided"
	}
	return string(p.Standing)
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
