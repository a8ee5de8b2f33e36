package campaign

import (
	"cmp"
	"fmt"

	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/results"
)

// An Analysis reads the results by the registered design, whatever the campaign file now says.
type Analysis struct {
	Test
	Design        string `json:"design"` // the registered hash
	PreRegistered bool   `json:"pre_registered"`
	// Changed means that the campaign is no longer the registered design, or that its cells were run
	// again because something that they depend on changed.
	Changed     bool  `json:"design_changed"`
	Exploratory *Test `json:"exploratory,omitempty"` // by the changed design
}

// A Test is the exact sign test on the pairs whose two outcomes differ.
type Test struct {
	Pairs      int              `json:"pairs"`
	Unusable   int              `json:"unusable"` // pairs with a missing or failed cell, or without the field
	Discordant int              `json:"discordant"`
	Toward     int              `json:"toward"`    // the treated cell alone has the outcome
	Against    int              `json:"against"`   // the other alone has it
	P          float64          `json:"p"`         // two-sided
	Share      results.Estimate `json:"share"`     // Toward of Discordant, with the Clopper–Pearson interval
	Supported  *bool            `json:"supported"` // nil until every pair is usable
	Conclusion string           `json:"conclusion"`
}

func (s store) analyse(design, registered *Design) (*Analysis, error) {
	if registered == nil {
		return nil, nil
	}
	a := &Analysis{Design: registered.Hash, PreRegistered: !registered.Late}
	a.Changed = design == nil || design.Hash != registered.Hash
	test, err := registered.test(func(hash string) (*Record, error) {
		record, superseded, err := s.readFirst(hash)
		a.Changed = a.Changed || superseded
		return record, err
	})
	a.Test = test
	if err == nil && a.Changed && design != nil {
		test, err = design.test(s.read)
		a.Exploratory = &test
	}
	return a, err
}

func (d *Design) test(read func(hash string) (*Record, error)) (Test, error) {
	t := Test{Pairs: len(d.Pairs)}
	for _, pair := range d.Pairs {
		first, err1 := read(pair[0])
		second, err2 := read(pair[1])
		if err := cmp.Or(err1, err2); err != nil {
			return t, err
		}
		switch treated, control, usable := d.Comparison.outcomes(first, second); {
		case !usable:
			t.Unusable++
		case treated && !control:
			t.Toward++
		case control && !treated:
			t.Against++
		}
	}
	t.decide(d.Comparison)
	return t, nil
}

func (c *Comparison) outcomes(first, second *Record) (treated, control, usable bool) {
	if first == nil || second == nil {
		return false, false, false
	}
	if c.Treated != nil {
		a, knownA := c.Treated.holds(first)
		b, knownB := c.Treated.holds(second)
		if !knownA || !knownB || a == b {
			return false, false, false
		}
		if b {
			first, second = second, first
		}
	}
	treated, known1 := c.Outcome.holds(first)
	control, known2 := cmp.Or(c.Control, c.Outcome).holds(second)
	return treated, control, known1 && known2
}

func (t *Test) decide(c *Comparison) {
	t.Discordant = t.Toward + t.Against
	t.P, t.Share = stats.SignTest(t.Toward, t.Discordant), stats.ClopperPearson(t.Toward, t.Discordant)
	if t.Unusable > 0 {
		t.Conclusion = fmt.Sprintf("No conclusion: %s of %s lack a result or the field %q.",
			phrase.Number(t.Unusable), phrase.Count(t.Pairs, "pair"), c.Outcome.Field)
		return
	}
	asExpected := c.Expect == "either" || (c.Expect == "more") == (t.Toward > t.Against)
	t.Supported = new(t.P < c.Alpha && asExpected)
	switch {
	case *t.Supported:
		t.Conclusion = fmt.Sprintf("p = %.3g is under the registered %v. %s", t.P, c.Alpha, c.IfSupported)
	case t.P < c.Alpha:
		t.Conclusion = fmt.Sprintf("p = %.3g, but against the registered direction. %s", t.P, c.Otherwise)
	default:
		t.Conclusion = fmt.Sprintf("p = %.3g is not under the registered %v. %s", t.P, c.Alpha, c.Otherwise)
	}
}

// Lines says it all in words.
func (a *Analysis) Lines() []string {
	counts := func(t *Test) string {
		return fmt.Sprintf("%s of %s are discordant: %d toward the treatment and %d against, a share of %s.",
			phrase.Number(t.Discordant), phrase.Count(t.Pairs, "pair"), t.Toward, t.Against, t.Share)
	}
	frozen := fmt.Sprintf("The design %.12s was frozen before its first result.", a.Design)
	lines := []string{frozen, counts(&a.Test), a.Conclusion}
	if !a.PreRegistered {
		lines[0] = fmt.Sprintf("NOT PRE-REGISTERED: the design %.12s was declared after some of its results existed.", a.Design)
	}
	if a.Changed {
		lines = append(lines, "DESIGN CHANGED since it was frozen. The conclusion above is by the frozen design and its cells.")
	}
	if t := a.Exploratory; t != nil {
		lines = append(lines, fmt.Sprintf("By the changed design, as exploration only: %s p = %.3g.", counts(t), t.P))
	}
	return lines
}
