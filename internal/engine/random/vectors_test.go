package random

import (
	"testing"

	"github.com/ringfence/ringfence/internal/engine/lanes"
)

func TestABanKeepsAssemblyFromRunning(t *testing.T) {
	defer lanes.BanNative()()
	state := New(1).state
	if drawn := drawVectors(make([]float64, 8), state[:], state[shift:]); drawn != 0 {
		t.Errorf("it drew %d floats", drawn)
	}
}
