// Package random is CPython's random.Random, draw for draw, so that a seed means the same here
// as in the paper's scripts.
package random

import (
	"math"
	"math/bits"

	"github.com/ringfence/ringfence/internal/maths"
)

const words, shift = 624, 397

// A Stream is one MT19937 generator. Copying it copies its future.
type Stream struct {
	state    [words]uint32
	used     int
	spare    float64
	hasSpare bool
}

// New returns random.Random(seed).
func New(seed uint64) *Stream {
	s := &Stream{used: words}
	key := []uint32{uint32(seed), uint32(seed >> 32)}
	if key[1] == 0 {
		key = key[:1]
	}
	mt := &s.state
	mt[0] = 19650218
	for i := 1; i < words; i++ {
		mt[i] = 1812433253*(mt[i-1]^mt[i-1]>>30) + uint32(i)
	}
	i := 1
	for k := range 2*words - 1 {
		if mixed := mt[i-1] ^ mt[i-1]>>30; k < words {
			mt[i] = (mt[i] ^ mixed*1664525) + key[k%len(key)] + uint32(k%len(key))
		} else {
			mt[i] = (mt[i] ^ mixed*1566083941) - uint32(i)
		}
		if i++; i == words {
			mt[0], i = mt[words-1], 1
		}
	}
	mt[0] = 1 << 31
	return s
}

// SeedAll starts streams[i] from the seed first+i.
func SeedAll(streams []Stream, first uint64) {
	for i := range streams {
		streams[i] = *New(first + uint64(i))
	}
}

func (s *Stream) word() uint32 {
	if s.used == words {
		for i := range words {
			y := s.state[i]&(1<<31) | s.state[(i+1)%words]&^(1<<31)
			s.state[i] = s.state[(i+shift)%words] ^ y>>1 ^ (y&1)*0x9908b0df
		}
		s.used = 0
	}
	y := s.state[s.used]
	s.used++
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Float is random().
func (s *Stream) Float() float64 {
	return float64(uint64(s.word()>>5)<<26|uint64(s.word()>>6)) / (1 << 53)
}

// Floats fills dst with successive draws of Float.
func (s *Stream) Floats(dst []float64) {
	for i := range dst {
		dst[i] = s.Float()
	}
}

// Uniform is uniform(low, high).
func (s *Stream) Uniform(low, high float64) float64 { return low + float64((high-low)*s.Float()) }

// Normal is gauss(0, 1).
func (s *Stream) Normal() float64 {
	if s.hasSpare {
		s.hasSpare = false
		return s.spare
	}
	angle := s.Float() * (2 * math.Pi)
	radius := math.Sqrt(-2 * maths.Log(1-s.Float()))
	s.spare, s.hasSpare = maths.Sin(angle)*radius, true
	return maths.Cos(angle) * radius
}

// Normals fills dst with successive draws of Normal.
func (s *Stream) Normals(dst []float64) {
	for i := range dst {
		dst[i] = s.Normal()
	}
}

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
