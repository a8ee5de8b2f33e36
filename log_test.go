package ringfence

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
)

func TestGymnasiumLogs(t *testing.T) {
	dir := testenv.Shared(t, "gym")
	data, err := os.ReadFile(filepath.Join(dir, "models", "expected.json"))
	var samples []struct {
		File, Log   string
		Transitions int `json:"log_transitions"`
		Failures    int `json:"log_failures"`
	}
	if err != nil || json.Unmarshal(data, &samples) != nil || len(samples) == 0 {
		t.Fatalf("cannot read the samples: %v", err)
	}
	for _, engine := range []string{"native", "cpython"} {
		t.Run(engine, func(t *testing.T) {
			if engine == "cpython" {
				testenv.Python(t, "numpy")
			}
			for _, s := range samples {
				r, err := GateLog(t.Context(), filepath.Join(dir, "models", s.File), filepath.Join(dir, "logs", s.Log), LogOptions{Load: LoadOptions{Engine: Engine(engine)}})
				if err != nil {
					t.Error(err)
				} else if r.Transitions != s.Transitions || r.Failures != s.Failures {
					t.Errorf("%s fails %d of %d, want %d of %d", s.File, r.Failures, r.Transitions, s.Failures, s.Transitions)
				}
			}
		})
	}
}
