package sense

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// maxKept bounds the memory that a model which is wrong everywhere can take.
const maxKept = 2_000_000

// Evidence gathers contacts in order.
type Evidence struct {
	// Grid is the side of the cells in which only the first contact is kept; 0 keeps them all.
	Grid float64

	points                    [][]float64
	contacts, crashes, unread int
	full                      bool
	cells                     lists.Set[string]
}

// Given returns points as evidence. Without a grid it keeps every one.
func Given(points [][]float64, grid float64) (*Evidence, error) {
	for i, p := range points {
		if len(p) == 0 || len(p) != len(points[0]) || !linear.Finite(p) {
			return nil, fmt.Errorf("point %d is %v, but every point needs the same number of finite coordinates", i, p)
		}
	}
	if grid == 0 {
		return &Evidence{points: points, contacts: len(points)}, nil
	}
	return onGrid(points, grid), nil
}

func onGrid(points [][]float64, grid float64) *Evidence {
	e := &Evidence{Grid: grid}
	for _, p := range points {
		e.add(p)
	}
	return e
}

// AddCases adds the first of so many contacts of a gate, and returns names for the components of the position,
// which are by default the first two.
func (e *Evidence) AddCases(cases []results.Case, total int, components []int) (axes []string, err error) {
	if len(cases) == 0 {
		return nil, nil
	}
	e.unread = total - len(cases)
	size := len(cases[0].State)
	if components == nil {
		components = []int{0, 1}[:min(2, size)]
	}
	for i, j := range components {
		if j < 0 || j >= size || slices.Index(components, j) != i {
			return nil, fmt.Errorf("the position must list distinct components from 0 to %d, not %v", size-1, components)
		}
		axes = append(axes, fmt.Sprintf("s%d", j))
	}
	for _, c := range cases {
		if c.Got == nil {
			e.add(nil)
		} else {
			e.add(linear.Pick(c.Got.Next, components))
		}
	}
	return axes, nil
}

// add counts a contact, whose position is nil if the model crashed.
func (e *Evidence) add(position []float64) {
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
	cell := func(v float64) float64 { return math.RoundToEven(v/e.Grid) + 0 } // −0 + 0 is 0
	return e.cells.Add(lists.Key(lists.Map(position, cell)))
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
				e.add(position)
			}
		}
		advance(len(g.rollouts))
	})
}

func predicted(got *sim.Batch, lane int, components []int) []float64 {
	if got.Crash(lane) != nil {
		return nil
	}
	return linear.Pick(got.Next.Row(lane), components)
}

// sample returns the points, or CPython's random.Random(seed).sample of them if they are over limit.
func sample(points [][]float64, limit int, seed uint64) [][]float64 {
	if limit == 0 || len(points) <= limit {
		return points
	}
	return linear.Pick(points, random.New(seed).Sample(len(points), limit))
}
