package ringfence_test

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/testenv"
)

// Each model's loss comes from value iteration or a hand-written controller, played in Gymnasium.
func TestSearchAgreesWithAnIndependentJudge(t *testing.T) {
	python := testenv.Python(t, "gymnasium")
	var models []struct {
		World, Fault, Text string
		Loss               float64
	}
	if err := json.Unmarshal(must(exec.Command(python, "testdata/wrong_models.py").Output())(t), &models); err != nil {
		t.Fatal(err)
	}
	worlds, undecided := map[string]*ringfence.World{}, 0
	for i, m := range models {
		if i%7 != 0 && !testenv.All() {
			continue
		}
		if worlds[m.World] == nil {
			worlds[m.World] = must(ringfence.OpenWorld(t.Context(), m.World, ringfence.LoadOptions{}))(t)
			defer worlds[m.World].Close()
		}
		w := worlds[m.World]
		model := must(w.ParseModel(t.Context(), ringfence.Source{Name: "model.py", Text: m.Text}))(t)
		defer model.Close()
		o := ringfence.AuditOptions{Planners: []string{"search"}, Rollouts: 200, Budget: 100_000, Episodes: 128}
		r := must(ringfence.Audit(t.Context(), w, model, o))(t)
		t.Logf("%s, %s: judged %.3f; %s, at %.3f", m.World, m.Fault, m.Loss, r.Verdict, r.Play.Loss.Value)
		want := ringfence.Tolerable
		if m.Loss > ringfence.DefaultMaxCost {
			want = ringfence.Costly
		}
		if r.Verdict == ringfence.Inconclusive {
			undecided++
		} else if r.Verdict != want {
			t.Errorf("%s, %s: %s, want %s", m.World, m.Fault, r.Verdict, want)
		}
	}
	if undecided > 3 {
		t.Errorf("%d models are inconclusive", undecided)
	}
}
