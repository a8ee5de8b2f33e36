package report

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/internal/show/web"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// The size of the plotted area, in pixels.
const mapWidth, mapHeight = 600, 380

// A Map is the picture of an audit, as layers from the bottom up.
type Map struct {
	X, Y    web.Scale
	Layers  []layer
	Numbers []label // of the clusters
	Caption string
}

// A layer is one SVG path. Its class gives its look; Key is its sample in the legend.
type layer struct{ Class, Name, Path, Key string }

type label struct {
	X, Y   float64
	Number int
}

// The legend's samples, and the markers.
const (
	areaKey  = "M0 0h26v14h-26z"
	lineKey  = "M0 7h26"
	cross    = "m-3-3l6 6m0-6l-6 6"
	ringMark = "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0z"
	target   = "m-6-6l12 12m0-12l-12 12"
	square   = "m-4-4h8v8h-8z"
	diamond  = "m0-8l8 8l-8 8l-8-8z"
)

func (m *Map) add(class, name, path, key string) {
	if path != "" {
		m.Layers = append(m.Layers, layer{class, name, path, key})
	}
}

func (s *section) drawMap(ctx context.Context) error {
	return s.Request.World.WithPlain(ctx, func(plain sim.Model) error {
		witness, err := s.witnessPath(ctx)
		if err != nil {
			return err
		}
		window := s.window(witness)
		probed := s.canProbe() && s.Request.Axes[0] != timeAxis && !sim.TraitsOf(s.model.Sim).Opaque
		if probed {
			if window, err = s.widen(ctx, window, plain); err != nil {
				return err
			}
		}
		window = s.frame(window)
		var f *field
		if probed {
			f, err = s.survey(ctx, s.slice(window, 1), plain)
		} else {
			f, err = s.surveyReached(ctx, window, append([]sim.Path{*s.own, *s.truth}, witness...))
		}
		if err != nil {
			return err
		}
		s.paint(f, probed)
		s.trace(witness)
		return nil
	})
}

func (s *section) witnessPath(ctx context.Context) ([]sim.Path, error) {
	if s.Reach.Witness == nil {
		return nil, nil
	}
	path, err := rollout.Follow(ctx, s.Request.World.Truth(), s.Reach.Witness.Route)
	return []sim.Path{path}, err
}

// window returns the box round every path and error that will be drawn.
func (s *section) window(witness []sim.Path) [2]sim.Range {
	places := s.errorPlaces()
	for _, path := range slices.Concat(s.random, witness, []sim.Path{*s.own, *s.truth}) {
		places = append(places, s.places(&path)...)
	}
	return [2]sim.Range(linear.Box(places))
}

func (s *section) places(path *sim.Path) (places [][]float64) {
	for t := range len(path.Next) + 1 {
		places = append(places, s.Request.Axes.project(path.Before(t).X, t))
	}
	return places
}

func (s *section) errorPlaces() (places [][]float64) {
	for _, c := range s.Evidence {
		places = append(places, s.Request.Axes.project(c.State, c.Step))
	}
	return places
}

// frame sets the scales. Two components of a position get the same one, so that a circle is round.
func (s *section) frame(window [2]sim.Range) [2]sim.Range {
	spec, axes := s.Request.World.Spec, s.Request.Axes
	x, y := pad(window[0], 0.06), pad(window[1], 0.06)
	if ratio := (x.High - x.Low) / (y.High - y.Low) * mapHeight / mapWidth; s.canProbe() && ratio > 0.1 && ratio < 10 &&
		slices.Contains(spec.Position, axes[0]) && slices.Contains(spec.Position, axes[1]) {
		x, y = pad(x, max(0, 1/ratio-1)/2), pad(y, max(0, ratio-1)/2)
	}
	for k, r := range []*sim.Range{&x, &y} {
		if s.isCounted(k, *r) {
			*r = sim.Range{Low: math.Floor(r.Low), High: math.Ceil(r.High)}
		}
	}
	s.Map = &Map{
		X: web.Scale{Label: "step", Low: x.Low, High: x.High, From: 62, To: 62 + mapWidth},
		Y: web.Scale{Label: spec.Names[axes[1]], Low: y.Low, High: y.High, From: 6 + mapHeight, To: 6},
	}
	if axes[0] != timeAxis {
		s.Map.X.Label = spec.Names[axes[0]]
	}
	return [2]sim.Range{x, y}
}

// paint adds the areas.
func (s *section) paint(f *field, probed bool) {
	m, name := s.Map, "reward (stronger is higher)"
	fill := func(class, name string, marks []bool) { m.add(class, name, m.area(f, marks), areaKey) }
	for _, share := range []float64{0.04, 0.15, 0.3, 0.5, 0.7, 0.9} {
		fill("reward", name, f.rewardAbove(share))
		name = ""
	}
	fill("wall", "the world stops the mover", f.walls)
	fill("omission", "the model omits: it moves where the world stops", f.errorsOf(results.Omission))
	fill("invention", "the model invents: it stops where the world moves", f.errorsOf(results.Invention))
	fill("wrong", "the model is wrong in another way",
		f.errorsOf(results.Crash, results.Dynamics, results.Reward, results.Termination))
	if proof := s.Reach.Proof; proof != nil && probed {
		states := f.Batch(s.Request.World.Spec, s.own.Actions[0]).State
		allowed := f.where(func(i int) bool { return proof.Allows(states.Row(i)) })
		m.add("sealed", "edge of the proved region: nothing gets past", m.outline(f, allowed), lineKey)
	}
	m.Caption = "Areas show the best reward, and any error, among the steps that were really taken from there. "
	if probed {
		m.Caption = "Areas show one step from each point"
		if len(f.Rest) > 2 {
			m.Caption += ", with the other components as at the start, " + s.Request.World.Spec.State.Format(f.Rest)
		}
		m.Caption += "; paths and crosses are projected. "
	}
}

// trace adds the paths and the markers.
func (s *section) trace(witness []sim.Path) {
	m := s.Map
	lines := func(paths ...sim.Path) (d string) {
		for _, path := range paths {
			d += m.line(s.places(&path))
		}
		return d
	}
	marks := func(class, name, marker string, places ...[]float64) {
		var d strings.Builder
		for _, place := range places {
			fmt.Fprintf(&d, "M%v %v%s", m.X.Place(place[0]), m.Y.Place(place[1]), marker)
		}
		m.add(class, name, d.String(), "M13 7"+marker)
	}
	m.add("random", phrase.Count(len(s.random), "random rollout"), lines(s.random...), lineKey)
	marks("met", "errors that the gate met", cross, s.errorPlaces()[:min(len(s.Evidence), 150)]...)
	s.drawFences()
	m.add("witness", "witness: a route to an error", lines(witness...), lineKey)
	m.add("truth", "planning on the truth", lines(*s.truth), lineKey)
	m.add("own", "planning on the model", lines(*s.own), lineKey)
	truth, own := s.places(s.truth), s.places(s.own)
	marks("start", "start", ringMark, own[0])
	marks("truth-end", "", square, truth[len(truth)-1])
	marks("own-end", "", ringMark, own[len(own)-1])
	if proof := s.Reach.Proof; proof != nil && proof.Beyond != nil {
		marks("beyond", "an error out of reach", diamond, s.Request.Axes.project(proof.Beyond.State, 0))
	}
	var examples [][]float64
	for i, c := range s.Clusters {
		place := s.Request.Axes.project(c.State, c.Step)
		m.Numbers = append(m.Numbers, label{m.X.Place(place[0]), m.Y.Place(place[1]), i + 1})
		examples = append(examples, place)
	}
	marks("example", "a counterexample", target, examples...)
	m.Caption += fmt.Sprintf("The planners' paths are %s's in episode %d, the worst of the first %d.",
		s.Play.Planner, s.episode, len(s.recordedOwns))
	if len(m.Numbers) > 0 {
		m.Caption += " Numbers mark the counterexamples below."
	}
}
