// Package defense keeps a planner useful when its model is wrong. It compares each real transition
// with the model's prediction, remembers the violations, and amends what the planner imagines.
//
// A defense sees the model, the base and the real transitions, and never the world. Until its
// first violation it marks candidates exactly as the model does, so it cannot find an error that
// the planner steers clear of. It promises no gain: a fence may close a usable route.
package defense

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Short names for the defenses.
const (
	Points  = results.DefensePoints
	Nerve   = results.DefenseNerve
	Freedom = results.DefenseFreedom
	Auto    = results.DefenseAuto
)

// Names lists the defenses.
var Names = []results.Defense{Points, Nerve, Freedom, Auto}

const (
	// DefaultRadius is the paper's, for its planar worlds.
	DefaultRadius = 0.5
	// paperTolerance is the least difference that the paper's defenses call a violation.
	paperTolerance = 1e-6
)

// A Config describes a defense.
type Config struct {
	Name      results.Defense
	Radius    float64             // 0 for the memory's, or else the default
	Planner   results.PlannerName // candidates that it would pass over get rough marks; "" for exact marks throughout
	Spec      sim.Spec
	Model     sim.Model
	Base      sim.Model // plain dynamics; may be nil, except for Freedom
	Tolerance sim.Tolerance
	Memory    *Memory // to start from; may be nil, and is not changed
	Forgetful bool    // it serves one episode, so nothing is worth learning for later ones
}

// A Defense is a [plan.Judge] that learns. It serves one goroutine.
type Defense struct {
	method
	*setting
	checker *gate.Checker
	episode episode
}

// An episode sums up the steps that have been observed since the last one ended.
type episode struct {
	steps  int
	earned float64
}

// A method is what sets one defense apart.
type method interface {
	plan.Judge
	learn(ctx context.Context, s step) error
	review(e episode)
}

// A setting is what every method works with.
type setting struct {
	planner     results.PlannerName
	spec        sim.Spec
	model, base sim.Model
	tolerance   sim.Tolerance
	memory      *Memory
}

// review learns nothing, as the paper's defenses do not.
func (*setting) review(episode) {}

// A step is a real transition beside the model's prediction, each a batch of one lane.
type step struct {
	actual, predicted *sim.Batch
	violation         bool
}

// New returns a defense.
func New(c Config) (*Defense, error) {
	memory, err := c.memory()
	if err != nil {
		return nil, err
	}
	s := &setting{c.Planner, c.Spec, c.Model, c.Base, c.Tolerance, memory}
	if c.Name != Auto {
		s.tolerance.Abs = make([]float64, c.Spec.State.Size())
		for j := range s.tolerance.Abs {
			abs, _ := c.Tolerance.At(j)
			s.tolerance.Abs[j] = max(abs, paperTolerance)
		}
	}
	d := &Defense{setting: s, checker: gate.NewChecker(c.Spec, c.Model, s.tolerance)}
	switch c.Name {
	case Auto:
		d.method = newAuto(s, c.Forgetful)
	case Freedom:
		d.method = newFreedom(s)
	default:
		d.method = newPoints(s)
	}
	return d, nil
}

// memory checks the config, and returns a memory of the defense's own.
func (c Config) memory() (*Memory, error) {
	switch {
	case !slices.Contains(Names, c.Name):
		return nil, source.Unknown("defense", c.Name, Names)
	case c.Name == Auto && c.Radius != 0:
		return nil, errors.New("the defense auto takes no radius: it finds its lengths in what it observes")
	case !(c.Radius >= 0) || math.IsInf(c.Radius, 0):
		return nil, fmt.Errorf("the radius must be finite and above 0, not %v", c.Radius)
	case c.Name == Freedom && c.Base == nil:
		return nil, results.ErrNoBase
	case sim.TraitsOf(c.Base).Opaque:
		return nil, errors.New("the base keeps hidden state, so it cannot step from the states that a model imagines")
	case sim.TraitsOf(c.Model).Opaque && c.Memory != nil:
		return nil, errors.New("the model keeps hidden state, so a memory cannot amend where it goes")
	}
	m := &Memory{Version: Version, Defense: c.Name, StateSize: c.Spec.State.Size(), Position: c.Spec.Position}
	if known := c.Memory; known != nil {
		if err := known.fits(m); err != nil {
			return nil, err
		}
		if len(known.Patches) > 0 && known.Borrowed == nil && c.Base == nil {
			return nil, results.ErrNoBase
		}
		m = known.clone()
	}
	if c.Name != Auto {
		m.Radius = cmp.Or(c.Radius, m.Radius, DefaultRadius)
	}
	return m, nil
}

// Observe learns from a real transition, given as a stepped batch of one lane. It reports whether
// that was a violation: a step that the model, without its defense, gets wrong.
func (d *Defense) Observe(ctx context.Context, actual *sim.Batch) (bool, error) {
	wrong, err := d.checker.Check(ctx, actual)
	if err != nil {
		return false, err
	}
	s, kind := step{actual, d.checker.Got, wrong[0]}, d.checker.Kind(0)
	if d.memory.Defense != Auto && (kind == results.Reward || kind == results.Termination) {
		s.violation = false // the paper's defenses look at the state alone
	}
	if s.violation {
		d.memory.Violations++
	}
	d.episode = episode{d.episode.steps + 1, d.episode.earned + actual.Reward[0]}
	if kind == results.Crash { // it says nothing about where the model would have gone
		return true, nil
	}
	return s.violation, d.learn(ctx, s)
}

// EndEpisode learns from the episode that has been observed, if any.
func (d *Defense) EndEpisode() {
	if d.episode.steps > 0 {
		d.method.review(d.episode)
	}
	d.episode = episode{}
}

// Memory returns a copy of all that the defense has learnt.
func (d *Defense) Memory() *Memory { return d.memory.clone() }

// Size counts the fences (points and edges included) and the patches.
func (d *Defense) Size() (fences, patches int) {
	m := d.memory
	return len(m.Points) + len(m.Edges) + len(m.Fences), len(m.Patches)
}

// position returns the position in the first lane of some states.
func (s *setting) position(states sim.Columns) vector {
	return linear.Pick(states.Row(0), s.spec.Position)
}
