package rollout

import (
	"context"
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

// A Step is one true transition of each of several rollouts.
type Step struct {
	*sim.Batch
	Time    int   // steps taken before this one
	Rollout []int // per lane, rising: its number in the block
}

const minLanes, maxLanes = 4, 128

// Block runs the n random rollouts with seeds from seed up, in parallel groups of consecutive
// ones. Each group has a tally of its own, which visit updates at every step. Finished tallies
// go to merge one at a time, in block order.
func Block[T any](ctx context.Context, w sim.World, seed uint64, n int, visit func(*T, Step) error, merge func(*T)) error {
	lanes := min(maxLanes, max(minLanes, n/8)) // not by the number of workers: see [sim.Traits]
	var (
		mu      sync.Mutex
		waiting = map[int]*T{}
		merged  int
	)
	newGroup := func() *group {
		return &group{w: w, batch: w.NewBatch(lanes), streams: make([]random.Stream, lanes), number: make([]int, lanes)}
	}
	return work.EachWith(ctx, (n+lanes-1)/lanes, newGroup, func(g *group, i int) error {
		tally := new(T)
		if err := g.run(ctx, seed, i*lanes, min(lanes, n-i*lanes), func(s Step) error { return visit(tally, s) }); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		waiting[i] = tally
		for ; waiting[merged] != nil; merged++ {
			merge(waiting[merged])
			delete(waiting, merged)
		}
		return nil
	})
}

// A group is the memory that one worker reuses.
type group struct {
	w       sim.World
	batch   *sim.Batch
	streams []random.Stream
	number  []int
	ahead   []float64 // draws made early: by stream, then step, then component
}

func (g *group) run(ctx context.Context, seed uint64, first, n int, visit func(Step) error) error {
	starts, err := Starts(ctx, g.w, g.streams[:n], seed+uint64(first))
	if err != nil {
		return err
	}
	b, number := g.batch, g.number[:n]
	b.Resize(n)
	for lane, start := range starts {
		b.SetState(lane, start)
		number[lane] = first + lane
	}
	for t := 0; t < g.w.Horizon && b.N > 0; t++ {
		coming := func(lane int) []float64 { return g.peek(number[lane]-first, t) }
		if err := foresee(ctx, g.w, b, t, coming); err != nil {
			return err
		}
		if g.w.Lister != nil {
			if err := List(ctx, g.w, b); err != nil {
				return err
			}
		}
		g.draw(t, number, first)
		if err := Advance(ctx, g.w, b); err != nil {
			return err
		}
		if err := visit(Step{b, t, number}); err != nil {
			return err
		}
		number = Continue(b, number, nil)
	}
	return nil
}

// stepsAhead is how many steps' continuous actions are drawn at a time, which lets a stream use vectors.
const stepsAhead = 16

// draw sets the actions of step t. The rollout with the number first has the first stream.
func (g *group) draw(t int, number []int, first int) {
	b, spec := g.batch, &g.w.Spec
	if spec.Lister != nil {
		for lane, n := range number {
			b.Action[0][lane] = DrawLegal(&b.Legal, lane, &g.streams[n-first])
		}
		return
	}
	if slices.Contains(spec.Action.Kinds, sim.Integer) {
		for j, column := range b.Action {
			for lane := range column {
				column[lane] = random.Draw(spec, j, &g.streams[number[lane]-first])
			}
		}
		return
	}
	share := stepsAhead * len(b.Action)
	if g.ahead == nil {
		g.ahead = make([]float64, share*len(g.streams))
	}
	if t%stepsAhead == 0 {
		for _, n := range number {
			g.streams[n-first].Floats(g.ahead[(n-first)*share:][:share])
		}
	}
	for j, column := range b.Action {
		r, draws := spec.Actions[j], g.ahead[t%stepsAhead*len(b.Action)+j:]
		for lane, n := range number {
			column[lane] = r.Low + float64((r.High-r.Low)*draws[(n-first)*share])
		}
	}
}

// Continue moves b on to its next states. It drops the lanes whose episodes have ended and those
// marked in stop, which may be nil, along with their labels. It returns the labels that remain.
func Continue[L any](b *sim.Batch, labels []L, stop []bool) []L {
	b.Advance()
	stop = stop[:min(len(stop), b.N)]
	if !slices.Contains(stop, true) && !slices.Contains(b.Done, true) && !slices.Contains(b.Truncated, true) {
		return labels[:b.N]
	}
	kept := 0
	for lane := range b.N {
		if b.Ended(lane) || stop != nil && stop[lane] {
			continue
		}
		if kept != lane {
			b.CopyState(kept, b, lane)
			labels[kept] = labels[lane]
		}
		kept++
	}
	b.Resize(kept)
	return labels[:kept]
}
