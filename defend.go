package ringfence

import (
	"cmp"
	"strings"

	"github.com/ringfence/ringfence/internal/mend/defense"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Memory is all that a defense has learnt. See docs/defenses.md for the meaning of its parts.
type Memory results.Memory

type (
	// A Fence stops imagined steps.
	Fence = results.Fence
	// A Patch lets them through.
	Patch = results.Patch
	// A Segment is a move between two positions.
	Segment = results.Segment
)

// Save writes the memory to a versioned file, atomically.
func (m *Memory) Save(path string) error { return (*defense.Memory)(m).Save(path) }

// ErrNoBase means that a defense needs plain dynamics to fall back on, and was given none.
var ErrNoBase = results.ErrNoBase

// LoadMemory reads what [Memory.Save] wrote.
func LoadMemory(path string) (*Memory, error) {
	m, err := defense.Read(path)
	return (*Memory)(m), err
}

// DefenseOptions describe a defense.
type DefenseOptions struct {
	Name     results.Defense // by default the memory's, or else auto
	Radius   float64         // of all but auto; by default the memory's, or else 0.5
	Base     *Model          // the plain dynamics that a patch falls back on; freedom needs them
	Memory   *Memory         // to start from; it is not changed
	Position []int           // the state components to fence; by default the memory's, or else the world's
}

func (o DefenseOptions) config(spec sim.Spec, m *Model, tolerance sim.Tolerance) (defense.Config, error) {
	name := results.Defense(strings.ToLower(string(o.Name)))
	c := defense.Config{Name: name, Radius: o.Radius, Model: m.Sim, Memory: (*defense.Memory)(o.Memory)}
	if o.Memory != nil {
		c.Name = cmp.Or(c.Name, o.Memory.Defense)
		if o.Position == nil && o.Memory.StateSize == spec.State.Size() {
			o.Position = o.Memory.Position
		}
	}
	if o.Base != nil {
		c.Base = o.Base.Sim
	}
	if len(o.Position) > 0 {
		spec.Position = o.Position
	}
	// A defense neither starts nor ends episodes, so a spec need not say how.
	spec.Horizon, spec.Start = 1, make([]sim.Start, max(spec.State.Size(), len(spec.Start)))
	rules := sim.World{Spec: spec}
	err := rules.Complete()
	c.Name, c.Spec = cmp.Or(c.Name, defense.Auto), rules.Spec
	if err == nil {
		c.Tolerance, err = resolveTolerance(tolerance, c.Spec.DefaultTolerance(), c.Spec.State.Size())
	}
	return c, err
}
