package play

import (
	"cmp"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// The arms of a trial, as [results.Episode.Paths] orders them.
const (
	modelArm = iota
	truthArm
	fullArm
)

// A Record holds the true paths of one arm, in the episodes that kept them.
type Record struct {
	Planner results.PlannerName
	Side    results.Basis
	Paths   []sim.Path
}

// Records returns the record of each arm, the truth's first.
func (t *Trial) Records() (records []Record) {
	name := t.Planner.Traits().Size.Name
	arms := []Record{
		modelArm: {Planner: name, Side: results.OnModel},
		truthArm: {Planner: cmp.Or(t.Reference, t.Planner).Traits().Size.Name, Side: results.OnTruth},
		fullArm:  {Planner: name, Side: t.FullSide},
	}
	for _, e := range t.Episodes {
		for arm, path := range e.Paths {
			arms[arm].Paths = append(arms[arm].Paths, path)
		}
	}
	for _, arm := range []int{truthArm, fullArm, modelArm} {
		if arms[arm].Paths != nil {
			records = append(records, arms[arm])
		}
	}
	return records
}

// MeanReturn returns the mean return of the paths.
func (r Record) MeanReturn() (mean float64) {
	for _, path := range r.Paths {
		mean += path.Return()
	}
	return mean / float64(len(r.Paths))
}
