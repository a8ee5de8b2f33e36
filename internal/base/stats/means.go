package stats

import (
	"math"

	"github.com/ringfence/ringfence/results"
)

// Mean estimates the mean of a sample, with Student's interval. Each bound fails with chance tail.
func Mean(sample []float64, tail float64) results.Estimate {
	centre := Average(sample)
	if len(sample) < 2 {
		return unbounded(centre)
	}
	half := float64(student(len(sample)-1, tail) * math.Sqrt(covarianceOfMeans(sample, sample)))
	return results.Estimate{Value: centre, Low: centre - half, High: centre + half}
}

// Ratio estimates mean(top)/mean(bottom) from pairs, with Fieller's interval. The interval is
// unbounded when that of the denominator holds 0.
func Ratio(top, bottom []float64, tail float64) results.Estimate {
	scale := Average(bottom)
	ratio := Average(top) / scale
	if len(top) < 2 {
		return unbounded(ratio)
	}
	// Solve for the distance from the ratio, whose residuals have mean 0; this avoids cancellation.
	residual, unit := make([]float64, len(top)), make([]float64, len(top))
	for i := range top {
		residual[i], unit[i] = (top[i]-float64(ratio*bottom[i]))/scale, bottom[i]/scale
	}
	t := student(len(top)-1, tail)
	a := 1 - float64(t*t*covarianceOfMeans(unit, unit))
	b := float64(t * t * covarianceOfMeans(residual, unit))
	c := t * t * covarianceOfMeans(residual, residual)
	root := math.Sqrt(float64(b*b) + float64(a*c))
	if a <= 0 || math.IsNaN(root) {
		return unbounded(ratio)
	}
	return results.Estimate{Value: ratio, Low: ratio - (b+root)/a, High: ratio + (root-b)/a}
}

// Average returns the mean of a sample.
func Average(sample []float64) (sum float64) {
	for _, v := range sample {
		sum += v
	}
	return sum / float64(len(sample))
}

func covarianceOfMeans(x, y []float64) (sum float64) {
	mx, my, n := Average(x), Average(y), float64(len(x))
	for i := range x {
		sum += float64((x[i] - mx) * (y[i] - my))
	}
	return sum / (n * (n - 1))
}

// student returns the value that Student's t exceeds with chance tail.
func student(freedom int, tail float64) float64 {
	x := betaQuantile(0.5, float64(freedom)/2, 1-2*tail)
	return math.Sqrt(float64(freedom) * x / (1 - x))
}
