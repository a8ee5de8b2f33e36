package report

import (
	"math"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/show/web"
)

func TestThinnedPathsPartOnlyWhereTheyDiffer(t *testing.T) {
	m := Map{X: web.Scale{High: 10_000, To: 100_000}, Y: web.Scale{Low: -1, High: 1, To: 100}}
	var long [][]float64
	for step := range 10_000 {
		long = append(long, []float64{float64(step), math.Sin(float64(step))})
	}
	for _, length := range []int{2, 1234, 4321} {
		lines := m.lines(long, append(long[:length:length], []float64{0, 0}))
		if shared := lines[1][:strings.LastIndex(lines[1], "L")+1]; !strings.HasPrefix(lines[0], shared) {
			t.Errorf("paths with %d places in common are drawn apart", length)
		}
		if n := strings.Count(lines[0], "L"); n > maxVertices+3 {
			t.Errorf("%d vertices", n)
		}
	}
}
