package vector

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/interval"
)

// bailOut gives up on the lanes where cond holds. What is built later may assume that it does not.
func (b *builder) bailOut(cond Value) {
	in := b.instrs[cond]
	x, y := in.Arg[0], in.Arg[1]
	switch exceeds := in.Op == Compare && in.Imm == LessEq^Negated; {
	case in.Op == Or:
		b.bailOut(x)
		b.bailOut(y)
	case exceeds && b.region == b.everywhere && b.is(y, math.Float64bits(math.MaxFloat64)) && b.bounds[x].Lo >= 0:
		x, _ = b.masked(x, And, signBit-1)
		b.suspects = append(b.suspects, x)
	case exceeds:
		b.flag(cond)
		b.within(x, interval.Of(math.Inf(-1), b.bounds[y].Hi))
	default:
		b.flag(cond)
	}
}

func (b *builder) flag(cond Value) {
	bailouts := &b.region.bailouts[0]
	if b.repeats[cond] {
		bailouts = &b.region.bailouts[1]
	}
	*bailouts = b.or(*bailouts, cond)
}

// testSuspects bails out of the lanes in which a suspect is not finite. It tests their sum, and leaves
// out each that a bailout or a later suspect vouches for.
func (b *builder) testSuspects() {
	slices.Sort(b.suspects)
	var terms []Value
	for _, v := range slices.Backward(b.suspects) {
		if !b.bounds[v].IsFinite() {
			terms = append(terms, v)
			b.within(v, interval.Finite)
		}
	}
	b.suspects = nil
	if len(terms) == 0 {
		return
	}
	// The bounds now take for granted what this is to test, so none of them may fold it.
	slices.Reverse(terms)
	sum := b.total(terms)
	b.bailOut(b.intern(Compare, Equal^Negated, b.intern(Sub, 0, sum, sum), b.number(0)))
}

// manyValues is about as many as there are registers.
const manyValues = 16

// total adds terms up, many of them by halves, so that each addition need not wait for the last.
func (b *builder) total(terms []Value) Value {
	if half := len(terms) / 2; len(terms) > manyValues {
		return b.intern(Add, 0, b.total(terms[:half]), b.total(terms[half:]))
	}
	sum := terms[0]
	for _, v := range terms[1:] {
		sum = b.intern(Add, 0, sum, v)
	}
	return sum
}
