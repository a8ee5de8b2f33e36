package stepper

import (
	"slices"
	"time"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// nominalCost grows with the program, so that a very large one gets a smaller default budget. It
// is the same on every engine, as results must be. Programs of the usual size all cost the least.
func nominalCost(p *graph.Program) time.Duration {
	const least, nodesPerNanosecond = 10, 12
	nodes := len(graph.Sorted(append(slices.Clone(p.Next), p.Reward, p.Done)...))
	return time.Duration(max(least, nodes/nodesPerNanosecond))
}

// StepCost implements sim.Slow.
func (m *Model) StepCost() time.Duration { return m.cost }
