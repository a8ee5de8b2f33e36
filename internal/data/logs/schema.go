package logs

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A role is what a column means.
type role int

const (
	state role = iota
	action
	next
	reward
	done // the episode ended, for whatever reason
	terminated
	truncated
	first // the row starts an episode
	episode
	env // which of several environments stepped side by side
	roles
)

var roleNames = [roles]string{"state", "action", "next_state", "reward", "done", "terminated", "truncated", "episode_start", "episode", "env"}

// aliases lists the names of each role, preferred first, in lower case and without punctuation.
var aliases = [roles][]string{
	state:      {"state", "states", "observation", "observations", "obs", "ob", "s", "o"},
	action:     {"action", "actions", "act", "acts", "a", "u"},
	reward:     {"reward", "rewards", "rew", "rews", "r"},
	done:       {"done", "dones", "terminal", "terminals", "islast", "isdone", "d"},
	terminated: {"terminated", "terminateds", "termination", "terminations", "isterminal", "term"},
	truncated:  {"truncated", "truncateds", "truncation", "truncations", "timeout", "timeouts", "trunc", "timelimittruncated"},
	first:      {"episodestart", "episodestarts", "isfirst"},
	episode: {"episode", "episodes", "episodeid", "episodeids", "episodeindex", "episodeidx", "episodenumber",
		"episodenum", "ep", "epid", "epsid", "trajectory", "trajectoryid", "traj", "trajid", "rollout"},
	env: {"envid", "envindex", "envidx", "env"},
}

// A schema says where each role lies in the file, and in a flat row of numbers.
type schema struct {
	names   []string     // of the file's columns, keys or arrays
	columns [roles][]int // into names, in the order of the components
	shape   [roles][]int // nil for a bare number
	// unsure marks a shape of (1) that comes from a name like action_0, or from an array's axis.
	// That is also how a discrete value is commonly stored.
	unsure [roles]bool
	offset [roles + 1]int
}

func (s *schema) has(r role) bool                    { return s.size(r) > 0 }
func (s *schema) size(r role) int                    { return s.offset[r+1] - s.offset[r] }
func (s *schema) width() int                         { return s.offset[roles] }
func (s *schema) of(row []float64, r role) []float64 { return row[s.offset[r]:s.offset[r+1]] }
func (s *schema) flag(row []float64, r role) bool    { return s.has(r) && row[s.offset[r]] != 0 }
func (s *schema) label(r role) string                { return fmt.Sprintf("%.40q", s.names[s.columns[r][0]]) }

// maxComponents bounds a state or an action. It is above a frame of Atari.
const maxComponents = 1 << 18

// measure lays out a flat row, given the shape of each role that has columns.
func (s *schema) measure(shapes [roles][]int) error {
	for r := range roles {
		size := min(len(s.columns[r]), 1)
		for _, n := range shapes[r] {
			size = min(size*min(n, maxComponents+1), maxComponents+1)
		}
		if len(s.columns[r]) > 0 && (size == 0 || size > maxComponents) {
			return fmt.Errorf("%s must have from 1 to %d components", s.label(r), maxComponents)
		}
		if r >= reward && size > 1 {
			return fmt.Errorf("%s must hold one value for each transition, not %d", s.label(r), size)
		}
		s.shape[r], s.offset[r+1] = shapes[r], s.offset[r]+size
	}
	if s.has(next) && s.size(next) != s.size(state) {
		return fmt.Errorf("%s has %d components, but %s has %d", s.label(state), s.size(state), s.label(next), s.size(next))
	}
	return nil
}

// A name is a column's name taken apart: next_state_2 is the part "2" of the next "state".
type name struct {
	column     int
	head, part string
	next       bool
}

func parseNames(columns []string) []name {
	word := regexp.MustCompile(`\p{Lu}+\p{Ll}*|\pL\p{Ll}*|\d+`)
	names := make([]name, len(columns))
	for i, text := range columns {
		n := name{column: i, next: strings.Contains(text, "'")}
		var words []string
		for _, w := range word.FindAllString(text, -1) {
			w = strings.ToLower(w)
			if rest, ok := strings.CutPrefix(w, "next"); ok {
				n.next, w = true, rest
			} else if w == "new" || w == "prime" {
				n.next, w = true, ""
			}
			if w != "" {
				words = append(words, w)
			}
		}
		if len(words) > 0 {
			n.head, n.part = words[0], strings.Join(words[1:], "_")
		}
		names[i] = n
	}
	return names
}

// newSchema finds the role of each column. Columns with none are ignored.
func newSchema(columns []string) (*schema, error) {
	s, names := &schema{names: columns}, parseNames(columns)
	states, nexts := findStates(names)
	var actions []name
	for _, alias := range aliases[action] {
		if actions = family(names, alias, false); actions != nil {
			break
		}
	}
	found := [roles][]name{state: states, action: actions, next: nexts}
	for r := reward; r < roles; r++ {
		for _, alias := range aliases[r] {
			if found[r] == nil {
				found[r] = filter(names, func(n name) bool {
					return !n.next && n.head+strings.ReplaceAll(n.part, "_", "") == alias &&
						!slices.ContainsFunc(states, func(m name) bool { return m.column == n.column })
				})
			}
		}
	}
	for r, members := range found {
		if members == nil && role(r) <= action {
			return nil, fmt.Errorf("no %s among %.200q; name it %s, or %[3]s_0, %[3]s_1 and so on",
				roleNames[r], strings.Join(columns, ", "), roleNames[r])
		}
		if err := s.assign(role(r), members); err != nil {
			return nil, err
		}
	}
	// Without this, a misspelt column would be ignored, and a component with it.
	for i, n := range nexts {
		if len(nexts) != len(states) || n.part != states[i].part {
			return nil, fmt.Errorf("the columns from %s on do not match those from %s on", s.label(next), s.label(state))
		}
	}
	return s, nil
}

func (s *schema) assign(r role, members []name) error {
	seen := map[string]bool{}
	for i, n := range members {
		if seen[n.part] || r >= reward && i > 0 {
			return fmt.Errorf("there are two columns like %.40q", s.names[n.column])
		}
		if at := index(n); at >= 0 && (at != index(members[0])+i || at > i+1) {
			return fmt.Errorf("the column before %.40q is missing", s.names[n.column])
		}
		seen[n.part] = true
		s.columns[r] = append(s.columns[r], n.column)
	}
	return nil
}

// findStates prefers columns that come with their next values.
func findStates(names []name) (states, nexts []name) {
	var lone []name
	for _, alias := range aliases[state] {
		states = family(names, alias, false)
		if nexts = family(names, alias, true); states != nil && nexts != nil {
			return states, matching(states, nexts)
		}
		if second := filter(names, func(n name) bool { return n.head == alias && n.part == "2" }); len(second) == 1 &&
			len(states) == 1 && states[0].part == "" { // obs and obs2
			return states, []name{{column: second[0].column}}
		}
		if lone == nil {
			lone = states
		}
	}
	for _, alias := range append([]string{""}, aliases[state]...) { // obs and next_state
		if nexts = family(names, alias, true); lone != nil && nexts != nil {
			return lone, matching(lone, nexts)
		}
	}
	states, nexts = nil, nil
	successor := map[name]int{}
	for _, n := range filter(names, func(n name) bool { return n.next && !slices.Contains(aliases[action], n.head) }) {
		successor[name{head: n.head, part: n.part}] = n.column
	}
	for _, n := range names { // x, v, next_x, next_v
		if column, ok := successor[name{head: n.head, part: n.part}]; ok && !n.next {
			part := n.head + "_" + n.part
			states, nexts = append(states, name{column: n.column, part: part}), append(nexts, name{column: column, part: part})
		}
	}
	if lone != nil && len(states) <= len(lone) {
		return lone, nil
	}
	return states, nexts
}

// matching puts nexts in the order of states.
func matching(states, nexts []name) []name {
	order := map[string]int{}
	for i, n := range states {
		order[n.part] = i
	}
	slices.SortStableFunc(nexts, func(a, b name) int { return order[a.part] - order[b.part] })
	return nexts
}

// family returns the columns of one vector: action, or else action_0 and so on, or else action_x
// and so on. Beside the first two, the likes of action_mask are something else.
func family(names []name, head string, next bool) []name {
	all := filter(names, func(n name) bool { return n.head == head && n.next == next })
	if whole := filter(all, func(n name) bool { return n.part == "" }); whole != nil {
		return whole
	}
	if numbered := filter(all, func(n name) bool { return index(n) >= 0 }); numbered != nil {
		slices.SortStableFunc(numbered, func(a, b name) int { return index(a) - index(b) })
		return numbered
	}
	return all
}

// index returns the number of a component, or −1.
func index(n name) int {
	if i, err := strconv.Atoi(n.part); err == nil && i < math.MaxInt32 {
		return i
	}
	return -1
}

func filter(names []name, keep func(name) bool) (kept []name) {
	for _, n := range names {
		if keep(n) {
			kept = append(kept, n)
		}
	}
	return kept
}
