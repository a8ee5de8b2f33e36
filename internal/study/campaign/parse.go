package campaign

import (
	"cmp"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
)

// maxValues is the most values on one axis.
const maxValues = 1_000_000

// Parse reads a campaign file. Every error names its line. See also [Campaign.Check].
func Parse(f source.File) (*Campaign, error) {
	root, err := parseTOML(f)
	if err != nil {
		return nil, err
	}
	c := &Campaign{File: f.Name, Name: strings.TrimSuffix(filepath.Base(f.Name), filepath.Ext(f.Name))}
	var comparison *entry // it refers to the grids, so it is read after them
	err = root.read(schema{"name": text(&c.Name), "grid": c.readGrids, "comparison": func(e entry) error {
		comparison = &e
		_, err := e.fields()
		return err
	}}, nil)
	switch {
	case err != nil:
		return nil, err
	case len(c.Grids) == 0:
		return nil, root.errorf("a campaign needs at least one [[grid]] with a command")
	case comparison != nil:
		c.Comparison, err = c.readComparison(*comparison)
	}
	return c, err
}

func (c *Campaign) readGrids(list entry) error {
	for _, e := range list.items() {
		g := Grid{line: e.line()}
		err := e.read(schema{
			"command": text(&g.Command),
			"plot":    func(e entry) error { return e.read(schema{"x": text(&g.Plot.X), "y": text(&g.Plot.Y)}, nil) },
			"knobs": func(e entry) error {
				return e.read(nil, func(knob entry) error { return g.addAxis(knobPrefix+knob.name, knob) })
			},
		}, func(flag entry) error { return g.addAxis(strings.ReplaceAll(flag.name, "_", "-"), flag) })
		c.Grids = append(c.Grids, g)
		switch {
		case err != nil:
			return err
		case g.Command == "":
			return e.errorf(`this grid needs a command, such as command = "play"`)
		case g.Plot.X != "" && g.axis(g.Plot.X) < 0:
			return e.errorf("plot.x: %w", source.Unknown("axis", g.Plot.X, g.names()))
		case c.Size() > MaxCells:
			return e.errorf("the campaign has more than the limit of %d cells", MaxCells)
		}
	}
	return nil
}

func (g *Grid) names() []string { return lists.Map(g.Axes, func(a Axis) string { return a.Name }) }

func (g *Grid) addAxis(name string, e entry) error {
	if g.axis(name) >= 0 {
		return e.errorf("%s is given twice", name)
	}
	axis, seen := Axis{Name: name, line: e.line()}, lists.Set[string]{}
	for _, item := range e.items() {
		values, err := readValues(item)
		if err != nil {
			return err
		}
		for _, value := range values {
			if !seen.Add(value) {
				return e.errorf("%s lists %q twice", name, value)
			}
			if strings.HasPrefix(name, knobPrefix) && strings.Contains(value, ",") {
				return e.errorf("the value of a knob cannot hold a comma; write several values as a list")
			}
		}
		if axis.Values = append(axis.Values, values...); len(axis.Values) > maxValues {
			return e.errorf("%s has more than the limit of %d values", name, maxValues)
		}
	}
	if len(axis.Values) == 0 {
		return e.errorf("%s has no values", name)
	}
	if name == readAxis {
		axis.Values = []string{strings.Join(axis.Values, listSeparator)}
	}
	g.Axes = append(g.Axes, axis)
	if g.Size() > MaxCells {
		return e.errorf("the grid has more than the limit of %d cells", MaxCells)
	}
	return nil
}

// readValues expands {from, to, step}, with both ends included; anything else is one value.
func readValues(e entry) ([]string, error) {
	if _, isRange := e.value.(map[string]any); !isRange {
		word, err := e.word()
		return []string{word}, err
	}
	var from, to, step *float64
	if err := e.read(schema{"from": number(&from), "to": number(&to), "step": number(&step)}, nil); err != nil {
		return nil, err
	}
	step = cmp.Or(step, new(1.0))
	if from == nil || to == nil || *step <= 0 || *to < *from || max(math.Abs(*from), math.Abs(*to)) >= 1e15 {
		return nil, e.errorf("write a range as {from = 0, to = 9, step = 1}: rising, and under 1e15")
	}
	steps := math.Floor((*to-*from) / *step + 1e-9)
	if steps >= maxValues {
		return nil, e.errorf("%s has more than the limit of %d values", e.name, maxValues)
	}
	// Keep only the decimals that were typed, so that 0.1 + 2 × 0.1 is 0.3.
	decimals := 0
	for _, v := range []float64{*from, *step} {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(v, 'f', -1, 64), ".")
		decimals = max(decimals, len(fraction))
	}
	values := make([]string, int(steps)+1)
	for i := range values {
		e.value, _ = strconv.ParseFloat(strconv.FormatFloat(*from+float64(float64(i)**step), 'f', decimals, 64), 64)
		values[i], _ = e.word() // it is a number
	}
	return values, nil
}
