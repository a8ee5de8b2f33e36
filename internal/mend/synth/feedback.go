package synth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/results"
)

// maxPairs is how many close pairs one flaw shows.
const maxPairs = 3

// A briefing words what is wrong with one version, and shows no transition twice.
type briefing struct {
	writer
	seen  map[string]bool
	shown []results.Case
}

// feedback returns the evidence of earlier prompts that would else be lost, and what is wrong with a version.
func (l *Loop) feedback(w writer, examples []results.Case, v *version) (earlier, wrong string) {
	_, room := evidence(l.Guidance)
	b := &briefing{writer: w, seen: map[string]bool{}}
	wrong = fmt.Sprintf("# What is wrong with attempt %d\n", v.Turn+1)
	counted := fmt.Sprintf("It is wrong on %d of %d random transitions", v.Gate.Failures, v.Gate.Transitions)
	switch {
	case v.Error != "":
		wrong += v.Error
	case l.Paper:
		wrong += cmp.Or(w.failures(counted+", such as:", linear.Spread(v.Gate.Counterexamples, room)), "Random actions show no error.")
	default:
		wrong += counted + "." + b.flaws(v, room)
	}

	for _, c := range examples {
		isNew(b.seen, c)
	}
	isUnseen := func(c results.Case) bool { return isNew(b.seen, c) }
	kept := lists.Map(l.shown, func(cases []results.Case) []results.Case { return lists.Keep(cases, isUnseen) })
	l.shown = append(l.shown, b.shown)
	return w.transitions("# Real transitions that earlier attempts got wrong, or that lie beside those", draw(kept, 3*room)), wrong
}

func (b *briefing) flaws(v *version, room int) (text string) {
	if v.Fitted != nil {
		text += " Some numbers in the module above are no longer yours: they were fitted to the data, so keep them."
	}
	for i, f := range v.diagnosis {
		text += fmt.Sprintf("\n\n## Flaw %d: %s\n%s", i+1, shorten(f.What), b.flaw(f, len(v.diagnosis) > 1, room/len(v.diagnosis)))
	}
	if len(v.diagnosis) == 0 { // such as an error that only the listing of outcomes shows
		return text + "\n" + b.failures("These are wrong:", b.fresh(slices.Concat(v.refuted, v.Gate.Counterexamples), room))
	}
	return text + "\n\n" + b.failures("A planner, and a search for errors, also led to these:", b.fresh(v.refuted, room/4))
}

func (b *briefing) flaw(f results.Flaw, isOneOfMany bool, room int) string {
	condition, remark := f.When()
	lines := []string{"When: " + strings.TrimSpace(condition+" "+remark)}
	if condition != "" {
		lines[0] += ". That is a fit to samples, with rounded numbers; next_ means the state that your module gives."
	}
	if isOneOfMany {
		lines = append(lines, "Share of the failures: "+phrase.Percent(f.Share))
	}
	if f.Line != nil {
		lines = append(lines, fmt.Sprintf("Your line %d: %s", *f.Line, shorten(f.Code)))
	}
	for _, pair := range linear.Spread(f.Evidence.Pairs, min(maxPairs, max(1, room/3))) {
		if wrong := b.fresh(pair[:1], 1); wrong != nil {
			isNew(b.seen, pair[1])
			b.shown, room = append(b.shown, pair[1]), room-2
			lines = append(lines, b.failures("On one side of its boundary:", wrong), b.transitions("and just across it:", pair[1:]))
		}
	}
	cases := b.fresh(append([]results.Case{f.Example}, f.Evidence.Failures...), max(1, room))
	return strings.Join(append(lines, b.failures("Such as:", cases)), "\n")
}

// fresh returns up to m of the cases that this prompt has not shown yet.
func (b *briefing) fresh(cases []results.Case, m int) (chosen []results.Case) {
	for _, c := range slices.Concat(linear.Spread(cases, m), cases) {
		if len(chosen) < m && isNew(b.seen, c) {
			chosen = append(chosen, c)
			if c.Expected.Next != nil {
				b.shown = append(b.shown, c)
			}
		}
	}
	return chosen
}
