package paper

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/results"
)

func (l *lab) sense(s setup, seed uint64) (*ringfence.SenseResult, error) {
	key := fmt.Sprintln("sense", seed, s["rollouts"], s["cap"], s["sample_seed"])
	return remember(l, s, key, func(w *ringfence.World, blind *ringfence.Model) (*ringfence.SenseResult, error) {
		return ringfence.Sense(l.ctx, w, blind, ringfence.SenseOptions{
			Method: results.MethodRips, Seed: seed, Rollouts: s.count("rollouts"),
			Cap: s.count("cap"), SampleSeed: s.seed("sample_seed"), Center: []float64{centreX, 0},
		})
	})
}

func (l *lab) holes(s setup) (any, error) {
	readings, err := overBlocks(s, l.sense)
	counts := lists.Map(readings, func(r *ringfence.SenseResult) int { return r.Holes })
	if err == nil && s["block_seeds"] == nil && s["runs"] == nil {
		return counts[0], nil
	}
	return counts, err
}

// boundedReadings returns those of the resolution factorial that have bounds.
func (l *lab) boundedReadings() ([]*ringfence.SenseResult, error) {
	rows, err1 := Select([]string{"sensor.gap*.n*.cap*"})
	all, err2 := lists.Try(rows, func(f Figure) ([]*ringfence.SenseResult, error) { return overBlocks(f.Setup, l.sense) })
	return lists.Keep(slices.Concat(all...), func(r *ringfence.SenseResult) bool { return r.Bounds != nil }), cmp.Or(err1, err2)
}

func (l *lab) sensorBounds(setup) (any, error) {
	rows := map[string]int{}
	readings, err := l.boundedReadings()
	for _, r := range readings {
		rows[string(r.Bounds.Loop)]++
	}
	return []int{rows["certain"], rows["impossible"], rows["undecided"]}, err
}

func (l *lab) ruleOfThumb(setup) (any, error) {
	readings, err := l.boundedReadings()
	isRight := func(r *ringfence.SenseResult) bool {
		return r.Bounds.WidestAngles[0] < r.Bounds.BridgedAngle == (r.Holes > 0)
	}
	return lists.Count(readings, isRight), err
}
