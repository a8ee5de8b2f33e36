package graph

import (
	"math"

	"github.com/ringfence/ringfence/internal/base/maths"
)

// An Op is an operation. None raises: each gives what IEEE 754 or C gives, NaN and infinity
// included. Python's exceptions are separate conditions; see [Raise].
type Op uint8

// The operations. A condition is 1 or 0.
const (
	Const Op = iota // the number Node.Value
	Input           // input number Node.Value

	Add
	Sub
	Mul
	Div
	Neg
	Abs
	Sqrt
	Min      // Python's: b if b < a else a
	Max      // Python's: b if b > a else a
	CopySign // a with the sign of b, where a NaN counts as positive
	Floor
	Ceil
	Trunc
	Round   // to a whole number, halves to even
	Float32 // to the nearest float32
	Select  // b if the condition a else c

	Mod      // Python's a % b, with the sign of b
	FloorDiv // Python's a // b
	Fmod     // C's remainder, with the sign of a
	Hypot    // of two or more arguments
	Pow
	Exp
	Expm1
	Log
	Log1p
	Log2
	Log10
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Atan2
	Sinh
	Cosh
	Tanh
	Lookup // of an index and then a table of constants; see [Entry]

	Bool // the condition Node.Value
	Less
	LessEq
	Equal
	And
	Or
	Not
)

var ops = [...]struct {
	name string
	eval func(x []float64) float64
}{
	Const:    {name: "const"},
	Input:    {name: "input"},
	Add:      {"add", func(x []float64) float64 { return x[0] + x[1] }},
	Sub:      {"sub", func(x []float64) float64 { return x[0] - x[1] }},
	Mul:      {"mul", func(x []float64) float64 { return x[0] * x[1] }},
	Div:      {"div", func(x []float64) float64 { return x[0] / x[1] }},
	Neg:      {"neg", func(x []float64) float64 { return -x[0] }},
	Abs:      {"abs", unary(math.Abs)},
	Sqrt:     {"sqrt", unary(math.Sqrt)},
	Min:      {"min", func(x []float64) float64 { return choose(x[1] < x[0], x[1], x[0]) }},
	Max:      {"max", func(x []float64) float64 { return choose(x[1] > x[0], x[1], x[0]) }},
	CopySign: {"copysign", binary(copySign)},
	Floor:    {"floor", unary(math.Floor)},
	Ceil:     {"ceil", unary(math.Ceil)},
	Trunc:    {"trunc", unary(math.Trunc)},
	Round:    {"round", unary(math.RoundToEven)},
	Float32:  {"float32", func(x []float64) float64 { return float64(float32(x[0])) }},
	Select:   {"select", func(x []float64) float64 { return choose(x[0] != 0, x[1], x[2]) }},
	Mod:      {"mod", binary(maths.Mod)},
	FloorDiv: {"floordiv", binary(maths.FloorDiv)},
	Fmod:     {"fmod", binary(maths.Fmod)},
	Hypot:    {"hypot", func(x []float64) float64 { return maths.Hypot(x...) }},
	Pow:      {"pow", binary(maths.Pow)},
	Exp:      {"exp", unary(maths.Exp)},
	Expm1:    {"expm1", unary(maths.Expm1)},
	Log:      {"log", unary(maths.Log)},
	Log1p:    {"log1p", unary(maths.Log1p)},
	Log2:     {"log2", unary(maths.Log2)},
	Log10:    {"log10", unary(maths.Log10)},
	Sin:      {"sin", unary(maths.Sin)},
	Cos:      {"cos", unary(maths.Cos)},
	Tan:      {"tan", unary(maths.Tan)},
	Asin:     {"asin", unary(maths.Asin)},
	Acos:     {"acos", unary(maths.Acos)},
	Atan:     {"atan", unary(maths.Atan)},
	Atan2:    {"atan2", binary(maths.Atan2)},
	Sinh:     {"sinh", unary(maths.Sinh)},
	Cosh:     {"cosh", unary(maths.Cosh)},
	Tanh:     {"tanh", unary(maths.Tanh)},
	Lookup:   {"lookup", func(x []float64) float64 { return x[1+Entry(x[0], len(x)-1)] }},
	Bool:     {name: "bool"},
	Less:     {"less", func(x []float64) float64 { return truth(x[0] < x[1]) }},
	LessEq:   {"lesseq", func(x []float64) float64 { return truth(x[0] <= x[1]) }},
	Equal:    {"equal", func(x []float64) float64 { return truth(x[0] == x[1]) }},
	And:      {"and", func(x []float64) float64 { return truth(x[0] != 0 && x[1] != 0) }},
	Or:       {"or", func(x []float64) float64 { return truth(x[0] != 0 || x[1] != 0) }},
	Not:      {"not", func(x []float64) float64 { return truth(x[0] == 0) }},
}

func (op Op) String() string { return ops[op].name }

// Eval defines the operation. Every evaluator gives these bits, but for the payload of a NaN.
func (op Op) Eval(args ...float64) float64 { return ops[op].eval(args) }

// IsCondition reports whether the result is a condition rather than a number.
func (op Op) IsCondition() bool { return op >= Bool }

// Entry returns the place that an index means in a table of n entries: its whole part, kept within
// the table. NaN means the first.
func Entry(index float64, n int) int {
	if !(index > 0) {
		return 0
	}
	return int(min(index, float64(n-1)))
}

func (op Op) commutes() bool {
	return op == Add || op == Mul || op == Equal || op == And || op == Or
}

func unary(f func(float64) float64) func([]float64) float64 {
	return func(x []float64) float64 { return f(x[0]) }
}

func binary(f func(a, b float64) float64) func([]float64) float64 {
	return func(x []float64) float64 { return f(x[0], x[1]) }
}

// copySign counts a NaN as positive, because its sign depends on the CPU.
func copySign(x, sign float64) float64 { return math.Copysign(x, choose(math.IsNaN(sign), 0, sign)) }

func choose(cond bool, a, b float64) float64 {
	if cond {
		return a
	}
	return b
}

func truth(cond bool) float64 { return choose(cond, 1, 0) }
