package check

import (
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/tape"
)

// Legal actions are folded into the transitions, so that no other part of a proof knows of them.
// An illegal action ends the episode, and the model is taken to be right about it. Under a legal one,
// a model that is wrong about the legal actions or the second reward is taken to raise.

// restrictWorld changes the world's program, and keeps its listing for [System.Legal].
func (s *System) restrictWorld(world *graph.Program, action *graph.Node) {
	if world.Legal == nil {
		return
	}
	s.listing, s.listingTape = world.Legal, tape.New(world.Legal.Allowed...)
	s.isLegal = s.Bool(false)
	for a, allowed := range world.Legal.Allowed {
		s.isLegal = s.Any(s.isLegal, s.All(allowed, s.Apply(graph.Equal, action, s.Const(float64(a)))))
	}
	world.Raises = s.whereLegal(world.Raises)
	world.Done = s.Any(world.Done, s.Not(s.isLegal))
	unlisted := world.Legal.Stray
	for _, raise := range world.Legal.Raises {
		unlisted = s.Any(unlisted, raise.When)
	}
	world.Raises = append(world.Raises, graph.Raise{When: unlisted, Escape: true})
}

// restrictModel changes a model's program, to go with the restricted world.
func (s *System) restrictModel(model, world *graph.Program) *graph.Program {
	if world.Legal == nil {
		return model
	}
	model.Raises = model.AllRaises()
	wrong := func(when *graph.Node) { model.Raises = append(model.Raises, graph.Raise{When: when}) }
	if got, want := model.Legal, world.Legal; got != nil {
		differs := s.Any(got.Stray, s.differ(got.Mover, want.Mover))
		for a := range want.Allowed {
			differs = s.Any(differs, s.differ(got.Allowed[a], want.Allowed[a]))
		}
		wrong(differs)
	}
	if world.SecondReward != nil && model.SecondReward == nil { // every transition raises
		wrong(s.Bool(true))
	} else if world.SecondReward != nil {
		wrong(s.differ(model.SecondReward, world.SecondReward))
	}
	model.Raises = s.whereLegal(model.Raises)
	either := func(got, want *graph.Node) *graph.Node { return s.Apply(graph.Select, s.isLegal, got, want) }
	for j := range model.Next {
		model.Next[j] = either(model.Next[j], world.Next[j])
	}
	model.Reward, model.Done = either(model.Reward, world.Reward), s.Any(model.Done, s.Not(s.isLegal))
	return model
}

func (s *System) differ(x, y *graph.Node) *graph.Node {
	switch {
	case x == y:
		return s.Bool(false)
	case x.Op.IsCondition():
		return s.Any(s.All(x, s.Not(y)), s.All(y, s.Not(x)))
	}
	return s.Not(s.Apply(graph.Equal, x, y))
}

func (s *System) whereLegal(raises []graph.Raise) []graph.Raise {
	raises = slices.Clone(raises)
	for i := range raises {
		raises[i].When = s.All(s.isLegal, raises[i].When)
	}
	return raises
}

// Legal returns those of the actions that need a run in a state: the legal ones. If there are none it
// returns one other, since any run shows whether the world's listing itself failed.
func (s *System) Legal(state []float64, actions [][]float64) [][]float64 {
	if s.listing == nil {
		return actions
	}
	s.listingTape.Run(state)
	s.Used += len(s.listingTape.Nodes)/2 + len(actions)
	isLegal := func(action []float64) bool { return s.listingTape.Holds(s.listing.Allowed[int(action[0])]) }
	legal := lists.Keep(actions, isLegal)
	if len(legal) == 0 {
		return actions[:1]
	}
	return legal
}
