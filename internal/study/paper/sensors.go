package paper

import (
	"fmt"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/measure/sense"
)

func (l *lab) sense(s setup, seed uint64) (*ringfence.SenseResult, error) {
	return remember(l, fmt.Sprint("sense ", s.world(), seed, s["rollouts"], s["cap"], s["sample_seed"]), func() (*ringfence.SenseResult, error) {
		w, blind, err := l.open(s)
		if err != nil {
			return nil, err
		}
		return ringfence.Sense(l.ctx, w, blind, ringfence.SenseOptions{
			Method: sense.MethodRips, Seed: seed, Rollouts: s.count("rollouts"),
			Cap: s.count("cap"), SampleSeed: s.seed("sample_seed"), Center: []float64{centreX, 0},
		})
	})
}

func (l *lab) eachReading(s setup, visit func(*ringfence.SenseResult)) error {
	seeds := s.blockSeeds()
	if seeds == nil {
		seeds = []uint64{s.seed("block_seed")}
	}
	for _, seed := range seeds {
		reading, err := l.sense(s, seed)
		if err != nil {
			return err
		}
		visit(reading)
	}
	return nil
}

func (l *lab) holes(s setup) (any, error) {
	var counts []int
	err := l.eachReading(s, func(r *ringfence.SenseResult) { counts = append(counts, r.Holes) })
	if err == nil && s.blockSeeds() == nil {
		return counts[0], nil
	}
	return counts, err
}

// eachRow visits the readings of the resolution factorial that have bounds.
func (l *lab) eachRow(visit func(*ringfence.SenseResult)) error {
	rows, err := Select([]string{"sensor.gap*.n*.cap*"})
	for i := 0; err == nil && i < len(rows); i++ {
		err = l.eachReading(rows[i].Setup, func(r *ringfence.SenseResult) {
			if r.Bounds != nil {
				visit(r)
			}
		})
	}
	return err
}

func (l *lab) sensorBounds(setup) (any, error) {
	rows := map[string]int{}
	err := l.eachRow(func(r *ringfence.SenseResult) { rows[r.Bounds.Loop]++ })
	return []int{rows["certain"], rows["impossible"], rows["undecided"]}, err
}

func (l *lab) ruleOfThumb(setup) (any, error) {
	right := 0
	err := l.eachRow(func(r *ringfence.SenseResult) {
		if predicted := r.Bounds.WidestAngles[0] < r.Bounds.BridgedAngle; predicted == (r.Holes > 0) {
			right++
		}
	})
	return right, err
}
