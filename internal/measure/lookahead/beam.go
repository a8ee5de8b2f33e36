package lookahead

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// foresight is for how many steps the last reward is taken to go on, in choosing the most promising states.
const foresight = 10

// A pass is one beam search.
type pass struct {
	from        sim.State
	now, depth  int
	width, hold int
	budget      int // steps of the model, after which it settles for the depth that it has reached

	track  *course // if not nil, it keeps close to this, in place of earning the most
	within extent  // if not nil, it must stay in this once it has had time to get there
}

// A rank orders routes.
type rank struct {
	earned float64
	// strayed sums the squared distances from the course, or else from the middle of the beam.
	strayed float64
}

func (r rank) beats(other rank) bool {
	return r.earned > other.earned || r.earned == other.earned && r.strayed < other.strayed
}

// A node is the end of a route in the beam.
type node struct {
	rank
	reward float64 // of the last step
	parent int32   // in the record, or −1 at the root
	steps  int32   // for which the action from the parent was held
}

// A finding is the best route of a pass.
type finding struct {
	rank
	actions [][]float64
	diedOut bool // every route ended before the full depth
	isTied  bool // it lasts to the full depth, and most that do earn as much
}

// A beam holds the memory of an episode's passes.
type beam struct {
	spec    sim.Spec
	model   sim.Model
	actions *actionSet
	stream  *random.Stream
	seen    extent // of the states of all passes
	crashed []sim.Route

	metTruncation bool

	pass
	spent int
	best  *finding // of the routes that have ended

	// The record holds every node that was kept, and taken the actions that led to them.
	record []node
	taken  []float64
	// kept holds the states of the last nodes of the record, which are the ones to go on from.
	kept *sim.Batch
	// The lanes of batch hold the arrivals' states, and the actions that led to them.
	batch    *sim.Batch
	arrivals []node
	// One grid covers all the arrivals, and the other the most promising, which need finer control.
	coarse, fine grid

	stop  []bool
	lanes []int32
	ranks []rank
}

func (b *beam) run(ctx context.Context, p pass) (*finding, error) {
	b.begin(p)
	for t := 0; t < p.depth && b.spent < p.budget; {
		b.branch(t)
		for end := min(t+p.hold, p.depth); t < end && b.batch.N > 0; t++ {
			if err := b.advance(ctx, t); err != nil {
				return nil, err
			}
		}
		if b.batch.N == 0 {
			found := cmp.Or(b.best, b.survivor())
			found.diedOut = true
			return found, nil
		}
		b.keep(t)
	}
	if survivor := b.survivor(); b.best == nil || p.track == nil && survivor.earned >= b.best.earned {
		return survivor, nil
	}
	return b.best, nil
}

func (b *beam) begin(p pass) {
	b.pass, b.spent, b.best = p, 0, nil
	if lanes := p.width * b.actions.branching; lanes > len(b.stop) {
		b.kept, b.batch, b.stop = b.spec.NewBatch(p.width), b.spec.NewBatch(lanes), make([]bool, lanes)
	}
	if b.seen == nil {
		b.seen = linear.Box([][]float64{p.from.X})
	}
	b.kept.Resize(1)
	b.kept.SetState(0, p.from)
	b.record = append(b.record[:0], node{parent: -1})
	b.taken = append(b.taken[:0], b.spec.Idle()...)
	b.coarse.begin(p.width-p.width/3, p.track == nil)
	b.fine.begin(p.width/3, false)
}

// action returns the action that led to a node of the record.
func (b *beam) action(i int) []float64 {
	size := len(b.spec.Actions)
	return b.taken[i*size : (i+1)*size]
}

// branch fills the batch with actions to try from each kept state. The fewer those are, the more it tries.
func (b *beam) branch(t int) {
	each := b.width * b.actions.branching / b.kept.N
	if b.actions.all != nil {
		each = min(each, len(b.actions.all))
	}
	b.batch.Resize(each * b.kept.N)
	b.arrivals = b.arrivals[:0]
	action := make([]float64, len(b.spec.Actions))
	for k := range b.kept.N {
		parent := len(b.record) - b.kept.N + k
		usual := b.action(parent)
		if b.track != nil {
			usual = b.track.actions[b.now+t]
		}
		for i := range each {
			b.actions.offer(action, i, each, usual, b.stream)
			b.batch.CopyState(len(b.arrivals), b.kept, k)
			b.batch.Action.SetRow(len(b.arrivals), action)
			b.arrivals = append(b.arrivals, node{rank: b.record[parent].rank, parent: int32(parent)})
		}
	}
}

// advance takes step t in every lane, and drops those that cannot go on.
func (b *beam) advance(ctx context.Context, t int) error {
	batch := b.batch
	if err := step(ctx, b.model, batch); err != nil {
		return err
	}
	b.spent += batch.N
	left := 0
	for lane := range b.arrivals {
		n := &b.arrivals[lane]
		n.reward = batch.Reward[lane]
		n.earned += n.reward
		n.steps++
		b.stop[lane] = true
		switch {
		case batch.Crash(lane) != nil || math.IsInf(n.earned, 0):
			b.noteCrash(*n, lane)
		case batch.Ended(lane):
			b.metTruncation = b.metTruncation || batch.Truncated[lane]
			b.noteEnd(*n, lane)
		case t < 2*trackingDepth || b.within.holds(batch.Next, lane):
			b.stop[lane] = false
			for _, column := range batch.Action {
				column[left] = column[lane]
			}
			left++
		}
	}
	b.arrivals = rollout.Continue(batch, b.arrivals, b.stop)
	return nil
}

func (b *beam) noteCrash(n node, lane int) {
	if len(b.crashed) < maxCrashes {
		b.crashed = append(b.crashed, sim.Route{Start: b.from, Actions: b.trace(n, b.batch.Action.Row(lane)).actions})
	}
}

// noteEnd weighs a route that ends. One that is to track a course must earn what that would.
func (b *beam) noteEnd(n node, lane int) {
	if b.track != nil && n.earned < b.track.promised[b.now] {
		return
	}
	if b.best == nil || n.beats(b.best.rank) {
		b.best = b.trace(n, b.batch.Action.Row(lane))
	}
}

// counted returns what counts of a rank in this pass.
func (b *beam) counted(r rank) rank {
	if b.track != nil {
		r.earned = 0
	}
	return r
}

// keep thins the arrivals after t steps, and records those that are left.
func (b *beam) keep(t int) {
	kept := b.thin(t)
	b.kept.Resize(len(kept))
	for k, lane := range kept {
		b.kept.CopyState(k, b.batch, int(lane))
		b.record = append(b.record, b.arrivals[lane])
		for _, column := range b.batch.Action {
			b.taken = append(b.taken, column[lane])
		}
	}
}

// thin returns the lanes that either grid keeps.
func (b *beam) thin(t int) []int32 {
	states := b.batch.State
	b.lanes, b.ranks = b.lanes[:0], b.ranks[:0]
	for lane := range b.arrivals {
		b.lanes = append(b.lanes, int32(lane))
	}
	b.coarse.stretch(states, b.lanes)
	b.seen.include(b.coarse.extent)
	for lane, distance := range b.coarse.distances {
		if b.track != nil {
			distance = b.track.distance(b.now+t, func(j int) float64 { return states[j][lane] })
		}
		b.arrivals[lane].strayed += distance
		b.ranks = append(b.ranks, b.counted(b.arrivals[lane].rank))
	}
	kept := b.coarse.thin(b.ranks, b.stream)
	if b.fine.width == 0 {
		return kept
	}

	ahead := float64(min(foresight, b.depth-t))
	for lane, n := range b.arrivals {
		n.earned += float64(ahead * n.reward)
		b.ranks[lane] = b.counted(n.rank)
	}
	bar := upperQuartile(b.ranks)
	b.fine.stretch(states, slices.DeleteFunc(b.lanes, func(lane int32) bool { return bar.beats(b.ranks[lane]) }))
	kept = append(kept, b.fine.thin(b.ranks, b.stream)...)
	slices.Sort(kept)
	return slices.Compact(kept)
}

// upperQuartile goes by a sample.
func upperQuartile(ranks []rank) rank {
	var sample [24]rank
	for i := range sample {
		sample[i] = ranks[i*len(ranks)/len(sample)]
	}
	slices.SortFunc(sample[:], func(p, q rank) int {
		return cmp.Or(cmp.Compare(q.earned, p.earned), cmp.Compare(p.strayed, q.strayed))
	})
	return sample[len(sample)/4]
}

// survivor returns the best route to a kept state.
func (b *beam) survivor() *finding {
	first := len(b.record) - b.kept.N
	best := first
	for i := first; i < len(b.record); i++ {
		if b.counted(b.record[i].rank).beats(b.counted(b.record[best].rank)) {
			best = i
		}
	}
	equals := lists.Count(b.record[first:], func(n node) bool { return n.earned == b.record[best].earned })
	found := b.trace(b.record[best], slices.Clone(b.action(best)))
	found.isTied = 2*equals > b.kept.N
	return found
}

// trace returns the route to a node, given the action that led to it.
func (b *beam) trace(end node, action []float64) *finding {
	found := &finding{rank: end.rank}
	for n := end; n.parent >= 0; n = b.record[n.parent] {
		for range n.steps {
			found.actions = append(found.actions, action)
		}
		action = slices.Clone(b.action(int(n.parent)))
	}
	slices.Reverse(found.actions)
	return found
}
