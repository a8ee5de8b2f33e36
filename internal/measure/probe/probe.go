// Package probe tests the loops of a contact cloud against the simulator.
//
// Contacts divide the space of positions into chambers. A true trajectory that goes from one
// chamber into the next, without being moved by a contact, refutes the wall between them. What is
// still walled off when the search ends is a hole. Rounds of search alternate with surveys of the
// chambers, which aim the next round at the widest gaps.
//
// An opening comes with a witness that can be replayed. A hole is only unrefuted. Only states
// that the world reaches from its start, within its horizon, are ever stepped.
package probe

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

// MaxDimensions is the most components that a position may have.
const MaxDimensions = 3

// A Problem is a model to probe.
type Problem struct {
	World     sim.World
	Model     sim.Model
	Tolerance sim.Tolerance
	Seed      uint64
	Steps     int         // about how many transitions to spend
	Contacts  [][]float64 // those already known
}

// Findings are what a probe saw.
type Findings struct {
	Holes    []Hole    // the largest first
	Openings []Opening // the widest first
	// Contacts holds the known contacts and the new ones, about one for each cell of the grid.
	Contacts [][]float64
	// Refuted counts the new contacts, and Crashes those of them that predicted no position.
	Refuted, Crashes int
	Wild             int // the contacts left out, for lying far beyond anywhere that the world went
	Steps            int
}

// A Hole is ground that contacts surround, and that no trajectory was seen to enter or leave
// except by a contact.
type Hole struct {
	Place  []float64 `json:"place"`  // its point farthest from any contact
	Radius float64   `json:"radius"` // that distance
	// Side is "inside" if trajectories run in it. From "outside", it may just as well be solid.
	Side string `json:"side"`
	// Gap bounds the width of any way through its contacts.
	Gap float64 `json:"gap"`
	// Beyond holds states spread over the other side of its contacts: a proof of closure has to
	// rule them all out. But for their positions, they are copies of a start.
	Beyond [][]float64 `json:"-"`
}

// The sides.
const (
	Inside  = "inside"
	Outside = "outside"
)

// An Opening is a way through a loop of contacts.
type Opening struct {
	Place []float64 `json:"place"`
	// Width is the distance between the contacts on either side, which are in Between. It is 0
	// where the witness steps over the contacts, or the gap is too narrow to measure.
	Width   float64     `json:"width"`
	Between [][]float64 `json:"between,omitempty"`
	Witness Witness     `json:"witness"`
}

// A Witness is a true trajectory through an opening.
type Witness struct {
	Start   any         `json:"start"`   // in the shape of the world's states
	Actions []any       `json:"actions"` // each in the shape of the world's actions
	Seed    uint64      `json:"seed"`    // a simulator resets to the start with this seed
	Path    [][]float64 `json:"path"`    // the position at the start, and after each action

	Route sim.Route `json:"-"`
}

// rounds is how many times the search stops to survey. Early rounds are short, since what they
// find changes the picture most.
const rounds = 12

// Run probes a world whose position has at most [MaxDimensions] components.
func Run(ctx context.Context, p Problem) (*Findings, error) {
	s := &search{Problem: p, stream: random.New(p.Seed), dim: len(p.World.Position)}
	for _, c := range p.Contacts {
		s.contacts = append(s.contacts, toPoint(c))
	}
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	advance := work.Track(ctx, "probe", p.Steps)
	for round := 1; round <= rounds; round++ {
		a := s.newFrontier(s.survey())
		for goal := p.Steps / rounds * round / rounds * round; s.spent < goal; {
			before := s.spent
			if err := s.explore(ctx, a); err != nil {
				return nil, err
			}
			advance(min(s.spent, p.Steps) - before)
		}
	}
	return s.findings(s.survey()), nil
}

func (s *search) stateAt(position []float64) []float64 {
	state := slices.Clone(s.states[0].X)
	for j, component := range s.World.Position {
		state[component] = position[j]
	}
	return state
}

func (s *search) findings(v *survey) *Findings {
	f := &Findings{Holes: v.holes(s.stateAt), Refuted: s.refuted, Crashes: s.crashes, Steps: s.spent}
	for _, c := range s.contacts {
		if v.cell(&c) < 0 {
			f.Wild++
		} else {
			f.Contacts = append(f.Contacts, c[:s.dim])
		}
	}
	for _, c := range v.openings(s.nodes) {
		o := v.measure(c, s.contacts)
		o.Witness = s.witness(c.node)
		f.Openings = append(f.Openings, o)
	}
	return f
}
