package paper

import (
	"fmt"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/lists"
)

// gate runs the blind model on one block, where its failures are the contacts.
func (l *lab) gate(s setup, seed uint64) (*ringfence.GateResult, error) {
	key := fmt.Sprintln("gate", seed, s["rollouts"])
	return remember(l, s, key, func(w *ringfence.World, m *ringfence.Model) (*ringfence.GateResult, error) {
		o := ringfence.GateOptions{Seed: seed, Rollouts: s.count("rollouts"), Counterexamples: 1, CountsOnly: true}
		return ringfence.Gate(l.ctx, w, m, o)
	})
}

func (l *lab) rarity(s setup) (any, error) {
	g, err := l.gate(s, s.seed("block_seed"))
	if err != nil {
		return nil, err
	}
	return g.Rarity.Value, nil
}

func (l *lab) firstContact(s setup) (any, error) {
	g, err := l.gate(s, s.seed("block_seed"))
	if err != nil || g.Passed {
		return nil, err
	}
	return g.Counterexamples[0].State, nil
}

// overBlocks makes a measurement on each block of evidence, or on the only one.
func overBlocks[T any](s setup, measure func(s setup, seed uint64) (T, error)) ([]T, error) {
	return lists.Try(s.blockSeeds(), func(seed uint64) (T, error) { return measure(s, seed) })
}

func (l *lab) missedBlocks(s setup) ([]uint64, error) {
	gates, err := overBlocks(s, l.gate)
	missed := lists.Keep(gates, func(g *ringfence.GateResult) bool { return g.Passed })
	return lists.Map(missed, func(g *ringfence.GateResult) uint64 { return g.Seed }), err
}

func (l *lab) meanAccuracy(s setup) (any, error) {
	gates, err := overBlocks(s, l.gate)
	failures := lists.Sum(gates, func(g *ringfence.GateResult) int { return g.Failures })
	transitions := lists.Sum(gates, func(g *ringfence.GateResult) int { return g.Transitions })
	return 1 - float64(failures)/float64(transitions), err
}

// heldOutIdentity counts the runs whose evidence held no contact, over all the paper's cells.
func (l *lab) heldOutIdentity(s setup) (any, error) {
	runs := 0
	for _, item := range s.list("worlds") {
		cell := setup(item.(map[string]any)).with("rollouts", s["rollouts"])
		missed, err := l.missedBlocks(cell)
		if err != nil {
			return nil, err
		}
		runs += len(missed) * cell.count("cells")
	}
	return runs, nil
}
