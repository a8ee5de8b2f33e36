package shape

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// Memorised reports whether a program tests its input against what look like copied coordinates:
// for equality with a number of many digits, or for lying within a hair of one. Such a model
// passes the gate that it copied them from, until the last bit of a sine changes.
func Memorised(p *graph.Program) bool {
	if p == nil {
		return false
	}
	const hair = 1e-5
	isHair := func(n *graph.Node) bool { return n.Op == graph.Const && n.Value > 0 && n.Value <= hair }
	return slices.ContainsFunc(graph.Sorted(append(slices.Clone(p.Next), p.Reward, p.Done)...), func(n *graph.Node) bool {
		switch n.Op {
		case graph.Equal:
			return slices.ContainsFunc(n.Args, isCopied)
		case graph.Less, graph.LessEq: // a relative tolerance, as in math.isclose, is a Max
			near := func(bound *graph.Node) bool { return within(bound, 3, isHair) }
			offset := func(gap *graph.Node) bool {
				return within(gap, 6, func(n *graph.Node) bool { return n.Op == graph.Add && isCopied(n.Args[1]) })
			}
			return near(n.Args[1]) && offset(n.Args[0]) || near(n.Args[0]) && offset(n.Args[1])
		}
		return false
	})
}

// within reports whether a node, or one so few operations below it, matches.
func within(n *graph.Node, depth int, matches func(*graph.Node) bool) bool {
	below := func(arg *graph.Node) bool { return within(arg, depth-1, matches) }
	return matches(n) || depth > 0 && slices.ContainsFunc(n.Args, below)
}

// isCopied reports whether a constant has more digits than anyone would choose, and is not a
// simple fraction of 1 or of π, or a simple number rounded to float32.
func isCopied(n *graph.Node) bool {
	v := math.Abs(n.Value)
	isWhole := func(v float64) bool { return math.Abs(v-math.Round(v)) < 1e-9 }
	if n.Op != graph.Const || math.IsInf(v, 0) || math.IsNaN(v) || isWhole(float64(v*2520)) || isWhole(v*2520/math.Pi) {
		return false
	}
	bits := 64
	if float64(float32(v)) == v {
		bits = 32
	}
	digits, _, _ := strings.Cut(strconv.FormatFloat(v, 'e', -1, bits), "e")
	return len(digits) > len("1.2345")
}
