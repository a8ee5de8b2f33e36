package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/sim"
)

// Axes are the state components along and up the map. A state of one component is drawn against time.
type Axes [2]int

const timeAxis = -1

// ChooseAxes reads two component names or indices. With none, it takes the position, and where that
// has one component, the next one that there is.
func ChooseAxes(spec sim.Spec, names []string) (Axes, error) {
	if len(names) == 0 {
		axes := lists.Distinct(slices.Concat(spec.Position, lists.Range(0, spec.State.Size())))
		if len(axes) < 2 {
			return Axes{timeAxis, 0}, nil
		}
		return Axes(axes[:2]), nil
	}
	var axes []int
	for _, name := range names {
		j := slices.Index(spec.Names, name)
		if index, err := strconv.Atoi(name); j < 0 && err == nil {
			j = index
		}
		if j < 0 || j >= spec.State.Size() {
			return Axes{}, source.Unknown("state component", name, spec.Names)
		}
		axes = append(axes, j)
	}
	if len(axes) != 2 || axes[0] == axes[1] {
		return Axes{}, fmt.Errorf("the axes are two different state components, by name or index, not %q", names)
	}
	return Axes(axes), nil
}

// project returns a state's place on the map.
func (a Axes) project(state []float64, time int) []float64 {
	if a[0] == timeAxis {
		return []float64{float64(time), state[a[1]]}
	}
	return []float64{state[a[0]], state[a[1]]}
}
