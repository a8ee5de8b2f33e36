package stepper

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/cubes"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// A coaster makes the quiet moves of a playout, which neither pay, end nor fail, without a batch. Once the
// action is known a move changes little, and one look in a table then tells both whether it was quiet and
// what is legal next.
//
// Its inputs are a state, an action, and the next state.
type coaster struct {
	size   int          // of a state
	table  *cubes.Table // a word of flags, and then a bit for each legal action in the next state
	moves  []func() *move
	spaces sync.Pool
}

// The flags of a coaster's table.
const (
	eventful   = 1 << iota // the move to the next state is not quiet
	impassable             // nor is any move from there
)

// A move is what is left of a transition once its action is known. It works on values, which begin with the state.
type move struct {
	constants []float64 // which follow the state
	code      []operation
	changes   []struct{ component, place int }
	event     int // the place of the condition for any event that the table leaves out
}

// An operation appends to the values.
type operation struct {
	op   graph.Op
	args []int
}

const (
	// Past so many operations in a move, a lane of the whole program is faster.
	maxOperations = 64
	// maxMovesWork bounds the nodes that are visited to make every move.
	maxMovesWork = 1 << 22
)

// newCoaster returns nil if the program does not suit.
func newCoaster(p *graph.Program) *coaster {
	if p.ActionSize != 1 || len(p.Hidden)+len(p.Draws) > 0 || p.Truncated != nil {
		return nil
	}
	// A table is slow to make, so first see whether a move is short, going by one in the middle of the board.
	actions := lists.Where(p.Legal.Allowed, func(cond *graph.Node) bool { return !cond.IsConst() || cond.Value != 0 })
	suits := func(left []*graph.Node) bool {
		return len(graph.Sorted(left...))*len(actions) <= maxMovesWork && newMove(left, actions[len(actions)/2]) != nil
	}
	if len(actions) == 0 || !suits(append(slices.Clip(p.Next), p.Next[0])) { // with any node for the event
		return nil
	}
	for _, tableEnding := range []bool{true, false} {
		conds, left := coastGraphs(p, tableEnding)
		if !suits(left) {
			return nil
		}
		if table := cubes.New(conds); table != nil {
			c := &coaster{size: p.StateSize, table: table}
			c.moves = lists.Make(len(p.Legal.Allowed), func(action int) func() *move {
				return sync.OnceValue(func() *move { return newMove(left, action) })
			})
			c.spaces.New = func() any { return c.newSpace() }
			return c
		}
	}
	return nil
}

// coastGraphs returns the conditions of the table, and what is left to the moves: the next state and an event.
// The table has the events that the state alone decides, and if so asked those that read the next state.
func coastGraphs(program *graph.Program, tableEnding bool) (conds, left []*graph.Node) {
	var b graph.Builder
	p := b.Inline(program, nil)
	next, asNext := make([]*graph.Node, p.StateSize), map[*graph.Node]*graph.Node{}
	for j, x := range p.Next {
		if next[j] = b.Input(p.StateSize + 1 + j); len(x.Args) > 0 {
			asNext[x] = next[j]
		}
	}
	all, never, reads := events(&b, p), b.Bool(false), readings{}
	cut := b.Rebuild(all, func(n *graph.Node) *graph.Node { return asNext[n] })
	arriving, leaving, rest := never, never, never
	for _, raise := range p.Legal.Raises {
		leaving = b.Apply(graph.Or, leaving, reads.loosen(&b, raise.When))
	}
	for i, event := range all {
		switch inputs := reads.of(cut[i]); {
		case inputs.BitLen() <= p.StateSize && count(inputs) <= 1:
			leaving = b.Apply(graph.Or, leaving, event)
		case inputs.BitLen() <= p.StateSize+1 || !tableEnding:
			rest = b.Apply(graph.Or, rest, event)
		case i < len(p.Raises):
			arriving = b.Apply(graph.Or, arriving, reads.loosen(&b, cut[i]))
		default:
			arriving = b.Apply(graph.Or, arriving, cut[i])
		}
	}
	listed := b.Compose(append([]*graph.Node{leaving}, p.Legal.Allowed...), next)
	conds = slices.Concat([]*graph.Node{arriving, listed[0]}, slices.Repeat([]*graph.Node{never}, 62), listed[1:])
	return conds, append(p.Next, rest)
}

// events returns conditions of which none holds in a quiet move.
func events(b *graph.Builder, p *graph.Program) []*graph.Node {
	others := lists.Map(p.Raises, func(r graph.Raise) *graph.Node { return r.When })
	for _, reward := range []*graph.Node{p.Reward, p.SecondReward} {
		if reward != nil {
			others = append(others, b.Apply(graph.Not, b.Apply(graph.Equal, reward, b.Const(0))))
		}
	}
	// The others matter only while the game goes on, and most games pay nothing until the end.
	goesOn := map[*graph.Node]*graph.Node{p.Done: b.Bool(false)}
	if p.Done.IsConst() {
		clear(goesOn)
	}
	return append(b.Rebuild(others, func(n *graph.Node) *graph.Node { return goesOn[n] }), p.Done)
}

// readings remember which inputs each node reads, a bit to each.
type readings map[*graph.Node]*big.Int

func (r readings) of(n *graph.Node) *big.Int {
	if r[n] == nil {
		r[n] = new(big.Int)
		if n.Op == graph.Input {
			r[n].SetBit(r[n], int(n.Value), 1)
		}
		for _, arg := range n.Args {
			r[n].Or(r[n], r.of(arg))
		}
	}
	return r[n]
}

func count(inputs *big.Int) int {
	return lists.Sum(inputs.Bits(), func(word big.Word) int { return bits.OnesCount(uint(word)) })
}

// loosen leaves out of a raise's condition the terms that read many inputs, such as that a loop has not yet
// returned. They would slow a table, and the few squares in question mostly rule the raise out.
func (r readings) loosen(b *graph.Builder, cond *graph.Node) *graph.Node {
	const few = 4
	if count(r.of(cond)) <= few || cond.Op != graph.And {
		return cond
	}
	loose := b.Bool(true)
	for _, term := range cond.Args {
		if term = r.loosen(b, term); count(r.of(term)) <= few || term.Op == graph.And {
			loose = b.Apply(graph.And, loose, term)
		}
	}
	return loose
}

// newMove returns nil if the move is too long.
func newMove(left []*graph.Node, action int) *move {
	var b graph.Builder
	size := len(left) - 1
	known := b.Compose(left, append(lists.Make(size, b.Input), b.Const(float64(action))))
	known = b.Rebuild(known, func(n *graph.Node) *graph.Node {
		if n.Op == graph.Add && n.Args[0].Op == graph.Input && n.Args[1] == b.Const(0) { // no state here holds −0
			return n.Args[0]
		}
		return nil
	})
	nodes := lists.Keep(graph.Sorted(known...), func(n *graph.Node) bool { return n.Op != graph.Input })
	m, places := new(move), map[*graph.Node]int{}
	for j := range size {
		places[b.Input(j)] = j
	}
	for _, n := range lists.Keep(nodes, (*graph.Node).IsConst) {
		places[n], m.constants = len(places), append(m.constants, n.Value)
	}
	for _, n := range slices.DeleteFunc(nodes, (*graph.Node).IsConst) {
		args := lists.Map(n.Args, func(arg *graph.Node) int { return places[arg] })
		places[n], m.code = len(places), append(m.code, operation{n.Op, args})
	}
	for j, x := range known[:size] {
		if places[x] != j {
			m.changes = append(m.changes, struct{ component, place int }{j, places[x]})
		}
	}
	if m.event = places[known[size]]; len(m.code) > maxOperations {
		return nil
	}
	return m
}

// A coastSpace is the memory of one playout at a time.
type coastSpace struct {
	inputs       []float64
	columns      sim.Columns // of one lane, in inputs
	words        []uint64
	values, args []float64 // of a move
}

func (c *coaster) newSpace() *coastSpace {
	s := &coastSpace{inputs: make([]float64, 2*c.size+1), values: make([]float64, c.size)}
	s.columns, s.words = slices.Collect(slices.Chunk(s.inputs, 1)), make([]uint64, 1+(len(c.moves)+63)/64)
	return s
}

// Coast makes up to so many legal moves at random from the state in a lane, and appends them to actions. It stops
// before one that pays, ends or fails, and may stop sooner. The dice choose as from a [sim.Listing].
func (m *Model) Coast(b *sim.Batch, lane int, dice *sim.Dice, most int, actions []int32) []int32 {
	l, _ := m.traits.Lister.(*lister)
	if l == nil || l.coaster() == nil {
		return actions
	}
	c := l.coaster()
	s := c.spaces.Get().(*coastSpace)
	defer c.spaces.Put(s)
	state, next := s.inputs[:c.size], s.inputs[c.size+1:]
	for j, column := range b.State {
		state[j] = column[lane]
	}
	copy(next, state)
	copy(s.values, state)
	if s.inputs[c.size] = 0; slices.ContainsFunc(state, isNegativeZero) || !c.table.Eval(s.words, s.columns, 0) {
		return actions
	}
	for ; most > 0 && s.words[0]&impassable == 0; most-- {
		rolled := *dice
		action := drawMember(s.words[1:], &rolled)
		if action < 0 || !c.advance(s, action) {
			break
		}
		*dice, actions, b.Noise[lane] = rolled, append(actions, int32(action)), b.Noise[lane].After(1)
	}
	b.State.SetRow(lane, state)
	return actions
}

// advance makes a move and looks the new state up, or else reports that the move may not be quiet.
func (c *coaster) advance(s *coastSpace, action int) bool {
	m, state, next := c.moves[action](), s.inputs[:c.size], s.inputs[c.size+1:]
	if m == nil {
		return false
	}
	values, args := append(s.values[:c.size], m.constants...), s.args
	for _, o := range m.code {
		args = args[:0]
		for _, place := range o.args {
			args = append(args, values[place])
		}
		values = append(values, o.op.Eval(args...))
	}
	s.values, s.args, s.inputs[c.size] = values, args, float64(action)
	for _, change := range m.changes {
		if next[change.component] = values[change.place]; isNegativeZero(next[change.component]) {
			return false
		}
	}
	if values[m.event] != 0 || !c.table.Eval(s.words, s.columns, 0) || s.words[0]&eventful != 0 {
		return false
	}
	for _, change := range m.changes {
		j := change.component
		state[j], values[j] = next[j], next[j]
	}
	return true
}

func isNegativeZero(x float64) bool { return math.Float64bits(x) == 1<<63 }

// drawMember returns the place of one of the bits that are set, or -1 if none is.
func drawMember(words []uint64, dice *sim.Dice) int {
	count := 0
	for _, word := range words {
		count += bits.OnesCount64(word)
	}
	k := dice.Below(count)
	for i, word := range words {
		if n := bits.OnesCount64(word); k >= n {
			k -= n
			continue
		}
		for range k {
			word &= word - 1
		}
		return 64*i + bits.TrailingZeros64(word)
	}
	return -1
}
