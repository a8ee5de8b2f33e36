package worldspec

import (
	"testing"

	"github.com/ringfence/ringfence/sim"
)

func TestAFlatTupleMeansWhatTheListDoes(t *testing.T) {
	start := Tuple{Tuple{int64(0), int64(4)}, 0.5}
	spec, err := Parse("world.py", map[string]any{"HORIZON": int64(5), "ACTIONS": int64(2), "START": start}, false)
	if err != nil || spec.State.Form != sim.List || spec.State.Size() != 2 || spec.Start[0].High != 4 {
		t.Errorf("got %+v, %v", spec, err)
	}
}
