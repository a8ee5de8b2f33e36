package paper

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// The paper defines its events by the band's centre and radii.
const centreX, innerRadius, outerRadius = 12, 3.5, 5

func inInterior(x, y float64) bool { return maths.Hypot(x-centreX, y) < innerRadius }

func arcLength(_ *lab, s setup) (any, error)    { return s.number("gap") * s.number("radius"), nil }
func halfBoundary(_ *lab, s setup) (any, error) { return math.Pi * s.number("radius"), nil }

func interventionP(_ *lab, s setup) (any, error) {
	return stats.SignTest(s.count("toward_claim"), s.count("discordant")), nil
}

func interventionInterval(_ *lab, s setup) (any, error) {
	e := stats.ClopperPearson(s.count("toward_claim"), s.count("discordant"))
	return []float64{e.Low, e.High}, nil
}

// leap returns the length of the step that first lands in the interior.
func (l *lab) leap(s setup) (any, error) {
	w, _, err := l.open(s)
	if err != nil {
		return nil, err
	}
	var route sim.Route
	route.Start.X = lists.Map(s.list("state"), func(v any) float64 { return v.(float64) })
	route.Actions = slices.Repeat([][]float64{{s.number("constant_action")}}, w.Spec.Horizon)
	path, err := rollout.Follow(l.ctx, w.Truth(), route)
	for t, next := range path.Next {
		if from, to := path.Before(t).X, next.X; inInterior(to[0], to[1]) {
			return maths.Hypot(to[0]-from[0], to[1]-from[1]), err
		}
	}
	return nil, err
}

// A watcher follows one group of rollouts, and marks the lanes that have an event at a step.
type watcher func(step rollout.Step, happened []bool) error

// countRollouts counts the rollouts of a block in which an event happens.
func (l *lab) countRollouts(w sim.World, s setup, newWatcher func(first rollout.Step) watcher) (total int, err error) {
	type group struct {
		watch    watcher
		happened []bool // by lane, since no episode of the paper's ends early
	}
	err = rollout.Block(l.ctx, w, s.seed("block_seed"), s.count("rollouts"), func(g *group, step rollout.Step) error {
		if step.Time == 0 {
			g.watch, g.happened = newWatcher(step), make([]bool, step.N)
		}
		return g.watch(step, g.happened)
	}, func(g *group) { total += len(lists.Marked(g.happened)) })
	return total, err
}

// funnelEntries counts the rollouts whose first entry into the interior follows a contact.
func (l *lab) funnelEntries(s setup) (any, error) {
	w, blind, err := l.open(s)
	if err != nil {
		return nil, err
	}
	return l.countRollouts(w.Truth(), s, func(first rollout.Step) watcher {
		checker := gate.NewChecker(w.Spec, blind.Sim, sim.DefaultTolerance(w.Spec.State))
		touched, entered := make([]bool, first.N), make([]bool, first.N)
		return func(step rollout.Step, funnelled []bool) error {
			contacts, err := checker.Check(l.ctx, step.Batch)
			for i, contact := range contacts {
				if x := step.Next[0][i]; !entered[i] && x > centreX-innerRadius && inInterior(x, step.Next[1][i]) {
					entered[i], funnelled[i] = true, touched[i]
				}
				touched[i] = touched[i] || contact
			}
			return err
		}
	})
}

// coneEvents counts the rollouts that ever stand within the cone from their start to the shell.
func (l *lab) coneEvents(s setup) (any, error) {
	return remember(l, s, "cone", func(w *ringfence.World, _ *ringfence.Model) (int, error) {
		return l.countRollouts(w.Truth(), s, func(first rollout.Step) watcher {
			starts := lists.Make(first.N, func(i int) []float64 { return first.State.Row(i)[:len(w.Spec.Position)] })
			return func(step rollout.Step, inside []bool) error {
				for i, start := range starts {
					inside[i] = inside[i] || inCone(start, step.Next, i)
				}
				return nil
			}
		})
	})
}

func inCone(start []float64, positions sim.Columns, lane int) bool {
	var along, moved, away float64 // Z·(c − p₀), |Z|² and |c − p₀|²
	for j, p := range start {
		z, toCentre := positions[j][lane]-p, -p
		if j == 0 {
			toCentre += centreX
		}
		along += float64(z * toCentre)
		moved += float64(z * z)
		away += float64(toCentre * toCentre)
	}
	return moved > 0 && along >= math.Sqrt((away-outerRadius*outerRadius)*moved)
}

// coneFactor fits the factor by which the cone event thins with each added dimension.
func (l *lab) coneFactor(s setup) (any, error) {
	var dimensions, logRates []float64
	for _, n := range s.list("n") {
		events, err := l.coneEvents(s.with("n", n))
		if err != nil {
			return nil, err
		}
		dimensions = append(dimensions, n.(float64))
		logRates = append(logRates, maths.Log(float64(events.(int))/s.number("rollouts")))
	}
	line, _ := linear.LeastSquares([][]float64{dimensions, slices.Repeat([]float64{1}, len(dimensions))}, logRates)
	return maths.Exp(line[0]), nil
}
