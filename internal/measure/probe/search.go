package probe

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A search grows a tree of true trajectories, and gathers their contacts.
type search struct {
	Problem
	stream *random.Stream
	dim    int

	nodes   []node // parents first; the first few are the starts
	states  []sim.State
	actions []float64 // flat, by node
	runners []*runner

	contacts                []point
	spent, refuted, crashes int
}

// A node is the end of one true transition, or a start.
type node struct {
	at           point
	parent, time int32
	state        int32 // or −1 if nothing will push on from it
	pushed       bool  // the transition was a contact, and it moved
}

// A runner steps some pushes together. Its tables are by push, and then by step.
type runner struct {
	batch   *sim.Batch
	checker *gate.Checker
	from    []int32
	taken   []int // by push, the steps that it took
	actions []float64
	states  []float64 // the observation, and then the hidden state
	moves   []move
}

type move struct {
	at, predicted                point
	handle                       any
	noise                        sim.Noise // of the step after it
	contact, pushed, crash, done bool
}

const (
	starts        = 64
	runners       = 4
	fewestBatches = 100 // a narrow way is won a little at a time
)

// pushLength is the most steps in one push.
func (s *search) pushLength() int { return min(max(s.World.Horizon/6, 8), 200) }

func (s *search) stateSize() int { return s.World.State.Size() + len(s.World.Hidden) }

// start draws the starts, and sizes the runners.
func (s *search) start(ctx context.Context) error {
	states, err := rollout.Starts(ctx, s.World, make([]random.Stream, starts), s.Seed)
	if err != nil {
		return err
	}
	s.states, s.actions = states, make([]float64, starts*len(s.World.Actions))
	for i, state := range states {
		s.nodes = append(s.nodes, node{at: toPoint(linear.Pick(state.X, s.World.Position)), parent: -1, state: int32(i)})
	}
	lanes := min(max(s.Steps/(fewestBatches*runners*s.pushLength()), 2), 128)
	for range runners {
		steps := lanes * s.pushLength()
		s.runners = append(s.runners, &runner{
			batch: s.World.NewBatch(lanes), checker: gate.NewChecker(s.World.Spec, s.Model, s.Tolerance),
			from: make([]int32, lanes), taken: make([]int, lanes), moves: make([]move, steps),
			actions: make([]float64, steps*len(s.World.Actions)), states: make([]float64, steps*s.stateSize()),
		})
	}
	return nil
}

// explore pushes on from some sites. Only the stepping is parallel, so workers change nothing.
func (s *search) explore(ctx context.Context, a *frontier) error {
	for _, r := range s.runners {
		for push := range r.from {
			r.from[push] = a.pick(s.stream)
			s.drawActions(row(r.actions, push, s.pushLength()*len(s.World.Actions)), r.from[push])
		}
	}
	if err := work.Each(ctx, len(s.runners), func(i int) error { return s.push(ctx, s.runners[i]) }); err != nil {
		return err
	}
	for _, r := range s.runners {
		for push := range r.from {
			s.record(a, r, push)
		}
	}
	return nil
}

func row(table []float64, i, width int) []float64 { return table[i*width : (i+1)*width] }

// drawActions fills a push with held actions. The first is often close to the one that led to
// the node, since what went some way down a channel will go further.
func (s *search) drawActions(actions []float64, from int32) {
	size := len(s.World.Actions)
	for first := true; len(actions) > 0; first = false {
		carryOn := first && s.nodes[from].parent >= 0 && s.stream.Below(3) == 0
		for j := range size {
			actions[j] = random.Draw(&s.World.Spec, j, s.stream)
			if last := row(s.actions, int(from), size)[j]; carryOn && s.World.Action.Kinds[j] == sim.Integer {
				actions[j] = last
			} else if carryOn {
				actions[j] = last + float64((actions[j]-last)/16)
			}
		}
		held := min(len(actions), size*(1+s.stream.Below(s.pushLength())))
		for i := size; i < held; i++ {
			actions[i] = actions[i-size]
		}
		actions = actions[held:]
	}
}

// push steps a runner's lanes, each until its episode ends or a contact stops it.
func (s *search) push(ctx context.Context, r *runner) error {
	b, length := r.batch, s.pushLength()
	runs := make([]rollout.Run, len(r.from))
	for push, from := range r.from {
		n := s.nodes[from]
		steps := min(length, s.World.Horizon-int(n.time))
		actions := row(r.actions, push, length*len(b.Action))
		runs[push] = rollout.Run{From: s.states[n.state], Actions: actions[:steps*len(b.Action)]}
	}
	clear(r.taken)
	return rollout.Drive(ctx, s.World, b, runs, func(t int, live []int, stop []bool) error {
		wrong, err := r.checker.Check(ctx, b)
		if err != nil {
			return err
		}
		for lane, push := range live {
			if b.Crash(lane) != nil { // the world has no answer here
				stop[lane] = true
				continue
			}
			m := s.note(r, lane, push*length+t, wrong[lane])
			stop[lane] = stop[lane] || m.contact && !m.pushed
			r.taken[push]++
		}
		return nil
	})
}

// note copies a lane's transition into a runner's tables.
func (s *search) note(r *runner, lane, step int, contact bool) *move {
	b, m := r.batch, &r.moves[step]
	m.contact, m.pushed = contact, false
	m.done, m.handle, m.noise = b.Ended(lane), b.NextHandle[lane], b.Noise[lane].After(1)
	s.position(&m.at, b.Next, lane)
	if contact {
		var from point
		s.position(&from, b.State, lane)
		s.position(&m.predicted, r.checker.Got.Next, lane)
		m.pushed = m.at != from
		m.crash = r.checker.Got.Crash(lane) != nil
	}
	state := row(r.states, step, len(b.Next)+len(b.NextHidden))
	for j, column := range b.Next {
		state[j] = column[lane]
	}
	for j, column := range b.NextHidden {
		state[len(b.Next)+j] = column[lane]
	}
	return m
}

func (s *search) position(p *point, states sim.Columns, lane int) {
	for j, component := range s.World.Position {
		p[j] = states[component][lane]
	}
}

// record keeps the contacts of a push, and as much of it as leads somewhere new.
func (s *search) record(a *frontier, r *runner, push int) {
	first, tip := push*s.pushLength(), r.from[push]
	from, time := new(s.nodes[tip].at), s.nodes[tip].time
	t, kept := a.trails[tip], 0
	s.spent += max(1, r.taken[push])
	for i := range r.taken[push] {
		m := &r.moves[first+i]
		time++
		if m.contact {
			s.addContact(a, m)
		}
		to := a.spot(a.cell(&m.at))
		key := a.key(from, &m.at, to.clearance, t.home)
		var left int32
		t, left = a.follow(t, to, m.pushed)
		earliest := !m.done && a.improves(key, time)
		lastChance := left != astray && (m.done || time == a.horizon) // a crossing that no site can keep
		from = &m.at
		if !earliest && !lastChance {
			continue
		}
		for ; kept <= i; kept++ {
			tip = s.grow(a, tip, r, first+kept)
		}
		if earliest {
			s.nodes[tip].state = int32(len(s.states))
			state, shown := slices.Clone(row(r.states, first+i, s.stateSize())), s.World.State.Size()
			s.states = append(s.states, sim.State{X: state[:shown:shown], Hidden: state[shown:], Handle: m.handle, Noise: m.noise})
			a.admit(key, tip, &s.nodes[tip])
		}
	}
}

// grow adds one of a runner's moves to the tree, and returns its node.
func (s *search) grow(a *frontier, parent int32, r *runner, step int) int32 {
	m, p := &r.moves[step], s.nodes[parent]
	s.nodes = append(s.nodes, node{at: m.at, parent: parent, time: p.time + 1, state: -1, pushed: m.pushed})
	s.actions = append(s.actions, row(r.actions, step, len(s.World.Actions))...)
	a.trace(s.nodes)
	return int32(len(s.nodes) - 1)
}

func (s *search) addContact(a *frontier, m *move) {
	s.refuted++
	if m.crash {
		s.crashes++
	} else if a.touch(m.predicted) {
		s.contacts = append(s.contacts, m.predicted)
	}
}

func (s *search) witness(end int32) results.Passage {
	steps := s.nodes[end].time
	w := results.Passage{Actions: make([]any, steps), Path: make([][]float64, steps+1)}
	w.Route.Actions = make([][]float64, steps)
	for i := end; ; i = s.nodes[i].parent {
		n := s.nodes[i]
		w.Path[n.time] = n.at[:s.dim]
		if n.parent < 0 {
			w.Route.Seed, w.Route.Start = s.Seed+uint64(i), s.states[i]
			w.Seed, w.Start = w.Route.Seed, s.World.State.Value(s.states[i].X)
			return w
		}
		action := slices.Clone(row(s.actions, int(i), len(s.World.Actions)))
		w.Route.Actions[n.time-1], w.Actions[n.time-1] = action, s.World.Action.Value(action)
	}
}
