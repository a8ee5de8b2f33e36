package sim

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
)

// Limits on a world, set well above what planning by sampling can use.
const (
	MaxHorizon    = 100_000
	MaxComponents = 4096 // of a state
	MaxActions    = 512  // components of an action
	MaxChoices    = 1 << 31
)

// Complete fills in what a world left out, and checks the rest. By default the components are
// float64 and named by [Layout.Names], and the position is the first two, unless keys say better.
func (w *World) Complete() error {
	s := &w.Spec
	if s.State.Size() == 0 {
		s.State.Kinds = make([]Kind, len(s.Start))
	}
	if s.Action.Size() == 0 {
		s.Action.Kinds = make([]Kind, len(s.Actions))
		if len(s.Actions) == 1 {
			s.Action.Form = Scalar
		}
	}
	size := s.State.Size()
	if err := errors.Join(s.State.check(), s.Action.check(), s.SetLister(TraitsOf(w.Model).Lister)); err != nil {
		return err
	}
	if len(s.Position) == 0 {
		s.Position = position(s.State.Names())
	}
	if len(s.Names) == 0 {
		s.Names = s.State.Names()
	}
	if _, resets := w.Model.(Resetter); !resets && len(s.Start) != size {
		return fmt.Errorf("START has %d components, and a state has %d", len(s.Start), size)
	}
	return s.check()
}

// SetLister makes only some of the actions legal, unless the lister is nil.
func (s *Spec) SetLister(lister Lister) error {
	if lister == nil {
		return nil
	}
	s.Lister = lister
	return s.CountChoices()
}

// CountChoices sets [Signature.Choices], for a world that has legal actions.
func (s *Spec) CountChoices() error {
	if len(s.Actions) != 1 || s.Action.Kinds[0] != Integer || s.Actions[0].Low != 0 || s.Actions[0].High >= MaxListed {
		return fmt.Errorf("with legal actions, ACTIONS must be a number of choices, up to %d", MaxListed)
	}
	s.Choices = int(s.Actions[0].High) + 1
	return nil
}

// positionNames match the components of a position, the likeliest first.
var positionNames = []*regexp.Regexp{
	regexp.MustCompile(`^[xy]$|^(row|col)$`),
	regexp.MustCompile(`^(agent|player|robot)?_?(pos|position|location|xy)?_[01xy]$`),
	regexp.MustCompile(`_[01xy]$`),
}

func position(names []string) []int {
	for _, pattern := range positionNames {
		var found []int
		for j, name := range names {
			if pattern.MatchString(name) {
				found = append(found, j)
			}
		}
		if len(found) >= 2 {
			return found[:2]
		}
	}
	return []int{0, 1}[:min(2, len(names))]
}

func (s *Spec) check() error {
	size := s.State.Size()
	switch {
	case s.Horizon < 1 || s.Horizon > MaxHorizon:
		return fmt.Errorf("HORIZON must be from 1 to %d, not %d", MaxHorizon, s.Horizon)
	case size < 1 || size > MaxComponents:
		return fmt.Errorf("a state must have from 1 to %d components, not %d", MaxComponents, size)
	case len(s.Actions) < 1 || len(s.Actions) > MaxActions || len(s.Actions) != s.Action.Size():
		return fmt.Errorf("ACTIONS must have from 1 to %d components, one for each of the action's, not %d", MaxActions, len(s.Actions))
	case len(s.Names) != size:
		return fmt.Errorf("STATE names %d components, and a state has %d", len(s.Names), size)
	}
	for j, r := range s.Actions {
		if err := r.check(); err != nil {
			return fmt.Errorf("ACTIONS[%d]: %w", j, err)
		}
		if s.Action.Kinds[j] == Integer && r.High-r.Low >= MaxChoices {
			return fmt.Errorf("ACTIONS has more than the limit of %d choices", MaxChoices)
		}
	}
	for j, start := range s.Start {
		if start.Fixed {
			s.Start[j].High = start.Low
		}
		if err := s.Start[j].check(); err != nil {
			return fmt.Errorf("START[%d]: %w", j, err)
		}
	}
	for i, j := range s.Position {
		if j < 0 || j >= size || slices.Index(s.Position, j) != i {
			return fmt.Errorf("POSITION must list distinct components from 0 to %d, not %v", size-1, s.Position)
		}
	}
	return nil
}

func (r Range) check() error {
	if width := r.High - r.Low; math.IsNaN(width) || math.IsInf(width, 0) {
		return errors.New("the bounds must be finite")
	}
	if r.Low > r.High {
		return fmt.Errorf("the low bound %v is above the high bound %v", r.Low, r.High)
	}
	return nil
}
