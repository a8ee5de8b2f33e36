package sense

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// twoSided returns the bounds about center. Without one, it fits a circle, and returns nil unless
// the cloud keeps near it.
func twoSided(cloud [][]float64, center []float64, threshold float64) *results.Bounds {
	if len(cloud[0]) != 2 {
		return nil
	}
	b := &results.Bounds{Center: center}
	if center == nil {
		b.Center = fitCenter(cloud)
	}
	measure(b, cloud)
	near, far := b.Radii.Low, b.Radii.High
	if !(near > 0 && far < math.MaxFloat64/4) || center == nil && near < far/2 {
		return nil
	}
	sine := maths.Sin(min(b.WidestAngles[0], math.Pi) / 2)
	// The longest edge across the widest angle joins two far points or, if that angle is very
	// small, a near and a far one.
	longest := max(2*far*sine, maths.Hypot(far-near, 2*math.Sqrt(near)*math.Sqrt(far)*sine))
	b.Birth = sim.Range{Low: 2 * near * sine, High: longest}
	b.Death = sim.Range{Low: math.Sqrt(3) * near, High: 2 * far}
	filling, known := fillingAngle(b.WidestAngles[0], b.WidestAngles[1])
	if known {
		b.Death.High = 2 * far * maths.Sin(filling/2)
	}
	switch {
	case float64(b.Death.Low)-float64(b.Birth.High) > threshold:
		b.Loop = results.Certain
	case known && float64(b.Death.High)-float64(b.Birth.Low) < threshold:
		b.Loop = results.Impossible
	default:
		b.Loop = results.Undecided
	}
	b.BridgedAngle = 2 * maths.Asin(max(0, math.Sqrt(3)-threshold/b.MeanRadius)/2)
	return b
}

func measure(b *results.Bounds, cloud [][]float64) {
	radii, bearings := make([]float64, len(cloud)), make([]float64, len(cloud))
	for i, p := range cloud {
		x, y := p[0]-b.Center[0], p[1]-b.Center[1]
		radii[i], bearings[i] = maths.Hypot(x, y), maths.Atan2(y, x)
		b.MeanRadius += radii[i] / float64(len(cloud))
	}
	b.Radii = sim.Range{Low: slices.Min(radii), High: slices.Max(radii)}
	slices.Sort(bearings)
	previous := bearings[len(bearings)-1] - 2*math.Pi
	for _, bearing := range bearings {
		angle, widest := bearing-previous, b.WidestAngles
		b.WidestAngles = [2]float64{max(widest[0], angle), max(widest[1], min(widest[0], angle))}
		previous = bearing
	}
}

// fillingAngle returns the least angle known to be enough for a triangle that covers the centre.
func fillingAngle(first, second float64) (angle float64, known bool) {
	angle = math.Inf(1)
	consider := func(applies bool, candidate float64) {
		if applies && second <= candidate/2 {
			angle, known = min(angle, candidate, math.Pi), true
		}
	}
	consider(first <= 2*math.Pi/3 && second < math.Pi/3, 2*math.Pi/3+second)
	consider(second < first && first < math.Pi, max(first, float64((2*math.Pi-first)/2)+float64(second/2)))
	return angle, known
}

// fitCenter returns the centre of the algebraic least-squares circle. It is not finite for points
// on a line.
func fitCenter(cloud [][]float64) []float64 {
	var meanX, meanY, xx, xy, yy, xr, yr float64
	for _, p := range cloud {
		meanX, meanY = meanX+p[0]/float64(len(cloud)), meanY+p[1]/float64(len(cloud))
	}
	for _, p := range cloud {
		x, y := p[0]-meanX, p[1]-meanY
		r := float64(x*x) + float64(y*y)
		xx, xy, yy, xr, yr = xx+float64(x*x), xy+float64(x*y), yy+float64(y*y), xr+float64(x*r), yr+float64(y*r)
	}
	twice := 2 * (float64(xx*yy) - float64(xy*xy))
	return []float64{meanX + (float64(xr*yy)-float64(yr*xy))/twice, meanY + (float64(yr*xx)-float64(xr*xy))/twice}
}
