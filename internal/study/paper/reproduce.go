package paper

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/work"
)

// PreciseEpisodes is the sample behind a precise play cost.
const PreciseEpisodes = 1024

// A Result is a run over some figures.
type Result struct {
	OK      bool          `json:"ok"`
	Figures []Measurement `json:"figures"`
	Skipped []Skipped     `json:"skipped"`
}

// A Measurement is a figure beside what ringfence gets.
type Measurement struct {
	ID        string `json:"id"`
	What      string `json:"what"`
	Published any    `json:"published"`
	Measured  any    `json:"measured"`
	OK        bool   `json:"ok"`
	// Within is the published interval, where that is what the measurement is held to.
	Within *[2]float64 `json:"within,omitempty"`
	// Interval is that of a play cost over the paper's own episodes, and Precise over 1,024.
	Interval *ringfence.Estimate `json:"interval,omitempty"`
	Precise  *ringfence.Estimate `json:"precise,omitempty"`

	setup setup
}

// Skipped is a figure that ringfence cannot recompute.
type Skipped struct {
	ID  string `json:"id"`
	Why string `json:"why"`
}

// A method measures the figures whose id matches. A play cost comes back as an *Estimate.
type method struct {
	pattern string
	measure func(l *lab, s setup) (any, error)
	lacking string // instead of measure: what ringfence does not have
}

// The first method that matches applies. A figure that matches none is a play cost.
var methods = []method{
	{pattern: "shell.*.homology.*",
		lacking: "it uses alpha complexes or projections; ringfence has Rips persistence in dimensions 0 and 1"},
	{pattern: "shell.candidates.direction-uniform", lacking: "ringfence has no direction-uniform candidates"},
	{pattern: "sensor.censored.*", lacking: "ringfence leaves out the censored filtration, which the paper found flawed"},
	{pattern: "sensor.relative.*", lacking: "ringfence leaves out the relative filtration, which the paper found flawed"},
	{pattern: "sensor.bounds", measure: (*lab).sensorBounds},
	{pattern: "sensor.rule_of_thumb", measure: (*lab).ruleOfThumb},
	{pattern: "sensor.*", measure: (*lab).holes},
	{pattern: "*.rarity", measure: (*lab).rarity},
	{pattern: "army.play_cost", measure: (*lab).gameCost},
	{pattern: "gamma.*", measure: (*lab).rarity},
	{pattern: "rarity30k.*", measure: (*lab).rarity},
	{pattern: "evidence.missed.*", measure: func(l *lab, s setup) (any, error) { return l.missedBlocks(s) }},
	{pattern: "evidence.blind_accuracy.*", measure: (*lab).meanAccuracy},
	{pattern: "heldout.identity", measure: (*lab).heldOutIdentity},
	{pattern: "artifact.point_fit_state", measure: (*lab).firstContact},
	{pattern: "artifact.ratio", measure: (*lab).ratio},
	{pattern: "neck.hidden", measure: (*lab).everyNeck},
	{pattern: "neck.witness", measure: (*lab).leap},
	{pattern: "funnel.*", measure: (*lab).funnelEntries},
	{pattern: "cone.factor", measure: (*lab).coneFactor},
	{pattern: "cone.*", measure: (*lab).coneEvents},
	{pattern: "ring.arc_*", measure: arcLength},
	{pattern: "ring.reachable_boundary", measure: halfBoundary},
	{pattern: "intervention.p", measure: interventionP},
	{pattern: "intervention.interval", measure: interventionInterval},
	{pattern: "*", measure: (*lab).playCost},
}

func (f Figure) method() method {
	if f.Slow {
		return method{lacking: "it takes minutes, so it is recomputed only when it is named"}
	}
	if f.NeedsLLM {
		return method{lacking: "it needs the programs that the paper's language models wrote"}
	}
	return methods[slices.IndexFunc(methods, func(m method) bool {
		matched, _ := path.Match(m.pattern, f.ID)
		return matched
	})]
}

// Reproduce measures the figures. With precise, each play cost is also measured over 1,024 episodes.
func Reproduce(ctx context.Context, figures []Figure, precise bool) (*Result, error) {
	r := &Result{Skipped: []Skipped{}}
	var todo []Figure
	for _, f := range figures {
		if why := f.method().lacking; why != "" {
			r.Skipped = append(r.Skipped, Skipped{f.ID, why})
		} else {
			todo = append(todo, f)
		}
	}
	if len(todo) == 0 {
		return nil, fmt.Errorf("%s cannot be recomputed: %s", r.Skipped[0].ID, r.Skipped[0].Why)
	}
	r.Figures = make([]Measurement, len(todo))
	l, advance := &lab{ctx: work.Observe(ctx, nil)}, work.Track(ctx, "figures", len(todo))
	err := work.Each(ctx, len(todo), func(i int) (err error) {
		defer advance(1)
		if r.Figures[i], err = l.measure(todo[i], precise); err != nil {
			return fmt.Errorf("%s: %w", todo[i].ID, err)
		}
		return nil
	})
	r.OK = !slices.ContainsFunc(r.Figures, func(m Measurement) bool { return !m.OK })
	return r, err
}

// A lab makes the measurements of one run. Many figures share one, so it remembers them.
type lab struct {
	ctx  context.Context
	made sync.Map
}

// remember measures a setup's world and model, once for each key.
func remember[T any](l *lab, s setup, key string, measure func(*ringfence.World, *ringfence.Model) (T, error)) (T, error) {
	once, _ := l.made.LoadOrStore(s.world()+" "+key, sync.OnceValues(func() (none T, _ error) {
		w, m, err := l.open(s)
		if err != nil {
			return none, err
		}
		return measure(w, m)
	}))
	return once.(func() (T, error))()
}

func (l *lab) measure(f Figure, precise bool) (Measurement, error) {
	m := Measurement{ID: f.ID, What: f.What, Published: f.Value, setup: f.Setup}
	value, err := f.method().measure(l, f.Setup)
	if cost, isCost := value.(*ringfence.Estimate); isCost && cost != nil && err == nil {
		value, m.Interval = cost.Value, cost
		if precise {
			var again any
			again, err = f.method().measure(l, f.Setup.with("episodes", float64(PreciseEpisodes)))
			m.Precise, _ = again.(*ringfence.Estimate)
		}
	}
	if err != nil {
		return m, err
	}
	// Through JSON, so that both sides have the same types.
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &m.Measured)
	}
	m.OK, m.Within = agrees(m.Published, m.Measured, f.Rounded), f.Within
	if measured, isNumber := m.Measured.(float64); isNumber && f.Within != nil {
		m.OK = f.Within[0] <= measured && measured <= f.Within[1]
	}
	return m, err
}

// open loads a setup's world and model, which is the blind one unless it says otherwise.
// Both are compiled, so neither needs closing.
func (l *lab) open(s setup) (w *ringfence.World, m *ringfence.Model, err error) {
	if w, err = ringfence.OpenWorld(l.ctx, s.world(), ringfence.LoadOptions{}); err != nil {
		return nil, nil, err
	}
	if s.text("model") != "complement" {
		m, err = w.OpenModel(l.ctx, cmp.Or(s.text("model"), "blind"))
		return w, m, err
	}
	// The complement of the hole is a band with no outer edge.
	text, err := ringfence.WorldSource(s.world() + ",r_out=1e300")
	if err == nil {
		m, err = w.ParseModel(l.ctx, text)
	}
	return w, m, err
}
