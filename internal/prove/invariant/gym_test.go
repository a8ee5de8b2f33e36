package invariant_test

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/testenv"
)

// environmentText makes a generated world an environment, which keeps float64 and shows float32.
// Its constants need other names, or the file would be read as a world file.
const environmentText = `
import gymnasium as gym
import numpy as np

class World(gym.Env):
    observation_space = gym.spaces.Box(-np.inf, np.inf, (2,), np.float32)
    action_space = gym.spaces.Discrete(5) if ACTIONS == 5 else gym.spaces.Box(-1, 1, (2,), np.float64)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.state = [self.np_random.uniform(*s) if isinstance(s, tuple) else s for s in START]
        self.steps = 0
        return np.array(self.state, dtype=np.float32), {}

    def step(self, action):
        self.state = step(self.state, int(action) if ACTIONS == 5 else action.tolist())
        self.steps += 1
        shown = np.array(self.state, dtype=np.float32)
        return shown, reward(self.state), terminal(self.state), self.steps >= HORIZON, {}
`

func TestPlantedFaultsAreNeverProvedOfEnvironments(t *testing.T) {
	python := testenv.Python(t, "gymnasium")
	worlds, rounds := 6, 1
	if testenv.Sweeps() {
		worlds, rounds = 60, 6
	}
	var trials []trial
	for seed := range worlds {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		s := generate(r, false)
		s.world = strings.NewReplacer("HORIZON", "LIMIT", "ACTIONS", "MOVES", "START", "ORIGIN").Replace(s.world + environmentText)
		w := open(t, s, "")
		trials = append(trials, try(t, w, s, "rewrite", s.rewritten), try(t, w, s, "rewrite", s.copy))
		for _, f := range faults {
			trials = append(trials, try(t, w, s, f.name, f.plant(r, oneOf(r, s.copy, s.rewritten))))
		}
		_ = w.Close()
	}

	r := rand.New(rand.NewPCG(0, 2))
	for _, c := range []struct{ id, model string }{
		{"MountainCar-v0", "mountaincar"}, {"CartPole-v1", "cartpole"}, {"FrozenLake-v1:is_slippery=False", "frozenlake"},
	} {
		text, err := os.ReadFile("testdata/" + c.model + ".py")
		if err != nil {
			t.Fatal(err)
		}
		w, err := ringfence.OpenWorld(t.Context(), "gym:"+c.id, ringfence.LoadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		s := specimen{world: "gym:" + c.id, copy: string(text)}
		if trials = append(trials, try(t, w, s, "rewrite", s.copy)); !trials[len(trials)-1].proved {
			t.Errorf("a right model of %s is not proved", c.id)
		}
		for i := range rounds * len(faults) {
			f := faults[i%len(faults)]
			trials = append(trials, try(t, w, s, f.name, f.plant(r, s.copy)))
		}
		_ = w.Close()
	}
	holdToJudge(t, python, "judge_gym.py", trials)
}
