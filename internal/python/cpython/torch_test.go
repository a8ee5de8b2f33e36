package cpython_test

import (
	"os"
	"testing"

	"github.com/ringfence/ringfence/internal/python/cpython"
)

func TestPyTorchRunsConfined(t *testing.T) {
	python := os.Getenv("RINGFENCE_TEST_TORCH")
	if python == "" {
		t.Skip("needs RINGFENCE_TEST_TORCH, a Python that has PyTorch")
	}
	const text = `
import torch
torch.set_num_threads(2)
WIDE = torch.ones(1 << 20).sum()
class Environment:
    def __init__(self):
        self.net = torch.nn.Sequential(torch.nn.Linear(2, 64), torch.nn.Tanh(), torch.nn.Dropout(0.5), torch.nn.Linear(64, 2))
        self.net.train(TRAINING)
    def set_state(self, s): self.s = torch.tensor(s)
    def step(self, a): return self.net(self.s), WIDE, False
`
	b := step(t, open(t, "TRAINING = False"+text, plane, cpython.Options{Python: python}), counting(4))
	if b.Fault[3] != nil || b.Reward[3] != 1<<20 {
		t.Errorf("got %v, %v", b.Reward[3], b.Fault[3])
	}
	noisy := open(t, "TRAINING = True"+text, plane, cpython.Options{Python: python})
	wantError(t, noisy.Step(t.Context(), counting(4)), "it draws random numbers")
}
