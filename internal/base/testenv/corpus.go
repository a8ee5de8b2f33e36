package testenv

import (
	"encoding/json"
	"os"
	"testing"
)

// An Artifact is one of the programs that language models wrote for the paper.
type Artifact struct {
	ID       string // cell/arm/seed/turn
	Code     string
	World    string
	Seed     uint64
	Rollouts int
	Last     bool
	Failures *int     // under CPython; nil if it does not load
	Fragile  bool     // its count depends on the last bit of the maths library
	PlayCost *float64 `json:"play_cost"`
}

// Corpus returns the paper's programs.
func Corpus(t testing.TB) (all []Artifact) {
	t.Helper()
	f, err := os.Open(Shared(t, "corpus/artifacts.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for lines := json.NewDecoder(f); lines.More(); {
		all = append(all, Artifact{})
		if err := lines.Decode(&all[len(all)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return all
}
