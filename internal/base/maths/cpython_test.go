package maths_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// arguments returns pairs, flattened: each of two edges, and then some that are ordinary.
func arguments() (pairs []float64) {
	edges := slices.Clone(lanestest.Edges)
	for _, x := range lanestest.Edges {
		edges = append(edges, -x)
	}
	for _, x := range edges {
		for _, y := range edges {
			pairs = append(pairs, x, y)
		}
	}
	r := rand.New(rand.NewPCG(5, 6))
	for range 8000 {
		pairs = append(pairs, math.Ldexp(float64(r.Int64N(1<<53)-1<<52), r.IntN(12)-57))
	}
	return pairs
}

func results(op graph.Op, pairs []float64) (out []float64) {
	for pair := range slices.Chunk(pairs, 2) {
		out = append(out, op.Eval(pair[:lanestest.Arity(op)]...))
	}
	return out
}

// Where Python raises, C's function gives the infinity or NaN that is wanted.
const script = `
import array, ctypes, ctypes.util, math, operator, sys
libm = ctypes.CDLL(ctypes.util.find_library("m"))
x = array.array("d", sys.stdin.buffer.read())
for name in sys.argv[1:]:
    arity = 2 if name in ("mod", "floordiv", "fmod", "hypot", "pow", "atan2") else 1
    def f(*args):
        try:
            return (getattr(math, name, None) or getattr(operator, name))(*args)
        except ZeroDivisionError:
            return math.nan
        except (ValueError, OverflowError):
            return ctypes.CFUNCTYPE(*[ctypes.c_double] * (arity + 1))((name, libm))(*args)
    sys.stdout.buffer.write(array.array("d", [f(*x[i : i + arity]) for i in range(0, len(x), 2)]))
`

func TestAgainstCPython(t *testing.T) {
	pairs, args := arguments(), []string{"-c", script}
	for op := graph.Mod; op <= graph.Tanh; op++ {
		args = append(args, op.String())
	}
	in, _ := binary.Append(nil, binary.NativeEndian, pairs)
	cmd := exec.CommandContext(t.Context(), testenv.Python(t), args...)
	cmd.Stdin = bytes.NewReader(in)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	answers, want := bytes.NewReader(out), make([]float64, len(pairs)/2)
	for op := graph.Mod; op <= graph.Tanh; op++ {
		if err := binary.Read(answers, binary.NativeEndian, want); err != nil {
			t.Fatal(err)
		}
		differ := 0
		for i, got := range results(op, pairs) {
			if lanestest.Same(got, want[i]) {
				continue
			}
			differ++
			// Remainders and special cases are exact. Elsewhere C libraries are themselves up to 2 ulp out.
			apart := int64(math.Float64bits(got) - math.Float64bits(want[i]))
			if size := math.Abs(want[i]); op <= graph.Fmod || size == 0 || size > math.MaxFloat64 || max(apart, -apart) > 2 {
				t.Fatalf("%v%v: got %v, want %v", op, pairs[2*i:][:2], got, want[i])
			}
		}
		t.Logf("%v: %d of %d differ", op, differ, len(want))
	}
}

// Published results depend on these bits, so no machine or compiler may change them.
func TestBitsAreTheSameEverywhere(t *testing.T) {
	hash := sha256.New()
	for op := graph.Mod; op <= graph.Tanh; op++ {
		fmt.Fprintf(hash, "%x", results(op, arguments()))
	}
	if got := fmt.Sprintf("%.8x", hash.Sum(nil)); got != "99bde9bcb9f70962" {
		t.Errorf("the results hash to %s", got)
	}
}
