package ringfence_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/results"
)

// editedGame returns the text of one of the test games, with each old text replaced by the new.
func editedGame(t *testing.T, name string, oldNew ...string) string {
	t.Helper()
	text := string(must(os.ReadFile("internal/cli/testdata/cases/games/" + name + ".py"))(t))
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(text, oldNew[i]) {
			t.Fatalf("%s has no %q", name, oldNew[i])
		}
		text = strings.Replace(text, oldNew[i], oldNew[i+1], 1)
	}
	return text
}

func openGameText(t *testing.T, text string, engine ringfence.Engine) (*ringfence.World, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "game.py")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	w, err := ringfence.OpenWorld(t.Context(), path, ringfence.LoadOptions{Engine: engine})
	if err == nil {
		t.Cleanup(func() { _ = w.Close() })
	}
	return w, err
}

func TestGamesMeanTheSameOnBothEngines(t *testing.T) {
	const moves = "[] if is_terminal(state) else [i for i, cell in enumerate(state[\"board\"]) if cell == 0]"
	const free = `(i for i in range(9) if state["board"][i] == 0)`
	for _, c := range []struct {
		name, game, old, new string
		kind                 results.Kind // of every failure; none if empty
	}{
		{"symbols and strings", "spiel", "", "", ""},
		{"tuples", "nim", "", "", ""},
		{"rows", "connect_four", "", "", ""},
		{"sorted", "tictactoe", moves, "sorted([*" + free + "], reverse=True)", ""},
		{"generator", "tictactoe", moves, free, ""},
		{"set", "tictactoe", moves, "set" + free, ""},
		{"repeats", "tictactoe", moves, "list" + free + " + list" + free, ""},
		{"filtered", "tictactoe", moves, "[a - 1 for a in [i + 1 for i in " + free + "] if a > 0]", ""},
		{"by position", "tictactoe", moves, "list" + free + "[1:]", results.Legal},
		{"by length", "tictactoe", moves, "list" + free + " if len(list" + free + ") != 3 else []", results.Legal},
		{"a move too many", "tictactoe", "if cell == 0]", "if cell == 0 or i == 4]", results.Legal},
		{"a stray move", "tictactoe", "if cell == 0]", "if cell == 0] + [99]", results.Legal},
		{"another type", "nim", "[(heap, n) for", "[(heap, n, 0) for", results.Legal},
		{"a listing that raises", "tictactoe", "if cell == 0]", "if 1 // (2 - cell) == 0]", results.Crash},
		{"a strange square", "tictactoe", "if cell == 0]", "if {0: 1, 1: 0}[cell]]", results.Crash},
		{"a checked move", "tictactoe", "    board = list(", "    assert action in legal_actions(state)\n    board = list(", ""},
		{"the mover", "spiel", `MARKS.index(state["turn"])`, `MARKS.index("x")`, results.Legal},
		{"the second reward", "spiel", "[1.0, -1.0]", "[1.0, 0.0]", results.Reward},
		{"a strange symbol", "connect_four", `"O" if state`, `"o" if state`, results.Crash},
		{"a wrong symbol", "connect_four", `[action] = state["current_player"]`, `[action] = "X"`, results.Dynamics},
	} {
		t.Run(c.name, func(t *testing.T) {
			var compiled results.Gate
			for _, engine := range []ringfence.Engine{ringfence.Portable, ringfence.CPython} {
				if engine == ringfence.CPython {
					testenv.Python(t)
				}
				if c.game == "spiel" {
					testenv.Python(t) // for the trial games that look for hidden information
				}
				w := must(openGameText(t, editedGame(t, c.game), engine))(t)
				m := must(w.ParseModel(t.Context(), ringfence.Source{Name: "m.py", Text: editedGame(t, c.game, c.old, c.new)}))(t)
				defer m.Close()
				g := must(ringfence.Gate(t.Context(), w, m, ringfence.GateOptions{Rollouts: 24, CountsOnly: true}))(t).Gate
				if w.Engine == ringfence.CPython || g.Passed != (c.kind == "") || g.Kinds[c.kind] != g.Failures {
					t.Errorf("%s, in a world on %s: %v, want only %q", engine, w.Engine, g.Kinds, c.kind)
				}
				if engine == ringfence.Portable {
					compiled = g
				} else if g.Failures != compiled.Failures {
					t.Errorf("%d failures in CPython, and %d compiled", g.Failures, compiled.Failures)
				}
			}
		})
	}
}

func TestNumpyBoardsCompileAsTheyRun(t *testing.T) {
	testenv.Python(t, "numpy")
	const game = `
import numpy as np
def initial_state(): return {"board": np.zeros((3, 4), dtype=np.int8), "last": None, "current_player": 1}
def legal_actions(state):
    free = state["board"] == 0
    return %s
def apply_action(state, action):
    board = state["board"].copy()
    board[action] = state["current_player"]
    return {"board": board, "last": action, "current_player": 3 - state["current_player"]}
def is_terminal(state): return legal_actions(state)[:] == [] or np.trace(state["board"]) == 6
def returns(state): return {1: float(state["last"] == (0, 0)), 2: 0.0}
`
	const slow = `[rc for rc in np.ndindex(3, 4) if free[rc]]`
	w := must(openGameText(t, fmt.Sprintf(game, slow), ""))(t)
	for moves, compiles := range map[string]bool{
		`list(zip(*np.where(free)))`:                                            true,
		`list(map(tuple, np.argwhere(free).tolist()))`:                          true,
		`[divmod(i, 4) for i in range(12) if i in np.flatnonzero(free)]`:        true,
		`[(r, c) for r, c in np.argwhere(free) if len(free.nonzero()[0]) > 0]`:  true,
		`[(r, c) for r, c in np.argwhere(free) if (r, 9) in np.argwhere(free)]`: false,
		`[divmod(i - 1, 4) for i in np.flatnonzero(free) + 1]`:                  false,
	} {
		m := must(w.ParseModel(t.Context(), ringfence.Source{Name: "m.py", Text: fmt.Sprintf(game, moves)}))(t)
		g := must(ringfence.Gate(t.Context(), w, m, ringfence.GateOptions{Rollouts: 16, CountsOnly: true}))(t)
		if !g.Passed || compiles != (m.Engine != ringfence.CPython) {
			t.Errorf("%s on %s: %v", moves, m.Engine, g.Kinds)
		}
		_ = m.Close()
	}
}

func TestAWordThatTrialGamesMissIsKnown(t *testing.T) {
	testenv.Python(t)
	w := must(openGameText(t, `exec("")
def initial_state(): return {"run": 0, "result": None, "current_player": 0}
def legal_actions(state): return [0, 1]
def apply_action(state, stop):
    return {"run": state["run"] + 1, "result": "lost" if stop else "won" if state["run"] == 40 else None, "current_player": 0}
def is_terminal(state): return state["result"] is not None
def returns(state): return [state["result"] == "won"]
`, ""))(t)
	if got := fmt.Sprint(w.Spec.State.Parts[1].Symbols); !strings.Contains(got, "won") {
		t.Errorf("the results are %s", got)
	}
}

func TestGamesBeyondTheConventionAreRefused(t *testing.T) {
	testenv.Python(t)
	for want, text := range map[string]string{
		"perfect information": editedGame(t, "spiel", "copy.deepcopy(state)]", `{"turn": state["turn"]}]`),
		"chance nodes":        editedGame(t, "tictactoe", `3 - state["current_player"]`, "-1"),
		"3 players":           editedGame(t, "tictactoe", "in (1, 2)}", "in (1, 2, 3)}"),
		"keep its shape":      editedGame(t, "tictactoe", `{"board": board,`, `{"board": board + [1],`),
		"not all strings": editedGame(t, "tictactoe", `"current_player": 1}`, `"current_player": 1, "walls": {(0, 0): 1}}`,
			`{"board": board,`, `{**state, "board": board,`),
		"keep the keys":      editedGame(t, "tictactoe", `"current_player": 1}`, `"current_player": 1, "winner": None}`) + "\nexec('')",
		"a game defines":     editedGame(t, "tictactoe", "def returns", "def payoffs"),
		"no legal action":    editedGame(t, "tictactoe", "if cell == 0]", "if cell == 0 and i < 2]"),
		"ACTIONS must cover": editedGame(t, "tictactoe") + "\nACTIONS = 8\n",
	} {
		if _, err := openGameText(t, text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestArmyHasItsPublishedRarities(t *testing.T) {
	for limit, published := range map[int]float64{25: 0.3367, 50: 0.153, 100: 0.0253, 140: 0.0067} {
		w := must(ringfence.OpenWorld(t.Context(), fmt.Sprint("army:cap=", limit), ringfence.LoadOptions{}))(t)
		m := must(w.OpenModel(t.Context(), "blind"))(t)
		g := must(ringfence.Gate(t.Context(), w, m, ringfence.GateOptions{Rollouts: 3000, CountsOnly: true}))(t)
		// Both figures are shares of 3,000 games, so this allows three deviations of their difference.
		if gap := g.Rarity.Value - published; gap*gap > 9*2*published*(1-published)/3000 {
			t.Errorf("cap %d: rarity %v, published %v", limit, g.Rarity.Value, published)
		}
	}
}

func TestGamesCorpusCompilesAndGates(t *testing.T) {
	f := must(os.Open(testenv.Shared(t, "corpus/games.jsonl")))(t)
	defer f.Close()
	w := must(ringfence.OpenWorld(t.Context(), "army:mode=blind", ringfence.LoadOptions{}))(t)
	for i, lines := 0, json.NewDecoder(f); lines.More(); i++ {
		var program struct {
			ID, Code string
			Right    bool `json:"plays_blind_rules"`
		}
		if err := lines.Decode(&program); err != nil {
			t.Fatal(err)
		}
		if !testenv.Sweeps() && i%26 != 2 {
			continue
		}
		m := must(w.ParseModel(t.Context(), ringfence.Source{Name: "game.py", Text: program.Code}))(t)
		g := must(ringfence.Gate(t.Context(), w, m, ringfence.GateOptions{CountsOnly: true}))(t)
		if m.Engine == ringfence.CPython || g.Passed != program.Right {
			t.Errorf("%s on %s: %v; its rules are right: %v", program.ID, m.Engine, g.Kinds, program.Right)
		}
		_ = m.Close()
	}
}
