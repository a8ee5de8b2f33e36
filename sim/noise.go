package sim

// Noise is the key from which a transition takes all its random draws: the same key gives the same
// draws, and different keys give independent ones. A state holds the key of the step from it, so a
// route replays exactly, and two arms that begin alike meet the same luck.
//
// Dynamics written in Go can draw from rand.NewPCG(noise.Bits(0), noise.Bits(1)).
type Noise uint64

// NoiseOf returns the key of the first step of an episode.
func NoiseOf(seed uint64) Noise { return Noise(seed).Fork(0) }

// golden is the increment of SplitMix64 (Steele, Lea and Flood, 2014), and mix is its finalizer.
const golden = 0x9e3779b97f4a7c15

func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// After returns the key of the step that comes so many later.
func (n Noise) After(steps int) Noise { return n + Noise(steps)*golden }

// Fork returns the key of another future, number i, which is independent of this one and of the others.
func (n Noise) Fork(i int) Noise { return Noise(mix(mix(uint64(n)+golden) + uint64(i+1)*golden)) }

// Bits returns the step's random word number i.
func (n Noise) Bits(i int) uint64 { return mix(uint64(n) ^ uint64(i+1)*0xd1b54a32d192ed03) }
