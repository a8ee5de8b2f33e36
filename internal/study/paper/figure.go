// Package paper recomputes the published figures of "An Enclosed Mode Is a Gauge Choice" with the
// product's own machinery. A measurement is given a figure's setup, and never its value.
package paper

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
)

var (
	//go:embed figures.json
	figuresJSON []byte
	//go:embed army.json
	armyJSON []byte
)

// A Figure is one published result.
type Figure struct {
	ID       string `json:"id"`
	What     string `json:"what"`
	Setup    setup  `json:"setup"`
	Value    any    `json:"value"`
	Blog     string `json:"blog"` // how the post prints it, if it does
	Rounded  bool   `json:"rounded"`
	NeedsLLM bool   `json:"needs_llm"`
	// Within is the published interval, of a figure whose seeds cannot be repeated.
	Within *[2]float64 `json:"within"`
	// Slow means that it takes minutes, and so is left out unless it is asked for.
	Slow bool `json:"slow"`
}

// Select returns the figures whose id matches a pattern, or begins with one and a dot.
// No patterns means all.
func Select(patterns []string) ([]Figure, error) {
	var file, army struct{ Figures []Figure }
	err := errors.Join(json.Unmarshal(figuresJSON, &file), json.Unmarshal(armyJSON, &army))
	if file.Figures = append(file.Figures, army.Figures...); err != nil || len(patterns) == 0 {
		return file.Figures, err
	}
	ids := lists.Map(file.Figures, func(f Figure) string { return f.ID })
	var wanted []string
	for _, pattern := range patterns {
		matches := []string{pattern} // an id is itself, even where it begins others
		if !slices.Contains(ids, pattern) {
			matches = lists.Keep(ids, func(id string) bool {
				matched, _ := path.Match(pattern, id) // a malformed pattern matches nothing
				return matched || strings.HasPrefix(id, pattern+".")
			})
		}
		if len(matches) == 0 {
			return nil, source.Unknown("figure", pattern, ids)
		}
		wanted = append(wanted, matches...)
	}
	for i := range file.Figures {
		file.Figures[i].Slow = false // it was asked for
	}
	return slices.DeleteFunc(file.Figures, func(f Figure) bool { return !slices.Contains(wanted, f.ID) }), nil
}

// agrees compares two JSON values: to 1e-9, or to the digits printed if the first is rounded.
func agrees(published, measured any, rounded bool) bool {
	switch want := published.(type) {
	case []any:
		got, ok := measured.([]any)
		return ok && slices.EqualFunc(want, got, func(a, b any) bool { return agrees(a, b, rounded) })
	case float64:
		tolerance := 1e-9
		if rounded {
			_, decimals, _ := strings.Cut(strconv.FormatFloat(want, 'f', -1, 64), ".")
			tolerance = 0.5 * math.Pow10(-len(decimals))
		}
		got, ok := measured.(float64)
		return ok && math.Abs(got-want) <= tolerance
	}
	return published == measured
}

// A setup is the conditions of a figure, in the paper's own terms.
type setup map[string]any

func (s setup) number(key string) float64 {
	v, _ := s[key].(float64)
	return v
}

func (s setup) count(key string) int   { return int(s.number(key)) }
func (s setup) seed(key string) uint64 { return uint64(s.number(key)) }

func (s setup) text(key string) string {
	v, _ := s[key].(string)
	return v
}

func (s setup) list(key string) []any {
	v, _ := s[key].([]any)
	return v
}

// with returns a copy with one condition changed.
func (s setup) with(key string, value any) setup {
	changed := maps.Clone(s)
	changed[key] = value
	return changed
}

// The knobs that each world has for the paper's "w" and "square".
var (
	wallKnob  = map[string]string{"cart": "wall", "pendulum": "stop"}
	shapeKnob = map[string]string{"ring": "norm", "patches": "shape"}
)

// world returns the setup's world as it is named on the command line.
func (s setup) world() string {
	name := s.text("world")
	var knobs []string
	set := func(knob string, value any) {
		if value != nil {
			knobs = append(knobs, fmt.Sprintf("%s=%v", knob, value))
		}
	}
	for _, pair := range [][2]string{
		{"gap", "gap"}, {"channel", "channel"}, {"side", "start"}, {"second", "second_ring"}, {"neck", "neck"},
		{"neck_at", "neck_direction"}, {"n", "n"}, {"offset", "offset"}, {"cap", "plies"}, {wallKnob[name], "w"},
	} {
		set(pair[0], s[pair[1]])
	}
	for i, k := range s.list("k") {
		set(fmt.Sprint("k", i+1), k)
	}
	if s["square"] == true {
		set(shapeKnob[name], "square")
	}
	if s["true_world_filled"] == true {
		set("mode", "filled")
	}
	return name + ":" + strings.Join(knobs, ",")
}

// blockSeeds returns the first seed of each block of evidence. Run k of the paper used 10000·(k+1).
func (s setup) blockSeeds() []uint64 {
	seeds := lists.Map(s.list("block_seeds"), func(seed any) uint64 { return uint64(seed.(float64)) })
	runs := s.count("runs")
	if _, last, ok := strings.Cut(s.text("block_seeds"), "k=0.."); ok && runs == 0 {
		k, _ := strconv.Atoi(last)
		runs = k + 1
	}
	seeds = append(seeds, lists.Make(runs, func(k int) uint64 { return 10000 * uint64(k+1) })...)
	if len(seeds) == 0 {
		return []uint64{s.seed("block_seed")}
	}
	return seeds
}
