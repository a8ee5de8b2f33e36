package lanes

import (
	"math"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// run applies each operation to the sheet's lanes. A result may share its row with an argument.
func (s *sheet) run(operations []operation) {
	for i := range operations {
		o := &operations[i]
		dst, a, b := s.rows[o.dst][:len(s.lanes)], &s.rows[o.args[0]], &s.rows[o.args[len(o.args)-1]]
		switch {
		case o.op == graph.Input:
			copy(dst, a[:])
		case o.op == graph.Select:
			pick(dst, a, &s.rows[o.args[1]], b)
		case o.op == graph.Hypot && len(o.args) == 2:
			maths.Hypots(dst, a[:], b[:])
		case o.op == graph.Hypot:
			s.hypot(dst, o.args)
		case o.op == graph.Lookup:
			for i, index := range a[:len(dst)] {
				dst[i] = s.rows[o.args[1+graph.Entry(index, len(o.args)-1)]][0]
			}
		case o.op.IsCondition():
			test(o.op, dst, a, b)
		case o.op < graph.Floor:
			arithmetic(o.op, dst, a, b)
		default:
			call(o.op, dst, a, b)
		}
	}
}

func arithmetic(op graph.Op, dst []float64, a, b *row) {
	x, y := a[:len(dst)], b[:len(dst)]
	switch op {
	case graph.Add:
		each(dst, x, y, func(x, y float64) float64 { return x + y })
	case graph.Sub:
		each(dst, x, y, func(x, y float64) float64 { return x - y })
	case graph.Mul:
		each(dst, x, y, func(x, y float64) float64 { return x * y })
	case graph.Div:
		each(dst, x, y, func(x, y float64) float64 { return x / y })
	case graph.Neg:
		each(dst, x, y, func(x, _ float64) float64 { return -x })
	case graph.Abs:
		each(dst, x, y, func(x, _ float64) float64 { return math.Abs(x) })
	case graph.Sqrt:
		each(dst, x, y, func(x, _ float64) float64 { return math.Sqrt(x) })
	case graph.Min:
		each(dst, x, y, func(x, y float64) float64 { return choose(y < x, y, x) })
	case graph.Max:
		each(dst, x, y, func(x, y float64) float64 { return choose(y > x, y, x) })
	case graph.CopySign: // the sign of a NaN depends on the CPU, so it counts as positive
		each(dst, x, y, func(x, y float64) float64 { return math.Copysign(x, choose(math.IsNaN(y), 0, y)) })
	}
}

func test(op graph.Op, dst []float64, a, b *row) {
	x, y := a[:len(dst)], b[:len(dst)]
	switch op {
	case graph.Less:
		each(dst, x, y, func(x, y float64) float64 { return choose(x < y, 1, 0) })
	case graph.LessEq:
		each(dst, x, y, func(x, y float64) float64 { return choose(x <= y, 1, 0) })
	case graph.Equal:
		each(dst, x, y, func(x, y float64) float64 { return choose(x == y, 1, 0) })
	case graph.And:
		each(dst, x, y, func(x, y float64) float64 { return x * y })
	case graph.Or:
		each(dst, x, y, func(x, y float64) float64 { return math.Float64frombits(math.Float64bits(x) | math.Float64bits(y)) })
	case graph.Not:
		each(dst, x, y, func(x, _ float64) float64 { return 1 - x })
	}
}

var unary = [graph.Bool]func(float64) float64{
	graph.Floor: math.Floor, graph.Ceil: math.Ceil, graph.Trunc: math.Trunc, graph.Round: math.RoundToEven,
	graph.Float32: func(x float64) float64 { return float64(float32(x)) },

	graph.Exp: maths.Exp, graph.Expm1: maths.Expm1,
	graph.Log: maths.Log, graph.Log1p: maths.Log1p, graph.Log2: maths.Log2, graph.Log10: maths.Log10,
	graph.Sin: maths.Sin, graph.Cos: maths.Cos, graph.Tan: maths.Tan,
	graph.Asin: maths.Asin, graph.Acos: maths.Acos, graph.Atan: maths.Atan,
	graph.Sinh: maths.Sinh, graph.Cosh: maths.Cosh, graph.Tanh: maths.Tanh,
}

var binary = [graph.Bool]func(float64, float64) float64{
	graph.Mod: maths.Mod, graph.FloorDiv: maths.FloorDiv, graph.Fmod: maths.Fmod,
	graph.Pow: maths.Pow, graph.Atan2: maths.Atan2,
}

func call(op graph.Op, dst []float64, a, b *row) {
	x, y := a[:len(dst)], b[:len(dst)]
	if f := unary[op]; f != nil {
		each(dst, x, y, func(x, _ float64) float64 { return f(x) })
	} else {
		each(dst, x, y, binary[op])
	}
}

// each is inlined, with f, which makes every use of it a tight loop of its own.
func each(dst, x, y []float64, f func(x, y float64) float64) {
	for i := range dst {
		dst[i] = f(x[i], y[i])
	}
}

// choose works on bits, for which Go emits a conditional move rather than a branch.
func choose(cond bool, yes, no float64) float64 {
	bits, other := math.Float64bits(no), math.Float64bits(yes)
	if cond {
		bits = other
	}
	return math.Float64frombits(bits)
}

func pick(dst []float64, cond, yes, no *row) {
	for i, c := range cond[:len(dst)] {
		dst[i] = choose(math.Float64bits(c) != 0, yes[i], no[i])
	}
}

func (s *sheet) hypot(dst []float64, args []int) {
	point := s.point
	for i := range dst {
		point = point[:0]
		for _, r := range args {
			point = append(point, s.rows[r][i])
		}
		dst[i] = maths.Hypot(point...)
	}
	s.point = point
}
