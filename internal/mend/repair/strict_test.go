package repair

import (
	"testing"

	"github.com/ringfence/ringfence/internal/measure/rollout/stricttest"
)

func TestOnlyStatesOfAnEpisodeAreStepped(t *testing.T) {
	result := run(t, problem(stricttest.New(), stricttest.Blind, ""))
	if !result.Passed || len(result.Rules) != 1 || result.Rules[0].Condition != "distance = math.hypot(s0, s1); distance >= 4.0" {
		t.Errorf("%+v", result)
	}
}
