package load

import (
	"testing"

	"github.com/ringfence/ringfence/sim"
)

func BenchmarkRing(b *testing.B) {
	for _, name := range []string{"ring", "ring:noise=0.05"} {
		n, err := ParseName(name)
		if err != nil {
			b.Fatal(err)
		}
		s, _ := n.Script()
		w, spec, err := World(b.Context(), s, Options{})
		if err != nil {
			b.Fatal(err)
		}
		const lanes, steps = 208, 40
		batch, plans, scores := spec.NewBatch(lanes), sim.NewPlans(lanes, 4, steps/4, 1), make([]float64, lanes)
		for what, run := range map[string]func() (int, error){
			"step": func() (int, error) { return lanes, w.Model.Step(b.Context(), batch) },
			"score": func() (int, error) {
				return lanes * steps, sim.Score(b.Context(), w.Model, batch.StateOf(0), plans, scores)
			},
		} {
			b.Run(name+"/"+what, func(b *testing.B) {
				total := 0
				for b.Loop() {
					taken, err := run()
					if total += taken; err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(total), "ns/step")
			})
		}
	}
}
