package paper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/results"
)

func (l *lab) playCost(s setup) (any, error) {
	planner, variant, _ := strings.Cut(s.text("planner"), "-")
	o := ringfence.PlayOptions{
		Seed: s.seed("seed_base"), Episodes: s.count("episodes"), Persist: s["persistent"] == true,
		Planner: results.PlannerName(planner), NoAxial: variant == "vector-no-axial",
	}
	key := fmt.Sprintln("play", o, s["model"], s["defence"], s["eps"], s["active_probe"])
	return remember(l, s, key, func(w *ringfence.World, m *ringfence.Model) (_ *ringfence.Estimate, err error) {
		if s["defence"] != nil {
			if o.Defense, err = l.defense(w, m, s); err != nil {
				return nil, err
			}
		}
		r, err := ringfence.Play(l.ctx, w, m, o)
		if err != nil {
			return nil, err
		}
		return r.Cost, nil
	})
}

func (l *lab) gameCost(s setup) (any, error) {
	o := ringfence.PlayOptions{Episodes: s.count("episodes"), Size: ringfence.SizeOptions{Simulations: s.count("simulations")}}
	return remember(l, s, "games", func(w *ringfence.World, m *ringfence.Model) (float64, error) {
		r, err := ringfence.Play(l.ctx, w, m, o)
		if err != nil {
			return 0, err
		}
		return r.Cost.Value, nil
	})
}

func (l *lab) costValue(s setup) (float64, error) {
	cost, err := l.playCost(s)
	if e, _ := cost.(*ringfence.Estimate); e != nil {
		return e.Value, err
	}
	return 0, cmp.Or(err, errors.New("the play cost is undefined"))
}

// ratio divides two other figures, each measured afresh.
func (l *lab) ratio(s setup) (any, error) {
	var costs [2]float64
	for i, part := range []string{"numerator", "denominator"} {
		figures, err := Select([]string{s.text(part)})
		if err == nil {
			costs[i], err = l.costValue(figures[0].Setup)
		}
		if err != nil {
			return nil, err
		}
	}
	return costs[0] / costs[1], nil
}

// everyNeck returns the one cost that all the necks share, or else each of them.
func (l *lab) everyNeck(s setup) (any, error) {
	costs, err := lists.Try(s.list("neck"), func(neck any) (float64, error) { return l.costValue(s.with("neck", neck)) })
	if err != nil {
		return nil, err
	}
	if slices.Min(costs) == slices.Max(costs) {
		return l.playCost(s.with("neck", s.list("neck")[0]))
	}
	return costs, nil
}
