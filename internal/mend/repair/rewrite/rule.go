package rewrite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/measure/diagnose/effect"
	"github.com/ringfence/ringfence/internal/measure/diagnose/region"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Rule is an effect and where it happens. The region's coordinates are the components of the
// landing, then those of the state before the step, and then those of the action.
type Rule struct {
	Part   results.Part
	Effect effect.Effect
	Region *region.Region
}

const (
	width       = 100 // of the lines that are written
	maxUnpacked = 12  // components that get variables of their own
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,30}$`)
	coordinate = regexp.MustCompile(`(?i)^[xyz]\d?$|(^|_)(pos|position|theta|angle|east|north|height)|_[xyz]$`)
	reserved   = strings.Fields(`state action reward done landing result math abs list tuple
		False None True and as assert async await break class continue def del elif else except finally for from
		global if import in is lambda nonlocal not or pass raise return try while with yield`)
)

// variables returns Python for each component of the landing: the world's own names if they will do.
func variables(names []string) []string {
	for j, name := range names {
		isTaken := slices.Contains(reserved, name) || slices.Index(names, name) != j
		if !identifier.MatchString(name) || isTaken || len(names) > maxUnpacked {
			return subscripts("landing", len(names))
		}
	}
	return slices.Clone(names)
}

func subscripts(name string, n int) []string {
	all := make([]string, n)
	for j := range all {
		all[j] = fmt.Sprintf("%s[%d]", name, j)
	}
	return all
}

func newScope(spec sim.Spec) *region.Scope {
	names := append(variables(spec.Names), subscripts("state", len(spec.Names))...)
	for _, subscript := range spec.Action.Subscripts() {
		names = append(names, "action"+subscript)
	}
	return &region.Scope{Names: names}
}

// Outcomes gives the variable that holds each part, other than the state, that a rule can change.
var Outcomes = map[results.Part]string{results.PartReward: "reward", results.PartTermination: "done"}

// Name says what kind of rule it is. Words such as "clamp" are kept for a state that is a position.
func (r Rule) Name(spec sim.Spec) string {
	switch {
	case r.Part != results.PartState:
		return string(r.Part) + " rule"
	case slices.ContainsFunc(linear.Pick(spec.Names, spec.Position), coordinate.MatchString):
		return r.Effect.Name()
	}
	return "rule"
}

// Changes says in words what the rule does to the components with these names.
func (r Rule) Changes(names []string) string {
	if r.Part != results.PartTermination {
		return r.Effect.Describe(append(slices.Clip(names), "reward"))
	}
	if r.ends() {
		return "the episode ends"
	}
	return "the episode goes on"
}

func (r Rule) ends() bool { return r.Effect[0].Law != effect.Zero }

// readsAction reports whether the rule's region depends on the action.
func (r Rule) readsAction(spec sim.Spec) bool { return r.Region.LastAxis() >= 2*spec.State.Size() }

// Condition returns the rule's test as Python on one line, after any assignments that it needs.
func (r Rule) Condition(spec sim.Spec) string {
	scope := newScope(spec)
	test := strings.Join(r.Region.Python(scope), " ")
	return strings.Join(append(scope.Lines, test), "; ")
}

// function returns the definition of the function that applies the rules. It gives back the kind of
// container that it was given: a tuple if told so, and otherwise a list or an array.
func function(name string, rules []Rule, spec sim.Spec, tab string, tuple bool) string {
	scope := newScope(spec)
	params, copied, returned := "state, landing", "landing.copy()", "result"
	body := []string{`"""Added by ringfence repair: what the world does to a step from state that would end at landing."""`}
	switch value := Outcomes[rules[0].Part]; {
	case value != "":
		params, copied = "state, action, landing, "+value, value
		body[0] = `"""Added by ringfence repair: the world's ` + string(rules[0].Part) + ` in a step from state to landing."""`
	case readAction(rules, spec):
		params += ", action"
	}
	if tuple {
		copied, returned = "list(landing)", "tuple(result)"
	}
	if variables := scope.Names[:len(spec.Names)]; len(variables) == 1 && variables[0] != "landing[0]" {
		body = append(body, variables[0]+" = landing[0]")
	} else if variables[0] != "landing[0]" {
		body = append(body, strings.Join(variables, ", ")+" = landing")
	}
	body = append(body, "result = "+copied)
	for _, r := range rules {
		body = append(body, r.python(scope, spec, tab)...)
	}
	return "def " + name + "(" + params + "):\n" + tab + strings.Join(append(body, "return "+returned), "\n"+tab)
}

func (r Rule) python(scope *region.Scope, spec sim.Spec, tab string) []string {
	name, size := r.Name(spec), spec.State.Size()
	lines := comment(strings.ToUpper(name[:1]) + name[1:] + ": " + r.Changes(scope.Names[:size]) + ". " + r.Region.Unseen())
	scope.Lines = nil
	clauses := r.Region.Python(scope)
	lines = append(lines, scope.Lines...)
	if test := "if " + strings.Join(clauses, " ") + ":"; len(test) < width || len(clauses) == 1 {
		lines = append(lines, test)
	} else {
		lines = append(lines, "if (")
		for _, clause := range clauses {
			lines = append(lines, tab+clause)
		}
		lines = append(lines, "):")
	}
	switch r.Part {
	case results.PartTermination:
		return append(lines, tab+"result = "+sim.Literal(r.ends()))
	case results.PartReward:
		names := append(slices.Clone(scope.Names[:size]), "reward")
		return append(lines, tab+"result = "+r.Effect[0].Python(names, names, sim.Float64))
	}
	var targets, values []string
	for _, c := range r.Effect {
		targets = append(targets, fmt.Sprintf("result[%d]", c.Component))
		values = append(values, c.Python(scope.Names[len(spec.Names):], scope.Names, spec.State.Kinds[c.Component]))
	}
	if all := tab + strings.Join(targets, ", ") + " = " + strings.Join(values, ", "); len(all) < width {
		return append(lines, all)
	}
	for i, target := range targets {
		lines = append(lines, tab+target+" = "+values[i])
	}
	return lines
}

func comment(text string) (lines []string) {
	for _, word := range strings.Fields(text) {
		if len(lines) == 0 || len(lines[len(lines)-1])+len(word) >= width-4 {
			lines = append(lines, "#")
		}
		lines[len(lines)-1] += " " + word
	}
	return lines
}
