package web

import (
	"math"
	"strconv"
)

// A Scale maps one axis of data to pixels.
type Scale struct {
	Label      string
	Log        bool
	Categories []string // if set, a value is an index into these

	Low, High float64 // the data's range
	From, To  float64 // the pixels that it maps to
}

// A Tick is a labelled place on a scale.
type Tick struct {
	At    float64
	Label string
}

// Cover sets the range to hold the values that can be drawn, with a margin.
func (s *Scale) Cover(values []float64) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if v = s.warp(v); math.Abs(v) < 1e300 {
			low, high = min(low, v), max(high, v)
		}
	}
	if low > high {
		low, high = 0, 1
	}
	margin := (high - low) / 20
	if s.Categories != nil {
		margin = 0.5
	} else if margin <= 1e-9*math.Abs(high) {
		margin = max(0.5, math.Abs(high)/10)
	}
	s.Low, s.High = low-margin, high+margin
	if s.Log {
		s.Low, s.High = math.Pow(10, s.Low), math.Pow(10, s.High)
	}
}

func (s Scale) warp(v float64) float64 {
	if s.Log {
		return math.Log10(v)
	}
	return v
}

// Place returns the pixel of a value, to a tenth. It may lie outside the scale, but not far.
func (s Scale) Place(v float64) float64 {
	share := (s.warp(v) - s.warp(s.Low)) / (s.warp(s.High) - s.warp(s.Low))
	if math.IsNaN(share) {
		share = 0
	}
	return math.Round(10*(s.From+min(max(share, -100), 100)*(s.To-s.From))) / 10
}

// Middle returns the pixel half way along.
func (s Scale) Middle() float64 { return (s.From + s.To) / 2 }

// Ticks returns a few round values, or the categories.
func (s Scale) Ticks() (ticks []Tick) {
	if s.Categories != nil {
		every := (len(s.Categories) + 7) / 8
		room := int(math.Abs(s.To-s.From)) / 7 * every / len(s.Categories)
		for i := 0; i < len(s.Categories); i += every {
			label := []rune(s.Categories[i])
			if len(label) > room { // the end of a path or a world's name says the most
				label = append([]rune("…"), label[len(label)-room+1:]...)
			}
			ticks = append(ticks, Tick{s.Place(float64(i)), string(label)})
		}
		return ticks
	}
	low, high := s.warp(s.Low), s.warp(s.High)
	step := roundStep((high - low) / 6)
	if s.Log {
		step = math.Ceil(step)
	}
	for k := math.Ceil(low / step); k*step <= high && len(ticks) < 12; k++ {
		v := k*step + 0 // never −0
		if s.Log {
			v = math.Pow(10, v)
		}
		ticks = append(ticks, Tick{s.Place(v), strconv.FormatFloat(v, 'g', 6, 64)})
	}
	return ticks
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that is at least rough.
func roundStep(rough float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= rough {
			return factor * power
		}
	}
	return 10 * power
}
