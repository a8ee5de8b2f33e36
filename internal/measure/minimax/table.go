package minimax

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

const listLanes = 256

// A table holds the states that can follow a root, and their moves. Once solved it is only read.
type table struct {
	root    sim.State
	states  []state
	index   map[string]int32
	edges   []edge
	crashed []sim.Route // to the first crash
}

type state struct {
	x          []float64
	arrival    int     // the edge that first led here, or −1
	first, end int     // its edges
	sign       float64 // 1 if the first player moves, and otherwise −1
	settled    int     // its value is the same with this many moves left, or more
}

type edge struct {
	from, to int32 // to is ended where the game is over
	action   int32
	worse    bool    // than another from the same state
	lead     float64 // the first player's reward less the second's
}

const ended = -1

func (e edge) isWorse() bool { return e.worse }

func key(x []float64) string {
	var bytes []byte
	for _, v := range x {
		bytes = binary.AppendUvarint(bytes, bits.ReverseBytes64(math.Float64bits(v+0))) // short for a small whole number
	}
	return string(bytes)
}

// find returns a listed state, or nil.
func (t *table) find(x []float64) *state {
	if i, known := t.index[key(x)]; known {
		return &t.states[i]
	}
	return nil
}

// add returns the number of a state, and lists it if it is new.
func (t *table) add(x []float64, arrival int) int32 {
	k := key(x)
	i, known := t.index[k]
	if !known {
		i = int32(len(t.states))
		t.index[k], t.states = i, append(t.states, state{x: x, arrival: arrival})
	}
	return i
}

// list returns the solved table of all that can follow a state, breadth first, or nil if that is too much.
func (p *planner) list(ctx context.Context, root sim.State) (*table, error) {
	t, b := &table{root: root, index: map[string]int32{}}, p.spec.NewBatch(listLanes)
	t.add(root.X, -1)
	for listed, stepped := 0, 0; listed < len(t.states) || stepped < len(t.edges); {
		if len(t.edges) > p.limit || len(t.states)*len(root.X) > maxNumbers || ctx.Err() != nil {
			return nil, ctx.Err()
		}
		var err error
		if listed < len(t.states) {
			err = t.listMoves(ctx, sim.TraitsOf(p.model).Lister, b, listed)
			listed += b.N
		} else {
			err = t.makeMoves(ctx, p.model, b, stepped)
			stepped += b.N
		}
		if err != nil {
			return nil, err
		}
	}
	return t, t.solve(ctx, p.spec.Horizon)
}

// listMoves gives edges to a batch of states, from the first on.
func (t *table) listMoves(ctx context.Context, lister sim.Lister, b *sim.Batch, first int) error {
	b.Resize(min(listLanes, len(t.states)-first))
	for lane := range b.N {
		b.State.SetRow(lane, t.states[first+lane].x)
	}
	if err := lister.List(ctx, b); err != nil {
		return err
	}
	for lane := range b.N {
		s := &t.states[first+lane]
		s.first, s.end, s.sign = len(t.edges), len(t.edges), 1
		if b.Fault[lane] != nil {
			t.noteCrash(s, 0) // any action leads on to the check of this state
			continue
		}
		if b.Legal.Mover[lane] == 1 {
			s.sign = -1
		}
		for _, action := range b.Legal.Actions(lane) {
			t.edges = append(t.edges, edge{from: int32(first + lane), to: ended, action: int32(action)})
		}
		s.end = len(t.edges)
	}
	return nil
}

// makeMoves follows a batch of edges, from the first on.
func (t *table) makeMoves(ctx context.Context, model sim.Model, b *sim.Batch, first int) error {
	b.Resize(min(listLanes, len(t.edges)-first))
	for lane, e := range t.edges[first : first+b.N] {
		b.State.SetRow(lane, t.states[e.from].x)
		b.Action[0][lane] = float64(e.action)
	}
	if err := model.Step(ctx, b); err != nil {
		return err
	}
	for lane := range b.N {
		e := &t.edges[first+lane]
		if b.Crash(lane) != nil {
			t.noteCrash(&t.states[e.from], e.action)
			continue
		}
		if e.lead = b.Reward[lane] - b.SecondReward[lane]; !b.Ended(lane) {
			e.to = t.add(b.Next.Row(lane), first+lane)
		}
	}
	return nil
}

func (t *table) noteCrash(s *state, action int32) {
	if t.crashed != nil {
		return
	}
	actions := [][]float64{{float64(action)}}
	for ; s.arrival >= 0; s = &t.states[t.edges[s.arrival].from] {
		actions = append(actions, []float64{float64(t.edges[s.arrival].action)})
	}
	slices.Reverse(actions)
	t.crashed = []sim.Route{{Start: t.root, Actions: actions}}
}

// solve iterates the values with ever more moves left, until nothing changes or the horizon is reached.
func (t *table) solve(ctx context.Context, horizon int) error {
	values, longer := make([]float64, len(t.states)), make([]float64, len(t.states))
	for left, changed := 1, true; left <= horizon && changed && ctx.Err() == nil; left++ {
		changed = false
		for i := range t.states {
			s := &t.states[i]
			if longer[i] = t.compare(s, values); longer[i] != values[i] {
				s.settled, changed = left, true
			}
		}
		values, longer = longer, values
	}
	return ctx.Err()
}

// compare marks a state's worse moves, and returns its value. Of equals it keeps those that were best
// with fewer moves left, or else a win that can wait would be put off for ever.
func (t *table) compare(s *state, values []float64) float64 {
	edges := t.edges[s.first:s.end]
	if len(edges) == 0 {
		return 0
	}
	worth := func(e edge) float64 {
		if e.to == ended {
			return s.sign * e.lead
		}
		return s.sign * (e.lead + values[e.to])
	}
	best := math.Inf(-1)
	for _, e := range edges {
		best = max(best, worth(e))
	}
	stands := slices.ContainsFunc(edges, func(e edge) bool { return !e.worse && worth(e) == best })
	for i, e := range edges {
		edges[i].worse = worth(e) < best || stands && e.worse
	}
	return s.sign * best
}
