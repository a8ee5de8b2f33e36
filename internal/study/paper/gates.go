package paper

import (
	"fmt"

	"github.com/ringfence/ringfence"
)

// gate runs the blind model on one block, where its failures are the contacts.
func (l *lab) gate(s setup, seed uint64) (*ringfence.GateResult, error) {
	return remember(l, fmt.Sprint("gate ", s.world(), seed, s["rollouts"]), func() (*ringfence.GateResult, error) {
		w, m, err := l.open(s)
		if err != nil {
			return nil, err
		}
		return ringfence.Gate(l.ctx, w, m, ringfence.GateOptions{Seed: seed, Rollouts: s.count("rollouts"), Counterexamples: 1})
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

func (l *lab) eachBlock(s setup, visit func(*ringfence.GateResult)) error {
	for _, seed := range s.blockSeeds() {
		g, err := l.gate(s, seed)
		if err != nil {
			return err
		}
		visit(g)
	}
	return nil
}

func (l *lab) missedBlocks(s setup) (any, error) {
	missed := []uint64{}
	err := l.eachBlock(s, func(g *ringfence.GateResult) {
		if g.Passed {
			missed = append(missed, g.Seed)
		}
	})
	return missed, err
}

func (l *lab) meanAccuracy(s setup) (any, error) {
	failures, transitions := 0, 0
	err := l.eachBlock(s, func(g *ringfence.GateResult) { failures, transitions = failures+g.Failures, transitions+g.Transitions })
	return 1 - float64(failures)/float64(transitions), err
}

// heldOutIdentity counts the runs whose evidence held no contact, over all the paper's cells.
func (l *lab) heldOutIdentity(s setup) (any, error) {
	runs := 0
	for _, item := range s.list("worlds") {
		cell := setup(item.(map[string]any)).with("rollouts", s["rollouts"])
		if err := l.eachBlock(cell, func(g *ringfence.GateResult) {
			if g.Passed {
				runs += cell.count("cells")
			}
		}); err != nil {
			return nil, err
		}
	}
	return runs, nil
}
