package rewrite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/measure/diagnose/effect"
	"github.com/ringfence/ringfence/internal/measure/diagnose/region"
	"github.com/ringfence/ringfence/internal/python/syntax"
	"github.com/ringfence/ringfence/sim"
)

// A Rule is an effect and where it happens. The region's coordinates are the components of the
// landing, and then those of the state before the step.
type Rule struct {
	Effect effect.Effect
	Region *region.Region
}

const (
	width       = 100 // of the lines that are written
	maxUnpacked = 12  // components that get variables of their own
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,30}$`)
	reserved   = strings.Fields(`state landing result math abs list tuple
		False None True and as assert async await break class continue def del elif else except finally for from
		global if import in is lambda nonlocal not or pass raise return try while with yield`)
)

// variables returns Python for each component of the landing: the world's own names if they will do.
func variables(names []string) []string {
	for j, name := range names {
		if !identifier.MatchString(name) || slices.Contains(reserved, name) || slices.Index(names, name) != j || len(names) > maxUnpacked {
			return subscripts("landing", len(names))
		}
	}
	return slices.Clone(names)
}

// StateNames returns the names into which the model first unpacks a state of this size, or nil.
func (f *File) StateNames(size int) []string {
	for _, assign := range syntax.Find[*syntax.Assign](f.functions()) {
		if _, unpacks := assign.Targets[0].(*syntax.Display); unpacks && len(f.variables(assign.Value)) == 1 {
			if names := f.targets(assign); len(names) == size {
				return names
			}
		}
	}
	return nil
}

func subscripts(name string, n int) []string {
	all := make([]string, n)
	for j := range all {
		all[j] = fmt.Sprintf("%s[%d]", name, j)
	}
	return all
}

func newScope(spec sim.Spec) *region.Scope {
	return &region.Scope{Names: append(variables(spec.Names), subscripts("state", len(spec.Names))...)}
}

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
	copied, returned := "landing.copy()", "result"
	if tuple {
		copied, returned = "list(landing)", "tuple(result)"
	}
	body := []string{`"""Added by ringfence repair: what the world does to a step from state that would end at landing."""`}
	if variables := scope.Names[:len(spec.Names)]; len(variables) == 1 && variables[0] != "landing[0]" {
		body = append(body, variables[0]+" = landing[0]")
	} else if variables[0] != "landing[0]" {
		body = append(body, strings.Join(variables, ", ")+" = landing")
	}
	body = append(body, "result = "+copied)
	for _, r := range rules {
		body = append(body, r.python(scope, spec, tab)...)
	}
	return "def " + name + "(state, landing):\n" + tab + strings.Join(append(body, "return "+returned), "\n"+tab)
}

func (r Rule) python(scope *region.Scope, spec sim.Spec, tab string) []string {
	name := r.Effect.Name()
	lines := comment(strings.ToUpper(name[:1]) + name[1:] + ": " + r.Effect.Describe(scope.Names) + ". " + r.Region.Unseen())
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
