package logs

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
)

// A layout is one library's way to store transitions. It names columns by patterns, which match
// [name.key]: alternatives are parted by |, and * is any text. A role that it leaves out is found
// by its plain name.
type layout struct {
	name   string
	marks  []string // it fits a log that has all of these columns
	next   presence // of next states
	roles  map[role]string
	unread string // columns that look like a role, and are something else

	finalRow  bool   // an episode's last row holds its final observation, with the flags of the ending
	arrival   []role // stored with the state that the step led to
	exclusive bool   // a time limit hides a termination in the same step
	oneHot    bool   // discrete values may be one-hot vectors
	// replayBuffer marks a ring of (rows, environments) with pos and full. Its continuous actions
	// are scaled to [-1, 1], and its time limits may never have been recorded.
	replayBuffer bool
	mayScale     string // a column which shows that the actions may have been scaled
	hint         string // what to do if a state is not numbers
}

type presence int

const (
	either presence = iota
	present
	absent
)

// Arrays with plain names may be cut from a Stable-Baselines3 buffer.
var plain = &layout{name: "plain", mayScale: "dones"}

var layouts = []*layout{
	plain,
	{ // README.md of google-research/rlds
		name: "rlds", next: absent, finalRow: true, unread: "discount",
		marks: []string{"is_first|is_last", "is_first|is_terminal", "is_last|is_terminal"},
	},
	// Dreamer's episodes have the names of RLDS, so only the user can choose these two.
	{name: "dreamer", finalRow: true, oneHot: true, unread: "discount", arrival: []role{action, reward}},
	{name: "dreamerv3", finalRow: true, oneHot: true, unread: "discount", arrival: []role{reward}},
	{ // the TorchRL Episode Data format; the flags at the root describe the step before
		name: "torchrl", next: present, oneHot: true,
		marks: []string{"next_reward", "next_done|next_terminated"},
		roles: map[role]string{
			reward: "next_reward", done: "next_done", terminated: "next_terminated", truncated: "next_truncated",
			episode: "collector_traj_ids|traj_ids", valid: "collector_mask",
		},
		unread: "reward|done|terminated|truncated|*episode_reward|*step_count|*is_init|*pixels|*state_value|*action_value",
	},
	{ // the features of a LeRobotDataset
		name: "lerobot", next: absent,
		marks: []string{"observation_*", "episode_index", "frame_index|next_reward|next_done"},
		roles: map[role]string{
			reward: "next_reward", done: "next_done", terminated: "next_terminated", truncated: "next_truncated",
		},
		unread: "observation_image*|next_success",
	},
	{ // d4rl/offline_env.py
		name: "d4rl", exclusive: true,
		marks: []string{"observations*", "actions", "terminals", "timeouts"},
		roles: map[role]string{terminated: "terminals"},
	},
	{ // d3rlpy/dataset/io.py
		name: "d3rlpy", exclusive: true,
		marks: []string{"observations*", "actions", "terminals", "episode_terminals"},
		roles: map[role]string{terminated: "terminals", done: "episode_terminals"},
	},
	{ // minari.EpisodeData
		name:  "minari",
		marks: []string{"observations*", "actions*", "rewards", "terminations", "truncations"},
	},
	{ // SampleBatch, and SCHEMA in rllib/offline; its new_obs has the key next_obs
		name: "rllib", mayScale: "action_dist_inputs|action_logp",
		marks:  []string{"obs*", "next_obs*", "actions*", "eps_id|terminateds|unroll_id|agent_index"},
		unread: "prev_*|action_prob|action_logp|action_dist_inputs|state_in*|state_out*",
		hint:   "RLlib pickles the columns that it compresses, so write the log with output_compress_columns=[]",
	},
	{ // ReplayBuffer.save in mbrl/util/replay_buffer.py
		name:  "mbrl-lib",
		marks: []string{"obs", "next_obs", "action", "trajectory_indices"},
	},
	{ // ReplayBuffer in stable_baselines3/common/buffers.py
		name: "stable-baselines3", replayBuffer: true,
		marks:  []string{"observations*", "actions", "dones", "timeouts|full"},
		unread: "observation_space|obs_shape|action_space|action_dim|handle_timeout_termination",
	},
}

// Layouts lists the names of the known layouts.
func Layouts() []string { return lists.Map(layouts, func(l *layout) string { return l.name }) }

// chooseLayout returns the layout that is asked for, or else the only one that fits, or else plain.
func chooseLayout(asked string, names []name) (*layout, error) {
	if asked != "" {
		if i := slices.Index(Layouts(), asked); i >= 0 {
			return layouts[i], nil
		}
		return nil, source.Unknown("layout", asked, Layouts())
	}
	next := absent
	if _, nexts := findStates(names); nexts != nil {
		next = present
	}
	lacks := func(mark string) bool { return matches(names, mark) == nil }
	chosen := plain
	for _, l := range layouts {
		if l.marks == nil || l.next != either && l.next != next || slices.ContainsFunc(l.marks, lacks) {
			continue
		}
		if chosen != plain {
			return nil, fmt.Errorf("the columns fit both %s and %s; choose with --layout, and map roles with --columns",
				chosen.name, l.name)
		}
		chosen = l
	}
	return chosen, nil
}

// matches returns the names that fit a pattern.
func matches(names []name, pattern string) []name {
	alternatives := strings.Split(pattern, "|")
	return filter(names, func(n name) bool {
		return slices.ContainsFunc(alternatives, func(alternative string) bool {
			ok, _ := path.Match(alternative, n.key()) // the table's patterns are well formed
			return ok && alternative != ""
		})
	})
}
