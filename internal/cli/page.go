package cli

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/ringfence/ringfence"
)

// A page is text for a terminal. A tab separates cells, which line up over consecutive lines.
type page struct{ lines []string }

func (p *page) line(format string, args ...any) {
	p.lines = append(p.lines, printable(fmt.Sprintf(format, args...)))
}

// footer adds a closing remark, if there is one.
func (p *page) footer(remark string) {
	if remark != "" {
		p.lines = append(p.lines, "", printable(remark))
	}
}

func (p *page) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, line := range p.lines {
		fmt.Fprintln(table, line)
	}
	_ = table.Flush() // a strings.Builder does not fail
	return text.String()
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

// vector shows numbers at full precision, so that they can be pasted into Python.
func vector(values []float64) string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = strconv.FormatFloat(v, 'g', -1, 64)
	}
	return "[" + strings.Join(words, ", ") + "]"
}

func (p *page) engine(s ringfence.Subject) {
	if s.EngineNote == "" {
		p.line("engine\t%s", s.Engine)
	} else {
		p.line("engine\t%s, because of %s", s.Engine, s.EngineNote)
	}
	if s.WorldNote != "" {
		p.line("world\t%s", s.WorldNote)
	}
}

// counterexample shows a case under a heading that says where it was met.
func (p *page) counterexample(where string, c *ringfence.Case) {
	ending := map[bool]string{true: ", done"}
	p.line("")
	p.line("%s: the model %s", where, c.Kind.Describe())
	p.line("  state\t%s", vector(c.State))
	p.line("  action\t%s", vector(c.Action))
	if c.Expected.Next != nil {
		p.line("  expected\t%s, reward %v%s", vector(c.Expected.Next), c.Expected.Reward, ending[c.Expected.Done])
	}
	if c.Got == nil {
		p.line("  got\t%s", c.Error)
	} else {
		p.line("  got\t%s, reward %v%s", vector(c.Got.Next), c.Got.Reward, ending[c.Got.Done])
	}
}
