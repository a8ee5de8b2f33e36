package results

import (
	"strings"

	"github.com/ringfence/ringfence/sim"
)

// A Role is what a column of a log means.
type Role string

// The roles.
const (
	RoleState        Role = "state"
	RoleAction       Role = "action"
	RoleNextState    Role = "next_state"
	RoleReward       Role = "reward"
	RoleDone         Role = "done" // the episode ended, for whatever reason
	RoleTerminated   Role = "terminated"
	RoleTruncated    Role = "truncated"
	RoleEpisodeStart Role = "episode_start"
	RoleValid        Role = "valid" // the row is not padding
	RoleStep         Role = "step"  // a counter or a clock, which starts again with each episode
	RoleEpisode      Role = "episode"
	RoleEnv          Role = "env"    // which of several environments stepped side by side
	RoleIgnore       Role = "ignore" // it may look like a reward or an ending, and is neither
)

// Roles lists the roles that are read.
var Roles = [...]Role{
	RoleState, RoleAction, RoleNextState, RoleReward, RoleDone, RoleTerminated, RoleTruncated,
	RoleEpisodeStart, RoleValid, RoleStep, RoleEpisode, RoleEnv,
}

// LogLimit says what no log can tell.
const LogLimit = "unknown: play cost needs a simulator, and a log shows only the actions that were taken"

// A Log says how a log was understood.
type Log struct {
	Layout string `json:"layout"`
	// Unit is what a failure's Line counts, from 1: a "line" of text or a "row" of an array.
	Unit string `json:"unit"`
	// Columns lists, for each role, the columns, keys or arrays that were read.
	Columns map[Role][]string `json:"columns"`

	RewardCompared bool `json:"reward_compared"`
	// TerminationCompared means that the log tells a termination from a time limit. If it only has
	// done flags, a model still must not terminate where the episode went on.
	TerminationCompared bool `json:"termination_compared"`
	// UndecidedEndings counts the endings that were not compared, since they may be time limits.
	UndecidedEndings int `json:"undecided_endings"`
	// LastRows counts the steps whose next state was not logged. They are not among the transitions,
	// but their rewards and endings are compared, and can fail.
	LastRows int `json:"last_rows"`

	ActionBounds []sim.Range `json:"action_bounds,omitempty"` // to which the actions were scaled from [-1, 1]
	OneHot       bool        `json:"one_hot,omitempty"`       // one-hot vectors were read as their index
	// Decimals, if not 0, is the fewest decimal places that a column was rounded to. The
	// comparison allowed for that rounding.
	Decimals int `json:"decimals,omitempty"`

	// Resets counts the failures whose next state looks like an automatic reset, and ResetLines
	// holds the first of them.
	Resets     int   `json:"suspected_resets"`
	ResetLines []int `json:"suspected_reset_lines"`
}

// DescribeColumns lists the columns that were read, by role, with long vectors cut short.
func (l *Log) DescribeColumns() string {
	var groups []string
	for _, role := range Roles {
		if names := l.Columns[role]; len(names) > 4 {
			groups = append(groups, names[0]+" to "+names[len(names)-1])
		} else if names != nil {
			groups = append(groups, strings.Join(names, ", "))
		}
	}
	return strings.Join(groups, " | ")
}
