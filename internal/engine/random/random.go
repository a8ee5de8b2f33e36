// Package random is CPython's random.Random, draw for draw, so that a seed means the same here
// as in the paper's scripts. A normal draw may differ in its last bit, as it does between C libraries.
package random

import "math/bits"

const words, shift = 624, 397

// A Stream is one MT19937 generator. Copying it copies its future.
type Stream struct {
	// Each word is twisted only when it is drawn, since most streams use a small part of them.
	state    [words]uint32
	next     int
	spare    float64
	hasSpare bool
}

// draw twists one word of the state, given the two others that it depends on, and returns it tempered.
func draw(word *uint32, next, far uint32) uint32 {
	y := *word&(1<<31) | next&^(1<<31)
	y = far ^ y>>1 ^ y&1*0x9908b0df
	*word = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

func (s *Stream) word() uint32 {
	i := s.next
	s.next = wrap(i + 1)
	return draw(&s.state[i], s.state[s.next], s.state[wrap(i+shift)])
}

func wrap(i int) int {
	if i >= words {
		return i - words
	}
	return i
}

func fraction(first, second uint32) float64 {
	return float64(float64(int64(first>>5)<<26|int64(second>>6)) / (1 << 53))
}

// Float is random().
func (s *Stream) Float() float64 {
	i, far := s.next, wrap(s.next+shift)
	if i+2 >= words || far+1 >= words {
		return fraction(s.word(), s.word())
	}
	s.next += 2
	w := &s.state
	return fraction(draw(&w[i], w[i+1], w[far]), draw(&w[i+1], w[i+2], w[far+1]))
}

// Floats fills dst with successive draws of Float.
func (s *Stream) Floats(dst []float64) {
	for len(dst) > 0 {
		far := wrap(s.next + shift)
		n := min(len(dst), (words-1-s.next)/2, (words-far)/2) // before either place wraps round
		drawn := drawVectors(dst[:n], s.state[s.next:], s.state[far:])
		s.next += 2 * drawn
		if drawn == 0 {
			dst[0], drawn = s.Float(), 1
		}
		dst = dst[drawn:]
	}
}

// Uniform is uniform(low, high).
func (s *Stream) Uniform(low, high float64) float64 { return low + float64((high-low)*s.Float()) }

// Below is randrange(n), for n from 1 to 2^32 − 1.
func (s *Stream) Below(n int) int {
	for {
		if r := int(s.word() >> (32 - bits.Len(uint(n)))); r < n {
			return r
		}
	}
}

// Sample is sample(range(n), k).
func (s *Stream) Sample(n, k int) []int {
	// CPython shuffles a pool when that is smaller than a set of k would be.
	setSize := 21
	if k > 5 {
		table := 1
		for table < 3*k {
			table *= 4
		}
		setSize += table
	}
	picked := make([]int, 0, k)
	if n <= setSize {
		pool := make([]int, n)
		for i := range pool {
			pool[i] = i
		}
		for i := range k {
			j := s.Below(n - i)
			picked, pool[j] = append(picked, pool[j]), pool[n-i-1]
		}
		return picked
	}
	for seen := map[int]bool{}; len(picked) < k; {
		if j := s.Below(n); !seen[j] {
			picked, seen[j] = append(picked, j), true
		}
	}
	return picked
}
