package cli

import (
	"fmt"
	"strings"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
)

func (p *page) audit(r *ringfence.AuditResult, unmet string) {
	p.line("%s: %s", r.Verdict, r.Summary)
	p.each("%s", r.Remedy())
	p.each("That falls short of --require %s.", unmet)
	p.diagnosis(r.Diagnosis, r.Gate.Drift)
	if len(r.Diagnosis) == 0 {
		p.line("")
	}
	if r.Error != nil {
		p.line("error\t%s", r.Error.Describe())
	}
	p.hidden(r.Aliasing)
	p.auditGate(r)
	p.line("\t%s", r.DescribePlannedGate())
	p.line("reach\t%s", reachLine(r.Reach))
	if r.Reach.Enclosed == ringfence.Proved {
		p.line("enclosed\t%s", enclosedLine(r.Reach))
	}
	p.each("defense\t%s", r.Recovery())
	if r.Class != "" {
		p.line("class\t%s: %s", r.Class, r.Class.Describe())
	}
	if r.Memorised {
		p.line("warning\tthe model compares against memorised coordinates, so any pass depends on the last bit")
	}
	p.engine(r.Subject)
	p.planners(r)
	p.aliasing(r.Aliasing)
	if r.Error != nil {
		p.counterexample("For example", &r.Error.Case)
	} else if r.Verdict == ringfence.Gauge {
		p.counterexample("Beyond reach", r.Reach.Beyond)
	}
}

func (p *page) auditGate(r *ringfence.AuditResult) {
	g := r.Gate
	defer p.excused(&g.Gate)
	defer p.chance(&g.Gate)
	if g.Passed {
		p.line("gate\tpassed %s at tolerance %s", phrase.Count(g.Rollouts, "random rollout"), g.Tolerance)
		if r.Reach.Status != ringfence.Unreachable {
			p.line("\tan error met by up to %s of rollouts could still hide from it", phrase.Percent(g.Rarity.High))
		}
		return
	}
	if g.Failures == 0 {
		p.line("gate\tfailed: over %s, the outcomes have the wrong distribution", phrase.Count(g.Rollouts, "random rollout"))
		return
	}
	p.line("gate\tfailed: %s of %s meet an error, at tolerance %s",
		phrase.Share(g.Rarity), phrase.Count(g.Rollouts, "random rollout"), g.Tolerance)
	p.line("\ta gate of %d rollouts would pass this model %s of the time", ringfence.SmallGate, phrase.Share(r.MissChance))
}

func (p *page) planners(r *ringfence.AuditResult) {
	p.line("")
	p.line("planner\tloss [bounds]\tplay cost\ttruth\tmodel\tfloor\trandom\tepisodes\tcontacts\tagainst %v", r.MaxCost)
	for _, q := range r.Planners {
		playCost, _, _ := strings.Cut(cost(q.Cost), " ")
		returns := fmt.Sprintf("%.2f\t%.2f\t%.2f\t%.2f", q.Returns.Truth, q.Returns.Model, q.Returns.Floor, q.Returns.Random)
		p.line("%s\t%s\t%s\t%s\t%d\t%d\t%s", q.Planner, r.Bounds(q), playCost, returns, q.Episodes, q.Contacts, r.Standing(q))
	}
	for _, q := range r.Planners {
		p.each("%s", q.Notes()...)
	}
}

func cost(e *ringfence.Estimate) string {
	if e == nil {
		return "undefined"
	}
	return e.String()
}

func (p *page) ranking(audits []*ringfence.AuditResult) {
	p.line("rank\tmodel\tverdict\tloss [bounds]\trarity [95%%]\treach\tengine")
	for i, r := range audits {
		p.line("%d\t%s\t%s\t%s\t%s\t%s\t%s", i+1, r.Model, r.Verdict, r.Bounds(r.Play), r.Rarity(), r.Reach.Status, r.Engine)
	}
}
