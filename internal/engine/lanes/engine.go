package lanes

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ringfence/ringfence/internal/engine/arm64"
	"github.com/ringfence/ringfence/internal/engine/kernel"
	"github.com/ringfence/ringfence/internal/engine/x86"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// An Engine names a way to run a graph: "portable", "avx2", "avx512", "neon", or "native" for the
// widest of those three. The zero value is the best that works here.
type Engine string

// A Machine is an engine that is known to work here. The zero value is the portable one.
type Machine struct{ isa kernel.ISA }

// Native reports whether m runs machine code.
func (m Machine) Native() bool { return m.isa != nil }

// Open returns the engine, or the reason that it cannot be used here.
func (e Engine) Open() (Machine, error) {
	var m Machine
	var err error
	switch e {
	case "":
		m = best()
	case "portable":
	case "native":
		m, err = widest()
	case "avx2":
		m, err = avx2()
	case "avx512":
		m, err = avx512()
	case "neon":
		m, err = neon()
	default:
		return m, fmt.Errorf("unknown engine %q; use native, portable, avx2, avx512 or neon", string(e))
	}
	if err != nil {
		return Machine{}, fmt.Errorf("cannot use the engine %s: %w", string(e), err)
	}
	return m, nil
}

var bans atomic.Int32

// BanNative keeps whatever names no engine, such as [New] and the random streams, from running
// machine code until the ban is lifted. It holds for the whole process, and changes no bit.
func BanNative() (lift func()) {
	bans.Add(1)
	return func() { bans.Add(-1) }
}

// NativeAllowed reports whether no ban holds.
func NativeAllowed() bool { return bans.Load() == 0 }

func best() Machine {
	m, _ := Engine("native").Open() // with an error, it is the portable one
	return m
}

func widest() (Machine, error) {
	if runtime.GOARCH == "arm64" {
		return neon()
	}
	if m, err := avx512(); err == nil {
		return m, nil
	}
	return avx2()
}

var avx2, avx512, neon = checked(x86.AVX2), checked(x86.AVX512), checked(arm64.NEON)

func checked(isa kernel.ISA) func() (Machine, error) {
	return sync.OnceValues(func() (Machine, error) { return Machine{isa}, selfCheck(isa) })
}

// selfCheck compares a loop that has every vector operation with the portable engine, so that a
// processor that reads our code differently is not used.
func selfCheck(isa kernel.ISA) error {
	if !isa.Available() {
		return errors.New("this processor or build lacks it")
	}
	const n = 32
	in := [][]float64{make([]float64, n)}
	for i := range n {
		in[0][i] = float64(i-12) / 7
	}
	in[0][n-3] = 0x1p40 // a rare angle
	start, got, want := []float64{0.25}, make([]float64, n), make([]float64, n)
	next := sampler()
	loop := Machine{isa}.Loop(next)
	if loop.native().kernel(n) == nil {
		return errors.New("the system refuses executable memory")
	}
	ctx := context.Background()
	err := errors.Join(loop.Run(ctx, got, start, in, 1, 2), Machine{}.Loop(next).Run(ctx, want, start, in, 1, 2))
	if err == nil && !slices.Equal(got, want) {
		return errors.New("it failed its self-check")
	}
	return err
}

func sampler() *graph.Node {
	var b graph.Builder
	x := b.Apply(graph.Add, b.Input(0), b.Apply(graph.Sin, b.Input(1)))
	y := b.Apply(graph.Float32, b.Apply(graph.Mul, x, b.Const(math.Pi)))
	terms := []*graph.Node{b.Apply(graph.Select, b.Apply(graph.LessEq, x, y), x, b.Input(1))}
	for _, op := range []graph.Op{graph.Round, graph.Ceil, graph.Trunc, graph.Floor} {
		terms = append(terms, b.Apply(op, y))
	}
	for _, op := range []graph.Op{graph.Min, graph.Max, graph.Hypot} {
		terms = append(terms, b.Apply(op, x, y))
	}
	terms = append(terms, b.Apply(graph.Lookup, y, b.Const(3), b.Const(-1), b.Const(4)))
	sum := b.Apply(graph.Log, b.Apply(graph.Exp, b.Apply(graph.Min, x, b.Const(9))))
	sum = b.Apply(graph.Select, b.Apply(graph.Less, b.Const(1), b.Input(0)), sum, y) // skipped in the first step
	for i, term := range terms {
		sum = b.Apply(graph.Add, sum, b.Apply(graph.Div, term, b.Const(float64(i+3))))
	}
	return b.Apply(graph.Min, sum, b.Const(99))
}
