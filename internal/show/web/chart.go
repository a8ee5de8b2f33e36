package web

import (
	"fmt"
	"math"
	"strings"

	"github.com/ringfence/ringfence/results"
)

// MaxSeries is how many series a chart can tell apart.
const MaxSeries = 6

// A Chart plots estimates with their intervals. Series differ in marker and dash, not only colour.
type Chart struct {
	Title, Caption string
	X, Y           Scale // only Label, Log and Categories need be set
	Series         []Series
	Flag           string // what it means that a point is flagged
}

// NewChart returns a chart with plain axes of these labels.
func NewChart(title, x, y, caption string, series ...Series) Chart {
	return Chart{Title: title, Caption: caption, X: Scale{Label: x}, Y: Scale{Label: y}, Series: series}
}

// A Series is one set of points.
type Series struct {
	Name   string
	Points []Point
	Style  Style
}

// A Style says how the points of a series are drawn.
type Style int

// The styles.
const (
	Joined Style = iota // markers, joined by a line
	Dots
	Bars // only the intervals
)

// A Point is an estimate at X.
type Point struct {
	X       float64
	Y       results.Estimate
	Flagged bool // it is crossed out; see [Chart.Flag]
}

// Exactly returns a point with no interval.
func Exactly(x, y float64) Point { return Point{X: x, Y: results.Estimate{Value: y, Low: y, High: y}} }

// A Drawing is a chart in pixels.
type Drawing struct {
	Width, Height float64
	X, Y          Scale
	Series        []Strokes
}

// Strokes are the SVG paths of one series.
type Strokes struct{ Name, Class, Line, Whiskers, Markers, Key, Flags string }

var markers = [MaxSeries]string{
	"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0z", "m-3-3h6v6h-6z", "m0-4l4 7h-8z", "m0-4.5l4 4.5l-4 4.5l-4-4.5z",
	"m0 4l4-7h-8z", "m-1-4h2v3h3v2h-3v3h-2v-3h-3v-2h3z",
}

// Draw lays the chart out.
func (c Chart) Draw() Drawing {
	d := Drawing{Width: 480, Height: 290, X: c.X, Y: c.Y}
	d.X.From, d.X.To, d.Y.From, d.Y.To = 66, d.Width-12, d.Height-46, 8
	var xs, ys []float64
	for _, s := range c.Series {
		for _, p := range s.Points {
			xs = append(xs, p.X)
			ys = append(ys, p.Y.Value, p.Y.Low, p.Y.High)
		}
	}
	d.X.Cover(xs)
	d.Y.Cover(ys)
	for i, s := range c.Series {
		shift := 0.0
		if c.X.Categories != nil { // side by side, so that intervals do not overlap
			shift = 9 * (float64(i) - float64(len(c.Series)-1)/2)
		}
		d.Series = append(d.Series, d.strokes(s, i%MaxSeries, shift))
	}
	return d
}

func (d Drawing) strokes(s Series, number int, shift float64) Strokes {
	var line, whiskers, dots, flags strings.Builder
	height := func(v float64) float64 { return min(max(d.Y.Place(v), d.Y.To), d.Y.From) }
	for i, p := range s.Points {
		x, y := d.X.Place(p.X)+shift, height(p.Y.Value)
		if s.Style == Joined {
			fmt.Fprintf(&line, "%c%.1f %.1f", "ML"[min(i, 1)], x, y)
		}
		if p.Y.Low < p.Y.High && !(math.IsInf(p.Y.Low, 0) && math.IsInf(p.Y.High, 0)) {
			fmt.Fprintf(&whiskers, "M%.1f %.1fV%.1f", x, height(p.Y.Low), height(p.Y.High))
		}
		if p.Flagged {
			fmt.Fprintf(&flags, "M%.1f %.1fm-7-7l14 14m0-14l-14 14", x, y)
		}
		if s.Style != Bars {
			fmt.Fprintf(&dots, "M%.1f %.1f%s", x, y, markers[number])
		}
	}
	strokes := Strokes{s.Name, fmt.Sprint("c", number), line.String(), whiskers.String(), dots.String(), "", flags.String()}
	if s.Style == Bars {
		strokes.Class += " bars"
	}
	if dots.Len() > 0 {
		strokes.Key = "M13 7" + markers[number]
	}
	return strokes
}
