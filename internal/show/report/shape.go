package report

import (
	"context"
	"fmt"
	"strconv"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/sense"
	"github.com/ringfence/ringfence/internal/show/web"
	"github.com/ringfence/ringfence/results"
)

// shapeOfErrors is the topological sensor's reading of the gate's counterexamples.
type shapeOfErrors struct {
	*ringfence.SenseResult
	Charts []web.Chart
}

const maxBars = 20

func (s *section) senseShape(ctx context.Context) error {
	spec := s.Request.World.Spec
	var points [][]float64
	for _, c := range s.Evidence {
		if c.Got != nil && len(spec.Position) > 1 {
			points = append(points, linear.Pick(c.Got.Next, spec.Position))
		}
	}
	if len(points) < 4 {
		return nil
	}
	reading, err := ringfence.SensePoints(ctx, points, ringfence.SenseOptions{Cap: sense.DefaultCap})
	if err != nil || reading.Threshold == nil {
		return ctx.Err() // a cloud that cannot be read, such as one of huge numbers, is just not shown
	}
	cloud, bars := web.Series{Style: web.Dots}, web.Series{Style: web.Bars}
	cloud.Points = lists.Map(points, func(p []float64) web.Point { return web.Exactly(p[0], p[1]) })
	scatter := web.NewChart("The cloud", s.names.State[spec.Position[0]], s.names.State[spec.Position[1]],
		fmt.Sprintf("The %d positions that the model predicted where the gate refuted it. The barcode is of %d of them.",
			len(points), len(reading.Cloud)), cloud)
	barcode := web.NewChart("Its barcode", "loop, longest first", "scale", "The cloud has no loop at any scale.")
	for i, bar := range reading.Bars[:min(len(reading.Bars), maxBars)] {
		bars.Points = append(bars.Points, web.Point{X: float64(i), Y: results.Estimate{Value: bar[0], Low: bar[0], High: bar[1]}})
		barcode.X.Categories = append(barcode.X.Categories, strconv.Itoa(i+1))
		barcode.Caption = "Each bar is a loop, from the scale at which it closes to the one at which it fills in."
	}
	barcode.Series = []web.Series{bars}
	s.Shape = &shapeOfErrors{reading, []web.Chart{scatter, barcode}}
	return nil
}
