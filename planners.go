package ringfence

import (
	"context"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/results"
)

// A namedKind is a kind of planner, under the name that users ask for it by.
type namedKind struct {
	name results.PlannerName
	make plan.Kind
}

// planners lists every built-in planner, in the order that an audit plays them.
var planners = []namedKind{
	{results.Shooting, plan.Sampling(results.Shooting)},
	{results.CEM, plan.Sampling(results.CEM)},
	{results.MPPI, plan.Sampling(results.MPPI)},
}

// PlannerNames returns the names of the built-in planners.
func PlannerNames() (names []results.PlannerName) {
	for _, kind := range planners {
		names = append(names, kind.name)
	}
	return names
}

// SizeOptions set the size of planners.
type SizeOptions = results.SizeOptions

func findPlanner(name results.PlannerName) (namedKind, error) {
	i := slices.Index(PlannerNames(), name)
	if i < 0 {
		return namedKind{}, source.Unknown("planner", name, PlannerNames())
	}
	return planners[i], nil
}

// An unsuitedError says that a planner cannot plan in a world.
type unsuitedError struct{ name results.PlannerName }

func (e unsuitedError) Error() string {
	return fmt.Sprintf("the planner %s does not suit this world", e.name)
}

func (k namedKind) planner(ctx context.Context, t plan.Task) (plan.Planner, error) {
	p, err := k.make(ctx, t)
	if p == nil && err == nil {
		return nil, unsuitedError{k.name}
	}
	return p, err
}
