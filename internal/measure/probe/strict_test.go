package probe_test

import (
	"testing"

	"github.com/ringfence/ringfence/internal/measure/probe"
	"github.com/ringfence/ringfence/internal/measure/rollout/stricttest"
)

func TestOnlyStatesOfAnEpisodeAreStepped(t *testing.T) {
	found, err := probe.Run(t.Context(), probe.Problem{World: stricttest.New(), Model: stricttest.Free{}, Steps: 60_000})
	if err != nil {
		t.Fatal(err)
	}
	if found.Refuted < 1000 {
		t.Errorf("only %d contacts", found.Refuted)
	}
}
