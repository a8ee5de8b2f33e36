package vector

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// Guards compare a distance with a radius. These do so without taking the root.

// isRadius reports whether x is positive, with a square far from overflow and underflow.
func isRadius(x float64) bool { return x >= 0x1p-400 && x <= 0x1p400 }

// compareRoot turns an inequality between a square root and a constant into its exact equivalent.
func (b *builder) compareRoot(predicate uint64, x, y Value) (Value, bool) {
	x, _ = b.masked(x, And, signBit-1) // a root is its own absolute value, but for the sign of zero
	y, _ = b.masked(y, And, signBit-1)
	root, radius, below := b.instrs[x], b.instrs[y], true
	if root.Op != Sqrt {
		root, radius, below = radius, root, false
	}
	r := math.Float64frombits(radius.Imm)
	if predicate == Equal || root.Op != Sqrt || radius.Op != Const || !isRadius(r) {
		return 0, false
	}
	if below == (predicate == Less) {
		r = math.Nextafter(r, 0)
	}
	// The question is now whether the root is at most r, or whether it is above r.
	limit := r * r * (1 + 0x1p-50)
	for math.Sqrt(limit) > r {
		limit = math.Nextafter(limit, 0)
	}
	square := root.Arg[0]
	if !below {
		return b.less(b.number(limit), square), true
	}
	return b.and(b.not(b.less(square, b.number(0))), b.lessEq(square, b.number(limit))), true
}

// normGuard returns the parts of an inequality between a Hypot and a radius, or a nil norm.
func normGuard(n *graph.Node) (norm *graph.Node, radius float64) {
	if n.Op == graph.Less || n.Op == graph.LessEq {
		for i, arg := range n.Args {
			other := n.Args[1-i]
			isVacuous := n.Op == graph.LessEq && i == 1 && other.Value == 0 // as in a band with no hole
			if arg.Op == graph.Hypot && other.Op == graph.Const && (isRadius(other.Value) || isVacuous) {
				return arg, other.Value
			}
		}
	}
	return nil, 0
}

// compareNorm is whether the norm of x is below the radius, or else whether it is above.
// It bails out of a lane whose sum of squares is too close to call, or NaN.
func (b *builder) compareNorm(x []Value, radius float64, below bool) Value {
	sum := b.mul(x[len(x)-1], x[len(x)-1])
	for _, v := range x[:len(x)-1] {
		sum = b.fma(v, v, sum)
	}
	margin := math.Ldexp(float64(len(x)+8), -52) // over twice the error of the sum and the norm together
	inside := b.less(sum, b.number(radius*radius*(1-margin)))
	outside := b.less(b.number(radius*radius*(1+margin)), sum)
	if !below {
		inside, outside = outside, inside
	}
	b.bailOut(b.xor(inside, b.not(outside)))
	return inside
}

// norm is Hypot. The distance to a fixed point is hardly ever zero, unlike a speed, so it is
// quicker to bail out of that case than to tell it from underflow.
func (b *builder) norm(x []Value) Value {
	if slices.ContainsFunc(x, b.isOffset) {
		sum, _ := b.mathsSumOfSquares(x)
		b.bailOut(b.less(sum, b.number(0x1p-900)))
		b.within(sum, bound{Lo: 0x1p-900, Hi: math.Inf(1), NaN: true})
	}
	return b.within(b.mathsNorm(x), bound{Lo: 0, Hi: math.Inf(1), NaN: true})
}

// isOffset reports whether v adds a constant other than zero.
func (b *builder) isOffset(v Value) bool {
	in := b.instrs[v]
	return in.Op == Add && slices.ContainsFunc(in.Args(), func(arg Value) bool {
		return b.instrs[arg].Op == Const && b.instrs[arg].Imm<<1 != 0
	})
}
