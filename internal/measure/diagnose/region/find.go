package region

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/maths"
)

const (
	// spare is how many crossings a surface must pass through beyond those that determine it.
	// Each is a coincidence of about nine digits, which is what keeps a fit from being a memory.
	spare       = 3
	maxSurfaces = 48
	maxMisses   = 24 // crossings in a row from which no surface grew
)

// A finder explains crossings by surfaces, one after another, in the manner of RANSAC.
type finder struct {
	*Data
	rng      *rand.Rand
	open     []Crossing // not yet on any surface
	surfaces []*surface
}

// findSurfaces returns the surfaces that the crossings lie on, and the crossings left over.
func findSurfaces(d *Data) ([]*surface, []Crossing) {
	f := &finder{Data: d, rng: rand.New(rand.NewPCG(1, 0)), open: distinct(d.Crossings, d.Slack)}
	for _, hint := range d.Hints {
		if s := threshold(hint.Axis, hint.Level); f.gather(s) >= spare {
			f.claim(s)
		}
	}
	for misses := 0; misses < min(maxMisses, 2*len(f.open)) && len(f.surfaces) < maxSurfaces; misses++ {
		if s := f.growFrom(f.open[f.rng.IntN(len(f.open))]); s != nil {
			s.round(f.surfaces)
			f.claim(s)
			misses = -1
		}
	}
	return append(f.surfaces, f.sectors()...), f.open
}

// distinct drops crossings so close to another that anything smooth would fit both.
func distinct(crossings []Crossing, slack float64) (kept []Crossing) {
	for _, c := range crossings {
		near := func(k Crossing) bool {
			return slices.EqualFunc(k.On, c.On, func(a, b float64) bool { return math.Abs(a-b) < 500*slack })
		}
		if !slices.ContainsFunc(kept, near) {
			kept = append(kept, c)
		}
	}
	return kept
}

// gather gives a surface the open crossings that it passes through, and counts them.
func (f *finder) gather(s *surface) int {
	s.on = lists.Keep(f.open, func(c Crossing) bool { return s.passes(c, f.Slack) })
	return len(s.on)
}

func (f *finder) claim(s *surface) {
	f.open = slices.DeleteFunc(f.open, func(c Crossing) bool {
		return slices.ContainsFunc(s.on, func(on Crossing) bool { return on.ID == c.ID })
	})
	f.surfaces = append(f.surfaces, s)
}

// growFrom returns the simplest surface through a crossing and enough of its neighbours, or nil.
func (f *finder) growFrom(seed Crossing) *surface {
	for axis := range min(len(seed.On), maxAxes) {
		if s := threshold(axis, seed.On[axis]); s.passes(seed, f.Slack) && f.gather(s) > spare {
			return f.grow(families[0], s)
		}
	}
	near := make([][]Crossing, len(f.Spaces))
	for _, family := range families {
		for i, axes := range f.Spaces {
			if len(axes) < family.fewest || len(axes) > family.most {
				continue
			}
			if near[i] == nil {
				near[i] = nearest(f.open, seed, axes)
			}
			if s := f.sample(family, near[i], axes); s != nil {
				return s
			}
		}
	}
	return nil
}

// maxAxes bounds the coordinates that are tried one by one.
const maxAxes = 256

// nearest sorts crossings by their distance from one of them.
func nearest(crossings []Crossing, from Crossing, axes []int) []Crossing {
	distances := make([]float64, len(crossings))
	for i, c := range crossings {
		distances[i] = linear.Distance(project(c.On, axes), project(from.On, axes))
	}
	return linear.Pick(crossings, linear.Order(distances))
}

// sample tries subsets of ever wider neighbourhoods: a near one is more likely to lie on one
// surface, and a wide one determines it better.
func (f *finder) sample(family family, near []Crossing, axes []int) *surface {
	freedom := family.freedom(len(axes))
	if len(near) < freedom+spare {
		return nil
	}
	for _, width := range []int{1, 2, 2, 4, 4, 16} {
		subset := slices.Clone(near[:min(len(near), width*(freedom+1))])
		f.rng.Shuffle(len(subset), func(i, j int) { subset[i], subset[j] = subset[j], subset[i] })
		subset = subset[:freedom+1]
		s := family.fit(subset, axes)
		if s != nil && s.passes(subset[0], f.Slack) && s.passes(subset[1], f.Slack) && f.gather(s) >= freedom+spare {
			return f.grow(family, s)
		}
	}
	return nil
}

// grow refits a surface to all its crossings, for as long as that brings in more.
func (f *finder) grow(family family, s *surface) *surface {
	for {
		better := family.fit(s.on, s.axes)
		if better == nil || f.gather(better) < len(s.on) {
			return s
		}
		if len(better.on) == len(s.on) {
			return better
		}
		s = better
	}
}

// sectors returns the wedges between pairs of straight edges that point at a round shape's centre.
func (f *finder) sectors() (found []*surface) {
	for _, hub := range hubs(f.surfaces) {
		if len(hub.axes) != 2 {
			continue
		}
		round := hub.shape.(centred)
		rays := f.rays(round.origin(), hub.axes)
		for i, a := range rays {
			for _, b := range rays[:i] {
				half := float64(wrap(a.angle-b.angle) / 2)
				s := &surface{
					shape: &sector{frame{centre: round.origin()}, wrap(b.angle + half)},
					axes:  hub.axes, level: math.Abs(half), unit: float64(hub.level * hub.unit),
					on: slices.Concat(a.on, b.on),
				}
				s.round(nil)
				found = append(found, s)
			}
		}
	}
	return found[:min(len(found), maxSurfaces)]
}

type ray struct {
	angle float64
	on    []Crossing
}

func (f *finder) rays(centre []float64, axes []int) (rays []ray) {
	for _, s := range f.surfaces {
		at := slices.Clone(s.on[0].On)
		at[axes[0]], at[axes[1]] = centre[0], centre[1]
		if _, straight := s.shape.(*plane); !straight || !slices.Contains(axes, s.axes[0]) || math.Abs(s.height(at)) > 100*f.Slack {
			continue
		}
		first := len(rays)
		for _, c := range s.on { // a line through the centre may be two rays
			angle := maths.Atan2(c.On[axes[1]]-centre[1], c.On[axes[0]]-centre[0])
			i := slices.IndexFunc(rays[first:], func(r ray) bool { return math.Abs(wrap(r.angle-angle)) < 1 })
			if i < 0 {
				i, rays = len(rays)-first, append(rays, ray{angle: angle})
			}
			rays[first+i].on = append(rays[first+i].on, c)
		}
	}
	return rays
}
