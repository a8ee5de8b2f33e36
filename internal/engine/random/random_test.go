package random

import (
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
)

func TestKnownDraw(t *testing.T) {
	if got := New(0).Float(); got != 0.8444218515250481 {
		t.Errorf("got %v", got)
	}
}

const script = `
import json, random, sys
r = random.Random(int(sys.argv[1]))
exact, normals = [], []
for n in range(1, 60):
    exact += [r.random() for _ in range(7 * n)] + [r.randrange(n**5), r.uniform(-n, 3)]
    normals += [r.gauss(0, 1) for _ in range(n)]
    exact += r.sample(range(40 * n), n) + r.sample(range(n + 5), n)
json.dump([exact, normals], sys.stdout)
`

func TestDrawsMatchCPython(t *testing.T) {
	python := testenv.Python(t)
	for _, seed := range []uint64{0, 1, 900000, 1<<32 - 1, 1 << 32, 1<<64 - 1} {
		var want [2][]float64
		out, err := exec.CommandContext(t.Context(), python, "-c", script, fmt.Sprint(seed)).Output()
		if err != nil || json.Unmarshal(out, &want) != nil {
			t.Fatalf("python: %v, %s", err, out)
		}
		s := New(seed)
		var exact, normals []float64
		for n := 1; n < 60; n++ {
			floats, gauss := make([]float64, 7*n), make([]float64, n)
			s.Floats(floats)
			exact = append(append(exact, floats...), float64(s.Below(n*n*n*n*n)), s.Uniform(float64(-n), 3))
			s.Normals(gauss)
			normals = append(normals, gauss...)
			for _, pick := range append(s.Sample(40*n, n), s.Sample(n+5, n)...) {
				exact = append(exact, float64(pick))
			}
		}
		if !slices.Equal(exact, want[0]) {
			t.Errorf("seed %d: the draws differ", seed)
		}
		// These go through C's log, sin and cos, whose last bit varies.
		if !slices.EqualFunc(normals, want[1], func(a, b float64) bool { return math.Abs(a-b) <= 1e-15*math.Abs(b) }) {
			t.Errorf("seed %d: the normal draws differ", seed)
		}
	}
}

func TestBatchesMatchSingleDraws(t *testing.T) {
	const first = 1<<32 - 3 // so that the keys have one word, then two
	streams := make([]Stream, 7)
	streams[2].Normal() // seeding has to forget the spare
	SeedAll(streams, first)
	for i := range streams {
		s, single := &streams[i], New(first+uint64(i))
		for _, n := range []int{0, 1, 2, 3, 700, 1501, 8} {
			got := make([]float64, 2*n)
			s.Floats(got[:n])
			s.Normals(got[n:])
			for k, x := range got {
				var want float64
				if k < n {
					want = fraction(single.word(), single.word())
				} else {
					want = single.Normal()
				}
				if x != want {
					t.Fatalf("stream %d, draw %d of 2×%d: got %v, want %v", i, k, n, x, want)
				}
			}
			if s.Below(1000) != single.Below(1000) {
				t.Fatalf("stream %d is out of step", i)
			}
		}
	}
}

func BenchmarkDraws(b *testing.B) {
	s, dst, streams := New(0), make([]float64, 1000), make([]Stream, 100)
	for name, f := range map[string]func(){
		"Float":       func() { s.Float() },
		"Normal":      func() { s.Normal() },
		"1000Floats":  func() { s.Floats(dst) },
		"1000Normals": func() { s.Normals(dst) },
		"100Seeds":    func() { SeedAll(streams, 1) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f()
			}
		})
	}
}
