package campaign

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ringfence/ringfence/internal/base/source"
)

// A Comparison is a paired test of a yes-or-no outcome, with its decision rule.
type Comparison struct {
	// Over is an axis with two values. Cells that differ only there form a pair, and the first
	// value is the treatment. Without it, each cell is paired with itself, Outcome against Control.
	Over    string     `json:"over,omitempty"`
	Outcome *Predicate `json:"outcome"`
	Control *Predicate `json:"control,omitempty"`
	// Treated, if set, picks the treated cell of each pair by its result.
	Treated *Predicate `json:"treated,omitempty"`

	Alpha  float64 `json:"alpha"`
	Expect string  `json:"expect"` // the treatment gives the outcome "more" often, "less", or "either"

	IfSupported string `json:"if_supported"`
	Otherwise   string `json:"otherwise"`
}

// A Predicate asks a question of one field of a result. With no test, it asks whether it is true.
type Predicate struct {
	Field string   `json:"field"`
	In    []string `json:"in,omitempty"`
	Above *float64 `json:"above,omitempty"`
	Below *float64 `json:"below,omitempty"`
}

// holds answers the question, if the result has the field in a form that the question fits.
func (p *Predicate) holds(r *Record) (yes, known bool) {
	value := lookup(r.Result, p.Field)
	switch {
	case p.In != nil:
		return slices.Contains(p.In, spell(value)), value.Exists()
	case p.Above != nil || p.Below != nil:
		return (p.Above == nil || value.Num > *p.Above) && (p.Below == nil || value.Num < *p.Below), value.Type == gjson.Number
	}
	return value.Type == gjson.True, value.IsBool()
}

var expectations = []string{"more", "less", "either"}

func (c *Campaign) readComparison(e entry) (*Comparison, error) {
	cmp := &Comparison{Expect: "either", IfSupported: "The outcome depends on the treatment.",
		Otherwise: "No dependence was shown."}
	var alpha *float64
	err := e.read(schema{
		"over": text(&cmp.Over), "alpha": number(&alpha), "expect": text(&cmp.Expect),
		"outcome": predicate(&cmp.Outcome), "control": predicate(&cmp.Control), "treated": predicate(&cmp.Treated),
		"if_supported": text(&cmp.IfSupported), "otherwise": text(&cmp.Otherwise),
	}, nil)
	switch {
	case err != nil:
		return nil, err
	case cmp.Outcome == nil:
		return nil, e.errorf(`a comparison needs an outcome, such as outcome = {field = "passed"}`)
	case alpha == nil || *alpha <= 0 || *alpha >= 1:
		return nil, e.errorf("a comparison needs its decision rule: alpha, between 0 and 1")
	case !slices.Contains(expectations, cmp.Expect):
		return nil, e.errorf("expect must be one of %s", strings.Join(expectations, ", "))
	case (cmp.Over == "") == (cmp.Control == nil), cmp.Over == "" && cmp.Treated != nil:
		return nil, e.errorf("a comparison pairs cells over an axis (over, and optionally treated), " +
			"or two fields of each cell (control)")
	}
	cmp.Alpha = *alpha
	for i := 0; cmp.Over != "" && i < len(c.Grids); i++ {
		g := &c.Grids[i]
		if k := g.axis(cmp.Over); k < 0 {
			return nil, e.errorf("over: %w", source.Unknown("axis", cmp.Over, g.names()))
		} else if len(g.Axes[k].Values) != 2 {
			return nil, at(c.File, g.Axes[k].line, errNotTwo)
		}
	}
	return cmp, nil
}

var errNotTwo = errors.New("the comparison pairs cells over this axis, so it needs exactly two values")

func predicate(dst **Predicate) func(entry) error {
	return func(e entry) error {
		p := &Predicate{}
		*dst = p
		keys := schema{"field": text(&p.Field), "above": number(&p.Above), "below": number(&p.Below), "in": texts(&p.In)}
		err := e.read(keys, nil)
		if err == nil && (p.Field == "" || p.In != nil && (p.Above != nil || p.Below != nil)) {
			return e.errorf("%s needs a field, and at most one kind of test: in, or above and below", e.name)
		}
		return err
	}
}
