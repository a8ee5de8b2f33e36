package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/results"
)

// A contrast sets the model's outcome against the world's.
type contrast struct {
	World, Model []piece
	Differences  []string
}

// A piece is a stretch of an outcome's text.
type piece struct {
	Text    string
	Differs bool
}

const maxDifferences = 6

func (s *section) compare(c *ringfence.Case) (k contrast) {
	layout, tolerance := s.Request.World.Spec.State, s.Gate.Tolerance
	if c.Legal != nil {
		k.Differences = append(k.Differences, "the model "+c.Legal.String())
	}
	if c.Got == nil {
		k.Model = []piece{{c.Error, true}}
		if c.Expected.Next != nil {
			k.World = []piece{{Text: c.Expected.Format(layout)}}
		}
		return k
	}
	if odds := c.Odds; odds != nil {
		k.Differences = append(k.Differences, fmt.Sprintf("the chance of %s is %.6g in the world and %.6g in the model",
			odds.Outcome.Format(layout), odds.World, odds.Model))
	}
	// wrong is the world's outcome with only those of the model's numbers that the tolerance refuses.
	want, wrong := c.Expected, *c.Got
	wrong.Next = slices.Clone(wrong.Next)
	refuse := func(name string, j int, want float64, got *float64) {
		if tolerance.Accepts(j, want, *got) {
			*got = want
		} else if len(k.Differences) < maxDifferences {
			k.Differences = append(k.Differences, fmt.Sprintf("%s is off by %+.3g", name, *got-want))
		}
	}
	for j := range want.Next {
		refuse(s.names.Next[j], j, want.Next[j], &wrong.Next[j])
	}
	refuse("the reward", len(want.Next), want.Reward, &wrong.Reward)
	if want.Done && !wrong.Done {
		k.Differences = append(k.Differences, "only the world ends the episode")
	} else if wrong.Done && !want.Done {
		k.Differences = append(k.Differences, "only the model ends the episode")
	}

	split := func(o results.Outcome) []string { return strings.Split(o.Format(layout), ", ") }
	wanted, refused := split(want), split(wrong)
	mark := func(words []string) (pieces []piece) {
		for i, word := range words {
			differs := i >= min(len(wanted), len(refused)) || wanted[i] != refused[i]
			pieces = append(pieces, piece{Text: ", "}, piece{word, differs})
		}
		return pieces[1:]
	}
	k.World, k.Model = mark(wanted), mark(split(*c.Got))
	return k
}
