package play

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// An intent is a whole plan, and the time at which it was made.
type intent struct {
	time    int
	actions [][]float64
}

// A diary keeps what one arm's decisions say.
type diary struct {
	imagine   bool // keep the intents
	intents   []intent
	crashed   []sim.Route
	questions results.Questions
	doubtful  bool // some decision was not known to be optimal
}

func (d *diary) note(sofar *sim.Path, decision plan.Decision) {
	if d.imagine {
		d.intents = append(d.intents, intent{len(sofar.Actions), plan.Actions(decision.Plan, 0)})
	}
	d.crashed = append(d.crashed, decision.Crashed...)
	d.questions.Add(decision.Questions)
	d.doubtful = d.doubtful || !decision.Optimal
}

// findings are the model's errors along one played path.
type findings struct {
	contacts []results.Contact
	imagined int
	unknown  bool          // the model lists something that is no action of the world
	first    *results.Case // the first contact
	lead     *sim.Route    // to the first contact, or else the first imagined error
}

func inspect(ctx context.Context, w sim.World, c *gate.Checker, path *sim.Path, intents []intent) (findings, error) {
	var f findings
	if path.Forfeited { // its error is in the last state, which is checked by a step from there
		route := path.Prefix(len(path.Actions))
		route.Actions = append(route.Actions, plan.NoAction)
		longer, err := rollout.Follow(ctx, w, route)
		if err != nil {
			return f, err
		}
		path = &longer
	}
	wrong, err := c.Check(ctx, path.Batch(w.Spec))
	if err != nil {
		return f, err
	}
	if t := slices.Index(wrong, true); t >= 0 {
		first, lead := c.Case(t), path.Prefix(t+1)
		first.Step, f.first, f.lead = t, &first, &lead
	}
	for t := range wrong {
		if wrong[t] {
			f.contacts = append(f.contacts, results.Contact{Step: t, State: path.Before(t).X})
			f.unknown = f.unknown || c.ListsUnknown(t)
		}
	}

	routes := make([]sim.Route, len(intents))
	for i, in := range intents {
		routes[i] = sim.Route{Start: path.Before(in.time), Actions: in.actions}
	}
	found, err := gate.Routes(ctx, w, c, routes)
	for i, at := range found {
		if at == nil {
			continue
		}
		f.imagined++
		if f.lead == nil {
			lead := path.Prefix(intents[i].time)
			lead.Actions = append(lead.Actions, intents[i].actions[:at.Step+1]...)
			f.lead = &lead
		}
	}
	return f, err
}

// A crashCounter is the trusting judge, and counts the candidates that only the model cannot run.
// Left uncounted, a raise would act as a perfect fence and seem to cost nothing.
type crashCounter struct {
	world sim.World
	model sim.Model
	count int
	first *results.Case
}

func (c *crashCounter) Mark(ctx context.Context, from sim.State, p *sim.Plans, marks plan.Marks) error {
	err := marks.Trust(ctx, c.model, from, p)
	if err != nil || !slices.ContainsFunc(marks.Score, math.IsNaN) {
		return err
	}
	truth := make([]float64, p.N)
	err = sim.Score(ctx, c.world.Model, from, p, truth)
	for i := 0; err == nil && i < p.N; i++ {
		if math.IsNaN(marks.Score[i]) && !math.IsNaN(truth[i]) {
			if c.count++; c.first == nil {
				c.first, err = c.explain(ctx, from, plan.Actions(p, i))
			}
		}
	}
	return err
}

// confirm counts those of the routes that the world can run.
func (c *crashCounter) confirm(ctx context.Context, crashed []sim.Route) error {
	if c.world.Lister != nil {
		return c.confirmListed(ctx, crashed)
	}
	for _, route := range crashed {
		var score [1]float64
		err := sim.Score(ctx, c.world.Model, route.Start, plan.NewDecision(route.Actions...).Plan, score[:])
		if err == nil && !math.IsNaN(score[0]) {
			if c.count++; c.first == nil {
				c.first, err = c.explain(ctx, route.Start, route.Actions)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// confirmListed counts those of the routes on whose legal counterpart the model fails, to step or to list.
func (c *crashCounter) confirmListed(ctx context.Context, crashed []sim.Route) error {
	checker := gate.NewChecker(c.world.Spec, c.model, c.world.DefaultTolerance())
	for _, route := range crashed {
		path, err := rollout.Follow(ctx, c.world, route)
		if err != nil {
			return err
		}
		wrong, err := checker.Check(ctx, path.Batch(c.world.Spec))
		if err != nil {
			return err
		}
		for t := range wrong {
			if wrong[t] && checker.Case(t).Kind == results.Crash {
				found := checker.Case(t)
				found.Step = t
				c.count, c.first = c.count+1, cmp.Or(c.first, &found)
				break
			}
		}
	}
	return nil
}

// explain follows a crashed candidate through the model's own imagination, to the step that fails.
func (c *crashCounter) explain(ctx context.Context, from sim.State, actions [][]float64) (*results.Case, error) {
	found, b := &results.Case{Kind: results.Crash, Error: "the sum of the rewards is not finite"}, c.world.NewBatch(1)
	found.Signature = c.world.Signature
	b.SetState(0, from)
	for t, action := range actions {
		b.Action.SetRow(0, action)
		if err := c.model.Step(ctx, b); err != nil {
			return nil, err
		}
		found.Step, found.State, found.Action = t, b.State.Row(0), action
		if crash := b.Crash(0); crash != nil {
			found.Error = crash.Error()
			break
		}
		b.Advance()
	}
	return found, nil
}
