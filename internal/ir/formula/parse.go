package formula

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

const (
	maxNesting = 1000
	wordSyntax = `[\pL_][\pL_0-9]*`
)

// The patterns are compiled on first use, to keep the program's start quick.
var (
	word  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + wordSyntax + `$`) })
	token = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(wordSyntax + `|[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?|[<>=]=|//|\S`)
	})
)

// Parse reads a condition in which names[i] stands for input i.
func Parse(b *graph.Builder, text string, names []string) (*graph.Node, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("a formula is longer than the limit of %d bytes", MaxLength)
	}
	p := parser{Builder: b, names: names, tokens: token().FindAllString(text, -1)}
	n := p.expression(choice)
	if len(p.tokens) > 0 {
		p.fail("unexpected %.40q", p.tokens[0])
	} else if !n.Op.IsCondition() {
		p.fail("it is a number, not a condition")
	}
	if p.err != nil {
		return nil, fmt.Errorf("cannot read %.80q: %w", text, p.err)
	}
	return n, nil
}

type parser struct {
	*graph.Builder
	names, tokens []string
	depth         int
	err           error
}

// fail keeps the first error and ends the input. Its result stands in for what is missing.
func (p *parser) fail(format string, args ...any) *graph.Node {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.tokens = nil
	return p.Const(0)
}

func (p *parser) accept(text string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != text {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail("%q is missing", text)
	}
}

// apply is the builder's, with a check that conditions and numbers are in their places.
func (p *parser) apply(op graph.Op, args ...*graph.Node) *graph.Node {
	for i, arg := range args {
		if arg.Op.IsCondition() != (op == graph.And || op == graph.Or || op == graph.Not || op == graph.Select && i == 0) {
			return p.fail("%s takes a condition for a number, or the reverse", op)
		}
		if op == graph.Lookup && i > 0 && !arg.IsConst() {
			return p.fail("the table of a lookup must be constant")
		}
	}
	return p.Apply(op, args...)
}

// expression reads operators of at least a level.
func (p *parser) expression(level int) *graph.Node {
	p.depth++
	if p.depth > maxNesting {
		return p.fail("it is nested too deeply")
	}
	defer func() { p.depth-- }()
	switch {
	case level == not && p.accept("not"):
		return p.apply(graph.Not, p.expression(not))
	case level == sign && p.accept("-"):
		return p.apply(graph.Neg, p.expression(sign))
	case level == atom:
		return p.atom()
	}
	left := p.expression(level + 1)
	if level == choice && p.accept("if") {
		test := p.expression(or)
		p.expect("else")
		return p.apply(graph.Select, test, left, p.expression(choice))
	}
	if level == comparison {
		return p.chain(left)
	}
	for op, ok := p.operator(level); ok; op, ok = p.operator(level) {
		left = p.apply(op, left, p.expression(level+1))
	}
	return left
}

func (p *parser) operator(level int) (graph.Op, bool) {
	for _, o := range operators {
		if o.level == level && p.accept(o.text) {
			return o.op, true
		}
	}
	return 0, false
}

// chain reads the comparisons that follow a first operand, as in a < b <= c.
func (p *parser) chain(left *graph.Node) *graph.Node {
	result := left
	for first := true; len(p.tokens) > 0; first = false {
		reversed := strings.HasPrefix(p.tokens[0], ">")
		if reversed {
			p.tokens[0] = "<" + p.tokens[0][1:]
		}
		op, ok := p.operator(comparison)
		if !ok {
			break
		}
		pair := []*graph.Node{left, p.expression(sum)}
		left = pair[1]
		if reversed {
			slices.Reverse(pair)
		}
		if test := p.apply(op, pair...); first {
			result = test
		} else {
			result = p.apply(graph.And, result, test)
		}
	}
	return result
}

func (p *parser) atom() *graph.Node {
	if len(p.tokens) == 0 {
		return p.fail("it ends too soon")
	}
	text := p.tokens[0]
	p.tokens = p.tokens[1:]
	switch {
	case text == "(":
		inner := p.expression(choice)
		p.expect(")")
		return inner
	case text == "True" || text == "False":
		return p.Bool(text == "True")
	case p.accept("("):
		return p.call(text)
	case slices.Contains(p.names, text):
		return p.Input(slices.Index(p.names, text))
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return p.fail("unexpected %.40q", text)
	}
	return p.Const(v)
}

func (p *parser) call(name string) *graph.Node {
	args := []*graph.Node{p.expression(choice)}
	for p.accept(",") {
		args = append(args, p.expression(choice))
	}
	p.expect(")")
	for op := graph.Abs; op < graph.Bool; op++ {
		if op.String() == name && takes(op, len(args)) {
			return p.apply(op, args...)
		}
	}
	return p.fail("there is no function %.40q of %d arguments", name, len(args))
}

func takes(op graph.Op, count int) bool {
	switch op {
	case graph.Select, graph.Mod, graph.FloorDiv: // these are written as operators
		return false
	case graph.Hypot, graph.Lookup:
		return count >= 2
	case graph.Min, graph.Max, graph.CopySign, graph.Fmod, graph.Pow, graph.Atan2:
		return count == 2
	}
	return count == 1
}
