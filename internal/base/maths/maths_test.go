package maths

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
)

var samples = flag.Int("samples", 400, "arguments to try in each range of each function")

type draw func(*rand.Rand) float64

func between(low, high float64) draw {
	return func(r *rand.Rand) float64 { return low + (high-low)*r.Float64() }
}

// sized draws positive numbers with exponents spread evenly.
func sized(low, high int) draw {
	return func(r *rand.Rand) float64 { return math.Ldexp(1+r.Float64(), low+r.IntN(high-low)) }
}

func signed(d draw) draw {
	return func(r *rand.Rand) float64 { return math.Copysign(d(r), r.Float64()-0.5) }
}

func near(x float64, offset draw) draw { return func(r *rand.Rand) float64 { return x + offset(r) } }

var (
	anySize   = sized(-1074, 1024)
	anyNumber = signed(anySize)
	small     = signed(sized(-60, 0))
	minute    = signed(sized(-1074, -1000))
	exponents = []draw{between(-3, 3), between(-750, 750), between(700, 711), small, minute, anyNumber}
	positives = []draw{between(0, 4), near(1, small), anySize}
	sines     = []draw{between(-1, 1), small, minute, near(-1, sized(-53, -1)), near(1, func(r *rand.Rand) float64 { return -sized(-53, -1)(r) })}
	angles    = []draw{
		between(-7, 7), signed(sized(0, 34)), small, minute, anyNumber,
		func(r *rand.Rand) float64 { return math.Floor(sized(0, 34)(r)) * (math.Pi / 2) },
		func(*rand.Rand) float64 { return 6381956970095103 * 0x1p797 }, // the nearest to a multiple of π/2
	}
)

var unary = []struct {
	name   string
	f      func(float64) float64
	want   func(number) number
	bound  float64 // in ulps, for a result that is not subnormal
	ranges []draw
}{
	{"exp", Exp, bigExp, 1, exponents},
	{"expm1", Expm1, bigExpm1, 0.6, exponents},
	{"sinh", Sinh, bigSinh, 0.6, exponents},
	{"cosh", Cosh, bigCosh, 0.6, exponents},
	{"tanh", Tanh, func(x number) number { return over(bigSinh(x), bigCosh(x)) }, 0.6, exponents},
	{"log", Log, bigLog, 0.51, positives},
	{"log2", Log2, func(x number) number { return over(bigLog(x), bigLn2()) }, 0.51, positives},
	{"log10", Log10, func(x number) number { return over(bigLog(x), bigLog(num(10))) }, 0.51, positives},
	{"log1p", Log1p, bigLog1p, 0.51, []draw{between(-1, 3), small, minute, anySize}},
	{"sin", Sin, func(x number) number { return bigSine(x, 0) }, 0.6, angles},
	{"cos", Cos, func(x number) number { return bigSine(x, 1) }, 0.6, angles},
	{"tan", Tan, func(x number) number { return over(bigSine(x, 0), bigSine(x, 1)) }, 0.6, angles},
	{"asin", Asin, func(x number) number { return bigAtan2(x, bigOtherSide(x)) }, 0.6, sines},
	{"acos", Acos, func(x number) number { return bigAtan2(bigOtherSide(x), x) }, 0.6, sines},
	{"atan", Atan, bigAtan, 0.6, []draw{between(-4, 4), small, minute, anyNumber}},
}

// A tally holds a function to its bound, and logs how close it came.
type tally struct {
	worst             float64
	tried, misrounded int
}

func (s *tally) check(t *testing.T, got float64, want number, bound float64, args ...float64) {
	t.Helper()
	off := ulps(got, want)
	if s.tried++; off > 0.5 {
		s.misrounded++
	}
	if math.Abs(got) < 0x1p-1000 {
		bound = 1 // rounded twice
	} else {
		s.worst = max(s.worst, off)
	}
	if off > bound {
		t.Fatalf("at %v: got %v, want %.20g, off by %.3f ulp", args, got, want, off)
	}
}

func (s *tally) log(t *testing.T) {
	t.Logf("worst %.3f ulp; %d of %d not correctly rounded", s.worst, s.misrounded, s.tried)
}

func TestUnaryAccuracy(t *testing.T) {
	for _, tc := range unary {
		t.Run(tc.name, func(t *testing.T) {
			var s tally
			r := rand.New(rand.NewPCG(1, 2))
			for i := range *samples * len(tc.ranges) {
				x := tc.ranges[i%len(tc.ranges)](r)
				s.check(t, tc.f(x), tc.want(num(x)), tc.bound, x)
			}
			s.log(t)
		})
	}
}

func TestBinaryAccuracy(t *testing.T) {
	planes := [][2]draw{
		{between(-9, 9), between(-9, 9)}, {small, small}, {anyNumber, anyNumber}, {minute, minute}, {minute, small},
		{signed(sized(1000, 1024)), signed(sized(1000, 1024))}, {signed(sized(-470, -390)), signed(sized(-470, -390))},
	}
	simple := func(r *rand.Rand) float64 { return []float64{-1, 0.5, 1, 2, 3, 4}[r.IntN(6)] }
	for _, tc := range []struct {
		name   string
		f      func(a, b float64) float64
		want   func(a, b number) number
		bound  float64
		ranges [][2]draw
	}{
		{"atan2", Atan2, bigAtan2, 0.6, planes},
		{
			"hypot", func(a, b float64) float64 { return Hypot(a, b) },
			func(a, b number) number { return sqrt(plus(times(a, a), times(b, b))) }, 0.501, planes,
		},
		{
			"hypot4", func(a, b float64) float64 { return Hypot(a, b, b, a) },
			func(a, b number) number { return sqrt(times(num(2), plus(times(a, a), times(b, b)))) }, 0.501, planes,
		},
		{"pow", Pow, func(a, b number) number { return bigExp(times(bigLog(a), b)) }, 1, [][2]draw{
			{between(0, 10), between(-10, 10)}, {anySize, between(-2, 2)}, {between(0.6, 1.5), between(-2200, 2200)},
			{near(1, small), signed(sized(0, 64))}, {anySize, anyNumber}, {anySize, simple}, {between(0, 10), simple},
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var s tally
			r := rand.New(rand.NewPCG(3, 4))
			for i := range *samples * len(tc.ranges) {
				plane := tc.ranges[i%len(tc.ranges)]
				a, b := plane[0](r), plane[1](r)
				s.check(t, tc.f(a, b), tc.want(num(a), num(b)), tc.bound, a, b)
			}
			s.log(t)
		})
	}
}

func TestExactWhereExpected(t *testing.T) {
	check := func(what string, at, got, want float64) {
		t.Helper()
		if got != want {
			t.Errorf("%s at %v is %v, want %v", what, at, got, want)
		}
	}
	for k := -1074.0; k < 1024; k++ {
		x := math.Ldexp(1, int(k))
		check("log2", x, Log2(x), k)
		check("2**k", k, Pow(2, k), x)
		if k < 1021 {
			check("hypot(3x, 4x)", x, Hypot(3*x, -4*x), 5*x)
		}
	}
	for k := range 23 {
		check("log10", math.Pow10(k), Log10(math.Pow10(k)), float64(k))
		check("10**k", float64(k), Pow(10, float64(k)), math.Pow10(k))
	}
	for n := 2.0; n < 300; n++ {
		check("(n*n)**0.5", n, Pow(n*n, 0.5), n)
		check("(n*n)**1.5", n, Pow(n*n, 1.5), n*n*n)
		for k, want := 0.0, 1.0; math.Abs(want) < 1<<53; k, want = k+1, -n*want {
			check("(-n)**k", n, Pow(-n, k), want)
		}
	}
	check("exp", 0, Exp(0), 1)
	check("log", math.E, Log(math.E), 1)
	check("cos", math.Pi, Cos(math.Pi), -1)
	check("atan2(0, x)", -1, Atan2(0, -1), math.Pi)
}

func BenchmarkUnary(b *testing.B) {
	for _, tc := range unary {
		b.Run(tc.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				tc.f(float64(i&1023) / 1024)
			}
		})
	}
}
