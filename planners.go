package ringfence

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/internal/measure/lookahead"
	"github.com/ringfence/ringfence/internal/measure/mcts"
	"github.com/ringfence/ringfence/internal/measure/minimax"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/python/planner"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A namedKind is a kind of planner, under the name that users ask for it by.
type namedKind struct {
	name results.PlannerName
	make plan.Kind
}

// planners lists every built-in planner, in the order that an audit plays them.
var planners = []namedKind{
	{results.Search, newSearch},
	{results.MCTS, mcts.New},
	sampler(results.Shooting),
	sampler(results.CEM),
	sampler(results.MPPI),
}

func sampler(name results.PlannerName) namedKind {
	return namedKind{name, plan.KeptLegal(plan.Sampling(name))}
}

func newSearch(ctx context.Context, t plan.Task) (plan.Planner, error) {
	if t.World.IsContest() {
		return minimax.New(ctx, t)
	}
	return plan.KeptLegal(lookahead.New)(ctx, t)
}

// usualPlanners returns those that an audit plays by default. Tree search is one only where actions are listed.
func (w *World) usualPlanners() []namedKind {
	return lists.Keep(planners, func(k namedKind) bool { return k.name != results.MCTS || w.Spec.Lister != nil })
}

// PlannerNames returns the names of the built-in planners.
func PlannerNames() []results.PlannerName {
	return lists.Map(planners, func(k namedKind) results.PlannerName { return k.name })
}

// SizeOptions set the size of planners.
type SizeOptions = results.SizeOptions

// MaxCandidates is the most candidates that a planner may be asked to try.
const MaxCandidates = 1_000_000

// MaxSimulations is the most that tree search may be asked to run for a decision.
const MaxSimulations = 100_000

func checkSize(o SizeOptions) error {
	_, err1 := orDefault("candidates", o.Candidates, 0, MaxCandidates)
	_, err2 := orDefault("steps to look ahead", o.Lookahead, 0, sim.MaxHorizon)
	_, err3 := orDefault("steps to hold", o.Hold, 0, sim.MaxHorizon)
	_, err4 := orDefault("steps to commit to", o.Commit, 0, sim.MaxHorizon)
	_, err5 := orDefault("simulations", o.Simulations, 0, MaxSimulations)
	return cmp.Or(err1, err2, err3, err4, err5)
}

// IsPlannerFile reports whether the name of a planner stands for a file.
func IsPlannerFile(name string) bool {
	return strings.HasSuffix(name, ".py") || strings.ContainsRune(name, filepath.Separator)
}

// An openKind is a kind of planner that may hold Python processes.
type openKind struct {
	namedKind
	files []*planner.File
}

func (k openKind) close() {
	for _, file := range k.files {
		file.Close()
	}
}

// openPlanner finds a built-in planner, or loads a user's file.
func (w *World) openPlanner(ctx context.Context, name results.PlannerName) (openKind, error) {
	if i := slices.Index(PlannerNames(), name); i >= 0 {
		return openKind{namedKind: planners[i]}, nil
	}
	if !IsPlannerFile(string(name)) {
		return openKind{}, source.Unknown("planner", name, PlannerNames())
	}
	script, err := load.ReadScript(string(name))
	if err != nil {
		return openKind{}, err
	}
	options := w.options.Python
	options.Dir = script.Dir
	// Both sides of a game play at once, so each has its own workers.
	kind := openKind{namedKind: namedKind{name: name}}
	for range max(1, len(w.Spec.Players)) {
		file, err := planner.Open(ctx, script.File, w.Spec, options)
		if err != nil {
			kind.close()
			return openKind{}, err
		}
		kind.files = append(kind.files, file)
	}
	kind.make = func(ctx context.Context, t plan.Task) (plan.Planner, error) {
		if t.OnTruth {
			return plan.Own(name, kind.files[len(kind.files)-1])(ctx, t)
		}
		return plan.Own(name, kind.files[0])(ctx, t)
	}
	return kind, nil
}

func ownKind(own sim.Planner) openKind {
	return openKind{namedKind: namedKind{results.Own, plan.Own(results.Own, own)}}
}

// openOnePlanner opens whichever of the two is given, or else shooting, or in a game for two mcts.
func (w *World) openOnePlanner(ctx context.Context, name results.PlannerName, own sim.Planner) (openKind, error) {
	switch {
	case own != nil && name != "":
		return openKind{}, fmt.Errorf("give either the planner %s or your own, not both", name)
	case own != nil:
		return ownKind(own), nil
	case name == "" && w.Spec.IsContest():
		name = results.MCTS
	}
	return w.openPlanner(ctx, cmp.Or(name, results.Shooting))
}

// An unsuitedError says that a planner cannot plan in a world.
type unsuitedError struct{ name results.PlannerName }

func (e unsuitedError) Error() string {
	return fmt.Sprintf("the planner %s does not suit this world", e.name)
}

func (k namedKind) planner(ctx context.Context, t plan.Task) (plan.Planner, error) {
	t.Model = plan.Listing(t.World, t.Model)
	p, err := k.make(ctx, t)
	if p == nil && err == nil {
		return nil, unsuitedError{k.name}
	}
	return p, err
}
