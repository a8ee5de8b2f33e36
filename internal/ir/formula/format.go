// Package formula writes conditions as Python-like expressions, and reads them back.
//
// Reading what was written gives the same node. Unlike in Python nothing raises: each operation
// is that of package graph, in float64.
package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// MaxLength is the most bytes that a formula may have.
const MaxLength = 1 << 15

// Step is the name of the input that follows the state and the action: the steps taken so far.
const Step = "step"

// Names returns what formulas call the components of a state: the given names if all can serve,
// or else s0, s1 and so on.
func Names(given []string, size int) []string {
	taken := map[string]bool{Step: true}
	for _, name := range given {
		if IsName(name) {
			taken[name] = true
		}
	}
	if len(given) == size && len(taken) == size+1 {
		return given
	}
	names := make([]string, size)
	for i := range names {
		names[i] = fmt.Sprint("s", i)
	}
	return names
}

// IsName reports whether a formula can call something by that name.
func IsName(s string) bool {
	reserved := []string{"and", "or", "not", "if", "else", "True", "False", "inf", "nan"}
	return word().MatchString(s) && !slices.Contains(reserved, s)
}

// The levels of precedence, from the loosest.
const (
	choice = iota
	or
	and
	not
	comparison
	sum
	product
	sign
	atom
)

type operator struct {
	text  string
	op    graph.Op
	level int
}

var operators = []operator{
	{"or", graph.Or, or}, {"and", graph.And, and},
	{"<", graph.Less, comparison}, {"<=", graph.LessEq, comparison}, {"==", graph.Equal, comparison},
	{"+", graph.Add, sum}, {"-", graph.Sub, sum},
	{"*", graph.Mul, product}, {"/", graph.Div, product}, {"%", graph.Mod, product}, {"//", graph.FloorDiv, product},
}

// Format writes a node, calling input i by names[i].
func Format(n *graph.Node, names []string) (string, error) {
	w := writer{names: names}
	w.write(choice, n)
	if w.Len() > MaxLength {
		return "", errors.New("the formula is too long")
	}
	return w.String(), nil
}

type writer struct {
	strings.Builder
	names []string
}

// write puts n where nothing looser than a level may stand.
func (w *writer) write(least int, n *graph.Node) {
	if w.Len() > MaxLength {
		return
	}
	level, pieces := w.layout(n)
	if level < least {
		pieces = slices.Concat([]any{"("}, pieces, []any{")"})
	}
	for _, piece := range pieces {
		if inner, ok := piece.(operand); ok {
			w.write(inner.least, inner.Node)
		} else {
			fmt.Fprint(w, piece)
		}
	}
}

type operand struct {
	least int
	*graph.Node
}

// layout returns the level of n and its pieces: text and operands.
func (w *writer) layout(n *graph.Node) (int, []any) {
	switch n.Op {
	case graph.Const:
		return sign, []any{number(n.Value)}
	case graph.Bool:
		return atom, []any{[]string{"False", "True"}[int(n.Value)]}
	case graph.Input:
		return atom, []any{w.names[int(n.Value)]}
	case graph.Neg:
		return sign, []any{"-", operand{atom, n.Args[0]}}
	case graph.Not:
		return not, []any{"not ", operand{sum, n.Args[0]}}
	case graph.Select:
		return choice, []any{operand{or, n.Args[1]}, " if ", operand{or, n.Args[0]}, " else ", operand{choice, n.Args[2]}}
	}
	if i := slices.IndexFunc(operators, func(o operator) bool { return o.op == n.Op }); i >= 0 {
		return operators[i].level, infix(operators[i], n.Args[0], n.Args[1])
	}
	pieces := []any{n.Op, "("}
	for _, arg := range n.Args {
		pieces = append(pieces, operand{choice, arg}, ", ")
	}
	pieces[len(pieces)-1] = ")"
	return atom, pieces
}

func infix(o operator, a, b *graph.Node) []any {
	switch {
	case o.op == graph.Add && b.Op == graph.Const && math.Signbit(b.Value):
		return []any{operand{sum, a}, " - ", number(-b.Value)}
	case o.op == graph.And && isBound(a) && isBound(b) && a.Args[1] == b.Args[0] && !b.Args[0].IsConst():
		return []any{operand{sum, a.Args[0]}, relation(a), operand{comparison, b}}
	case o.op == graph.And && isBound(a) && isBound(b) && b.Args[1] == a.Args[0] && !a.Args[0].IsConst():
		return infix(o, b, a)
	case o.level == comparison && a.IsConst() && o.op != graph.Equal:
		return []any{operand{sum, b}, " >" + o.text[1:] + " ", operand{sum, a}}
	case o.level == comparison:
		return []any{operand{sum, a}, " " + o.text + " ", operand{sum, b}}
	}
	return []any{operand{o.level, a}, " " + o.text + " ", operand{o.level + 1, b}}
}

func isBound(n *graph.Node) bool { return n.Op == graph.Less || n.Op == graph.LessEq }

func relation(bound *graph.Node) string {
	if bound.Op == graph.Less {
		return " < "
	}
	return " <= "
}

func number(v float64) string {
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(v, 'g', -1, 64), "+"))
}
