// Package diagnose says what is wrong with a model: which part, when, and on which line.
//
// It sorts a sample of failures into groups, asks the world for more steps near the edge of each,
// and sketches a condition that tells the group from the steps that the model gets right. The
// world is a black box, and is only driven from its start. A condition agrees with the steps that
// were seen, and is a guess wherever there were none.
package diagnose

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/measure/diagnose/evidence"
	"github.com/ringfence/ringfence/internal/measure/diagnose/outline"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Problem is a model, and failures of it.
type Problem struct {
	// World has no Model if it cannot be asked, as with a log. It then needs only its signature.
	World     sim.World
	Model     sim.Model
	Source    source.File // of the model, if it has any
	Tolerance sim.Tolerance
	Sample    *gate.Sample // filled by one gate or more; [gate.Paths] takes any true paths
	// Crash, if not nil, is a crash that the sample may lack, such as one in a state that was only imagined.
	Crash *results.Case

	Seed   uint64
	Budget int    // roughly the most steps to ask of the world
	Edit   Editor // optional
	// Evidence is how many more failures, and close pairs, to gather for each flaw.
	Evidence int
}

const (
	maxFlaws = 6
	// farSeeds keeps the seeds of further rollouts away from those of the gates.
	farSeeds = 1 << 61
)

type diagnoser struct {
	Problem
	outline *outline.Outline
	checker *gate.Checker
	record  *evidence.Record
	seen    int // of the record's samples
	// transitions is how many steps the weighted ones stand for, right and wrong.
	transitions float64

	steps  []*step
	groups []*group
	sorter
}

// Run returns the diagnosis, which is empty if the sample has no failure.
func Run(ctx context.Context, p Problem) (results.Diagnosis, error) {
	if !p.Sample.Failed() && p.Crash == nil {
		return results.Diagnosis{}, nil
	}
	d := newDiagnoser(p)
	d.steps = lists.Map(p.Sample.Steps(), newStep)
	if crashed := func(s *step) bool { return s.Got == nil }; p.Crash != nil && !slices.ContainsFunc(d.steps, crashed) {
		d.steps = append(d.steps, imagined(*p.Crash, p.World.Spec))
	}
	for _, stage := range []func(context.Context) error{optional(d.wander), d.group, optional(d.sharpen), optional(d.edit)} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	return d.diagnosis(), nil
}

// optional lets a stage that only asks for more evidence fail: the failures already met stand without it.
func optional(stage func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		_ = stage(ctx)
		return ctx.Err()
	}
}

// imagined returns a crash as a step. The world has no answer to it, so none is expected.
func imagined(crash results.Case, spec sim.Spec) *step {
	crash.From = sim.State{X: crash.State, Hidden: make([]float64, len(spec.Hidden))}
	crash.Expected = results.Outcome{Next: crash.State}
	return &step{Step: gate.Step{Case: crash, Weight: 1}, imagined: true}
}

func newDiagnoser(p Problem) *diagnoser {
	return &diagnoser{
		transitions: float64(p.Sample.Transitions),
		Problem:     p, outline: outline.Read(p.Source, p.World.Spec),
		checker: gate.NewChecker(p.World.Spec, p.Model, p.Tolerance), record: evidence.New(p.World, p.Tolerance, p.Seed+farSeeds),
	}
}

// lanes returns the places of a group's members among the steps.
func (d *diagnoser) lanes(g *group) []int { return lists.Where(d.steps, g.has) }

// batch returns steps as the lanes of a batch that the truth has answered.
func (d *diagnoser) batch(steps []*step) *sim.Batch {
	b := d.World.NewBatch(len(steps))
	for i, s := range steps {
		b.SetState(i, s.From)
		b.Action.SetRow(i, s.Action)
		b.Next.SetRow(i, s.Expected.Next)
		b.Reward[i], b.Done[i] = s.Expected.Reward, s.Expected.Done
		if second := s.Expected.SecondReward; second != nil {
			b.SecondReward[i] = *second
		}
	}
	return b
}

// parts lists first those that others may follow from.
var parts = []results.Part{results.PartCrash, results.PartState, results.PartTermination, results.PartReward}

// diagnosis describes the groups: the larger errors first, and among grave ones by their part.
func (d *diagnoser) diagnosis() (flaws results.Diagnosis) {
	gravity := func(g *group) float64 { return -float64(math.Ilogb(min(g.size, grave)) >> 2) }
	slices.SortStableFunc(d.groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(gravity(a), gravity(b)), slices.Index(parts, a.part)-slices.Index(parts, b.part))
	})
	for _, g := range d.groups[:min(len(d.groups), maxFlaws)] {
		flaw := d.describe(g)
		same := func(f results.Flaw) bool {
			return f.Part == flaw.Part && f.Kind == flaw.Kind && f.Condition == flaw.Condition && f.Condition != results.Always
		}
		if i := slices.IndexFunc(flaws, same); i >= 0 && flaw.Edit == nil {
			flaws[i].Share, flaws[i].Worst = flaws[i].Share+flaw.Share, max(flaws[i].Worst, flaw.Worst)
		} else {
			flaws = append(flaws, flaw)
		}
	}
	return Join(flaws)
}

// Join puts diagnoses together. Errors that follow no condition come last, since they are likely to be only the
// tail of the usual ones, or of a wrong distribution.
func Join(diagnoses ...results.Diagnosis) results.Diagnosis {
	flaws := append(results.Diagnosis{}, slices.Concat(diagnoses...)...)
	vague := func(f results.Flaw) int {
		return lists.Bit[int](f.Condition == results.Always && !f.Everywhere && f.Part != results.PartCrash)
	}
	slices.SortStableFunc(flaws, func(a, b results.Flaw) int { return vague(a) - vague(b) })
	return flaws
}

// Partition returns the lanes of a true batch that the model gets wrong, by group, the commonest first.
func Partition(ctx context.Context, spec sim.Spec, model sim.Model, t sim.Tolerance, truth *sim.Batch) ([][]int, error) {
	d := newDiagnoser(Problem{World: sim.World{Spec: spec}, Model: model, Tolerance: t, Sample: &gate.Sample{Transitions: truth.N}})
	wrong, err := d.checker.Check(ctx, truth)
	if err != nil {
		return nil, err
	}
	for lane := range wrong {
		s := newStep(d.checker.Step(lane, wrong[lane]))
		s.Weight, d.steps = lists.Bit[float64](wrong[lane]), append(d.steps, s)
	}
	if err := d.group(ctx); err != nil {
		return nil, err
	}
	return lists.Map(d.groups, d.lanes), nil
}
