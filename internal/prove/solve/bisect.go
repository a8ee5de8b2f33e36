package solve

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
)

// These end a descent towards a point at which the answer turns on the last bits.
const (
	maxDepth = 100
	minWidth = 1e-6 // of a range that is split, relative to its values
)

// bisect searches a narrowed box. It tries the middle, and splits whatever made that fail.
func (v *View) bisect(b box, depth int) Answer {
	point, ok := v.try(b)
	if ok {
		return Answer{Found, point}
	}
	place := v.culprit(b, depth)
	if place < 0 || depth == maxDepth || v.solver.Spent() {
		return Answer{}
	}
	cut := cut(b[place])
	low, high := interval.Of(b[place].Lo, cut), interval.Of(interval.Above(cut), b[place].Hi)
	if v.whole[place] || v.tape.Nodes[place].Op.IsCondition() {
		low.Hi, high.Lo = math.Floor(low.Hi), math.Ceil(high.Lo)
	}
	var halves []box
	for _, part := range []interval.Interval{low, high} {
		half := slices.Clone(b)
		half[place] = part
		if v.narrow(half, boxRounds) {
			halves = append(halves, half)
		}
	}
	// A half that narrowing has shrunk more is apt to hold only the edge of the solutions.
	if len(halves) == 2 && v.room(halves[1], b) > v.room(halves[0], b) {
		slices.Reverse(halves)
	}
	for _, half := range halves {
		if answer := v.bisect(half, depth+1); answer.Status != Impossible {
			return answer
		}
	}
	return Answer{Status: Impossible}
}

// room returns the share of a box's inputs that a part of it has.
func (v *View) room(part, whole box) float64 {
	share := 1.0
	for i, n := range v.tape.Nodes {
		if was := whole[i].Hi - whole[i].Lo; n.Op == graph.Input && was > 0 && was < math.Inf(1) {
			share *= (part[i].Hi - part[i].Lo) / was
		}
	}
	return share
}

// isVast reports whether a range spans so many orders of magnitude that its middle is no typical value.
func isVast(r interval.Interval) bool { return r.Mag() > 1e4*max(1, r.Mig()) }

// cut returns a number from r.Lo up to, but not including, r.Hi.
func cut(r interval.Interval) float64 {
	at := r.Mid()
	if isVast(r) {
		at = math.Copysign(math.Sqrt(max(1, r.Mig()))*math.Sqrt(r.Mag()), at)
	}
	return min(at, interval.Below(r.Hi))
}

// try runs the conditions at a typical point of b.
func (v *View) try(b box) (point []float64, holds bool) {
	for i, input := range v.solver.inputs {
		r := input.Range
		if place := v.tape.Place(v.solver.Input(i).ID); place >= 0 {
			r = b[place]
		}
		at := r.Mid()
		if isVast(r) {
			at = min(max(0, r.Lo+1), r.Hi-1)
		}
		if input.Whole {
			at = math.Floor(at)
		}
		point = append(point, at+0) // adding 0 drops the sign of a zero
	}
	v.tape.Run(point)
	v.solver.Used += len(b) + len(point)
	return point, v.tape.Holds(v.Given) && v.tape.Holds(v.Goal)
}

// culprit returns the place to split after a failed try, or -1. The failed comparisons take turns.
func (v *View) culprit(b box, turn int) int {
	open, failed := v.blame(b)
	if open >= 0 {
		return open
	}
	for k := range failed {
		if input := v.widest(b, failed[(turn+k)%len(failed)]); input >= 0 {
			return input
		}
	}
	return -1
}

// blame follows the conditions that the last try got wrong. It returns an alternative that is
// still open, or else -1 and the comparisons that have to hold but did not.
func (v *View) blame(b box) (open int, failed []int) {
	blamed := make([]bool, len(b))
	blamed[v.tape.Place(v.Given.ID)], blamed[v.tape.Place(v.Goal.ID)] = true, true
	for i, n := range slices.Backward(v.tape.Nodes) {
		switch {
		case !blamed[i]:
		case !b[i].IsPoint():
			return i, nil
		case b[i].Lo == v.tape.Value(n):
		case n.Op == graph.And || n.Op == graph.Or || n.Op == graph.Not:
			first, last := v.tape.Args[i][0], v.tape.Args[i][len(n.Args)-1]
			// One argument that settles the result makes the other irrelevant.
			settles := func(j int) bool { return b[j] == b[i] && (b[i] == interval.True) == (n.Op == graph.Or) }
			blamed[first] = blamed[first] || settles(first) || !settles(last)
			blamed[last] = blamed[last] || !settles(first) || n.Op == graph.Not
		default:
			failed = append(failed, i)
		}
	}
	return -1, failed
}

// widest returns the input that gives the node at a place most of its width, or -1.
func (v *View) widest(b box, place int) int {
	share, best := make([]float64, place+1), -1
	share[place] = 1
	var weights []float64
	for i := place; i >= 0; i-- {
		n := v.tape.Nodes[i]
		if share[i] == 0 {
			continue
		}
		if n.Op == graph.Input && v.isWide(b, i) && (best < 0 || share[i] > share[best]) {
			best = i
		}
		total := 0.0
		weights = weights[:0]
		for k := range n.Args {
			weights = append(weights, v.weight(b, i, k))
			total += weights[k]
		}
		for k, j := range v.tape.Args[i] {
			if weights[k] > 0 {
				share[j] += float64(share[i] * (weights[k] / total))
			}
		}
	}
	return best
}

func (v *View) isWide(b box, i int) bool {
	return !b[i].IsPoint() && (v.whole[i] || b[i].Hi-b[i].Lo > minWidth*b[i].Mag())
}

// weight estimates how much of a node's width comes from argument k.
func (v *View) weight(b box, i, k int) float64 {
	const ceiling = 1e100
	args := v.tape.Args[i]
	width := min(max(b[args[k]].Hi-b[args[k]].Lo, 0), ceiling)
	switch op := v.tape.Nodes[i].Op; {
	case op == graph.Mul || op == graph.Div:
		width = float64(width * min(b[args[1-k]].Mag(), ceiling))
	case op == graph.Hypot:
		width = float64(width * min(b[args[k]].Mag(), ceiling))
	case v.tape.Nodes[args[k]].Op.IsCondition() && op != graph.Select:
		width = 1
	}
	if math.IsNaN(width) {
		return 0
	}
	return width
}
