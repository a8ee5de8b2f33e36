package logs

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// aliases lists the plain names of each role, preferred first, in lower case and without punctuation.
var aliases = [roles][]string{
	state:      {"state", "states", "observation", "observations", "obs", "ob", "s", "o"},
	action:     {"action", "actions", "act", "acts", "a", "u"},
	reward:     {"reward", "rewards", "rew", "rews", "r"},
	done:       {"done", "dones", "terminal", "terminals", "islast", "isdone", "d"},
	terminated: {"terminated", "terminateds", "termination", "terminations", "isterminal", "term"},
	truncated: {"truncated", "truncateds", "truncation", "truncations", "timeout", "timeouts", "trunc",
		"timelimittruncated", "infotimelimittruncated", "infostimelimittruncated"},
	first: {"episodestart", "episodestarts", "isfirst"},
	step:  {"step", "stepindex", "stepidx", "stepid", "stepcount", "frameindex", "timestep", "t", "time"},
	episode: {"episode", "episodes", "episodeid", "episodeids", "episodeindex", "episodeidx", "episodenumber",
		"episodenum", "ep", "epid", "epsid", "trajectory", "trajectoryid", "traj", "trajid", "rollout"},
	env: {"envid", "envindex", "envidx", "env"},
}

// A name is a column's name taken apart: next_state_2 is the part "2" of the next "state".
type name struct {
	column     int
	head, part string
	next       bool
}

// key spells the name in one way: next.Reward, ('next', 'reward') and new_reward are next_reward.
func (n name) key() string {
	key := strings.TrimSuffix(n.head+"_"+n.part, "_")
	if n.next {
		return "next_" + key
	}
	return key
}

// index returns the number of a component, or −1.
func (n name) index() int {
	if i, err := strconv.Atoi(n.part); err == nil && i < math.MaxInt32 {
		return i
	}
	return -1
}

func lazyPattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var wordPattern = lazyPattern(`\p{Lu}+\p{Ll}*|\pL\p{Ll}*|\d+`)

// envelopes are keys that hold all the rest, as RLDS's steps does.
var envelopes = []string{"steps", "transition", "experience"}

func parseName(column int, text string) name {
	n := name{column: column, next: strings.Count(text, "'") == 1}
	var words []string
	for _, word := range wordPattern().FindAllString(text, -1) {
		word = strings.ToLower(word)
		if word == "new" || word == "prime" {
			word = "next"
		}
		word, next := strings.CutPrefix(word, "next")
		n.next = n.next || next
		if word != "" {
			words = append(words, word)
		}
	}
	if len(words) > 1 && slices.Contains(envelopes, words[0]) {
		words = words[1:]
	}
	if len(words) > 0 {
		n.head, n.part = words[0], strings.Join(words[1:], "_")
	}
	return n
}

// These patterns match the keys of columns that a gate must not overlook.
var (
	likeReward = lazyPattern(`reward|(^|_)(rews?|rwd|payoff)(_|$)`)
	likeEnding = lazyPattern(`(^|_)((is|not)?(dones?|terminals?|terminat[a-z]*)|trunc[a-z]*|timeouts?)(_|$)`)
	// maybeEnding counts only in a log that has no ending.
	maybeEnding = lazyPattern(`^(is_|episode_|game_)?(ends?|ended|finished|over|last|masks|discounts?|continues?|step_type)$`)
	// aside marks what cannot be the step's own reward or ending, when the log has those.
	aside = lazyPattern(`^(infos?|metadata|prev|previous|ep|episode)_|` +
		`(^|_)(total|sum|cum|cumulative|mean|avg|to_go|obs|observation)(_|$)`)
)

func (n name) likeOutcome() bool {
	return likeReward().MatchString(n.key()) || likeEnding().MatchString(n.key())
}

// findScalar returns the columns that have the first plain name of a role.
func findScalar(names []name, r role) []name {
	for _, alias := range aliases[r] {
		named := func(n name) bool { return !n.next && n.head+strings.ReplaceAll(n.part, "_", "") == alias }
		if found := filter(names, named); found != nil {
			return found
		}
	}
	return nil
}

// findVector returns the columns of the first vector with one of these names.
func findVector(names []name, heads []string, next bool) []name {
	for _, head := range heads {
		if found := family(names, head, next); found != nil {
			return found
		}
	}
	return nil
}

// findStates prefers columns that come with their next values.
func findStates(names []name) (states, nexts []name) {
	for _, alias := range aliases[state] {
		states, nexts = family(names, alias, false), family(names, alias, true)
		if states != nil && nexts != nil {
			return states, inOrderOf(states, nexts)
		}
		second := filter(names, func(n name) bool { return n.head == alias && n.part == "2" })
		if len(second) == 1 && len(states) == 1 && states[0].part == "" { // obs and obs2
			return states, []name{{column: second[0].column}}
		}
	}
	lone := findVector(names, aliases[state], false)
	nexts = findVector(names, append([]string{""}, aliases[state]...), true)
	if lone != nil && nexts != nil { // obs and next_state
		return lone, inOrderOf(lone, nexts)
	}
	if states, nexts = findPairs(names); len(states) > len(lone) {
		return states, nexts
	}
	return lone, nil
}

// findPairs returns the likes of x, v and next_x, next_v.
func findPairs(names []name) (states, nexts []name) {
	successors := map[string]int{}
	for _, n := range names {
		if n.next && !slices.Contains(aliases[action], n.head) && !n.likeOutcome() {
			successors[n.key()] = n.column
		}
	}
	for _, n := range names {
		if column, ok := successors["next_"+n.key()]; ok {
			states = append(states, name{column: n.column, part: n.key()})
			nexts = append(nexts, name{column: column, part: n.key()})
		}
	}
	return states, nexts
}

// inOrderOf sorts names by the order of their parts in a model.
func inOrderOf(model, names []name) []name {
	order := map[string]int{}
	for i, n := range model {
		order[n.part] = i
	}
	slices.SortStableFunc(names, func(a, b name) int { return order[a.part] - order[b.part] })
	return names
}

// family returns the columns of one vector: action, or else action_0 and so on, or else action_x
// and so on. Beside the first two, or beside actions, the likes of action_mask are something else.
func family(names []name, head string, next bool) []name {
	all := filter(names, func(n name) bool { return n.head == head && n.next == next })
	if whole := filter(all, func(n name) bool { return n.part == "" }); whole != nil {
		return whole
	}
	if numbered := filter(all, func(n name) bool { return n.index() >= 0 }); numbered != nil {
		slices.SortStableFunc(numbered, func(a, b name) int { return a.index() - b.index() })
		return numbered
	}
	if head != "" && slices.ContainsFunc(names, func(n name) bool { return n.key() == head+"s" }) {
		return nil
	}
	return all
}

func filter(names []name, keep func(name) bool) (kept []name) {
	for _, n := range names {
		if keep(n) {
			kept = append(kept, n)
		}
	}
	return kept
}
