// Package compiletest makes random Python models, and checks compiled ones against CPython.
package compiletest

import (
	"bytes"
	_ "embed" // for the oracle
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

//go:embed oracle.py
var oracle string

// StateSize is the size of the state of a [Random] model.
const StateSize = 4

// Signature is how these models are called: with a list of floats, and an int.
func Signature(stateSize int) sim.Signature {
	return sim.Signature{
		State:  sim.Layout{Form: sim.List, Kinds: make([]sim.Kind, stateSize)},
		Action: sim.Layout{Form: sim.Scalar, Kinds: []sim.Kind{sim.Integer}},
	}
}

// Inputs returns n rows of a state and an action. They favour ties, zeros and other edges.
func Inputs(seed uint64, stateSize, n int) [][]float64 {
	r := rand.New(rand.NewPCG(seed, 1))
	edges := []float64{0, math.Copysign(0, -1), 1e-300, 1e10, -1e17, 800, -800, 1e200, -1e308, math.Inf(1), math.Inf(-1), math.NaN()}
	rows := make([][]float64, n)
	for i := range rows {
		for range stateSize {
			x := r.Float64()*8 - 4
			if dice := r.IntN(8); dice < 3 {
				x = float64(r.IntN(13)-6) / 2
			} else if dice < 6 && i%3 == 0 {
				x = edges[r.IntN(len(edges))]
			}
			rows[i] = append(rows[i], x)
		}
		rows[i] = append(rows[i], float64(r.IntN(10)-4))
	}
	return rows
}

// An Outcome is the result of one transition.
type Outcome struct {
	Numbers []float64 // the next state, then the reward
	Raised  string    // the class of an exception
	Line    int       // where it was raised
	Escaped bool
}

// Matches reports whether two outcomes are the same, to a relative tolerance. Zeros must agree in sign.
func (o Outcome) Matches(other Outcome, tolerance float64) bool {
	return o.Raised == other.Raised && o.Line == other.Line && slices.EqualFunc(o.Numbers, other.Numbers, func(x, y float64) bool {
		return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y) ||
			x != y && math.Abs(x-y) <= tolerance*max(min(math.Abs(x), math.Abs(y)), 1)
	})
}

// CPython returns the outcome of each model on each row of inputs. It skips the test without these modules.
func CPython(t testing.TB, models []source.File, inputs [][]float64, modules ...string) [][]Outcome {
	t.Helper()
	type job struct {
		Text   string
		Inputs [][]uint64
	}
	rows := convert(inputs, func(row []float64) []uint64 { return convert(row, math.Float64bits) })
	request, err := json.Marshal(convert(models, func(f source.File) job { return job{f.Text, rows} }))
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Python(t, modules...), "-c", oracle)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &stderr
	type answer struct {
		Outcome
		Bits []uint64
	}
	var answers [][]answer
	if reply, err := cmd.Output(); err != nil {
		t.Fatalf("CPython: %v\n%s", err, &stderr)
	} else if err := json.Unmarshal(reply, &answers); err != nil {
		t.Fatal(err)
	}
	return convert(answers, func(row []answer) []Outcome {
		return convert(row, func(a answer) Outcome {
			a.Numbers = convert(a.Bits, math.Float64frombits)
			return a.Outcome
		})
	})
}

func convert[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, x := range in {
		out[i] = f(x)
	}
	return out
}

// Roots returns the next state, the reward, done, and then the condition of each raise.
func Roots(p *graph.Program) []*graph.Node {
	return slices.Concat(p.Next, []*graph.Node{p.Reward, p.Done}, convert(p.Raises, func(r graph.Raise) *graph.Node { return r.When }))
}

// Run returns the outcome of a program on each row, one operation at a time and with no rewriting.
func Run(p *graph.Program, inputs [][]float64) []Outcome {
	nodes := graph.Sorted(Roots(p)...)
	values := make([]float64, nodes[len(nodes)-1].ID+1)
	valueOf := func(n *graph.Node) float64 { return values[n.ID] }
	return convert(inputs, func(row []float64) Outcome {
		for _, n := range nodes {
			switch {
			case n.IsConst():
				values[n.ID] = n.Value
			case n.Op == graph.Input:
				values[n.ID] = row[int(n.Value)]
			default:
				values[n.ID] = n.Op.Eval(convert(n.Args, valueOf)...)
			}
		}
		for _, r := range p.Raises {
			if class, _, _ := strings.Cut(r.Message, ":"); valueOf(r.When) != 0 {
				return Outcome{Raised: class, Line: r.Line, Escaped: r.Escape}
			}
		}
		return Outcome{Numbers: append(convert(p.Next, valueOf), valueOf(p.Reward))}
	})
}

// Compare returns the first row on which a program parts from CPython, and how many rows escape.
func Compare(p *graph.Program, inputs [][]float64, want []Outcome, tolerance float64) (escapes int, err error) {
	for i, got := range Run(p, inputs) {
		if got.Escaped {
			escapes++
		} else if !got.Matches(want[i], tolerance) {
			return escapes, fmt.Errorf("on %v\n   got %+v\nCPython %+v", inputs[i], got, want[i])
		}
	}
	return escapes, nil
}
