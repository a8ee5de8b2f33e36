package poly

import (
	"math"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
)

// The sizes at which polynomials give way to atoms: of one, and of all that an Expander has made.
const maxTerms, maxTotal = 256, 1 << 20

// The factors by which a result may be off.
var (
	oneRounding = interval.Of(1-0x1p-53, 1+0x1p-52)
	// Library covers a function of package maths.
	Library = interval.Of(1-0x1p-49, 1+0x1p-49)
	// underflow covers what a tiny result loses, and also the root of that.
	underflow = Constant(interval.Around(1e-150))
)

// Rounded returns p after an operation that is off by a factor, or underflows.
func (p Poly) Rounded(by interval.Interval) Poly { return p.Scale(by).Plus(underflow) }

// An Expander makes polynomials, and remembers them. Its zero value is ready to use.
//
// It looks only into operations that pass infinity and NaN on, which is why a finite result is
// all that the promise needs.
type Expander struct {
	// Known, if set, may give the polynomial of any node.
	Known func(n *graph.Node) Poly
	// Atom and Reciprocal, if set, stand in for the functions of those names.
	Atom, Reciprocal func(n *graph.Node) Poly
	// Terms counts the terms made so far, as a measure of work.
	Terms int

	polys   map[*graph.Node]Poly
	squares map[*graph.Node][]Poly
}

// Of returns the polynomial of a number.
func (e *Expander) Of(n *graph.Node) Poly {
	p := e.polys[n]
	if p != nil {
		return p
	}
	if e.Known != nil {
		p = e.Known(n)
	}
	if p == nil && e.Terms < maxTotal {
		p = e.expand(n)
	}
	if p == nil || len(p) > maxTerms || e.Terms >= maxTotal {
		p = hooked(e.Atom, Atom, n)
	}
	if e.polys == nil {
		e.polys = map[*graph.Node]Poly{}
	}
	e.polys[n] = p
	e.Terms += len(p)
	return p
}

func hooked(hook, plain func(*graph.Node) Poly, n *graph.Node) Poly {
	if hook != nil {
		return hook(n)
	}
	return plain(n)
}

func (e *Expander) expand(n *graph.Node) Poly {
	switch n.Op {
	case graph.Const:
		if c := interval.Point(n.Value); c.IsFinite() {
			return Constant(c)
		}
	case graph.Abs:
		if n.Args[0].Op == graph.Sqrt {
			return e.Of(n.Args[0])
		}
	case graph.Float32:
		return e.Of(n.Args[0]).Scale(interval.Of(1-0x1p-24, 1+0x1p-24)).Plus(Constant(interval.Around(0x1p-149)))
	case graph.Min:
		if scale, factor := clamped(n); scale != nil {
			return e.Of(scale).Rounded(factor)
		}
	case graph.Neg:
		return e.Of(n.Args[0]).Scale(interval.Point(-1))
	case graph.Add:
		return e.Of(n.Args[0]).Plus(e.Of(n.Args[1])).Scale(oneRounding)
	case graph.Sub:
		return e.Of(n.Args[0]).Minus(1, e.Of(n.Args[1])).Scale(oneRounding)
	case graph.Mul:
		return product(oneRounding, e.Of(n.Args[0]), e.Of(n.Args[1]))
	case graph.Div:
		if by := n.Args[1]; by.Op != graph.Const {
			return product(oneRounding, e.Of(n.Args[0]), hooked(e.Reciprocal, Reciprocal, by))
		} else if size := math.Abs(by.Value); size > 0 && size < math.Inf(1) {
			return product(oneRounding, e.Of(n.Args[0]), Constant(interval.Point(by.Value).Inverse()))
		}
	case graph.Pow:
		if k := n.Args[1].Value; n.Args[1].Op == graph.Const && k == math.Floor(k) && k >= 1 && k <= maxDegree {
			factors := make([]Poly, int(k))
			for i := range factors {
				factors[i] = e.Of(n.Args[0])
			}
			return product(Library, factors...)
		}
	}
	return nil
}

// clamped takes apart min(s·high, max(s·low, x)), which is how a compensated sum compiles. Whatever
// x is, that is s times a factor, or underflows. The scale s is nil for any other node.
func clamped(n *graph.Node) (scale *graph.Node, factor interval.Interval) {
	if n.Op != graph.Min || n.Args[1].Op != graph.Max {
		return nil, factor
	}
	high, low := n.Args[0], n.Args[1].Args[0]
	if high.Op != graph.Mul || low.Op != graph.Mul || high.Args[0] != low.Args[0] ||
		!high.Args[1].IsConst() || !low.Args[1].IsConst() {
		return nil, factor
	}
	factor = interval.Point(low.Args[1].Value).Join(interval.Point(high.Args[1].Value))
	// A wide clamp is better split into cases, and one around zero can be finite where s is not.
	if !factor.IsFinite() || factor.Lo <= 0 || factor.Hi-factor.Lo > 1e-9 {
		return nil, factor
	}
	return high.Args[0], factor.Mul(oneRounding)
}

func product(rounding interval.Interval, factors ...Poly) Poly {
	p := factors[0]
	for _, q := range factors[1:] {
		var ok bool
		if p, ok = p.Times(q); !ok {
			return nil
		}
	}
	return p.Rounded(rounding)
}

// Radicand returns what n is the square root of, or nil.
func Radicand(n *graph.Node) *graph.Node {
	if n.Op == graph.Abs { // which is how x ** 0.5 compiles
		n = n.Args[0]
	}
	if n.Op == graph.Sqrt {
		return n.Args[0]
	}
	return nil
}

// Norm returns a vector whose Euclidean length is exactly n wherever n is finite, or nil.
func (e *Expander) Norm(n *graph.Node) []Poly {
	switch {
	case Radicand(n) != nil:
		return rounded(e.Squares(Radicand(n)), oneRounding)
	case n.Op == graph.Hypot || n.Op == graph.Abs:
		vector := make([]Poly, len(n.Args))
		for i, arg := range n.Args {
			vector[i] = e.Of(arg)
		}
		return rounded(vector, Library)
	}
	return nil
}

// Squares returns a vector whose squared length is exactly n wherever n is finite, or nil.
func (e *Expander) Squares(n *graph.Node) []Poly {
	vector, seen := e.squares[n]
	if !seen && e.Terms < maxTotal {
		vector = e.findSquares(n)
		if len(vector) > maxComponents || e.Terms >= maxTotal {
			vector = nil
		}
		for _, p := range vector {
			e.Terms += len(p)
		}
		if e.squares == nil {
			e.squares = map[*graph.Node][]Poly{}
		}
		e.squares[n] = vector
	}
	return vector
}

const maxComponents = 32

func (e *Expander) findSquares(n *graph.Node) []Poly {
	if len(n.Args) != 2 {
		return nil
	}
	if scale, factor := clamped(n); scale != nil {
		return rounded(e.Squares(scale), factor.Sqrt().Mul(oneRounding))
	}
	a, b := n.Args[0], n.Args[1]
	weight := interval.Point(b.Value)
	weighted := b.Op == graph.Const && b.Value > 0 && weight.IsFinite()
	switch {
	case n.Op == graph.Mul && a == b:
		return rounded([]Poly{e.Of(a)}, oneRounding)
	case n.Op == graph.Mul && b.Op == graph.Mul && b.Args[0] == a && b.Args[1].Op == graph.Const: // k·a·a
		if weight := interval.Point(b.Args[1].Value); weight.Lo > 0 && weight.IsFinite() {
			return rounded([]Poly{e.Of(a)}, weight.Sqrt().Mul(Library))
		}
	case n.Op == graph.Mul && weighted:
		return rounded(e.Squares(a), weight.Sqrt().Mul(oneRounding))
	case n.Op == graph.Div && weighted:
		return rounded(e.Squares(a), weight.Inverse().Sqrt().Mul(oneRounding))
	case n.Op == graph.Add && b.Op == graph.Const && b.Value == 0: // Python's sum starts from 0
		return e.Squares(a)
	case n.Op == graph.Add && e.Squares(a) != nil && e.Squares(b) != nil:
		return append(rounded(e.Squares(a), oneRounding), rounded(e.Squares(b), oneRounding)...)
	}
	return nil
}

func rounded(vector []Poly, by interval.Interval) []Poly {
	var out []Poly
	for _, p := range vector {
		out = append(out, p.Rounded(by))
	}
	return out
}
