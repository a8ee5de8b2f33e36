package report

import "slices"

// A parting is the first decision at which the planners on the model and on the truth differ.
type parting struct {
	Episode, Step      int
	State, Own, Truth  []float64
	OwnGain, TruthGain float64
}

func (s *section) parting() *parting {
	for t := range min(len(s.own.Actions), len(s.truth.Actions)) {
		if !slices.Equal(s.own.Actions[t], s.truth.Actions[t]) {
			own, truth := s.own, s.truth
			return &parting{s.episode, t, own.Before(t).X, own.Actions[t], truth.Actions[t], own.Return(), truth.Return()}
		}
	}
	return nil
}
