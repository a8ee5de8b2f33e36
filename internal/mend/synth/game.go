package synth

import (
	"context"
	"fmt"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// listedExamples is how many states are shown with their legal actions.
const listedExamples = 8

const gameContract = `# Task
Model a game with these functions. Import nothing but the standard library.

    def initial_state():              # returns the state that the game starts in
    def legal_actions(state):         # returns a list of the moves of state["current_player"]
    def apply_action(state, action):  # returns the next state, and leaves this one as it is
    def is_terminal(state):           # returns whether the game is over
    def returns(state):               # returns a dictionary from each player to a number, at the end

A state is a dictionary, always of the shape of the first: %s
The players are %s. Where a transition shows a reward for each, they are in that order, and are the returns
if it is terminal. Legal actions are compared as sets, and only where the game is not over.`

const listingContract = `
Only some actions are legal in a state, and no other is ever taken. Define legal_actions(state) too, which lists them.`

// gameTask gives the game convention.
func (w writer) gameTask() string {
	start := lists.Map(w.spec.Start, func(component sim.Start) float64 { return component.Low })
	players := lists.Map(w.spec.Players, sim.Literal)
	return fmt.Sprintf(gameContract, w.spec.State.Format(start), strings.Join(players, " and "))
}

// listings returns the section that shows the legal actions of some training states, or nothing where all are legal.
func (l *Loop) listings(ctx context.Context) (string, error) {
	if l.World.Lister == nil {
		return "", nil
	}
	paths, err := rollout.Paths(ctx, l.World, l.Gate.Seed, min(l.Gate.Rollouts, listedExamples))
	if err != nil {
		return "", err
	}
	b := l.World.NewBatch(len(paths))
	for lane, path := range paths {
		b.SetState(lane, path.Before(lane*len(path.Actions)/len(paths)))
	}
	if err := rollout.List(ctx, l.World, b); err != nil {
		return "", err
	}
	lines := []string{"# Legal actions of the real environment"}
	for lane := range b.N {
		actions := lists.Map(b.Legal.Actions(lane), func(a int) string { return l.World.FormatAction([]float64{float64(a)}) })
		lines = append(lines, "state "+l.World.State.Format(b.State.Row(lane))+" -> ["+strings.Join(actions, ", ")+"]")
	}
	return strings.Join(lines, "\n"), nil
}
