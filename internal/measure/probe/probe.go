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

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/results"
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
	Holes    []results.Hole    // the largest first
	Openings []results.Opening // the widest first
	// Contacts holds the known contacts and the new ones, about one for each cell of the grid.
	Contacts [][]float64
	// Refuted counts the new contacts, and Crashes those of them that predicted no position.
	Refuted, Crashes int
	Wild             int // the contacts left out, for lying far beyond anywhere that the world went
	Steps            int
	Smallest         float64 // about the width of the smallest loop that the grid makes out
}

const smallestLoop = 10 // cells

// rounds is how many times the search stops to survey. Early rounds are short, since what they
// find changes the picture most.
const rounds = 12

// Run probes a world whose position has at most [MaxDimensions] components.
func Run(ctx context.Context, p Problem) (*Findings, error) {
	s := &search{Problem: p, stream: random.New(p.Seed), dim: len(p.World.Position), contacts: lists.Map(p.Contacts, toPoint)}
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

func (s *search) findings(v *survey) *Findings {
	f := &Findings{Holes: v.holes(), Refuted: s.refuted, Crashes: s.crashes, Steps: s.spent}
	f.Smallest = v.length(smallestLoop)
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
