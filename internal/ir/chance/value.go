package chance

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A value is offset + slope·draw, for one real draw. A known number has no slope.
type value struct {
	offset, slope float64
	draw          int
}

func (v value) at(x float64) float64 { return v.offset + float64(v.slope*x) }

// number returns the value at a place on the tape, which has to be known.
func (l *Lister) number(place int) float64 {
	v := l.value(place)
	l.unlistable = l.unlistable || v.slope != 0
	return v.offset
}

func (l *Lister) value(place int) value {
	if l.stamps[place] != l.Runs {
		l.values[place], l.stamps[place] = l.compute(l.tape.Nodes[place], l.tape.Args[place]), l.Runs
	}
	return l.values[place]
}

func (l *Lister) compute(n *graph.Node, args []int) value {
	switch n.Op {
	case graph.Const, graph.Bool:
		return value{offset: n.Value}
	case graph.Input:
		return l.input(int(n.Value))
	case graph.Select:
		if l.number(args[0]) != 0 {
			return l.value(args[1])
		}
		return l.value(args[2])
	case graph.And, graph.Or:
		if first := l.number(args[0]); (first != 0) == (n.Op == graph.Or) {
			return value{offset: first}
		}
		return l.value(args[1])
	case graph.Lookup:
		return l.value(args[1+graph.Entry(l.number(args[0]), len(args)-1)])
	}
	values, offsets := make([]value, 0, 3), make([]float64, 0, 3)
	for _, arg := range args {
		v := l.value(arg)
		values, offsets = append(values, v), append(offsets, v.offset)
	}
	if slices.ContainsFunc(values, func(v value) bool { return v.slope != 0 }) {
		return l.apply(n.Op, values[0], values[len(values)-1])
	}
	return value{offset: n.Op.Eval(offsets...)}
}

func (l *Lister) input(i int) value {
	k := i - l.program.FirstDraw()
	switch {
	case k < 0:
		return value{offset: l.inputs[i]}
	case !l.program.Draws[k].IsWhole():
		return value{slope: 1, draw: k}
	}
	l.cut(k, l.spans[k].low+1)
	return value{offset: l.spans[k].low}
}

// cut goes on with a draw below x, and leaves the rest of its span for a later run.
func (l *Lister) cut(k int, x float64) {
	if s := &l.spans[k]; s.low < x && x < s.high {
		rest := slices.Clone(l.spans)
		rest[k].low, s.high = x, x
		l.pending = append(l.pending, rest)
	}
}

// apply is an operation whose first or last argument has a slope.
func (l *Lister) apply(op graph.Op, a, b value) value {
	k := a.draw
	if a.slope == 0 {
		k = b.draw
	}
	middle := func(v value) float64 { return v.at((l.spans[k].low + l.spans[k].high) / 2) }
	cutWhereEqual := func(a, b value) { l.cut(k, (b.offset-a.offset)/(a.slope-b.slope)) }
	switch {
	case b.slope != 0 && b.draw != k:
	case op == graph.Add, op == graph.Sub, op == graph.Neg:
		return value{op.Eval(a.offset, b.offset), op.Eval(a.slope, b.slope), k}
	case op == graph.Mul && a.slope == 0:
		return value{a.offset * b.offset, a.offset * b.slope, k}
	case (op == graph.Mul || op == graph.Div) && b.slope == 0:
		return value{op.Eval(a.offset, b.offset), op.Eval(a.slope, b.offset), k}
	case op == graph.Equal && a != b:
		return value{}
	case op.IsCondition():
		cutWhereEqual(a, b)
		return value{offset: op.Eval(middle(a), middle(b))}
	case op == graph.Min, op == graph.Max, op == graph.Abs:
		if op == graph.Abs {
			op, b = graph.Max, value{-a.offset, -a.slope, k}
		}
		if cutWhereEqual(a, b); op.Eval(middle(a), middle(b)) == middle(a) {
			return a
		}
		return b
	case op == graph.Floor, op == graph.Ceil, op == graph.Trunc, op == graph.Round:
		l.cutAtStep(op, a)
		return value{offset: op.Eval(middle(a))}
	}
	l.unlistable = true
	return value{}
}

// cutAtStep cuts a draw at the first place in its span where the rounding of v steps.
func (l *Lister) cutAtStep(rounding graph.Op, v value) {
	if rounding == graph.Round {
		v.offset += 0.5
	}
	low := l.spans[v.draw].low
	for _, away := range []float64{0, math.Copysign(1, v.slope)} {
		l.cut(v.draw, (math.Round(v.at(low))+away-v.offset)/v.slope)
	}
}
