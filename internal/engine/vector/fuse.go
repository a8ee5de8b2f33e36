package vector

import "math"

// Scaling by a power of two does not round, so it can share one instruction with a sum and leave
// the bits as they were. Sigmoids and exponentials are full of these.

func (b *builder) add(x, y Value) Value {
	for range 2 {
		// A product that shrinks cannot overflow, and one that underflows is lost in the constant.
		if z, scale, ok := b.withConstant(x, Mul); ok && isScale(scale) && scale < 1 && b.isModerate(y) {
			return b.fused(Instr{Op: Add, Arg: [3]Value{x, y}}, z, b.number(scale), y)
		}
		x, y = y, x
	}
	return b.emit(Add, 0, x, y)
}

func (b *builder) mul(x, y Value) Value {
	for range 2 {
		// A sum with a moderate constant is zero, or far from underflow.
		scale := b.bounds[y].Lo
		if z, c, ok := b.withConstant(x, Add); ok && isModerate(c) && b.isModerate(y) && isScale(scale) {
			return b.fused(Instr{Op: Mul, Arg: [3]Value{x, y}}, z, y, b.number(c*scale))
		}
		x, y = y, x
	}
	return b.emit(Mul, 0, x, y)
}

// fused returns x·y + z, with the bounds of the instruction that it stands for.
func (b *builder) fused(in Instr, x, y, z Value) Value {
	return b.within(b.fma(x, y, z), b.boundOf(in))
}

// withConstant returns the parts of v if it is op of a value and a constant.
func (b *builder) withConstant(v Value, op Op) (x Value, c float64, ok bool) {
	if in := &b.instrs[v]; in.Op == op {
		for i, arg := range in.Args() {
			if constant := b.instrs[arg]; constant.Op == Const {
				return in.Arg[1-i], math.Float64frombits(constant.Imm), true
			}
		}
	}
	return v, 0, false
}

func (b *builder) isModerate(v Value) bool {
	return b.instrs[v].Op == Const && isModerate(math.Float64frombits(b.instrs[v].Imm))
}

func isModerate(x float64) bool { return math.Abs(x) >= 0x1p-100 && math.Abs(x) <= 0x1p100 }

// isScale reports whether x is a positive power of two.
func isScale(x float64) bool {
	fraction, _ := math.Frexp(x)
	return fraction == 0.5
}
