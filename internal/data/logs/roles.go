package logs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/results"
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
	valid // the row is not padding
	step  // a counter or a clock, which starts again with each episode
	episode
	env // which of several environments stepped side by side
	roles
)

var roleNames [roles]results.Role = results.Roles

func (r role) isFlag() bool { return done <= r && r <= valid }

// An assignment gives columns their roles, each at most once.
type assignment struct {
	*schema
	free    []name
	settled [roles]bool
}

// newSchema finds the role of each column: by the user's word, then by the layout, then by its
// plain name. It refuses to leave out a column that looks like a reward or an ending.
func newSchema(columns []string, o Options) (*schema, error) {
	a := assignment{schema: &schema{names: columns}, free: parseNames(columns, o.Columns[results.RoleIgnore])}
	var err error
	if a.layout, err = chooseLayout(o.Layout, a.free); err != nil {
		return nil, err
	}
	a.mayScale = matches(a.free, a.layout.mayScale) != nil
	if err := a.assignMapped(o.Columns); err != nil {
		return nil, err
	}
	if err := a.assignNamed(o); err != nil {
		return nil, err
	}
	for _, r := range []role{state, action} {
		if a.columns[r] == nil {
			return nil, fmt.Errorf("no %s among %.200q, which fit no known layout; name it %[1]s, or give --columns %[1]s=NAME",
				roleNames[r], strings.Join(columns, ", "))
		}
	}
	for _, n := range a.free {
		if err := a.checkUnread(n, columns[n.column]); err != nil {
			return nil, err
		}
	}
	return a.schema, a.checkTense()
}

func (a *assignment) assignMapped(mapped map[results.Role][]string) error {
	for _, given := range slices.Sorted(maps.Keys(mapped)) {
		r := role(slices.Index(roleNames[:], given))
		if r < 0 && given != results.RoleIgnore {
			return source.Unknown("role", given, append(roleNames[:], results.RoleIgnore))
		}
		var members []name
		for _, text := range mapped[given] {
			found := a.called(text)
			if found == nil && r >= 0 {
				return source.Unknown("column", text, a.names)
			}
			members = append(members, found...)
		}
		if r < 0 {
			a.ignored = mapped[given]
			a.drop(members)
		} else if err := a.assign(r, members); err != nil {
			return err
		}
	}
	return nil
}

// called returns the free column with this name, or else those below it, such as text.x and text_0.
func (a *assignment) called(text string) []name {
	if exact := filter(a.free, func(n name) bool { return a.names[n.column] == text }); exact != nil {
		return exact
	}
	return filter(a.free, func(n name) bool { return below(a.names[n.column], text) })
}

func below(column, parent string) bool {
	rest, ok := strings.CutPrefix(column, parent)
	return ok && (rest == "" || strings.ContainsAny(rest[:1], "._/[ 0123456789"))
}

func isBelowAny(column string, parents []string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool { return below(column, parent) })
}

func (a *assignment) assignNamed(o Options) error {
	for r := range roles {
		if found := matches(a.free, a.layout.roles[r]); found != nil {
			if err := a.assign(r, found); err != nil {
				return err
			}
		}
	}
	a.drop(matches(a.free, a.layout.unread))
	if err := a.assignVectors(o); err != nil {
		return err
	}
	for r := reward; r < roles; r++ {
		if r == step && a.columns[next] != nil { // next states show by themselves where episodes part
			continue
		}
		if err := a.assign(r, findScalar(a.free, r)); err != nil {
			return err
		}
	}
	return nil
}

func (a *assignment) assignVectors(o Options) error {
	states, nexts := findStates(a.free)
	if a.settled[state] {
		states, nexts = nil, findVector(a.free, aliases[state], true)
	} else if a.settled[next] {
		nexts = nil
	}
	if o.World != nil {
		states, nexts = inWorldOrder(states, nexts, o.World.Names)
		if !o.World.State.IsLeaf() { // its keys count even if STATE gives other names
			states, nexts = inWorldOrder(states, nexts, o.World.State.Names())
		}
	}
	found := [...][]name{state: states, action: findVector(a.free, aliases[action], false), next: nexts}
	for r, members := range found {
		if err := a.checkParts(members); err != nil && !a.settled[r] {
			return err
		}
		if err := a.assign(role(r), members); err != nil {
			return err
		}
	}
	// Without this, a misspelt column would be ignored, and a component with it.
	samePart := func(a, b name) bool { return a.part == b.part }
	if states != nil && nexts != nil && !slices.EqualFunc(states, nexts, samePart) {
		return fmt.Errorf("the columns from %s on do not match those from %s on", a.label(next), a.label(state))
	}
	a.firstAndSecond = len(states) == 2 && states[0].index() == 1 && a.columns[next] == nil
	a.unsortedKeys = o.World == nil && len(states) > 1 && states[0].index() < 0 &&
		strings.ContainsAny(a.names[states[0].column], "./") &&
		!slices.IsSortedFunc(states, func(a, b name) int { return strings.Compare(a.part, b.part) })
	return nil
}

// inWorldOrder sorts the columns of a state, if they are named as the world names its components.
// One column may hold several: pos has pos_0 and pos_1.
func inWorldOrder(states, nexts []name, components []string) (_, _ []name) {
	var order []name
	for _, component := range components {
		part := parseName(0, component).key()
		for !slices.ContainsFunc(states, func(n name) bool { return n.part == part }) {
			end := strings.LastIndexByte(part, '_')
			if end < 0 {
				return states, nexts
			}
			part = part[:end]
		}
		order = append(order, name{part: part})
	}
	return inOrderOf(order, states), inOrderOf(order, nexts)
}

func (a *assignment) checkParts(members []name) error {
	seen := map[string]bool{}
	for i, n := range members {
		if seen[n.part] {
			return a.twice(n)
		}
		if at := n.index(); at >= 0 && (at != members[0].index()+i || at > i+1) {
			return fmt.Errorf("the column before %.40q is missing", a.names[n.column])
		}
		seen[n.part] = true
	}
	return nil
}

func (a *assignment) twice(n name) error {
	return fmt.Errorf("there are two columns like %.40q", a.names[n.column])
}

// assign gives a role its columns, unless it is settled.
func (a *assignment) assign(r role, members []name) error {
	if a.settled[r] {
		return nil
	}
	if r >= reward && len(members) > 1 {
		return a.twice(members[1])
	}
	for _, n := range members {
		a.columns[r] = append(a.columns[r], n.column)
	}
	a.settled[r] = true
	a.drop(members)
	return nil
}

func (a *assignment) drop(members []name) {
	taken := map[int]bool{}
	for _, n := range members {
		taken[n.column] = true
	}
	a.free = filter(a.free, func(n name) bool { return !taken[n.column] })
}

// checkUnread refuses a column with no role, if a gate without it might miss an error.
func (s *schema) checkUnread(n name, text string) error {
	key := n.key()
	hasEnding := s.columns[done] != nil || s.columns[terminated] != nil
	var what, mapping string
	switch isAside := aside().MatchString(key); {
	case isBelowAny(text, s.ignored):
		return nil
	case likeReward().MatchString(key) && (s.columns[reward] == nil || !isAside):
		what, mapping = "a reward", "reward"
	case likeEnding().MatchString(key) && (!hasEnding || !isAside), !hasEnding && maybeEnding().MatchString(key):
		what, mapping = "an ending", "terminated, truncated, done"
	default:
		return nil
	}
	return fmt.Errorf("%.40q looks like %s, and the %s layout does not read it; "+
		"give --columns ROLE=%.40[1]s, with %[4]s or ignore as the role", text, what, s.layout.name, mapping)
}
