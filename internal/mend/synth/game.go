package synth

import (
	"context"
	"fmt"
	"strings"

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
	var start []float64
	for _, component := range w.spec.Start {
		start = append(start, component.Low)
	}
	var players []string
	for _, player := range w.spec.Players {
		players = append(players, sim.Literal(player))
	}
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
	var from []sim.State
	for i, path := range paths {
		from = append(from, path.Before(i*len(path.Actions)/len(paths)))
	}
	b := l.World.NewBatch(len(from))
	for lane, state := range from {
		b.SetState(lane, state)
	}
	if err := rollout.List(ctx, l.World, b); err != nil {
		return "", err
	}
	lines := []string{"# Legal actions of the real environment"}
	for lane, state := range from {
		var actions []string
		for _, action := range b.Legal.Actions(lane) {
			actions = append(actions, l.World.FormatAction([]float64{float64(action)}))
		}
		lines = append(lines, fmt.Sprintf("state %s -> [%s]", l.World.State.Format(state.X), strings.Join(actions, ", ")))
	}
	return strings.Join(lines, "\n"), nil
}
