package campaign

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/show/web"
	"github.com/ringfence/ringfence/results"
)

//go:embed report.html
var templates embed.FS

// headlines are the fields that are plotted unless a grid names its own.
var headlines = []string{"play_cost", "play.play_cost", "rarity", "gate.rarity", "holes",
	"passed", "held_out_passed", "search.steps"}

// What a page can show; the CSV has the rest.
const (
	maxSeries = 8 * web.MaxSeries
	maxPoints = 400
)

// A plot gathers one field of one grid: along one axis, a series for each combination of the other
// axes, and the seeds pooled.
type plot struct {
	grid    *Grid
	field   string
	x       int // the index of the axis, or −1
	xs      []string
	series  []string
	pools   map[[2]string]*pool
	clipped bool
}

// A pool holds the cells that differ only in their seed.
type pool struct {
	values  []float64
	own     *results.Estimate // the last cell's own interval
	yesOrNo bool
}

type plots struct {
	campaign *Campaign
	all      []*plot
	failed   int
}

func newPlots(c *Campaign) *plots {
	p := &plots{campaign: c}
	for i := range c.Grids {
		g, fields := &c.Grids[i], headlines
		if g.Plot.Y != "" {
			fields = []string{g.Plot.Y}
		}
		for _, field := range fields {
			p.all = append(p.all, &plot{grid: g, field: field, x: g.horizontal(), pools: map[[2]string]*pool{}})
		}
	}
	return p
}

// horizontal picks the axis to plot along: the one with the most values, and the seed last of all.
func (g *Grid) horizontal() int {
	best := g.axis(cmp.Or(g.Plot.X, "seed"))
	for k, axis := range g.Axes {
		if g.Plot.X == "" && axis.Name != "seed" && len(axis.Values) > 1 &&
			(best < 0 || g.Axes[best].Name == "seed" || len(axis.Values) > len(g.Axes[best].Values)) {
			best = k
		}
	}
	return best
}

func (p *plots) add(c cell, record *Record) {
	if record.Error != "" {
		p.failed++
	}
	result := record.decoded()
	for _, plot := range p.all {
		if field, found := lookup(result, plot.field); found && plot.grid == c.grid {
			plot.add(c, field)
		}
	}
}

func (p *plot) add(c cell, field any) {
	var own *results.Estimate
	if object, ok := field.(map[string]any); ok {
		data, _ := json.Marshal(object) // it came from JSON
		if json.Unmarshal(data, &own) == nil {
			field = object["value"]
		}
	}
	value, isNumber := asNumber(field)
	yes, isBool := field.(bool)
	if yes {
		value = 1
	} else if !isNumber && !isBool {
		return
	}
	var x string
	var others []string
	for k, axis := range p.grid.Axes {
		if k == p.x {
			x = c.values[k]
		} else if len(axis.Values) > 1 && axis.Name != "seed" {
			others = append(others, axis.Name+" = "+cmp.Or(c.values[k], "none"))
		}
	}
	key := [2]string{strings.Join(others, ", "), x}
	if p.pools[key] == nil {
		if !admit(&p.series, key[0], maxSeries) || !admit(&p.xs, x, maxPoints) {
			p.clipped = true
			return
		}
		p.pools[key] = &pool{own: own, yesOrNo: isBool}
	}
	p.pools[key].values = append(p.pools[key].values, value)
}

// admit adds a name to a list if it is new and there is room, and reports whether it is now there.
func admit(names *[]string, name string, room int) bool {
	if !slices.Contains(*names, name) && len(*names) < room {
		*names = append(*names, name)
	}
	return slices.Contains(*names, name)
}

func (p *pool) estimate() results.Estimate {
	mean := stats.Mean(p.values, play.Tail)
	switch n := len(p.values); {
	case p.yesOrNo:
		return stats.Wilson(int(math.Round(mean.Value*float64(n))), n)
	case n > 1:
		return mean
	case p.own != nil:
		return *p.own
	}
	return web.Exactly(0, mean.Value).Y
}

func (p *plot) charts() (charts []web.Chart) {
	x, style := web.Scale{}, web.Joined
	places := make([]float64, len(p.xs))
	for i, text := range p.xs {
		if !plainNumber.MatchString(text) {
			x.Categories, style = p.xs, web.Dots
		}
		places[i], _ = strconv.ParseFloat(text, 64)
	}
	if p.x >= 0 {
		x.Label = p.grid.Axes[p.x].Name
	}
	caption := "Bars are 95% intervals: a cell's own, or over the seeds where there are several. " +
		"Cells without a value are left out."
	if p.clipped {
		caption += fmt.Sprintf(" Only the first %d series and %d points are drawn; results.csv has them all.",
			maxSeries, maxPoints)
	}
	for names := range slices.Chunk(p.series, web.MaxSeries) {
		chart := web.Chart{Title: p.grid.Command + ": " + p.field, Caption: caption, X: x, Y: web.Scale{Label: p.field}}
		for _, name := range names {
			series := web.Series{Name: name, Style: style}
			for i, text := range p.xs {
				if x.Categories != nil {
					places[i] = float64(i)
				}
				if pool := p.pools[[2]string{name, text}]; pool != nil {
					series.Points = append(series.Points, web.Point{X: places[i], Y: pool.estimate()})
				}
			}
			slices.SortFunc(series.Points, func(a, b web.Point) int { return cmp.Compare(a.X, b.X) })
			chart.Series = append(chart.Series, series)
		}
		charts = append(charts, chart)
	}
	return charts
}

func (p *plots) write(w io.Writer, analysis *Analysis) error {
	var charts []web.Chart
	for _, plot := range p.all {
		charts = append(charts, plot.charts()...)
	}
	page, err := web.Render(templates, nil,
		map[string]any{"Campaign": p.campaign, "Failed": p.failed, "Charts": charts, "Analysis": analysis})
	if err == nil {
		_, err = w.Write(page)
	}
	return err
}
