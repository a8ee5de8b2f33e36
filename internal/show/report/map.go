package report

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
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
	Numbers []label // of the cards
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
	plus     = "m-3.5 0h7m-3.5-3.5v7"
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
	places := slices.Concat(s.errorPlaces(), s.contactPlaces())
	for _, c := range s.Cards {
		if !c.beyond {
			places = append(places, s.placeOf(c.Case))
		}
	}
	for _, path := range slices.Concat(s.random, witness, []sim.Path{*s.own, *s.truth}) {
		places = append(places, s.places(&path)...)
	}
	return [2]sim.Range(linear.Box(places))
}

func (s *section) places(path *sim.Path) [][]float64 {
	return lists.Make(len(path.Next)+1, func(t int) []float64 { return s.Request.Axes.project(path.Before(t).X, t) })
}

func (s *section) placeOf(c results.Case) []float64 { return s.Request.Axes.project(c.State, c.Step) }

func (s *section) errorPlaces() [][]float64 { return lists.Map(s.Evidence, s.placeOf) }

func (s *section) contactPlaces() (places [][]float64) {
	for _, p := range s.Planners {
		for _, e := range p.PerEpisode {
			for _, c := range e.Touched {
				places = append(places, s.Request.Axes.project(c.State, c.Step))
			}
		}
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
		Y: web.Scale{Label: s.names.State[axes[1]], Low: y.Low, High: y.High, From: 6 + mapHeight, To: 6},
	}
	if axes[0] != timeAxis {
		s.Map.X.Label = s.names.State[axes[0]]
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
	others := slices.DeleteFunc(slices.Clone(results.Kinds), func(k results.Kind) bool {
		return k == results.Omission || k == results.Invention || !slices.Contains(f.errors, k)
	})
	faults := lists.Map(others, results.Kind.Describe)
	fill("wrong", "the model "+strings.Join(faults, ", or "), f.errorsOf(others...))
	if proof := s.Reach.Proof; proof != nil && probed {
		states := f.Batch(s.Request.World.Spec, s.own.Actions[0]).State
		allowed := lists.Make(len(f.reward), func(i int) bool { return proof.Allows(states.Row(i)) })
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
			d += m.lines(s.places(&path))[0]
		}
		return d
	}
	marks := func(class, name, marker string, places ...[]float64) {
		m.add(class, name, m.markers(marker, places), "M13 7"+marker)
	}
	m.add("random", phrase.Count(len(s.random), "random rollout"), lines(s.random...), lineKey)
	met := phrase.Count(len(s.Evidence), "error") + " that the gate met"
	if len(s.Evidence) < s.Gate.Failures {
		met = "the first " + met
	}
	marks("met", met, cross, s.errorPlaces()...)
	s.drawFences()
	m.add("witness", "witness: a route to an error", lines(witness...), lineKey)
	truth, own, contacts := s.places(s.truth), s.places(s.own), s.contactPlaces()
	planned := m.lines(truth, own)
	m.add("truth", "planning on the truth", planned[0], lineKey)
	m.add("own", "planning on the model", planned[1], lineKey)
	marks("contact", phrase.Count(len(contacts), "contact")+": wrong steps that planners played", plus, contacts...)
	marks("start", "start", ringMark, own[0])
	marks("truth-end", "", square, truth[len(truth)-1])
	marks("own-end", "", ringMark, own[len(own)-1])
	var examples [][]float64
	for i, c := range s.Cards {
		place := s.placeOf(c.Case)
		if c.beyond {
			name, inside := "an error out of reach", []float64{within(m.X, place[0]), within(m.Y, place[1])}
			if !slices.Equal(inside, place) {
				name += fmt.Sprintf(": it is off the map on this side, at (%.4g, %.4g)", place[0], place[1])
			}
			place = inside
			marks("beyond", name, diamond, place)
		} else {
			examples = append(examples, place)
		}
		m.number(place, i+1)
	}
	marks("example", "a counterexample", target, examples...)
	m.Caption += fmt.Sprintf("The planners' paths are %s's in episode %d, the worst of the first %d.",
		s.Play.Planner, s.episode, s.recorded)
	if len(m.Numbers) > 0 {
		m.Caption += " Numbers link to the counterexamples below."
	}
}

// within returns a value if the scale has it, and else one just inside the nearer end.
func within(s web.Scale, v float64) float64 {
	if s.Low <= v && v <= s.High {
		return v
	}
	margin := (s.High - s.Low) / 40
	return min(max(v, s.Low+margin), s.High-margin)
}

// number labels a place, inside the frame and clear of the labels before it.
func (m *Map) number(place []float64, number int) {
	const size = 18
	l := label{max(m.X.Place(place[0])-size, m.X.From+2), max(m.Y.Place(place[1])-size/2, m.Y.To+size), number}
	covers := func(other label) bool { return math.Abs(other.X-l.X) < size && math.Abs(other.Y-l.Y) < size }
	for inward := math.Copysign(size, m.X.Middle()-l.X); slices.ContainsFunc(m.Numbers, covers); {
		l.X += inward
	}
	m.Numbers = append(m.Numbers, l)
}
