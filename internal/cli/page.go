package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/results"
)

// A page is text for a terminal. A tab separates cells, which line up over consecutive lines.
type page struct{ table *tabwriter.Writer }

func (p *page) line(format string, args ...any) {
	fmt.Fprintln(p.table, printable(fmt.Sprintf(format, args...)))
}

// each gives a line to every text that is not empty.
func (p *page) each(format string, texts ...string) {
	for _, text := range texts {
		if text != "" {
			p.line(format, text)
		}
	}
}

// footer adds a closing remark, if there is one.
func (p *page) footer(remark string) {
	if remark != "" {
		p.line("")
		p.line("%s", remark)
	}
}

// printable keeps a model's own words, such as an exception's, from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}

func (p *page) engine(s ringfence.Subject) {
	if s.EngineNote == "" || s.EngineNote == s.WorldNote { // the model may be the world itself
		p.line("engine\t%s", s.Engine)
	} else if s.Engine == ringfence.CPython {
		p.line("engine\t%s, because of %s", s.Engine, s.EngineNote)
	} else {
		p.line("engine\t%s; %s", s.Engine, s.EngineNote)
	}
	if s.WorldEngine != "" {
		p.line("world\t%s", strings.TrimSuffix(string(s.WorldEngine)+"; "+s.WorldNote, "; "))
	}
}

// route shows a start and its actions as JSON, to be replayed.
func (p *page) route(indent string, start, actions any, seed uint64) {
	startText, _ := json.Marshal(start) // finite numbers always marshal
	actionsText, _ := json.Marshal(actions)
	p.line("%sstart\t%s, from seed %d", indent, startText, seed)
	p.line("%sactions\t%s", indent, actionsText)
}

// counterexample shows a case under a heading that says where it was met.
func (p *page) counterexample(where string, c *ringfence.Case) {
	p.line("")
	p.line("%s: the model %s", where, c.Kind.Describe())
	p.transition(c)
}

func (p *page) transition(c *ringfence.Case) {
	p.line("  state\t%s", c.Signature.State.Format(c.State))
	p.each("  \t%s", c.Signature.State.Board(c.State)...)
	if c.Kind == results.Legal {
		p.line("  the model\t%s", c.Legal)
		return
	}
	p.line("  action\t%s", c.Signature.FormatAction(c.Action))
	if c.Expected.Next != nil {
		p.line("  expected\t%s", c.Expected.Format(c.Signature.State))
	}
	if c.Got == nil {
		p.line("  got\t%s", c.Error)
	} else {
		p.line("  got\t%s", c.Got.Format(c.Signature.State))
	}
	if odds := c.Odds; odds != nil {
		p.line("  odds\t%.6g in the world and %.6g in the model, of %s", odds.World, odds.Model, odds.Outcome.Format(c.Signature.State))
	}
}
