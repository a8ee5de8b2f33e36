package ringfence

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/results"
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

func TestEveryLayout(t *testing.T) {
	python, dir := testenv.Python(t, "gymnasium", "h5py", "pyarrow", "stable_baselines3"), t.TempDir()
	if out, err := exec.CommandContext(t.Context(), python, "internal/data/logs/testdata/write_layouts.py", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	const cases = "internal/cli/testdata/cases/logs/"
	right, err := os.ReadFile(cases + "cartpole.py")
	if err != nil {
		t.Fatal(err)
	}
	// It is wrong only in an episode's last step, which many logs store with no next state.
	wrongReward := filepath.Join(t.TempDir(), "reward.py")
	text := strings.Replace(string(right), "return 1.0", "return 0.0 if terminal(next_state) else 1.0", 1)
	if err := os.WriteFile(wrongReward, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, layout := range LogLayouts() {
		files, _ := filepath.Glob(filepath.Join(dir, string(layout)+"*"))
		if files == nil && !strings.HasPrefix(string(layout), "dreamer") {
			t.Errorf("no log has the layout %s", layout)
		}
		for _, file := range files {
			for model, kind := range map[string]results.Kind{
				cases + "cartpole.py": "", wrongReward: results.Reward, cases + "cartpole_never_ends.py": results.Termination,
			} {
				r, err := GateLog(t.Context(), model, file, LogOptions{})
				if err != nil {
					t.Error(err)
				} else if r.Log.Layout != string(layout) || r.Passed != (kind == "") || r.Kinds[kind] != r.Failures || r.Transitions < 100 {
					t.Errorf("%s on %s: read as %s, %d transitions, failures %v", model, file, r.Log.Layout, r.Transitions, r.Kinds)
				}
			}
		}
	}

	w, err := OpenWorld(t.Context(), "gym:Pendulum-v1", LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	r, err := GateLog(t.Context(), cases+"pendulum.py", filepath.Join(dir, "scaled.npz"), LogOptions{World: w})
	if err != nil || !r.Passed || r.Transitions != 240 {
		t.Errorf("scaled actions: %+v, %v", r, err)
	}
}
