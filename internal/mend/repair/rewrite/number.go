package rewrite

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// A Number is a numeric literal that might be refitted.
type Number struct {
	Value float64
	Whole bool          // it is written as an int
	at    []syntax.Span // two for a square that is written as a product
}

// Numbers returns the file's numeric literals, but for whole exponents, indices and counts.
func (f *File) Numbers() (numbers []Number) {
	var structural []*syntax.Literal
	twins := map[syntax.Expr][]syntax.Span{}
	syntax.Walk(f.module.Body, func(node any) bool {
		switch node := node.(type) {
		case *syntax.Index:
			structural = append(structural, syntax.Find[*syntax.Literal](node.Key)...)
		case *syntax.Binary:
			if y, ok := node.Y.(*syntax.Literal); ok && node.Op == "**" {
				structural = append(structural, y)
			} else if ok && node.Op == "*" && f.source(node.X) == f.source(node.Y) {
				structural = append(structural, y)
				twins[node.X] = []syntax.Span{y.Span}
			}
		case *syntax.Call:
			if f.source(node.Func) == "range" {
				structural = append(structural, syntax.Find[*syntax.Literal](node.Args)...)
			}
		case *syntax.Literal:
			value, isFloat := node.Value.(float64)
			whole, isInt := node.Value.(int64)
			if (isFloat || isInt) && !slices.Contains(structural, node) && !math.IsInf(value, 0) {
				numbers = append(numbers, Number{cmp.Or(value, float64(whole)), isInt, append(twins[node], node.Span)})
			}
		}
		return true
	})
	return numbers
}

// Set gives a number another value.
func (f *File) Set(n Number, value float64) Edit {
	text := literal.Float(value)
	if n.Whole {
		text = strings.TrimSuffix(text, ".0")
	}
	e := Edit{Line: n.at[0].Line, What: "refitted " + f.source(n.at[0]) + " to " + text}
	if value < 0 {
		text = "(" + text + ")"
	}
	for _, at := range n.at {
		e.splices = append(e.splices, splice{at.Start, at.End, text})
	}
	return e
}
