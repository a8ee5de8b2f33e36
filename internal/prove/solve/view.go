package solve

import (
	"math"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/ir/tape"
)

// A View is a case with a range for each of its nodes.
type View struct {
	Case
	solver *Solver
	tape   *tape.Tape
	whole  []bool
	links  [][]link // by the place of the node that they bound
	box    box
	args   []interval.Interval         // scratch
	tables map[int][]interval.Interval // the arguments of each look-up, by its place, of which only the first varies
}

// A box holds a range for each place on the tape.
type box []interval.Interval

// layoutCost is the work of sorting or rebuilding one node.
const layoutCost = 12

// Range bounds a node over the case. Of a node outside the case nothing is known.
func (v *View) Range(n *graph.Node) interval.Interval { return v.RangeOf(n.ID) }

// RangeOf is [View.Range] for the node with an ID.
func (v *View) RangeOf(id int) interval.Interval {
	if i := v.tape.Place(id); i >= 0 {
		return v.box[i]
	}
	return interval.Any
}

func (s *Solver) layOut(c Case) *View {
	v := &View{Case: c, solver: s, tape: tape.New(c.Roots()...), tables: map[int][]interval.Interval{}}
	v.links, v.box = make([][]link, len(v.tape.Nodes)), make(box, 0, len(v.tape.Nodes))
	whole := Wholes(v.tape.Nodes, s.inputs)
	for _, n := range v.tape.Nodes {
		r := interval.Any
		switch {
		case n.IsConst():
			r = interval.Point(n.Value)
		case n.Op == graph.Input:
			r = s.inputs[int(n.Value)].Range
		case n.Op.IsCondition():
			r = interval.Of(0, 1)
		}
		if n == c.Given || n == c.Goal {
			r = r.Meet(interval.True)
		}
		v.box, v.whole = append(v.box, r), append(v.whole, whole[n])
	}
	s.Used += layoutCost * len(v.box)
	return v
}

// The most rounds of narrowing: of a whole case, and of a box that can still be split.
const caseRounds, boxRounds = 10, 3

// narrow shrinks b without losing any input at which its ranges hold. It reports whether
// something is left.
func (v *View) narrow(b box, rounds int) bool {
	if b[v.tape.Place(v.Given.ID)].IsEmpty() || b[v.tape.Place(v.Goal.ID)].IsEmpty() {
		return false
	}
	for round := 0; round < rounds; round++ {
		p := pass{View: v, box: b, linked: round < rounds/2}
		if !p.forward() || !p.backward() {
			return false
		}
		v.solver.Used += 3 * len(b)
		if !p.progress || v.solver.Spent() {
			break
		}
		if p.decided { // which can happen only so often, and is where one fact leads to the next
			round = -1
		}
	}
	return true
}

type pass struct {
	*View
	box                       box
	linked, progress, decided bool
}

func (p *pass) forward() bool {
	for i, n := range p.tape.Nodes {
		if len(n.Args) > 0 && !p.meet(i, interval.Forward(n, p.gather(i))) {
			return false
		}
		for _, l := range p.links[i] {
			if p.linked && p.box[i].IsFinite() && !p.meet(i, l.bound(p.View, p.box)) {
				return false
			}
		}
	}
	return true
}

func (p *pass) backward() bool {
	for i := len(p.box) - 1; i >= 0; i-- {
		if n := p.tape.Nodes[i]; len(n.Args) > 0 {
			args := p.gather(i)
			interval.Backward(n, p.box[i], args)
			if n.Op == graph.Lookup {
				args = args[:1]
			}
			for k, arg := range args {
				if !p.meet(p.tape.Args[i][k], arg) {
					return false
				}
			}
		}
	}
	return true
}

func (p *pass) gather(i int) []interval.Interval {
	if places := p.tape.Args[i]; p.tape.Nodes[i].Op == graph.Lookup {
		if p.tables[i] == nil {
			p.tables[i] = lists.Map(places, func(j int) interval.Interval { return p.box[j] })
		}
		p.tables[i][0] = p.box[places[0]]
		return p.tables[i]
	}
	p.args = p.args[:0]
	for _, j := range p.tape.Args[i] {
		p.args = append(p.args, p.box[j])
	}
	return p.args
}

// meet narrows one place, and reports whether something is left there.
func (p *pass) meet(i int, r interval.Interval) bool {
	old := p.box[i]
	if r.Lo <= old.Lo && old.Hi <= r.Hi && (r.NaN || !old.NaN) {
		return true
	}
	if p.whole[i] {
		r.Lo, r.Hi = math.Ceil(r.Lo), math.Floor(r.Hi)
	}
	r = old.Meet(r)
	p.box[i] = r
	p.decided = p.decided || p.tape.Nodes[i].Op.IsCondition()
	// Halves keep the width of a finite range finite.
	was, is := float64(old.Hi/2)-float64(old.Lo/2), float64(r.Hi/2)-float64(r.Lo/2)
	p.progress = p.progress || is < 0.8*was || r.NaN != old.NaN || math.IsInf(was, 1) && r.Mig() > 2*old.Mig()
	return !r.IsEmpty()
}
