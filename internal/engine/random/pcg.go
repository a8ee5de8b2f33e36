package random

import "math/bits"

// A PCG is NumPy's default generator, draw for draw: PCG64 (O'Neill, 2014), seeded by a SeedSequence.
type PCG struct {
	state, increment uint128
	half             uint32 // the unused half of the last 64 bits
	hasHalf          bool
}

type uint128 struct{ high, low uint64 }

func (x uint128) plus(y uint128) uint128 {
	low, carry := bits.Add64(x.low, y.low, 0)
	return uint128{x.high + y.high + carry, low}
}

// NewPCG returns numpy.random.default_rng(seed).
func NewPCG(seed uint64) PCG {
	w := seedSequence(seed)
	p := PCG{increment: uint128{w[2]<<1 | w[3]>>63, w[3]<<1 | 1}}
	p.Uint64()
	p.state = p.state.plus(uint128{w[0], w[1]})
	p.Uint64()
	return p
}

// seedSequence returns SeedSequence(seed).generate_state(4, numpy.uint64).
func seedSequence(seed uint64) (state [4]uint64) {
	key, multiplier := uint32(0x43b0d7e5), uint32(0x931e8875)
	hash := func(x uint32) uint32 {
		x ^= key
		key *= multiplier
		x *= key
		return x ^ x>>16
	}
	pool := [4]uint32{hash(uint32(seed)), hash(uint32(seed >> 32)), hash(0), hash(0)}
	for from := range pool {
		for to := range pool {
			if from != to {
				x := 0xca01f9dd*pool[to] - 0x4973f715*hash(pool[from])
				pool[to] = x ^ x>>16
			}
		}
	}
	key, multiplier = 0x8b51f9dd, 0x58f38ded
	for i := range 2 * len(state) {
		state[i/2] |= uint64(hash(pool[i%len(pool)])) << (32 * (i % 2))
	}
	return state
}

// Uint64 returns the next 64 bits.
func (p *PCG) Uint64() uint64 {
	const high, low = 0x2360ed051fc65da4, 0x4385df649fccf645
	carry, product := bits.Mul64(p.state.low, low)
	p.state = uint128{carry + p.state.high*low + p.state.low*high, product}.plus(p.increment)
	return bits.RotateLeft64(p.state.high^p.state.low, -int(p.state.high>>58))
}

// next returns enough bits for numbers up to most, and how many that is.
func (p *PCG) next(most uint64) (x uint64, width int) {
	if most>>32 != 0 {
		return p.Uint64(), 64
	}
	if p.hasHalf = !p.hasHalf; !p.hasHalf {
		return uint64(p.half), 32
	}
	x = p.Uint64()
	p.half = uint32(x >> 32)
	return uint64(uint32(x)), 32
}

// Float is "random".
func (p *PCG) Float() float64 { return float64(p.Uint64()>>11) * 0x1p-53 }

// Below is "integers(n)", by Lemire's method.
func (p *PCG) Below(n uint64) uint64 {
	for n > 1 {
		x, width := p.next(n - 1)
		shift := 64 - width
		result, rest := bits.Mul64(x<<shift, n)
		if rest>>shift >= (-n<<shift>>shift)%n {
			return result
		}
	}
	return 0
}

// Masked is how "shuffle" draws below n: it masks, and rejects.
func (p *PCG) Masked(n uint64) uint64 {
	for n > 1 {
		x, _ := p.next(n - 1)
		if x &= 1<<bits.Len64(n-1) - 1; x < n {
			return x
		}
	}
	return 0
}
