package invariant

import (
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/solve"
)

// survey plays a few episodes, much of the time on the ends and middles of ranges, where exact
// values get hit. The states that it sees seed the search, and an error ends the search early.
func (s *search) survey() {
	const episodes, work = 48, 1_000_000
	stream, stop := random.New(0), s.Used+work
	size := len(graph.Sorted(append(s.World.Roots(), s.Model.Roots()...)...))
	steps := min(s.Steps, 500, 1+work/2/size)
	for episode := range episodes {
		state, starts := s.Reset.At(pick(stream, s.Reset.Draws, episode%2 == 0))
		if !starts {
			continue
		}
		policy := s.heldActions(stream, steps)
		if episode < min(2*len(s.Spec.Actions), episodes/3) {
			policy = s.axis(episode)
		}
		s.play(policy, state, steps)
		if s.parted != nil || s.Used >= stop || s.Spent() {
			return
		}
	}
}

type policy func(step int) (action []float64)

func (s *search) heldActions(stream *random.Stream, steps int) policy {
	hold := []int{1, 4, 15, 40, steps}[stream.Below(5)]
	marks := stream.Below(3) > 0
	var action []float64
	return func(step int) []float64 {
		if step%hold == 0 {
			action = s.action(stream, marks)
		}
		return action
	}
}

// axis returns the k-th policy that holds one component at an end, and the others nearest to 0.
func (s *search) axis(k int) policy {
	action := s.Spec.Idle()
	action[k/2] = []float64{s.Spec.Actions[k/2].High, s.Spec.Actions[k/2].Low}[k%2]
	return func(int) []float64 { return action }
}

// play follows a policy until the episode ends or the programs part.
func (s *search) play(act policy, state []float64, steps int) {
	for step := range steps {
		s.seen = append(s.seen, state)
		point := check.Point{State: state, Action: act(step)}
		out := s.Run(point)
		s.worst = max(s.worst, out.Match)
		if out.Match > check.Excused {
			s.parted = &point
		}
		if s.parted != nil || out.Ends {
			return
		}
		state = out.Next
	}
}

func (s *search) action(stream *random.Stream, marks bool) []float64 {
	return pick(stream, s.Inputs[len(s.State):][:len(s.Spec.Actions)], marks)
}

// pick draws some inputs: uniformly, or from the ends and middles of their ranges.
func pick(stream *random.Stream, inputs []solve.Input, marks bool) []float64 {
	return lists.Map(inputs, func(input solve.Input) float64 {
		r := input.Range
		switch {
		case input.Whole:
			return r.Lo + float64(stream.Below(int(r.Hi-r.Lo)+1))
		case marks || r.IsPoint():
			return []float64{r.Lo, r.Hi, r.Mid(), min(max(0, r.Lo), r.Hi)}[stream.Below(4)]
		}
		return stream.Uniform(r.Lo, r.Hi)
	})
}
