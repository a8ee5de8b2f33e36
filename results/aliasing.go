package results

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/sim"
)

// An Aliasing shows that the observation hides state that matters, so that no model of observations
// can be right: two true states show the same observation, and one action takes them to different outcomes.
type Aliasing struct {
	Observation any     `json:"observation"` // in the shape of the world's states
	Action      any     `json:"action"`
	States      [2]Twin `json:"states"`

	Signature sim.Signature `json:"-"`
}

// A Twin is one of two true states that look the same, with a route to it and what comes of the action there.
type Twin struct {
	Seed    uint64 `json:"seed"` // that draws the start
	Start   any    `json:"start"`
	Actions []any  `json:"actions"`
	// Hidden holds the hidden variables in which the two differ, where the world names them.
	Hidden  map[string]float64 `json:"hidden,omitempty"`
	Outcome Outcome            `json:"outcome"`

	// Path is the route, and then the step that parts the two.
	Path sim.Path `json:"-"`
}

// Describe says what an aliasing means.
func (a *Aliasing) Describe() string {
	return "the observation hides state that matters, so no model of observations can be right"
}

// Rows returns the evidence as labels and their values.
func (a *Aliasing) Rows() [][2]string {
	states, actions := a.Signature.State, a.Signature.Action
	path := &a.States[0].Path
	last := len(path.Actions) - 1
	rows := [][2]string{{"observation", states.Format(path.Before(last).X)}, {"action", actions.Format(path.Actions[last])}}
	for i, twin := range a.States {
		route, _ := json.Marshal(twin.Actions) // finite numbers always marshal
		start := states.Format(twin.Path.Start.X)
		rows = append(rows, [2]string{
			[]string{"one route", "the other"}[i], fmt.Sprintf("from %s (seed %d), the actions %s", start, twin.Seed, route),
		})
		var values []string
		for _, name := range slices.Sorted(maps.Keys(twin.Hidden)) {
			values = append(values, fmt.Sprintf("%s = %v", name, twin.Hidden[name]))
		}
		if values != nil {
			rows = append(rows, [2]string{"  hides", strings.Join(values, ", ")})
		}
		rows = append(rows, [2]string{"  leads to", twin.Outcome.Format(states)})
	}
	return rows
}
