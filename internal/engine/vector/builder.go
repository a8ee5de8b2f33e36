package vector

import "math"

const (
	signBit = 1 << 63
	allBits = 1<<64 - 1
)

// A builder makes hash-consed instructions, and folds those that its bounds decide.
type builder struct {
	instrs   []Instr
	bounds   []bound
	repeats  []bool    // whether each value depends on a carried one
	home     []*region // of each value
	suspects []Value   // numbers, which make a lane bail out if they are not finite
	never    Value     // the condition false

	region     *region // where instructions go now
	everywhere *region
	regions    []*region         // the others
	guarded    map[Value]*region // all of them, by guard
}

func newBuilder(size int) *builder {
	all := &region{index: make(map[Instr]Value, size)}
	b := &builder{region: all, everywhere: all}
	all.guard, b.never = b.truth(true), b.truth(false)
	all.bailouts, b.guarded = [2]Value{b.never, b.never}, map[Value]*region{all.guard: all}
	return b
}

// emit returns the instruction, or its result if the bounds leave only one.
func (b *builder) emit(op Op, imm uint64, args ...Value) Value {
	v := b.intern(op, imm, args...)
	if r := b.bounds[v]; op != Const && r.IsPoint() && r.Lo != 0 {
		return b.number(r.Lo)
	}
	return v
}

func (b *builder) intern(op Op, imm uint64, args ...Value) Value {
	in := Instr{Op: op, Imm: imm}
	copy(in.Arg[:], args)
	if op.Commutes() && in.Arg[0] > in.Arg[1] {
		in.Arg[0], in.Arg[1] = in.Arg[1], in.Arg[0]
	}
	if v, ok := b.everywhere.index[in]; ok {
		return v
	}
	home := b.region
	if home == b.everywhere || len(args) == 0 {
		home = b.everywhere
	} else if v, ok := home.index[in]; ok {
		return v
	}
	repeats := op == Carried || op == Carry
	for _, arg := range args {
		repeats = repeats || b.repeats[arg]
	}
	v := Value(len(b.instrs))
	home.index[in], b.home = v, append(b.home, home)
	b.instrs, b.bounds, b.repeats = append(b.instrs, in), append(b.bounds, b.boundOf(in)), append(b.repeats, repeats)
	return v
}

func (b *builder) bits(bits uint64) Value { return b.emit(Const, bits) }
func (b *builder) number(x float64) Value { return b.bits(math.Float64bits(x)) }

func (b *builder) truth(cond bool) Value {
	if cond {
		return b.bits(allBits)
	}
	return b.bits(0)
}

// is reports whether v is the constant with these bits.
func (b *builder) is(v Value, bits uint64) bool { return b.instrs[v] == Instr{Op: Const, Imm: bits} }

// masked returns x and true if v is op of x and a constant mask.
func (b *builder) masked(v Value, op Op, mask uint64) (Value, bool) {
	switch in := b.instrs[v]; {
	case in.Op == op && b.is(in.Arg[0], mask):
		return in.Arg[1], true
	case in.Op == op && b.is(in.Arg[1], mask):
		return in.Arg[0], true
	}
	return v, false
}

func (b *builder) div(x, y Value) Value            { return b.emit(Div, 0, x, y) }
func (b *builder) sqrt(x Value) Value              { return b.emit(Sqrt, 0, x) }
func (b *builder) floor(x Value) Value             { return b.emit(Round, Down, x) }
func (b *builder) xor(x, y Value) Value            { return b.emit(Xor, 0, x, y) }
func (b *builder) intAdd(x, y Value) Value         { return b.emit(IntAdd, 0, x, y) }
func (b *builder) intSub(x, y Value) Value         { return b.emit(IntSub, 0, x, y) }
func (b *builder) intEqual(x, y Value) Value       { return b.emit(IntEqual, 0, x, y) }
func (b *builder) shiftLeft(x Value, n int) Value  { return b.emit(ShiftLeft, uint64(n), x) }
func (b *builder) shiftRight(x Value, n int) Value { return b.emit(ShiftRight, uint64(n), x) }
func (b *builder) equal(x, y Value) Value          { return b.compare(Equal, x, y) }
func (b *builder) less(x, y Value) Value           { return b.compare(Less, x, y) }
func (b *builder) lessEq(x, y Value) Value         { return b.compare(LessEq, x, y) }

func (b *builder) sub(x, y Value) Value {
	if x == y && b.bounds[x].IsFinite() {
		return b.number(0)
	}
	return b.emit(Sub, 0, x, y)
}

func (b *builder) neg(x Value) Value {
	if in := b.instrs[x]; in.Op == Const {
		return b.bits(in.Imm ^ signBit)
	}
	return b.within(b.xor(x, b.bits(signBit)), b.bounds[x].Neg())
}

func (b *builder) abs(x Value) Value {
	return b.within(b.and(x, b.bits(signBit-1)), b.bounds[x].Abs())
}

func (b *builder) copysign(x, sign Value) Value {
	size := b.abs(x)
	r := b.bounds[size]
	return b.within(b.or(size, b.and(sign, b.bits(signBit))), r.Join(r.Neg()))
}

func (b *builder) fma(x, y, z Value) Value {
	var signs uint64
	x, minusX := b.masked(x, Xor, signBit)
	y, minusY := b.masked(y, Xor, signBit)
	z, minusZ := b.masked(z, Xor, signBit)
	if minusX != minusY {
		signs |= MinusProduct
	}
	if minusZ {
		signs |= MinusAddend
	}
	return b.emit(MulAdd, signs, x, y, z)
}

func (b *builder) and(x, y Value) Value {
	for range 2 {
		if b.instrs[x].Op == Const && b.instrs[y].Op == Const {
			return b.bits(b.instrs[x].Imm & b.instrs[y].Imm)
		}
		if b.is(x, 0) || b.is(y, allBits) {
			return x
		}
		x, y = y, x
	}
	for range 2 {
		if inverse, ok := b.masked(x, Xor, allBits); ok {
			return b.emit(AndNot, 0, inverse, y)
		}
		x, y = y, x
	}
	return b.emit(And, 0, x, y)
}

func (b *builder) or(x, y Value) Value {
	switch {
	case b.is(x, allBits), b.is(y, 0), x == y:
		return x
	case b.is(y, allBits), b.is(x, 0):
		return y
	}
	return b.emit(Or, 0, x, y)
}

func (b *builder) not(x Value) Value {
	switch in := b.instrs[x]; in.Op {
	case Const:
		return b.bits(^in.Imm)
	case Compare:
		return b.emit(Compare, in.Imm^Negated, in.Arg[0], in.Arg[1])
	}
	if inverse, ok := b.masked(x, Xor, allBits); ok {
		return inverse
	}
	return b.xor(x, b.bits(allBits))
}

func (b *builder) compare(predicate uint64, x, y Value) Value {
	if holds, known := b.decide(predicate, x, y); known {
		return b.truth(holds)
	}
	if v, ok := b.compareRoot(predicate, x, y); ok {
		return v
	}
	return b.emit(Compare, predicate, x, y)
}

func (b *builder) pick(cond, yes, no Value) Value {
	switch test := b.instrs[cond]; {
	case b.is(cond, allBits), yes == no:
		return yes
	case b.is(cond, 0):
		return no
	case test == Instr{Compare, [3]Value{yes, no}, Less}:
		return b.emit(Min, 0, yes, no)
	case test == Instr{Compare, [3]Value{no, yes}, Less}:
		return b.emit(Max, 0, yes, no)
	}
	either := b.bounds[yes].Join(b.bounds[no])
	switch {
	case b.is(no, 0):
		return b.within(b.and(cond, yes), either)
	case b.is(yes, 0):
		return b.within(b.emit(AndNot, 0, cond, no), either)
	}
	return b.within(b.emit(Select, 0, cond, yes, no), either)
}

// branch is pick, but does not build a side that is never taken, nor its bailouts.
func (b *builder) branch(cond Value, yes, no func() Value) Value {
	switch {
	case b.is(cond, allBits):
		return yes()
	case b.is(cond, 0):
		return no()
	}
	return b.pick(cond, yes(), no())
}
