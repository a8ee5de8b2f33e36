package report

import (
	"math"
	"slices"
	"strconv"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/sim"
)

// A cluster is errors of one kind that lie close together, shown by the first of them.
type cluster struct {
	*ringfence.Case
	Size   int    // among the gate's; 0 for one that came from elsewhere
	Origin string // where it was met
	Replay []string
}

const maxClusters = 6

func (s *section) clusters() (clusters []cluster) {
	if w := s.Reach.Witness; w != nil && s.Gate.Passed {
		clusters = append(clusters, cluster{Case: &w.LastStep, Origin: "the last step of the witness", Replay: s.Request.Command})
	}
	if s.Verdict == ringfence.Crashes && s.Gate.FirstCrash == nil && s.Error.Expected.Next == nil {
		clusters = append(clusters, cluster{Case: &s.Error.Case, Origin: "imagined by a planner", Replay: s.Request.Command})
	}
	// Close means within a quarter of the extent of the errors and the rollouts, along both axes.
	window, axes := s.window(nil), s.Request.Axes
	isClose := func(a, b *ringfence.Case) bool {
		p, q := axes.project(a.State, a.Step), axes.project(b.State, b.Step)
		near := func(k int, r sim.Range) bool { return math.Abs(p[k]-q[k]) <= (r.High-r.Low)/4 }
		return a.Kind == b.Kind && near(0, window[0]) && near(1, window[1])
	}
	var met []cluster
	for i := range s.Evidence {
		c := &s.Evidence[i]
		if k := slices.IndexFunc(met, func(known cluster) bool { return isClose(known.Case, c) }); k >= 0 {
			met[k].Size++
			continue
		}
		met = append(met, cluster{c, 1, "step " + strconv.Itoa(c.Step) + " of rollout " + strconv.Itoa(c.Episode), s.replay(i)})
	}
	slices.SortStableFunc(met, func(a, b cluster) int { return b.Size - a.Size })
	return append(clusters, met[:min(len(met), maxClusters)]...)
}

// replay returns the command whose last counterexample is the gate's i-th.
func (s *section) replay(i int) []string {
	episode := s.Evidence[i].Episode
	first := slices.IndexFunc(s.Evidence, func(c ringfence.Case) bool { return c.Episode == episode })
	return slices.Concat([]string{"ringfence", "gate"}, s.Request.Shared, []string{
		"--seed=" + strconv.FormatUint(s.Seed+uint64(episode), 10), "--rollouts=1",
		"--counterexamples=" + strconv.Itoa(i-first+1), "--", s.Model,
	})
}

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
