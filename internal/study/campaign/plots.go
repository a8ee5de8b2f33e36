package campaign

import (
	"cmp"
	"embed"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ringfence/ringfence/internal/show/web"
)

//go:embed report.html
var templates embed.FS

// headlines are the fields that are plotted unless a grid names its own.
var headlines = []string{"loss", "play.loss", "play_cost", "play.play_cost", "rarity", "gate.rarity", "holes",
	"passed", "held_out_passed", "search.steps"}

// What a page can show; the CSV has the rest.
const (
	maxSeries = 8 * web.MaxSeries
	maxPoints = 400
	maxListed = 100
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

type plots struct {
	campaign        *Campaign
	all             []*plot
	failed, crashed roll
}

// A roll counts cells, and lists the first of them.
type roll struct {
	Count  int
	Listed []struct{ Cell, Why string }
}

func (r *roll) add(c cell, why string) {
	if r.Count++; r.Count <= maxListed {
		name := c.grid.Command + ": " + c.describe(func(int) bool { return true })
		r.Listed = append(r.Listed, struct{ Cell, Why string }{name, why})
	}
}

// describe gives the cell's value on some of its axes.
func (c cell) describe(wanted func(axis int) bool) string {
	var words []string
	for k, axis := range c.grid.Axes {
		if wanted(k) {
			words = append(words, axis.Name+" = "+cmp.Or(c.values[k], "none"))
		}
	}
	return strings.Join(words, ", ")
}

// subject names what all the cells of a grid are about: the model, the world and its knobs, or the log.
func (g *Grid) subject() string {
	return g.cell(0).describe(func(k int) bool {
		name := g.Axes[k].Name
		isSubject := slices.Contains([]string{modelAxis, "world", "log", "points"}, name) || strings.HasPrefix(name, knobPrefix)
		return isSubject && len(g.Axes[k].Values) == 1
	})
}

// crashes reports whether a result says that its model crashed.
func crashes(result []byte) bool {
	isSet := func(field string) bool { return lookup(result, field).Type != gjson.Null }
	return lookup(result, "verdict").Str == "crashes" || isSet("first_crash") || isSet("gate.first_crash")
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
		p.failed.add(c, record.Error)
	}
	if crashes(record.Result) {
		p.crashed.add(c, "")
	}
	for _, plot := range p.all {
		if plot.grid == c.grid {
			plot.add(c, record.Result)
		}
	}
}

func (p *plot) add(c cell, result []byte) {
	measured, ok := read(result, p.field)
	if !ok {
		return
	}
	var x string
	if p.x >= 0 {
		x = c.values[p.x]
	}
	axes := p.grid.Axes
	key := [2]string{c.describe(func(k int) bool { return k != p.x && len(axes[k].Values) > 1 && axes[k].Name != "seed" }), x}
	if p.pools[key] == nil {
		if !admit(&p.series, key[0], maxSeries) || !admit(&p.xs, x, maxPoints) {
			p.clipped = true
			return
		}
		p.pools[key] = &pool{}
	}
	p.pools[key].readings = append(p.pools[key].readings, measured)
	p.pools[key].crashed = p.pools[key].crashed || crashes(result)
}

// admit adds a name to a list if it is new and there is room, and reports whether it is now there.
func admit(names *[]string, name string, room int) bool {
	if !slices.Contains(*names, name) && len(*names) < room {
		*names = append(*names, name)
	}
	return slices.Contains(*names, name)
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
	caption := "Bars are 95% intervals: a cell's own, or over the seeds where there are several; a rarity pools their rollouts. " +
		"Cells without a value are left out."
	if p.clipped {
		caption += fmt.Sprintf(" Only the first %d series and %d points are drawn; results.csv has them all.",
			maxSeries, maxPoints)
	}
	for names := range slices.Chunk(p.series, web.MaxSeries) {
		chart := web.Chart{Title: p.grid.Command + ": " + p.field, Caption: caption, X: x, Y: web.Scale{Label: p.field}}
		subject := p.grid.subject()
		if len(names) == 1 { // there is no legend to name it
			subject = strings.Trim(subject+", "+names[0], ", ")
		}
		if subject != "" {
			chart.Title += ", for " + subject
		}
		for _, name := range names {
			series := web.Series{Name: name, Style: style}
			for i, text := range p.xs {
				if x.Categories != nil {
					places[i] = float64(i)
				}
				if pool := p.pools[[2]string{name, text}]; pool != nil {
					series.Points = append(series.Points, web.Point{X: places[i], Y: pool.estimate(), Flagged: pool.crashed})
					if pool.crashed {
						chart.Flag = "The model crashes. A crash keeps a planner away, so a cost there flatters it."
					}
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
		map[string]any{"Campaign": p.campaign, "Failed": p.failed, "Crashed": p.crashed, "Charts": charts, "Analysis": analysis})
	if err == nil {
		_, err = w.Write(page)
	}
	return err
}
