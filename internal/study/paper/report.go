package paper

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"path"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/show/web"
	"github.com/ringfence/ringfence/results"
)

//go:embed report.html
var templates embed.FS

// A line picks the figures of one series, by a pattern of ids.
type line struct{ name, pattern string }

// A picture plots figures against one of their conditions, or side by side if x is "".
type picture struct {
	title, caption string
	x              string
	y              web.Scale
	lines          []line
}

var playCost = web.Scale{Label: "play cost"}

var pictures = []picture{
	{
		"The danger curve",
		"A blind model is ruinous on the closed ring and nearly harmless once a facing channel admits the planner.",
		"gap", playCost, []line{{"blind model", "curve.gap*"}},
	},
	{
		"More dimensions: the cost stays",
		"Without its pushes along the axes the planner never aims at the lode, so it hides the danger.",
		"n", playCost, []line{{"axial candidates", "shell.n?.axial"}, {"none", "shell.n?.no_axial"}},
	},
	{
		"More dimensions: the evidence goes",
		"Random rollouts must head into a narrowing cone before they can touch the shell. A share of 0 is not drawn.",
		"n", web.Scale{Label: "share of rollouts", Log: true}, []line{{"cone event", "cone.n?"}, {"contact", "shell.n?.rarity"}},
	},
	{
		"The torus", "It encloses nothing, and is as rare in both places. It costs only where the plan runs into it.",
		"offset", playCost, []line{{"blind model", "torus.*.blind"}},
	},
	{
		"Defenses against an omitted band", "Points are too small to wall off a curve. Edges do it, if they are remembered.",
		"", playCost, []line{{"blind model, from outside", "defence.*.closed"}},
	},
	{
		"Defenses against an invented disc", "No fence helps a model that is too pessimistic. Freedom patches do.",
		"", playCost, []line{{"fences", "defence.*.invented"}, {"freedom patches", "defence.freedom.*"}},
	},
	{
		"The sensor's flip",
		"Only the ring with no gap is closed, yet Rips persistence reports a loop until the gap nears 1.8 radians.",
		"gap", web.Scale{Label: "share of blocks read as a loop"},
		[]line{{"40 rollouts", "sensor.curve.*"}, {"160 rollouts", "sensor.gap*.n160.*"}},
	},
}

// Page returns the result as a self-contained HTML page.
func (r *Result) Page() ([]byte, error) {
	charts := lists.Map(pictures, func(p picture) web.Chart { return p.chart(r.Figures) })
	charts = lists.Keep(charts, func(chart web.Chart) bool { return len(chart.Series) > 0 })
	return web.Render(templates, template.FuncMap{"value": Format}, map[string]any{"Result": r, "Charts": charts})
}

func (p picture) chart(figures []Measurement) web.Chart {
	chart := web.Chart{Title: p.title, Caption: p.caption + " Bars are 95% intervals.", X: web.Scale{Label: p.x}, Y: p.y}
	for _, l := range p.lines {
		paper, precise := web.Series{Name: l.name}, web.Series{Name: l.name + ", 1,024 episodes"}
		for _, m := range figures {
			if matched, _ := path.Match(l.pattern, m.ID); !matched || p.y.Log && m.estimate().Value == 0 {
				continue
			}
			x := m.setup.number(p.x)
			if p.x == "" {
				paper.Style, precise.Style = web.Dots, web.Dots
				x = float64(len(chart.X.Categories))
				chart.X.Categories = append(chart.X.Categories, m.defense())
				chart.X.Label = "defense, and its radius if not 0.5; * keeps its memory"
			}
			paper.Points = append(paper.Points, web.Point{X: x, Y: m.estimate()})
			if m.Precise != nil {
				precise.Points = append(precise.Points, web.Point{X: x, Y: *m.Precise})
			}
		}
		chart.Series = append(chart.Series, paper, precise)
	}
	chart.Series = lists.Keep(chart.Series, func(s web.Series) bool { return len(s.Points) > 0 })
	return chart
}

func (m Measurement) defense() string {
	name := strings.TrimSuffix(fmt.Sprint(m.setup["defence"], " ", m.setup["eps"]), " 0.5")
	if m.setup["persistent"] == true {
		name += "*"
	}
	return name
}

// estimate reads a measurement as a play cost or as a share, with its interval.
func (m Measurement) estimate() results.Estimate {
	if m.Interval != nil {
		return *m.Interval
	}
	if holes, perBlock := m.Measured.([]any); perBlock {
		return stats.Wilson(lists.Count(holes, func(count any) bool { return count.(float64) > 0 }), len(holes))
	}
	events, _ := m.Measured.(float64)
	if events < 1 { // a share, and not a count
		events *= m.setup.number("rollouts")
	}
	return stats.Wilson(int(events+0.5), cmp.Or(m.setup.count("rollouts"), 1))
}

// Format writes a figure's value briefly.
func Format(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'g', 10, 64)
	}
	text, _ := json.Marshal(value) // it came from JSON
	if len(text) > 24 {
		return string(text[:22]) + "…]"
	}
	return string(text)
}
