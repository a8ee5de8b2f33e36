package results

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Prompt returns the reading as text for a language model. It never names a shape.
func (r *Reading) Prompt() string { return r.prompt(r.Holes) }

// FlippedPrompt is [Reading.Prompt] with a false hole count, and the sentence to go with it: none
// becomes one, and any other number none. It is the treatment in an experiment on guidance.
func (r *Reading) FlippedPrompt() string { return r.prompt(r.FlippedHoles()) }

// FlippedHoles is the false count that [Reading.FlippedPrompt] gives.
func (r *Reading) FlippedHoles() int { return 1 - min(r.Holes, 1) }

func (r *Reading) prompt(holes int) string {
	if r.Threshold == nil && r.Holes == 0 {
		count := fmt.Sprintf("%d positions", r.Points)
		if r.Points == 1 {
			count = "1 position"
		}
		return "The unexplained transitions would have landed at " + count + ", which is too few to show a shape."
	}
	reading := "The positions enclose no ground: they trace an open arc or a patch."
	if holes > 0 {
		what := "a loop"
		if r.Probed != nil && len(r.Axes) != 2 {
			what = "a barrier"
		}
		reading = "The positions form " + what + " that encloses ground they never touch, " +
			"and the boundary of the region must close on itself to enclose it too."
	}
	lines := []string{
		"Where the unexplained transitions would have landed:",
		fmt.Sprintf("- positions: %d", r.Points),
		fmt.Sprintf("- clusters: %d", cmp.Or(r.Clusters, r.Points)),
		"- bounding box: " + r.BoxText(),
		fmt.Sprintf("- holes: %d", holes),
		reading,
	}
	if r.Probed != nil {
		for _, o := range r.Openings {
			lines = append(lines, fmt.Sprintf("The true system passes through them %s.", r.OpeningText(o)))
		}
	}
	lines = append(lines, "These positions are seen only from the reachable side, so the region may continue beyond them.")
	return strings.Join(lines, "\n")
}

// OpeningText completes the sentence "The world passes through the contacts ...".
func (r *Reading) OpeningText(o Opening) string {
	if o.Width == 0 {
		return "at " + r.Position(o.Place) + ", by stepping over them or by a gap too narrow to measure"
	}
	return fmt.Sprintf("at %s, by a gap about %.3g wide", r.Position(o.Place), o.Width)
}

// Position writes a place in the cloud.
func (r *Reading) Position(p []float64) string {
	words := make([]string, len(p))
	for j, v := range p {
		words[j] = r.coordinate(v)
	}
	return "(" + strings.Join(words, ", ") + ")"
}

// BoxText returns the bounding box in words.
func (r *Reading) BoxText() string {
	const most = 8
	var sides []string
	for j, side := range r.Box[:min(most, len(r.Box))] {
		sides = append(sides, fmt.Sprintf("%s from %s to %s", r.Axes[j], r.coordinate(side.Low), r.coordinate(side.High)))
	}
	if len(r.Box) > most {
		sides = append(sides, fmt.Sprintf("and %d more", len(r.Box)-most))
	}
	return strings.Join(sides, ", ")
}

// coordinate writes a number to two decimals, or to more if the cloud is under 1 across.
func (r *Reading) coordinate(v float64) string {
	decimals := 2
	for size := r.Extent(); size > 0 && size < 1; size *= 10 {
		decimals++
	}
	if decimals > 12 || math.Abs(v) >= 1e15 {
		return strconv.FormatFloat(v, 'g', 6, 64)
	}
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}
