package cli

import (
	"strings"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/results"
)

func (p *page) sense(r *ringfence.SenseResult, promptOnly bool) {
	if promptOnly {
		p.each("%s", strings.Split(r.Summary, "\n")...)
		return
	}
	if r.Probed != nil {
		p.probed(r)
	} else {
		p.barcodeReading(r)
	}
	p.cloud(r)
	p.each("note\t%s", r.Notes...)
	if r.Subject != nil {
		p.engine(*r.Subject)
	}
	if r.Probed == nil {
		p.bars(r)
	}
}

func (p *page) probed(r *ringfence.SenseResult) {
	closure := map[results.Closure]string{
		results.ClosureProved:    "closure is proved",
		results.ClosureUnrefuted: "closure is unrefuted, and not proved",
		results.ClosureRefuted:   "a true trajectory passes through the loop of contacts",
		results.ClosureNone:      "the contacts that were found enclose nothing",
	}[r.Closure]
	if r.Contacts == 0 {
		closure = "the search met no contact"
	}
	p.line("%s: %s", phrase.Count(r.Holes, "hole"), closure)
	for _, hole := range r.Enclosures {
		side := "trajectories run inside it"
		if hole.Side == results.Outside {
			side = "seen from outside, where hollow and solid give the same contacts"
		}
		p.line("hole\tat %s, about %.3g from the nearest contact; %s", r.Position(hole.Place), hole.Radius, side)
	}
	p.each("proof\t%s", r.Proof)
	for _, o := range r.Openings {
		p.line("opening\t%s", r.OpeningText(o))
		p.route("  ", o.Witness.Start, o.Witness.Actions, o.Witness.Seed)
	}
	if r.Holes > 0 {
		p.line("resolution\tthe widest gap between contacts that it could be bridging is %.3g", r.Resolution.Gap)
	} else {
		p.line("resolution\tit bridges no gap")
	}
	if r.Resolution.Smallest > 0 {
		p.line("\ta loop under about %.2g across is too small for it to make out", r.Resolution.Smallest)
	}
	p.line("search\t%s from seed %d; only the reachable side of a fence is known", phrase.Count(r.Steps, "step"), r.Seed)
}

func (p *page) barcodeReading(r *ringfence.SenseResult) {
	if r.Threshold == nil {
		p.line("0 holes: a loop takes 4 distinct points, and there are too few")
		p.line("resolution\tnone")
		return
	}
	p.line("%s: of %s, counting those longer than %.3g",
		phrase.Count(r.Holes, "hole"), phrase.Count(len(r.Bars), "bar"), *r.Threshold)
	if r.Holes > 0 {
		p.line("resolution\tit bridges a gap of %.3g, and would take one of up to %.3g for closed",
			r.Resolution.Gap, r.Resolution.Limit)
	} else {
		p.line("resolution\tit bridges no gap, but in a cloud this size could take one of about %.3g for closed",
			r.Resolution.Limit)
	}
	if b := r.Bounds; b != nil {
		p.line("bounds\ta loop about %s is born in [%.3g, %.3g] and dies in [%.3g, %.3g], so reporting it is %s",
			r.Position(b.Center), b.Birth.Low, b.Birth.High, b.Death.Low, b.Death.High, b.Loop)
		p.line("\tthe widest gap spans %.2f radians, and one under about %.2f reads as closed", b.WidestAngles[0], b.BridgedAngle)
	}
	if r.Subject != nil {
		p.line("caution\tonly the reachable side of a fence is known")
	}
}

func (p *page) cloud(r *ringfence.SenseResult) {
	line := phrase.Count(r.Points, "point")
	if r.Subject != nil {
		line += " from " + phrase.Count(r.Contacts, "contact")
	} else if r.Points < r.Contacts {
		line += " of " + phrase.Number(r.Contacts)
	}
	if r.Clusters > 0 {
		line += ", in " + phrase.Count(r.Clusters, "cluster")
	}
	p.line("cloud\t%s", line)
	if r.Points > 0 {
		p.line("box\t%s", r.BoxText())
	}
}

func (p *page) bars(r *ringfence.SenseResult) {
	for i, bar := range r.Bars {
		if i == 0 {
			p.line("")
			p.line("birth\tdeath")
		}
		p.line("%.7g\t%.7g%s", bar[0], bar[1], phrase.When(i < r.Holes, "\thole"))
	}
}
