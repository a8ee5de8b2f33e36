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
	"initial_state", "apply_action", "is_terminal", "returns",
}

// EntryPoints are the functions that a convention calls, or that may stand behind one of those.
var EntryPoints = []string{"step", "reward", "terminal", "transition", "reward_func", "set_state", "__init__", "<lambda>"}
