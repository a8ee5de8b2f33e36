package graph

import (
	"math"
	"slices"
)

// simplify returns a simpler node with the same bits for every input, or nil.
// A constant argument of a commutative operation comes last.
func (b *Builder) simplify(op Op, args []*Node) *Node {
	x, y := args[0], args[len(args)-1]
	switch op {
	case Add:
		if isExactly(y, math.Copysign(0, -1)) || isExactly(y, 0) && hasNoSign(x, signDepth) {
			return x
		}
	case Sub:
		if y.Op == Const {
			return b.Apply(Add, x, b.Const(-y.Value))
		}
	case Mul:
		if isExactly(y, 1) {
			return x
		}
	case Div:
		if fraction, exp := math.Frexp(y.Value); y.Op == Const && math.Abs(fraction) == 0.5 && exp > -1000 && exp < 1000 {
			return b.Apply(Mul, x, b.Const(1/y.Value))
		}
	case Abs:
		if hasNoSign(x, signDepth) {
			return x
		}
	case Float32:
		if x.Op == op {
			return x
		}
	case Neg, Not:
		if x.Op == op {
			return x.Args[0]
		}
	case And, Or:
		return b.simplifyLogic(op, x, y)
	case Select:
		return b.simplifySelect(x, args[1], y)
	}
	return nil
}

func (b *Builder) simplifyLogic(op Op, x, y *Node) *Node {
	decisive := b.Bool(op == Or)
	switch {
	case y == decisive, y.Op == Not && y.Args[0] == x:
		return decisive
	case y.IsConst(), x == y:
		return x
	case y.Op == op && slices.Contains(y.Args, x):
		return y
	case (y.Op == And || y.Op == Or) && slices.Contains(y.Args, x): // x or (x and z)
		return x
	}
	return nil
}

// selectCondition chooses between conditions by logic, so that a Select is always a number.
func (b *Builder) selectCondition(cond, yes, no *Node) *Node {
	switch {
	case yes == cond, yes == b.Bool(true):
		return b.Apply(Or, cond, no)
	case no == cond, no == b.Bool(false):
		return b.Apply(And, cond, yes)
	case no == b.Bool(true):
		return b.Apply(Or, b.Apply(Not, cond), yes)
	}
	return b.Apply(Or, b.Apply(And, cond, yes), b.Apply(And, b.Apply(Not, cond), no))
}

func (b *Builder) simplifySelect(cond, yes, no *Node) *Node {
	switch {
	case yes == no, cond.IsConst() && cond.Value != 0:
		return yes
	case cond.IsConst():
		return no
	case cond.Op == Not:
		return b.Apply(Select, cond.Args[0], no, yes)
	case yes.Op.IsCondition():
		return b.selectCondition(cond, yes, no)
	case cond.Op == Less && cond.Args[0] == yes && cond.Args[1] == no:
		return b.Apply(Min, no, yes)
	case cond.Op == Less && cond.Args[0] == no && cond.Args[1] == yes:
		return b.Apply(Max, no, yes)
	case yes.Op == Select && yes.Args[0] == cond:
		return b.Apply(Select, cond, yes.Args[1], no)
	case no.Op == Select && no.Args[0] == cond:
		return b.Apply(Select, cond, yes, no.Args[2])
	}
	return nil
}

func isExactly(n *Node, v float64) bool {
	return n.Op == Const && math.Float64bits(n.Value) == math.Float64bits(v)
}

const signDepth = 8

// hasNoSign reports whether n is plainly NaN or at least a positive zero, looking so many nodes deep.
func hasNoSign(n *Node, depth int) bool {
	switch n.Op {
	case Const:
		return !math.Signbit(n.Value)
	case Abs, Hypot, Exp:
		return true
	case Mul:
		return n.Args[0] == n.Args[1]
	case Add, Sqrt:
		return depth > 0 && !slices.ContainsFunc(n.Args, func(arg *Node) bool { return !hasNoSign(arg, depth-1) })
	}
	return false
}
