package solve

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/graph"
	"github.com/ringfence/ringfence/internal/interval"
)

// These end a descent towards a point at which the answer turns on the last bits.
const (
	maxDepth = 100
	minWidth = 1e-6 // of a range that is split, relative to its values
)

// Such a descent often ends where the solutions only touch a box, and the box beside it has plenty.
// So a few times the search goes on, from no deeper than this.
const maxRetries, retryDepth = 4, 18

// bisect searches a narrowed box. It tries the middle, and splits whatever made that fail.
func (v *View) bisect(b box, depth int) Answer {
	point, ok := v.try(b)
	if ok {
		return Answer{Found, point}
	}
	place := v.culprit(b, depth)
	if place < 0 || depth == maxDepth || v.solver.Spent() || !v.whole[place] && b[place].Hi-b[place].Lo < minWidth*b[place].Mag() {
		return Answer{}
	}
	cut := cut(b[place])
	low, high := interval.Of(b[place].Lo, cut), interval.Of(interval.Above(cut), b[place].Hi)
	if v.whole[place] || v.tape.Nodes[place].Op.IsCondition() {
		low.Hi, high.Lo = math.Floor(low.Hi), math.Ceil(high.Lo)
	}
	// Always taking the low half first would lead to the edge of the solutions, and not into them.
	if v.turns = v.turns*6364136223846793005 + 1442695040888963407; v.turns>>63 == 1 {
		low, high = high, low
	}
	result := Answer{Status: Impossible}
	for _, part := range []interval.Interval{low, high} {
		half := slices.Clone(b)
		if half[place] = part; !v.narrow(half, boxRounds) {
			continue
		}
		switch answer := v.bisect(half, depth+1); {
		case answer.Status == Impossible:
		case answer.Status == Found || depth > retryDepth || v.retries == maxRetries:
			return answer
		default:
			result = answer
			v.retries++
		}
	}
	return result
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
		if n.Op == graph.Input && !b[i].IsPoint() && (best < 0 || share[i] > share[best]) {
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
