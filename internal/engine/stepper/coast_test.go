package stepper

import (
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/sim"
)

const placing = `
def initial_state(): return {"board": [0] * 12, "current_player": 1}
def legal_actions(state): return [i for i in range(12) if state["board"][i] == 0]
def apply_action(state, action):
    board = list(state["board"])
    board[action] = state["current_player"]
    return {"board": board, "current_player": 3 - state["current_player"]}
def is_terminal(state): return state["board"][:2] == [2, 2] or all(state["board"])
def get_rewards(state): return {1: 0.0, 2: float(is_terminal(state))}
`

func TestCoastingMakesTheQuietMovesOfAPlayout(t *testing.T) {
	for name, edit := range map[string][2]string{
		"plain":                  {},
		"an ending by a sum":     {`all(state["board"])`, `sum(state["board"]) > 12`},
		"an ending by the moves": {`all(state["board"])`, `not legal_actions(state)`},
		"a reward on the way":    {"1: 0.0", `1: float(state["board"][3] == 2)`},
		"a move that raises":     {"    return {\"board\": board", "    assert board[4] + board[5] != 3\n    return {\"board\": board"},
		"an ending that raises":  {`all(state["board"])`, `{0: False, 1: False}[state["board"][2]] or all(state["board"])`},
		"a list that raises":     {`[i] == 0]`, `[i] == 0 * {0: 0, 1: 0}[state["board"][7]]]`},
		"no move":                {`[i] == 0]`, `[i] == 0 and state["board"][7] != 1]`},
	} {
		t.Run(name, func(t *testing.T) {
			text := strings.Replace(placing, edit[0], edit[1], 1)
			spec, _, p, err := compile.Pair(source.File{Text: placing}, source.File{Text: text})
			if err != nil {
				t.Fatal(err)
			}
			m, b, made := models(p)["portable"], spec.NewBatch(1), 0
			start := sim.State{X: append(make([]float64, 12), 1)}
			for seed := range uint64(100) {
				most, dice := int(seed%13), sim.DiceOf(sim.NoiseOf(seed))
				b.SetState(0, start)
				want, wantDice := quietMoves(t, m, b, dice, most)
				wantState := b.State.Row(0)
				b.SetState(0, start)
				got := m.Coast(b, 0, &dice, most, nil)
				if len(got) > len(want) || !slices.Equal(got, want[:len(got)]) {
					t.Fatalf("seed %d: it made the moves %v, and the quiet ones are %v", seed, got, want)
				}
				if made += len(got); len(got) == len(want) && (dice != wantDice || !slices.Equal(b.State.Row(0), wantState)) {
					t.Fatalf("seed %d: it ends at %v with the dice %v, want %v with %v", seed, b.State.Row(0), dice, wantState, wantDice)
				}
			}
			if made < 200 {
				t.Errorf("it made only %d moves", made)
			}
		})
	}
}

// quietMoves is [Model.Coast] by lists and steps.
func quietMoves(t *testing.T, m *Model, b *sim.Batch, dice sim.Dice, most int) (actions []int32, left sim.Dice) {
	t.Helper()
	for range most {
		if m.traits.Lister.List(t.Context(), b) != nil || b.Fault[0] != nil || b.Legal.Count(0) == 0 {
			break
		}
		rolled := dice
		action := b.Legal.Nth(0, rolled.Below(b.Legal.Count(0)))
		b.Action[0][0] = float64(action)
		if m.Step(t.Context(), b) != nil || b.Fault[0] != nil || b.Ended(0) || b.Reward[0] != 0 || b.SecondReward[0] != 0 {
			break
		}
		b.Advance()
		actions, dice = append(actions, int32(action)), rolled
	}
	return actions, dice
}
