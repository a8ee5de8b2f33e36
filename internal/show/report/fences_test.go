package report

import (
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/show/web"
)

func TestOnlyWhatStandsOfAFenceIsDrawn(t *testing.T) {
	var m Map
	m.X = web.Scale{High: 10, To: 100}
	m.Y = m.X
	for want, f := range map[string]ringfence.Fence{
		"M50 0L50 100": {},
		"M50 30L50 70": {Radius: 2},
		"M50 30L50 60": {Radius: 2, Crossings: [][]float64{{5, 7, 0}}},
		"M50 25L50 70": {Crossings: [][]float64{{5, 7, 2}, {5, 0, 0}}},
	} {
		f.At, f.Normal = []float64{5, 5, 0}, []float64{1, 0, 0}
		if got := m.fenceLine(f, 0, 1); got != want {
			t.Errorf("%+v is drawn as %s, not %s", f, got, want)
		}
	}
}
