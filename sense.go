package ringfence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/probe"
	"github.com/ringfence/ringfence/internal/measure/sense"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/invariant"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/rips"
	"github.com/ringfence/ringfence/sim"
)

// SenseOptions describe a reading of the topological sensor.
type SenseOptions struct {
	// Method is by default the probe, wherever there is a world whose position has at most three components.
	Method    results.SenseMethod
	Seed      uint64        // rollout i uses Seed + i
	Rollouts  int           // by default 40
	Tolerance sim.Tolerance // what a contact must exceed; by default, [sim.DefaultTolerance]

	// Cap is the most points in the cloud, sampled with SampleSeed. By default it is 90 under Rips,
	// 400 under the probe, whose holes do not depend on it, and none for [SensePoints].
	Cap        int
	SampleSeed uint64

	Grid   float64   // Rips keeps one contact in each cell of this side; by default 0.05, and none for [SensePoints]
	Center []float64 // of Rips's two-sided bounds; by default, that of a fitted circle
	Budget int       // steps of the world for the probe; by default 1,000,000, or fewer for slow dynamics
}

// A SenseResult describes the shape of a model's errors.
type SenseResult struct {
	*Subject // nil for [SensePoints]
	results.Reading
	// Summary is the reading as text for a language model, which never names a shape.
	Summary  string `json:"summary"`
	Rollouts int    `json:"rollouts,omitempty"`
	Seed     uint64 `json:"seed"`
}

// The probe's default effort, and a limit on it, since it keeps the trajectories that it finds.
const (
	probeSteps    = 1_000_000
	probeTime     = 5 * time.Second
	MaxProbeSteps = 50_000_000
)

// Sense counts the holes in the cloud of positions that the model predicts where it is wrong, and
// says how wide a gap it could be missing.
func Sense(ctx context.Context, w *World, m *Model, o SenseOptions) (*SenseResult, error) {
	if w.Spec.Lister != nil {
		return nil, w.refuseListed("sense")
	}
	fallback := results.MethodProbe
	if len(w.Spec.Position) > probe.MaxDimensions {
		fallback = results.MethodRips
	}
	method := cmp.Or(o.Method, fallback)
	rollouts, err1 := orDefault("rollouts", o.Rollouts, sense.DefaultRollouts, MaxRollouts)
	tolerance, err2 := w.contactTolerance(ctx, o.Tolerance, m.Sim)
	if err := errors.Join(err1, err2, o.check(method)); err != nil {
		return nil, err
	}
	block := sense.Block{World: w.Truth(), Model: m.Sim, Tolerance: tolerance, Seed: o.Seed, Rollouts: rollouts}
	var (
		r   *results.Reading
		err error
	)
	if method == results.MethodProbe {
		r, err = o.probe(ctx, w, m, block)
	} else {
		evidence := &sense.Evidence{Grid: cmp.Or(o.Grid, sense.DefaultGrid)}
		if err = evidence.Gather(ctx, block); err == nil {
			r, err = sense.Summarise(ctx, evidence, o.summary(sense.DefaultCap, linear.Pick(w.Spec.Names, w.Spec.Position)))
		}
	}
	if err != nil {
		return nil, err
	}
	if o.Method == "" && method == results.MethodRips {
		r.Notes = append(r.Notes, sense.NoteTooManyAxes(len(w.Spec.Position)))
	}
	return &SenseResult{new(subject(w, m)), *r, r.Prompt(), rollouts, o.Seed}, nil
}

func (o SenseOptions) probe(ctx context.Context, w *World, m *Model, block sense.Block) (*results.Reading, error) {
	// The probe keeps states and actions, so wide ones leave room for fewer steps.
	width := w.Spec.State.Size() + len(w.Spec.Hidden) + w.Spec.Action.Size()
	affordable := min(probeSteps, newBudget(w, m).steps(probeTime), 64*probeSteps/width)
	steps, err := orDefault("probe steps", o.Budget, affordable, MaxProbeSteps)
	if err != nil {
		return nil, err
	}
	r, err := sense.Probe(ctx, block, steps, o.summary(sense.DefaultProbeCap, linear.Pick(w.Spec.Names, w.Spec.Position)))
	if err != nil {
		return nil, err
	}
	return r, proveClosure(ctx, w, r.Probed)
}

// proveClosure looks for an invariant of the world. One counts only if it is about these holes, and
// not some other fence: it must be proved to rule out the whole far side of each.
func proveClosure(ctx context.Context, w *World, p *results.Probed) error {
	world, steps := w.provable(), plan.Reach(w.Spec)
	if world == nil || p.Closure != results.ClosureUnrefuted {
		return nil
	}
	var beyond [][]sim.Range
	for _, hole := range p.Enclosures {
		if len(hole.Beyond) == 0 {
			return nil
		}
		beyond = append(beyond, hole.Beyond...)
	}
	sealed, err := invariant.Enclosed(ctx, world, w.Spec, steps)
	if err != nil || !sealed.Proved {
		return err
	}
	problem := check.Problem{World: world, Model: world, Spec: w.Spec, Steps: steps}
	excluded, err := check.ExcludesPositions(ctx, problem, sealed.Lines, beyond)
	if excluded {
		p.Closure, p.Proof = results.ClosureProved, sealed.Description
	}
	return err
}

// SenseLogOptions describe a reading of a log.
type SenseLogOptions struct {
	SenseOptions // with the default tolerance of [GateLog], and no rollouts
	Load         LoadOptions
	Position     []int // the state components to sense; by default the first two
}

// logContacts is how many of a log's contacts are read: far more than fill a cloud.
const logContacts = 200_000

// SenseLog is [Sense] by Rips for the Python model in one file, on the transitions recorded in another.
func SenseLog(ctx context.Context, modelPath, logPath string, o SenseLogOptions) (*SenseResult, error) {
	if err := o.checkWithoutWorld(); err != nil {
		return nil, err
	}
	found, err := GateLog(ctx, modelPath, logPath, LogOptions{Load: o.Load, Tolerance: o.Tolerance, Counterexamples: logContacts})
	if err != nil {
		return nil, err
	}
	evidence := &sense.Evidence{Grid: cmp.Or(o.Grid, sense.DefaultGrid)}
	axes, err := evidence.AddCases(found.Counterexamples, found.Failures, o.Position)
	if err != nil {
		return nil, err
	}
	r, err := sense.Summarise(ctx, evidence, o.summary(sense.DefaultCap, axes))
	if err != nil {
		return nil, err
	}
	return &SenseResult{Subject: &found.Subject, Reading: *r, Summary: r.Prompt(), Rollouts: found.Rollouts}, nil
}

// SensePoints is [Sense] by Rips for a cloud of your own. Unless the options set a cap or a grid,
// it uses every point, and refuses more than [rips.MaxPoints] with [rips.ErrTooLarge].
func SensePoints(ctx context.Context, points [][]float64, o SenseOptions) (*SenseResult, error) {
	if err := o.checkWithoutWorld(); err != nil {
		return nil, err
	}
	evidence, err := sense.Given(points, o.Grid)
	if err != nil {
		return nil, err
	}
	r, err := sense.Summarise(ctx, evidence, o.summary(0, nil))
	if err != nil {
		return nil, err
	}
	return &SenseResult{Reading: *r, Summary: r.Prompt()}, nil
}

func (o SenseOptions) summary(defaultCap int, axes []string) sense.Options {
	return sense.Options{Cap: cmp.Or(o.Cap, defaultCap), SampleSeed: o.SampleSeed, Axes: axes, Center: o.Center}
}

func (o SenseOptions) checkWithoutWorld() error {
	if o.Method == results.MethodProbe {
		return errors.New("the probe needs a world to try its routes in; without one, the method is rips")
	}
	return o.check(cmp.Or(o.Method, results.MethodRips))
}

func (o SenseOptions) check(method results.SenseMethod) error {
	switch {
	case !slices.Contains(sense.Methods, method):
		return source.Unknown("method", method, sense.Methods)
	case o.Cap < 0 || o.Cap > rips.MaxPoints:
		return fmt.Errorf("the cap must be from 1 to %d, not %d", rips.MaxPoints, o.Cap)
	case !(o.Grid >= 0) || math.IsInf(o.Grid, 0):
		return fmt.Errorf("the grid must be a positive length, not %v", o.Grid)
	case o.Center != nil && (len(o.Center) != 2 || !linear.Finite(o.Center)):
		return fmt.Errorf("the centre must be two finite numbers, not %v", o.Center)
	case method == results.MethodProbe && (o.Grid != 0 || o.Center != nil):
		return errors.New("a grid and a centre are for the method rips; the probe finds its own scale")
	case method == results.MethodRips && o.Budget != 0:
		return errors.New("a budget is for the method probe; rips takes more evidence from more rollouts")
	}
	return checkSeed(o.Seed)
}
