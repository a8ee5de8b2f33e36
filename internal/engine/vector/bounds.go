package vector

import "math"

// A bound says what a value can be in a lane that is not doubtful: a number from lo to hi, or
// NaN if nan is set. Rounding is monotonic, so computing with the ends needs no widening.
type bound struct {
	lo, hi float64
	nan    bool
}

// largestRoot is the largest number whose square is finite.
const largestRoot = 0x1p512 - 0x1p459

var (
	anything  = bound{math.Inf(-1), math.Inf(1), true}
	anyFinite = bound{-math.MaxFloat64, math.MaxFloat64, false}
)

func (r bound) finite() bool   { return !r.nan && !r.infinite() }
func (r bound) infinite() bool { return math.IsInf(r.lo, 0) || math.IsInf(r.hi, 0) }
func (r bound) hasZero() bool  { return r.lo <= 0 && r.hi >= 0 }

func (r bound) hull(s bound) bound { return bound{min(r.lo, s.lo), max(r.hi, s.hi), r.nan || s.nan} }
func (r bound) abs() bound         { return bound{max(0, r.lo, -r.hi), max(-r.lo, r.hi), r.nan} }

// corners bounds an operation that is monotonic in each argument.
func corners(r, s bound, f func(x, y float64) float64) bound {
	p, q, u, v := f(r.lo, s.lo), f(r.lo, s.hi), f(r.hi, s.lo), f(r.hi, s.hi)
	if lo := min(p, q, u, v); !math.IsNaN(lo) {
		return bound{lo, max(p, q, u, v), r.nan || s.nan}
	}
	return anything
}

func (b *builder) boundOf(in Instr) bound {
	if x := math.Float64frombits(in.Imm); in.Op == Const && !math.IsNaN(x) {
		return bound{x, x, false}
	}
	if in.Op < Sqrt {
		return anything
	}
	r, s := b.bounds[in.Arg[0]], b.bounds[in.Arg[1]]
	switch {
	case in.Op == Add:
		return corners(r, s, func(x, y float64) float64 { return x + y })
	case in.Op == Sub:
		return corners(r, s, func(x, y float64) float64 { return x - y })
	case in.Op == Mul && in.Arg[0] == in.Arg[1]:
		r = r.abs()
		return bound{r.lo * r.lo, r.hi * r.hi, r.nan}
	case in.Op == Mul:
		r.nan = r.nan || r.hasZero() && s.infinite() || s.hasZero() && r.infinite()
		return corners(r, s, func(x, y float64) float64 { return x * y })
	case in.Op == Div && !s.hasZero():
		return corners(r, s, func(x, y float64) float64 { return x / y })
	case in.Op == Sqrt:
		return bound{math.Sqrt(max(r.lo, 0)), math.Sqrt(max(r.hi, 0)), r.nan || r.lo < 0}
	case in.Op == Round && in.Imm == down:
		return bound{math.Floor(r.lo), math.Floor(r.hi), r.nan}
	case in.Op == Round:
		return bound{math.Floor(r.lo), math.Ceil(r.hi), r.nan}
	case in.Op == Min && r.nan:
		return bound{min(r.lo, s.lo), s.hi, s.nan}
	case in.Op == Min:
		return bound{min(r.lo, s.lo), min(r.hi, s.hi), s.nan}
	case in.Op == Max && r.nan:
		return bound{s.lo, max(r.hi, s.hi), s.nan}
	case in.Op == Max:
		return bound{max(r.lo, s.lo), max(r.hi, s.hi), s.nan}
	}
	return anything
}

// decide reports the outcome of a comparison, if the bounds settle it.
func (b *builder) decide(predicate uint64, x, y Value) (holds, known bool) {
	r, s := b.bounds[x], b.bounds[y]
	var always, never bool
	switch predicate {
	case less:
		always, never = r.hi < s.lo, r.lo >= s.hi || x == y
	case lessEq:
		always, never = r.hi <= s.lo || x == y, r.lo > s.hi
	case equal:
		always, never = r.hi <= s.lo && s.hi <= r.lo || x == y, r.hi < s.lo || s.hi < r.lo
	}
	return !never, never || always && !r.nan && !s.nan
}

// within records that v lies in r, and returns it. What one region learns says nothing of another's lanes.
func (b *builder) within(v Value, r bound) Value {
	if b.home[v] != b.region {
		return v
	}
	old := b.bounds[v]
	r = bound{max(r.lo, old.lo), min(r.hi, old.hi), r.nan && old.nan}
	if r.lo > r.hi || r == old { // if empty, the value is NaN or its lane is doubtful
		return v
	}
	b.bounds[v] = r
	if x, ok := b.masked(v, And, signBit-1); ok {
		b.within(x, bound{-r.hi, r.hi, r.nan})
	}
	if r.finite() && !old.finite() {
		for _, arg := range b.contagious(v) {
			b.within(arg, anyFinite)
		}
		if in := b.instrs[v]; in.Op == Mul && in.Arg[0] == in.Arg[1] {
			b.within(in.Arg[0], bound{-largestRoot, largestRoot, false})
		}
	}
	return v
}

// contagious returns the arguments that have to be finite for v to be.
func (b *builder) contagious(v Value) []Value {
	if x, ok := b.masked(v, Xor, signBit); ok {
		return []Value{x}
	}
	switch in := &b.instrs[v]; in.Op {
	case Add, Sub, Mul, MulAdd, Sqrt, Round, Float32:
		return in.Args()
	case Div:
		return in.Arg[:1]
	}
	return nil
}
