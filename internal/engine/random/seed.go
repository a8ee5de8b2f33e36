package random

import "sync"

// New returns random.Random(seed).
func New(seed uint64) *Stream {
	var streams [1]Stream
	SeedAll(streams[:], seed)
	return &streams[0]
}

// SeedAll starts streams[i] from the seed first+i.
func SeedAll(streams []Stream, first uint64) {
	for i := 0; i < len(streams); i += 4 {
		var states [4]*[words]uint32
		var keys [2][4]uint32
		for j := range 4 {
			at := min(i+j, len(streams)-1) // a short group seeds its last stream several times over
			s, seed := &streams[at], first+uint64(at)
			s.next, s.spare, s.hasSpare = 0, 0, false
			states[j], keys[0][j], keys[1][j] = &s.state, uint32(seed), uint32(seed)
			if high := uint32(seed >> 32); high != 0 {
				keys[1][j] = high + 1
			}
		}
		seedFour(states[0], states[1], states[2], states[3], &keys)
	}
}

// unseeded is the state into which a key is mixed.
var unseeded = sync.OnceValue(func() *[words]uint32 {
	state := &[words]uint32{19650218}
	for i := uint32(1); i < words; i++ {
		state[i] = scramble(state[i-1], 1812433253) + i
	}
	return state
})

func scramble(x, factor uint32) uint32 { return (x ^ x>>30) * factor }

// seedFour is MT19937's init_by_array, given what it adds at even and at odd steps. It is one long
// chain of multiplications, so four of them side by side take little longer than one.
func seedFour(a, b, c, d *[words]uint32, keys *[2][4]uint32) {
	const first, second = 1664525, 1566083941
	base := unseeded()
	p, q, r, s := base[0], base[0], base[0], base[0]
	for i := 1; i < words; i++ {
		x, key := base[i], &keys[(i+1)&1]
		p, q = x^scramble(p, first)+key[0], x^scramble(q, first)+key[1]
		r, s = x^scramble(r, first)+key[2], x^scramble(s, first)+key[3]
		a[i], b[i], c[i], d[i] = p, q, r, s
	}
	// Both passes end by wrapping round to word 1.
	p, q = a[1]^scramble(p, first)+keys[1][0], b[1]^scramble(q, first)+keys[1][1]
	r, s = c[1]^scramble(r, first)+keys[1][2], d[1]^scramble(s, first)+keys[1][3]
	a[1], b[1], c[1], d[1] = p, q, r, s
	for i := uint32(2); i < words; i++ {
		p, q = a[i]^scramble(p, second)-i, b[i]^scramble(q, second)-i
		r, s = c[i]^scramble(r, second)-i, d[i]^scramble(s, second)-i
		a[i], b[i], c[i], d[i] = p, q, r, s
	}
	p, q = a[1]^scramble(p, second)-1, b[1]^scramble(q, second)-1
	r, s = c[1]^scramble(r, second)-1, d[1]^scramble(s, second)-1
	a[1], b[1], c[1], d[1] = p, q, r, s // only now, since they may be one state
	a[0], b[0], c[0], d[0] = 1<<31, 1<<31, 1<<31, 1<<31
}
