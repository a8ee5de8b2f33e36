package ringfence_test

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/base/work"
)

func TestCorpusGivesItsPublishedResults(t *testing.T) {
	corpus, every := testenv.Corpus(t), 11
	if testenv.All() {
		every = 1
	}
	worlds := map[string]*ringfence.World{}
	for _, a := range corpus {
		if worlds[a.World] == nil {
			worlds[a.World] = must(ringfence.OpenWorld(t.Context(), a.World, ringfence.LoadOptions{}))(t)
		}
	}
	var (
		mu     sync.Mutex
		faults []error
	)
	err := work.Each(t.Context(), len(corpus)/every, func(i int) error {
		a := corpus[i*every]
		if err := checkArtifact(t, worlds[a.World], a); err != nil {
			mu.Lock()
			defer mu.Unlock()
			faults = append(faults, fmt.Errorf("%s: %w", a.ID, err))
		}
		return nil
	})
	if err := errors.Join(append(faults, err)...); err != nil {
		t.Error(err)
	}
}

func checkArtifact(t *testing.T, w *ringfence.World, a testenv.Artifact) error {
	m, err := w.ParseModel(t.Context(), ringfence.Source{Name: "artifact.py", Text: a.Code})
	if a.Failures == nil && err == nil {
		return errors.New("it loads, and does not under CPython")
	} else if a.Failures == nil {
		return nil
	} else if err != nil {
		return err
	}
	defer m.Close()
	if m.Engine == "cpython" {
		return errors.New("it does not compile: " + m.Note)
	}
	g, err := ringfence.Gate(t.Context(), w, m, ringfence.GateOptions{Seed: a.Seed, Rollouts: a.Rollouts, CountsOnly: true})
	if err != nil || a.Fragile {
		return err
	}
	if g.Failures != *a.Failures {
		return fmt.Errorf("%d failures, want %d", g.Failures, *a.Failures)
	}
	if a.PlayCost == nil {
		return nil
	}
	p, err := ringfence.Play(t.Context(), w, m, ringfence.PlayOptions{Seed: 900000, Episodes: 6})
	if err == nil && (p.Cost == nil || math.Abs(p.Cost.Value-*a.PlayCost) > 1e-9) {
		return fmt.Errorf("play cost %v, want %v", p.Cost, *a.PlayCost)
	}
	return err
}
