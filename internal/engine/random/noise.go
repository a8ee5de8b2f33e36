package random

import (
	"math"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/sim"
)

// UnitOf turns a random word into a uniform draw from 0 up to 1.
func UnitOf(word uint64) float64 { return float64(float64(int64(word>>11)) * 0x1p-53) }

// The ziggurat of Marsaglia and Tsang (2000) covers half of the bell with layers of equal area.
const (
	layers    = 256
	layerArea = 0.004928673233974655
	tailStart = 3.654152885361009
)

func bell(x float64) float64 { return maths.Exp(-0.5 * x * x) }

// widths holds that of each layer, from the bottom. The lowest stands for the tail too.
var widths = func() (w [layers + 1]float64) {
	w[0], w[1] = layerArea/bell(tailStart), tailStart
	for i := 2; i < layers; i++ {
		w[i] = math.Sqrt(-2 * maths.Log(layerArea/w[i-1]+bell(w[i-1])))
	}
	return w
}()

// NormalOf turns a random word into a standard normal draw, with the same bits on every machine.
func NormalOf(word uint64) float64 {
	for {
		layer := word % layers
		x := float64(int64(word)>>10) * 0x1p-53 * widths[layer]
		if math.Abs(x) < widths[layer+1] {
			return x
		}
		more := sim.Noise(word)
		if layer == 0 {
			return math.Copysign(normalTail(more), x)
		}
		low, high := bell(widths[layer]), bell(widths[layer+1])
		if low+float64((high-low)*UnitOf(more.Bits(0))) < bell(x) {
			return x
		}
		word = more.Bits(1)
	}
}

func normalTail(noise sim.Noise) float64 {
	for ; ; noise = noise.After(1) {
		x := -maths.Log(1-UnitOf(noise.Bits(0))) / tailStart
		if -2*maths.Log(1-UnitOf(noise.Bits(1))) > x*x {
			return tailStart + x
		}
	}
}
