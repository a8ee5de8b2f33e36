package sense

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/ringfence/ringfence/internal/gate"
	"github.com/ringfence/ringfence/internal/random"
	"github.com/ringfence/ringfence/internal/rollout"
	"github.com/ringfence/ringfence/internal/work"
	"github.com/ringfence/ringfence/sim"
)

// maxKept bounds the memory that a model which is wrong everywhere can take.
const maxKept = 2_000_000

// Evidence gathers contacts in order.
type Evidence struct {
	// Grid is the side of the cells in which only the first contact is kept; 0 keeps them all.
	Grid float64

	points            [][]float64
	contacts, crashes int
	full              bool
	cells             map[string]struct{}
	key               []byte
}

// Given returns points as evidence, every one of them.
func Given(points [][]float64) *Evidence { return &Evidence{points: points, contacts: len(points)} }

// Add counts a contact, whose position is nil if the model crashed.
func (e *Evidence) Add(position []float64) {
	e.contacts++
	switch {
	case position == nil:
		e.crashes++
	case len(e.points) == maxKept:
		e.full = true
	case e.Grid == 0 || e.firstInCell(position):
		e.points = append(e.points, position)
	}
}

func (e *Evidence) firstInCell(position []float64) bool {
	e.key = e.key[:0]
	for _, v := range position {
		e.key = binary.LittleEndian.AppendUint64(e.key, math.Float64bits(math.RoundToEven(v/e.Grid)+0)) // −0 + 0 is 0
	}
	if _, seen := e.cells[string(e.key)]; seen {
		return false
	}
	if e.cells == nil {
		e.cells = map[string]struct{}{}
	}
	e.cells[string(e.key)] = struct{}{}
	return true
}

// A Block names random rollouts, and the model that is held to them.
type Block struct {
	World     sim.World
	Model     sim.Model
	Tolerance sim.Tolerance
	Seed      uint64 // rollout i uses Seed + i
	Rollouts  int
}

// Gather adds the contacts of a block, in the order of its rollouts and then of their steps.
func (e *Evidence) Gather(ctx context.Context, b Block) error {
	type group struct {
		checker  *gate.Checker
		first    int
		rollouts [][][]float64
	}
	advance := work.Track(ctx, "rollouts", b.Rollouts)
	return rollout.Block(ctx, b.World, b.Seed, b.Rollouts, func(g *group, s rollout.Step) error {
		if s.Time == 0 {
			*g = group{gate.NewChecker(b.World.Spec, b.Model, b.Tolerance), s.Rollout[0], make([][][]float64, s.N)}
		}
		wrong, err := g.checker.Check(ctx, s.Batch)
		for lane := range wrong {
			if i := s.Rollout[lane] - g.first; wrong[lane] {
				g.rollouts[i] = append(g.rollouts[i], predicted(g.checker.Got, lane, b.World.Position))
			}
		}
		return err
	}, func(g *group) {
		for _, contacts := range g.rollouts {
			for _, position := range contacts {
				e.Add(position)
			}
		}
		advance(len(g.rollouts))
	})
}

func predicted(got *sim.Batch, lane int, components []int) []float64 {
	if got.Crash(lane) != nil {
		return nil
	}
	position := make([]float64, len(components))
	for i, j := range components {
		position[i] = got.Next[j][lane]
	}
	return position
}

// sample returns the points, or CPython's random.Random(seed).sample of them if they are over limit.
func sample(points [][]float64, limit int, seed uint64) [][]float64 {
	if limit == 0 || len(points) <= limit {
		return points
	}
	picked := make([][]float64, limit)
	for i, j := range random.New(seed).Sample(len(points), limit) {
		picked[i] = points[j]
	}
	return picked
}
