package chance

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/ir/tape"
)

// NormalReach is how far [Bounds] takes a normal draw to go. It goes further once in 8e14 draws.
const NormalReach = 8

// Range returns the values of a draw, where a normal one goes so far either way.
func Range(d graph.Draw, reach float64) interval.Interval {
	switch d.Law {
	case graph.Unit:
		return interval.Of(0, 1-0x1p-53)
	case graph.Normal:
		return interval.Around(reach)
	}
	return interval.Of(0, d.High)
}

// Bounds rules outcomes out by interval arithmetic. It is for one goroutine at a time.
type Bounds struct {
	program      *graph.Program
	tape         *tape.Tape
	values, args []interval.Interval
	// limits hold, by place on the tape, the values with which the next state can be the one that is asked about.
	limits []interval.Interval
}

// NewBounds returns the bounds of p.
func NewBounds(p *graph.Program) *Bounds {
	t := tape.New(p.Outputs()...)
	return &Bounds{program: p, tape: t, values: make([]interval.Interval, len(t.Nodes)), limits: make([]interval.Interval, len(t.Nodes))}
}

// maxCuts is how many times a box of draws is halved before it counts as possible.
const maxCuts = 8

// Excludes reports whether it is shown that no draws lead from these inputs, which are as for
// [Lister.List], to an outcome within want: the next state, the reward and the termination.
func (b *Bounds) Excludes(inputs, want []interval.Interval) bool {
	box := slices.Clone(inputs)
	for _, d := range b.program.Draws {
		box = append(box, Range(d, NormalReach))
	}
	for i := range b.limits {
		b.limits[i] = interval.Any
	}
	if b.run(box); b.misses(want) {
		return true
	}
	if !b.mayEscape() { // or else the graph's next state may not be the model's
		b.limit(want)
	}
	return b.excludes(box, want, 0)
}

// limit holds the next state to want. A reward that is worked out from it then follows that, and not all its noise.
func (b *Bounds) limit(want []interval.Interval) {
	for j, n := range b.program.Next {
		b.limits[b.tape.Place(n.ID)] = want[j]
		if n.Op == graph.Float32 {
			rounding := interval.Around(float64(0x1p-22*want[j].Mag()) + 0x1p-149)
			b.limits[b.tape.Place(n.Args[0].ID)] = want[j].Add(rounding)
		}
	}
}

func (b *Bounds) excludes(box, want []interval.Interval, cuts int) bool {
	p := b.program
	if b.run(box); b.misses(want) {
		return true
	}
	if cuts == maxCuts || len(p.Draws) == 0 {
		return false
	}
	k := cuts % len(p.Draws)
	draw := &box[p.FirstDraw()+k]
	whole := *draw
	defer func() { *draw = whole }()
	halves := []interval.Interval{interval.Of(whole.Lo, whole.Mid()), interval.Of(whole.Mid(), whole.Hi)}
	if middle := float64(int64(whole.Mid())); p.Draws[k].IsWhole() {
		halves[0].Hi, halves[1].Lo = middle, min(middle+1, whole.Hi)
	}
	for _, *draw = range slices.Compact(halves) {
		if !b.excludes(box, want, cuts+1) {
			return false
		}
	}
	return true
}

func (b *Bounds) run(box []interval.Interval) {
	for i, n := range b.tape.Nodes {
		switch {
		case n.Op == graph.Input:
			b.values[i] = box[int(n.Value)]
		case len(n.Args) == 0:
			b.values[i] = interval.Point(n.Value)
		default:
			b.args = b.args[:0]
			for _, j := range b.tape.Args[i] {
				b.args = append(b.args, b.values[j])
			}
			b.values[i] = interval.Forward(n, b.args).OrAny()
		}
		if within := b.values[i].Meet(b.limits[i]); !within.IsEmpty() {
			b.values[i] = within
		}
	}
}

func (b *Bounds) value(n *graph.Node) interval.Interval { return b.values[b.tape.Place(n.ID)] }

func (b *Bounds) mayEscape() bool {
	return slices.ContainsFunc(b.program.Raises, func(r graph.Raise) bool { return r.Escape && b.value(r.When) != interval.False })
}

// misses reports whether the last run cannot have given an outcome within want.
func (b *Bounds) misses(want []interval.Interval) bool {
	p := b.program
	if b.mayEscape() {
		return false
	}
	for j, n := range p.Next {
		if b.value(n).Meet(want[j]).IsEmpty() {
			return true
		}
	}
	return b.value(p.Reward).Meet(want[len(p.Next)]).IsEmpty() || b.value(p.Done).Meet(want[len(p.Next)+1]).IsEmpty()
}
