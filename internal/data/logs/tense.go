package logs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
)

// Logs tell a state from the next in many ways. The groups of a pattern are the name without its tense, and its component.
var (
	stateWord = `(` + strings.Join(aliases[state], "|") + `)`
	component = `([^\pL].*|)$`

	current     = lazyPattern(`(?i)^(?:current|curr?)[ _-]?` + stateWord + component)
	later       = lazyPattern(`(?i)^` + stateWord + `[ _-]?after` + component)
	earlier     = lazyPattern(`(?i)^_?(?:prev|previous|old|last)[ _-]?` + stateWord + component)
	earlierLast = lazyPattern(`(?i)^` + stateWord + `[ _-]?(?:prev|previous|old|before)` + component)
	history     = lazyPattern(`(?i)^_?(?:prev|previous|last)[ _-]?(?:` + strings.Join(aliases[action], "|") + `)` + component)

	atTime     = lazyPattern(`(?i)^(.+?)[ _\[({]+t[\])}]*` + component)
	atNextTime = lazyPattern(`(?i)^(.+?)[ _\[({]+t(?: ?\+ ?1|p1|_?plus_?1)[\])}]*` + component)
)

// parseNames takes a log's column names apart. It reads s_t and s_t+1, or prev_obs and obs, as a state and the next.
func parseNames(columns, ignored []string) []name {
	columns = slices.Clone(columns)
	rename(columns, current(), "$1$2")
	rename(columns, later(), "next $1$2")
	if slices.ContainsFunc(columns, atNextTime().MatchString) {
		untime(columns)
	}
	names := make([]name, len(columns))
	for i, text := range columns {
		names[i] = parseName(i, text)
	}
	if moved := earlierStates(columns); moved != nil && !isBelowAny(columns[moved[0]], ignored) {
		advance(names, columns, moved)
	}
	return names
}

func rename(columns []string, pattern *regexp.Regexp, template string) {
	for i, text := range columns {
		columns[i] = pattern.ReplaceAllString(text, template)
	}
}

// untime takes t and t+1 out of names. Some give a step's reward and ending the first time, and some the second.
func untime(columns []string) {
	isLater := lists.Map(columns, atNextTime().MatchString)
	rename(columns, atNextTime(), "$1$2")
	rename(columns, atTime(), "$1$2")
	copies := map[string]int{}
	for _, text := range columns {
		copies[text]++
	}
	outcomes := slices.Concat(aliases[reward : truncated+1]...)
	for _, i := range lists.Marked(isLater) {
		if copies[columns[i]] > 1 || !slices.Contains(outcomes, parseName(i, columns[i]).key()) {
			columns[i] = "next " + columns[i]
		}
	}
}

// earlierStates returns the columns that may hold the state before the step. Beside a previous action, they are only history.
func earlierStates(columns []string) []int {
	if slices.ContainsFunc(columns, history().MatchString) {
		return nil
	}
	return lists.Where(columns, func(text string) bool { return earlier().MatchString(text) || earlierLast().MatchString(text) })
}

// advance makes an earlier state the state, if there is no other or the action stands between the two.
func advance(names []name, columns []string, moved []int) {
	isMoved := func(n name) bool {
		_, found := slices.BinarySearch(moved, n.column)
		return found
	}
	states, nexts := findStates(slices.DeleteFunc(slices.Clone(names), isMoved))
	isBetween := func(n name) bool { return moved[0] < n.column && n.column < states[0].column }
	if nexts != nil || states != nil && !slices.ContainsFunc(findVector(names, aliases[action], false), isBetween) {
		return
	}
	for _, n := range states {
		names[n.column].next = true
	}
	for _, i := range moved {
		text := earlier().ReplaceAllString(columns[i], "$1$2")
		names[i] = parseName(i, earlierLast().ReplaceAllString(text, "$1$2"))
	}
}

// checkTense refuses an unread earlier state in a log with no next state, since the action may belong to either.
func (a *assignment) checkTense() error {
	moved := earlierStates(a.names)
	if moved == nil || a.columns[next] != nil || !slices.ContainsFunc(a.free, func(n name) bool { return n.column == moved[0] }) {
		return nil
	}
	return fmt.Errorf("%.40q may be the state that the action was taken in; "+
		"give --columns state=NAME,next_state=NAME if it is, and otherwise ignore=NAME", a.names[moved[0]])
}
