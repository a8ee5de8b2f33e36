package probe

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/rollout"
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
	crews   []*crew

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

// A crew runs some of the pushes of a wave. Its tables are by push, and then by step.
type crew struct {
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
	contact, pushed, crash, done bool
}

const (
	starts       = 64
	crewsPerWave = 4
	fewestWaves  = 100 // a narrow way is won a little at a time
)

// pushLength is the most steps in one push.
func (s *search) pushLength() int { return min(max(s.World.Horizon/6, 8), 200) }

func (s *search) stateSize() int { return s.World.State.Size() + len(s.World.Hidden) }

// plant draws the starts, and sizes the crews.
func (s *search) plant(ctx context.Context) error {
	states, err := rollout.Starts(ctx, s.World, make([]random.Stream, starts), s.Seed)
	if err != nil {
		return err
	}
	s.states, s.actions = states, make([]float64, starts*len(s.World.Actions))
	for i, state := range states {
		n := node{parent: -1, state: int32(i)}
		for j, component := range s.World.Position {
			n.at[j] = state.X[component]
		}
		s.nodes = append(s.nodes, n)
	}
	lanes := min(max(s.Steps/(fewestWaves*crewsPerWave*s.pushLength()), 2), 128)
	for range crewsPerWave {
		steps := lanes * s.pushLength()
		s.crews = append(s.crews, &crew{
			batch: s.World.NewBatch(lanes), checker: gate.NewChecker(s.World.Spec, s.Model, s.Tolerance),
			from: make([]int32, lanes), taken: make([]int, lanes), moves: make([]move, steps),
			actions: make([]float64, steps*len(s.World.Actions)), states: make([]float64, steps*s.stateSize()),
		})
	}
	return nil
}

// wave pushes on from some sites. Only the stepping is parallel, so workers change nothing.
func (s *search) wave(ctx context.Context, a *archive) error {
	for _, c := range s.crews {
		for push := range c.from {
			c.from[push] = a.pick(s.stream)
			s.drawActions(row(c.actions, push, s.pushLength()*len(s.World.Actions)), c.from[push])
		}
	}
	if err := work.Each(ctx, len(s.crews), func(i int) error { return s.push(ctx, s.crews[i]) }); err != nil {
		return err
	}
	for _, c := range s.crews {
		for push := range c.from {
			s.record(a, c, push)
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
			actions[j] = rollout.Draw(&s.World.Spec, j, s.stream)
			if last := row(s.actions, int(from), size)[j]; carryOn && s.World.Action.Kinds[j] == sim.Integer {
				actions[j] = last
			} else if carryOn {
				actions[j] = last + (actions[j]-last)/16
			}
		}
		held := min(len(actions), size*(1+s.stream.Below(s.pushLength())))
		for i := size; i < held; i++ {
			actions[i] = actions[i-size]
		}
		actions = actions[held:]
	}
}

// push steps a crew's lanes, each until its episode ends or a contact stops it.
func (s *search) push(ctx context.Context, c *crew) error {
	b, length, size := c.batch, s.pushLength(), s.stateSize()
	b.Resize(len(c.from))
	live, stop := make([]int, b.N), make([]bool, b.N)
	for push, from := range c.from {
		b.SetState(push, s.states[s.nodes[from].state])
		live[push], c.taken[push] = push, 0
	}
	for t := 0; t < length && b.N > 0; t++ {
		for lane, push := range live {
			b.Action.SetRow(lane, row(c.actions, push*length+t, len(b.Action)))
		}
		wrong, err := c.checker.Compare(ctx, s.World, b)
		if err != nil {
			return err
		}
		for lane, push := range live {
			if stop[lane] = b.Crash(lane) != nil; stop[lane] { // the world has no answer here
				continue
			}
			m := &c.moves[push*length+t]
			m.contact, m.pushed, m.done, m.handle = wrong[lane], false, b.Ended(lane), b.NextHandle[lane]
			s.position(&m.at, b.Next, lane)
			if m.contact {
				var from point
				s.position(&from, b.State, lane)
				s.position(&m.predicted, c.checker.Got.Next, lane)
				m.pushed, m.crash = m.at != from, c.checker.Got.Crash(lane) != nil
			}
			for j, column := range b.Next {
				c.states[(push*length+t)*size+j] = column[lane]
			}
			for j, column := range b.NextHidden {
				c.states[(push*length+t)*size+len(b.Next)+j] = column[lane]
			}
			c.taken[push]++
			stop[lane] = m.done || m.contact && !m.pushed || int(s.nodes[c.from[push]].time)+t+1 == s.World.Horizon
		}
		live = rollout.Continue(b, live, stop)
	}
	return nil
}

func (s *search) position(p *point, states sim.Columns, lane int) {
	for j, component := range s.World.Position {
		p[j] = states[component][lane]
	}
}

// record keeps the contacts of a push, and as much of it as leads somewhere new.
func (s *search) record(a *archive, c *crew, push int) {
	first, tip := push*s.pushLength(), c.from[push]
	from, time, t, kept := new(s.nodes[tip].at), s.nodes[tip].time, a.trails[tip], 0
	s.spent += max(1, c.taken[push])
	for i := range c.taken[push] {
		m := &c.moves[first+i]
		if time++; m.contact {
			s.addContact(a, m)
		}
		to := a.spot(a.cell(&m.at))
		key := a.key(from, &m.at, to.clearance, t.home)
		var left int32
		t, left = a.follow(t, to, m.pushed)
		earliest := !m.done && a.improves(key, time, s.nodes)
		lastChance := left != astray && (m.done || time == a.horizon) // a crossing that no site can keep
		if from = &m.at; !earliest && !lastChance {
			continue
		}
		for ; kept <= i; kept++ {
			tip = s.grow(a, tip, c, first+kept)
		}
		if earliest {
			s.nodes[tip].state = int32(len(s.states))
			state, shown := slices.Clone(row(c.states, first+i, s.stateSize())), s.World.State.Size()
			s.states = append(s.states, sim.State{X: state[:shown:shown], Hidden: state[shown:], Handle: m.handle})
			a.admit(key, tip, &s.nodes[tip])
		}
	}
}

// grow adds one of a crew's moves to the tree, and returns its node.
func (s *search) grow(a *archive, parent int32, c *crew, step int) int32 {
	m, p := &c.moves[step], s.nodes[parent]
	s.nodes = append(s.nodes, node{at: m.at, parent: parent, time: p.time + 1, state: -1, pushed: m.pushed})
	s.actions = append(s.actions, row(c.actions, step, len(s.World.Actions))...)
	a.trace(s.nodes)
	return int32(len(s.nodes) - 1)
}

func (s *search) addContact(a *archive, m *move) {
	if s.refuted++; m.crash {
		s.crashes++
	} else if a.touch(m.predicted) {
		s.contacts = append(s.contacts, m.predicted)
	}
}

func (s *search) witness(end int32) Witness {
	steps := s.nodes[end].time
	w := Witness{Actions: make([]any, steps), Path: make([][]float64, steps+1), Route: sim.Route{Actions: make([][]float64, steps)}}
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
