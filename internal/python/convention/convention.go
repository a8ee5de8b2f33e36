// Package convention holds the names by which both engines recognise a model's functions.
// The patterns are also valid in Python, to which they are sent.
package convention

import "regexp"

// Ending matches the name of a function that says whether an episode is over.
var Ending = regexp.MustCompile(`(?i)^_*(` +
	`((is|has|check|get|compute)_?)?((episode|game)_?)?(is_)?` +
	`(terminal|terminated|terminates|termination|done|finished|ended)(_?(func|function|fn|condition|check))?` +
	`|((is|check)_?)?(is|episode|game)_?(is_)?over` +
	`|(is|check)_?((terminal|final|end)_?state|(episode_?)?end)` +
	`|should_?(terminate|end))$`)

// State matches the name of a parameter that is a whole state.
var State = regexp.MustCompile(`^(next_?|new_|n)?(s|st|state|obs|observation)(_next|_prime|2)?$`)

// Functions are the globals that some convention calls, endings apart. The Python package takes
// these from a live object.
var Functions = []string{
	"step", "reward", "terminal", "transition", "reward_func", "step_batch", "legal_actions",
	"initial_state", "apply_action", "is_terminal", "returns", "get_initial_state", "new_initial_state", "get_legal_actions",
	"get_current_player", "current_player", "get_returns", "get_rewards", "rewards", "get_observations",
}

// EntryPoints are the functions that a convention calls, or that may stand behind one of those.
var EntryPoints = []string{"step", "reward", "terminal", "transition", "reward_func", "set_state", "__init__", "<lambda>"}

// Game gives, for each part of a game, the names that its function may have, the preferred one first.
var Game = map[string][]string{
	"start":   {"initial_state", "get_initial_state", "new_initial_state"},
	"legal":   {"legal_actions", "get_legal_actions"},
	"apply":   {"apply_action"},
	"mover":   {"get_current_player", "current_player"}, // by default, the state's "current_player"
	"over":    {"is_terminal"},                          // by default, the mover is TerminalPlayer
	"returns": {"returns", "get_returns"},               // paid when the game ends
	"rewards": {"get_rewards", "rewards"},               // paid after each move, where there are no returns
	"views":   {"get_observations"},
}

// TerminalPlayer is OpenSpiel's mover of a game that has ended.
const TerminalPlayer = -4

// NotAGame is the error for a file that lacks a part of a game.
const NotAGame = "a game defines legal_actions, apply_action, is_terminal and returns, and as a world also initial_state"
