package defense

import "github.com/ringfence/ringfence/internal/base/linear"

// A vector is a position or a difference of two. Products are wrapped so that no CPU fuses them.
type vector = []float64

// share returns top/bottom within [0, 1], for a bottom that is not negative.
func share(top, bottom float64) float64 {
	switch {
	case top <= 0:
		return 0
	case top >= bottom:
		return 1
	}
	return top / bottom
}

// squaredGapToPoint returns the squared distance from a segment to a point.
func squaredGapToPoint(a, b, p vector) (sum float64) {
	b, p = b[:len(a)], p[:len(a)]
	var uu, uw float64
	for k, x := range a {
		u := b[k] - x
		uu, uw = uu+float64(u*u), uw+float64(u*(p[k]-x))
	}
	s := share(uw, uu)
	for k, x := range a {
		d := x + float64(s*(b[k]-x)) - p[k]
		sum += float64(d * d)
	}
	return sum
}

// squaredGap returns the squared distance between two segments, either of which may be a point.
func squaredGap(a, b, p, q vector) (sum float64) {
	var uu, uv, vv, uw, vw float64
	for k := range a {
		u, v, w := b[k]-a[k], q[k]-p[k], a[k]-p[k]
		uu, uv, vv = uu+float64(u*u), uv+float64(u*v), vv+float64(v*v)
		uw, vw = uw+float64(u*w), vw+float64(v*w)
	}
	// The nearest point to the other's line, then each in turn to the other's point.
	s := share(float64(uv*vw)-float64(vv*uw), float64(uu*vv)-float64(uv*uv))
	t := share(float64(uv*s)+vw, vv)
	s = share(float64(uv*t)-uw, uu)
	for k := range a {
		d := a[k] + float64(s*(b[k]-a[k])) - (p[k] + float64(t*(q[k]-p[k])))
		sum += float64(d * d)
	}
	return sum
}

// short reports whether a step from a place made less than half the progress of a full one.
func short(from, step, full vector) bool {
	d := linear.Minus(full, from)
	return 2*linear.Dot(linear.Minus(step, from), d) < linear.Dot(d, d)
}
