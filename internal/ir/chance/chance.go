// Package chance lists the outcomes of one transition, with their probabilities.
//
// It runs the graph on demand, so that a draw counts only where it is read. A whole draw branches on
// each of its values. A real draw stands for an interval, which is cut wherever a comparison or a
// rounding of it changes its answer. That is exact up to the rounding of those cuts. A real draw that
// reaches the outcome in any other way has no listing.
package chance

import (
	"encoding/binary"
	"slices"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/tape"
)

// An Outcome is one way for a transition to go. With a Raise, only Chance and Draws mean anything.
type Outcome struct {
	Chance float64
	Draws  []float64 // values of the program's draws that give it

	Next, Hidden    []float64
	Reward          float64
	Done, Truncated bool
	Raise           *graph.Raise
}

// A Lister lists the outcomes of a program. It is for one goroutine at a time.
type Lister struct {
	// Limit bounds the runs of the graph in one listing, and Runs counts those of all listings.
	Limit, Runs int

	program *graph.Program
	tape    *tape.Tape
	inputs  []float64
	values  []value
	stamps  []int // the run in which each value was computed

	spans      []span   // per draw, in this run
	pending    [][]span // for later runs
	unlistable bool
}

// A span is the values that a draw may still have: from low up to high.
type span struct{ low, high float64 }

// NewLister returns a lister for p.
func NewLister(p *graph.Program) *Lister {
	t := tape.New(p.Outputs()...)
	return &Lister{Limit: 4096, program: p, tape: t, values: make([]value, len(t.Nodes)), stamps: make([]int, len(t.Nodes))}
}

// List returns the distinct outcomes from an observation, an action and a hidden state, given in that
// order. It returns nil if they are a continuum, or take more runs than the limit.
func (l *Lister) List(inputs []float64) []Outcome {
	whole := make([]span, len(l.program.Draws))
	for k, d := range l.program.Draws {
		whole[k] = support(d)
	}
	l.inputs, l.pending, l.unlistable = inputs, append(l.pending[:0], whole), false
	var outcomes []Outcome
	index := map[string]int{}
	for last := l.Runs + l.Limit; len(l.pending) > 0; {
		l.Runs++
		l.spans, l.pending = l.pending[len(l.pending)-1], l.pending[:len(l.pending)-1]
		o := l.run()
		if l.unlistable || l.Runs+len(l.pending) > last {
			return nil
		}
		key := o.key()
		if i, known := index[key]; known {
			outcomes[i].Chance += o.Chance
		} else if o.Chance > 0 {
			index[key], outcomes = len(outcomes), append(outcomes, o)
		}
	}
	return outcomes
}

// run returns the outcome of the current spans, which it narrows until there is only one.
func (l *Lister) run() Outcome {
	p, o := l.program, Outcome{Chance: 1}
	number := func(n *graph.Node) float64 { return l.number(l.tape.Place(n.ID)) }
	if i := slices.IndexFunc(p.Raises, func(r graph.Raise) bool { return number(r.When) != 0 }); i >= 0 {
		o.Raise = &p.Raises[i]
	} else {
		for _, n := range p.Next {
			o.Next = append(o.Next, number(n))
			if l.unlistable {
				return o
			}
		}
		for _, n := range p.Hidden {
			o.Hidden = append(o.Hidden, number(n))
		}
		o.Reward, o.Done = number(p.Reward), number(p.Done) != 0
		o.Truncated = p.Truncated != nil && number(p.Truncated) != 0
	}
	for k, s := range l.spans {
		o.Chance *= s.chance(p.Draws[k])
		o.Draws = append(o.Draws, s.typical(p.Draws[k]))
	}
	return o
}

func (o *Outcome) key() string {
	if o.Raise != nil {
		return o.Raise.Error()
	}
	key, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(o.Next, o.Hidden, []float64{o.Reward}))
	key, _ = binary.Append(key, binary.LittleEndian, []bool{o.Done, o.Truncated})
	return string(key)
}

func support(d graph.Draw) span {
	switch d.Law {
	case graph.Unit:
		return span{0, 1}
	case graph.Normal:
		return span{d.Low, d.High}
	}
	return span{0, d.High + 1}
}

func (s span) chance(d graph.Draw) float64 {
	if d.Law != graph.Normal {
		return (s.high - s.low) / support(d).high
	}
	if s.high < 0 { // the difference keeps its digits only in the upper tail
		s = span{-s.high, -s.low}
	}
	return stats.NormalTail(s.low) - stats.NormalTail(s.high)
}

// typical returns a value well within the span.
func (s span) typical(d graph.Draw) float64 {
	switch {
	case d.IsWhole():
		return s.low
	case d.Law == graph.Normal:
		margin := min(0.25, (s.high-s.low)/2)
		return min(max(0, s.low+margin), s.high-margin)
	}
	return (s.low + s.high) / 2
}
