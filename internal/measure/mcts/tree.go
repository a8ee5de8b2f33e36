package mcts

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

const exploration = 1.41

// A node is a state of the tree.
type node struct {
	rewards [2]float64 // of the move that led here
	handle  any
	visits  int32
	// Its edges are count from first on, of which the first tried have a child. It has none until it is listed.
	first, count, tried int32
	mover               uint8
	ended               bool
}

// An edge is a legal move, with what it has returned to the mover.
type edge struct {
	action, child int32
	total, mean   float64
	doubt         float64 // 1/sqrt(visits)
}

// A playout is the random play that ends a simulation.
type playout struct {
	dice        sim.Dice
	moves, left int // made, and the most to make
	returns     [2]float64
}

// A stage is how far a simulation has come.
type stage int

const (
	expanding stage = iota
	playing
	over
)

// A tree is one search, with the simulation that it is in the middle of.
type tree struct {
	*planner
	root      sim.State
	key       sim.Noise
	depth     int // the most moves from the root
	nodes     []node
	edges     []edge
	states    []float64 // by node: the observation, and then the hidden variables
	low, high float64   // of the returns so far
	moves     int
	crashed   []sim.Route

	stage   stage
	line    []int32 // the edges from the root to the leaf
	leaf    int32
	actions []int32 // of the playout
	playout playout
}

func (t *tree) plant(turn plan.Turn) {
	now := len(turn.Sofar.Actions)
	t.root, t.key = turn.Sofar.Before(now), sim.NoiseOf(turn.Seed).Fork(now)
	t.depth = min(t.size.Depth(), t.spec.Horizon-now)
	t.nodes, t.edges = append(t.nodes[:0], node{handle: t.root.Handle}), t.edges[:0]
	t.states = append(append(t.states[:0], t.root.X...), t.root.Hidden...)
	t.low, t.high, t.moves, t.crashed = math.Inf(1), math.Inf(-1), 0, nil
}

// begin puts in a lane the leaf that the next simulation expands, or reports that the search is over.
func (t *tree) begin(b *sim.Batch, lane int) bool {
	for root := &t.nodes[0]; int(root.visits) < t.size.Simulations && (root.visits == 0 || root.count > 1); t.backUp() {
		t.descend()
		key := t.key.Fork(int(root.visits))
		t.playout, t.actions = playout{dice: sim.DiceOf(key)}, t.actions[:0]
		if leaf := &t.nodes[t.leaf]; !leaf.ended {
			state := t.states[int(t.leaf)*(len(b.State)+len(b.Hidden)):]
			b.SetState(lane, sim.State{X: state, Hidden: state[len(b.State):], Handle: leaf.handle, Noise: key.After(1)})
			t.stage = expanding
			return true
		}
	}
	return false
}

// descend goes down to a node that has an untried move, or has ended.
func (t *tree) descend() {
	t.line, t.leaf = t.line[:0], 0
	weight := exploration * t.scale()
	for n := &t.nodes[0]; n.count > 0 && n.tried == n.count; n = &t.nodes[t.leaf] {
		best, top, urge := n.first, math.Inf(-1), weight*t.urges[n.visits]
		for i := n.first; i < n.first+n.count; i++ {
			if bound := t.edges[i].mean + float64(urge*t.edges[i].doubt); bound > top {
				best, top = i, bound
			}
		}
		t.line, t.leaf = append(t.line, best), t.edges[best].child
	}
}

// scale fits exploration to the returns. It is 1 in a game that returns from −1 to 1.
func (t *tree) scale() float64 {
	half := sim.Range{Low: t.low, High: t.high}.Radius()
	if t.spec.IsContest() || half <= 0 {
		return max(1, half)
	}
	return half
}

func (t *tree) needsListing() bool { return t.stage == playing || t.nodes[t.leaf].count == 0 }

// choose sets the action of a listed lane. Where there is none, the simulation is over.
func (t *tree) choose(b *sim.Batch, lane int) {
	count := len(t.planner.actions)
	if t.spec.Lister != nil && t.needsListing() {
		if b.Fault[lane] != nil {
			t.noteCrash(0) // any action leads on to the check of this state
		}
		if count = b.Legal.Count(lane); count == 0 || b.Fault[lane] != nil {
			leaf := &t.nodes[t.leaf]
			leaf.ended = leaf.ended || t.stage == expanding
			t.stage = over
			return
		}
	}
	if t.stage == expanding {
		b.Action.SetRow(lane, t.planner.actions[t.untried(b, lane, count)])
		return
	}
	action := t.nth(b, lane, t.playout.dice.Below(count))
	t.actions = append(t.actions, action)
	b.Action.SetRow(lane, t.planner.actions[action])
}

func (t *tree) nth(b *sim.Batch, lane, k int) int32 {
	if t.spec.Lister == nil {
		return int32(k)
	}
	return int32(b.Legal.Nth(lane, k))
}

// untried draws one of the leaf's untried moves, and extends the line by it.
func (t *tree) untried(b *sim.Batch, lane, count int) int32 {
	leaf := &t.nodes[t.leaf]
	if leaf.count == 0 {
		leaf.first, leaf.count = int32(len(t.edges)), int32(count)
		for k := range count {
			t.edges = append(t.edges, edge{action: t.nth(b, lane, k)})
		}
		if t.spec.IsContest() && b.Legal.Mover[lane] == 1 {
			leaf.mover = 1
		}
	}
	rest := t.edges[leaf.first+leaf.tried : leaf.first+leaf.count]
	k := t.playout.dice.Below(len(rest))
	rest[0], rest[k] = rest[k], rest[0]
	t.line = append(t.line, leaf.first+leaf.tried)
	leaf.tried++
	return rest[0].action
}

// observe takes in the outcome of a lane's move.
func (t *tree) observe(b *sim.Batch, lane int) {
	if t.stage == over {
		return
	}
	first, second := b.Reward[lane], b.SecondReward[lane]
	// Checking each state of a playout would take much of its time, and bad numbers seldom stay out of the rewards.
	crashed := b.Fault[lane] != nil || math.IsNaN(first-first+second-second) || t.stage == expanding && b.Crash(lane) != nil
	if crashed {
		t.noteCrash()
		first, second = 0, 0
	}
	ended, p := crashed || b.Ended(lane), &t.playout
	if t.stage == expanding {
		p.left = t.depth - len(t.line)
		t.add(node{rewards: [2]float64{first, second}, handle: b.NextHandle[lane], ended: ended || p.left == 0}, b, lane)
	} else {
		p.returns[0] += first
		p.returns[1] += second
		p.moves++
	}
	if t.stage = playing; ended || p.moves == p.left {
		t.stage = over
	}
}

// coast takes a playout that has just begun as far as the model's short cut goes.
func (t *tree) coast(b *sim.Batch, lane int) {
	p := &t.playout
	if t.coaster == nil || t.stage != playing || p.moves > 0 {
		return
	}
	t.actions = t.coaster.Coast(b, lane, &p.dice, p.left, t.actions)
	if p.moves = len(t.actions); p.moves == p.left {
		t.stage = over
	}
}

// add makes the state that a lane has arrived in the leaf.
func (t *tree) add(n node, b *sim.Batch, lane int) {
	t.leaf = int32(len(t.nodes))
	t.edges[t.line[len(t.line)-1]].child = t.leaf
	t.nodes = append(t.nodes, n)
	t.moves++
	for _, columns := range []sim.Columns{b.Next, b.NextHidden} {
		for _, column := range columns {
			t.states = append(t.states, column[lane])
		}
	}
}

// backUp credits each move of the line with what the whole simulation returned to its mover.
func (t *tree) backUp() {
	returns := t.playout.returns
	for _, i := range t.line {
		rewards := &t.nodes[t.edges[i].child].rewards
		returns[0] += rewards[0]
		returns[1] += rewards[1]
	}
	t.low, t.high = min(t.low, returns[0]), max(t.high, returns[0])
	t.moves += t.playout.moves
	n := &t.nodes[0]
	n.visits++
	for _, i := range t.line {
		e := &t.edges[i]
		e.total += returns[n.mover]
		n = &t.nodes[e.child]
		n.visits++
		e.mean, e.doubt = e.total/float64(n.visits), 1/math.Sqrt(float64(n.visits))
	}
}

// noteCrash keeps the route of the search's first crash: the simulation so far, and any further actions.
func (t *tree) noteCrash(further ...int32) {
	if t.crashed != nil {
		return
	}
	line := lists.Map(t.line, func(i int32) int32 { return t.edges[i].action })
	actions := lists.Map(slices.Concat(line, t.actions, further), func(a int32) []float64 { return t.planner.actions[a] })
	t.crashed = []sim.Route{{Start: t.root, Actions: actions}}
}

// delegate has the model run the whole search, and reports whether it could. After a crash the search is
// to be run here, which finds the route to it.
func (t *tree) delegate(ctx context.Context) (plan.Decision, bool, error) {
	s := sim.Search{Depth: t.depth}
	s.Dice = lists.Make(t.size.Simulations, func(i int) sim.Dice { return sim.DiceOf(t.key.Fork(i)) })
	err := t.traits.Searcher.Search(ctx, t.root, t.urges, &s)
	d := plan.NewDecision([]float64{float64(s.Action)})
	d.Simulated = s.Moves
	return d, !s.Failed, err
}

// decision plays the most visited move.
func (t *tree) decision() plan.Decision {
	action, most := plan.NoAction, int32(0)
	for _, e := range t.edges[:t.nodes[0].tried] {
		if visits := t.nodes[e.child].visits; visits > most {
			action, most = t.planner.actions[e.action], visits
		}
	}
	d := plan.NewDecision(action)
	d.Crashed, d.Simulated = t.crashed, t.moves
	return d
}
