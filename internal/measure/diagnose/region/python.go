package region

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/literal"
)

// A Scope collects the assignments that conditions need before them.
type Scope struct {
	Names []string // Python for each coordinate
	Lines []string
	// Inline asks for conditions that need no assignments.
	Inline bool
	// Coded has the test of each coordinate whose numbers stand for something else, by its name.
	Coded map[string]func(low, high float64) string

	known map[string]string // the variable that holds each expression
	taken []string
}

// let returns a variable that holds an expression.
func (s *Scope) let(stem, expression string) string {
	if s.Inline {
		return expression
	}
	if name, ok := s.known[expression]; ok {
		return name
	}
	name := stem
	for n := 2; slices.Contains(s.taken, name) || slices.Contains(s.Names, name); n++ {
		name = fmt.Sprint(stem, n)
	}
	if s.known == nil {
		s.known = map[string]string{}
	}
	s.known[expression], s.taken = name, append(s.taken, name)
	s.Lines = append(s.Lines, name+" = "+expression)
	return name
}

// Python returns the region's condition, as clauses that each but the first begin with "and" or "or".
func (r *Region) Python(s *Scope) []string {
	var either []string
	for _, term := range r.any {
		tests := comparisons(s, term)
		text := strings.Join(tests, " and ")
		if len(tests) > 1 {
			text = "(" + text + ")"
		}
		either = append(either, text)
	}
	clauses, joint := comparisons(s, r.all), "and "
	switch {
	case slices.Contains(either, "") && len(clauses) == 0:
		return []string{"True"}
	case slices.Contains(either, ""):
	case len(clauses) == 0:
		clauses, joint = either, "or "
	default:
		clauses = append(clauses, "("+strings.Join(either, " or ")+")")
	}
	for i := 1; i < len(clauses); i++ {
		clauses[i] = joint + clauses[i]
	}
	return clauses
}

// comparisons returns a test for each thing that the sides measure, with both its bounds.
func comparisons(scope *Scope, sides []side) (tests []string) {
	var measures []string
	low, high := map[string]float64{}, map[string]float64{}
	whole := map[string]bool{}
	for _, s := range sides {
		var names []string
		for _, axis := range s.axes {
			names = append(names, scope.Names[axis])
		}
		m := s.python(scope, names)
		if !slices.Contains(measures, m) {
			measures, low[m], high[m] = append(measures, m), math.Inf(-1), math.Inf(1)
		}
		whole[m] = whole[m] || s.whole
		if s.above {
			low[m] = max(low[m], s.level)
		} else {
			high[m] = min(high[m], s.level)
		}
	}
	for _, m := range measures {
		if test := scope.Coded[m]; test != nil {
			tests = append(tests, test(low[m], high[m]))
		} else {
			tests = append(tests, Between(m, low[m], high[m], whole[m]))
		}
	}
	return tests
}

// Between returns Python for whether an expression is within two bounds, one of which may be infinite.
func Between(expression string, low, high float64, whole bool) string {
	switch {
	case low == high:
		return expression + " == " + level(low, whole)
	case math.IsInf(low, 0):
		return expression + " <= " + level(high, whole)
	case math.IsInf(high, 0):
		return expression + " >= " + level(low, whole)
	}
	return level(low, whole) + " <= " + expression + " <= " + level(high, whole)
}

func level(v float64, whole bool) string {
	if whole {
		return strings.TrimSuffix(literal.Float(v), ".0")
	}
	if v == math.Pi/2 {
		return "math.pi / 2.0"
	}
	return literal.Float(v)
}

func (p *plane) python(_ *Scope, names []string) string { return literal.Sum(p.normal, names) }

func (magnitude) python(_ *Scope, names []string) string { return "abs(" + names[0] + ")" }

// coordinates returns Python for each coordinate in the frame.
func (f *frame) coordinates(s *Scope, names []string) (local []string) {
	offsets, factors := make([]string, len(names)), make([]string, len(names))
	for i, name := range names {
		offsets[i] = name + literal.Plus(-f.centre[i])
		factors[i] = bracket(offsets[i])
	}
	if f.directions == nil {
		return offsets
	}
	for i, d := range f.directions {
		text := literal.Sum(d, factors)
		if j := slices.Index(factors, text); j >= 0 {
			local = append(local, offsets[j])
		} else {
			local = append(local, s.let([]string{"u", "v", "w"}[min(i, 2)], text))
		}
	}
	return local
}

func bracket(expression string) string {
	if strings.Contains(expression, " ") {
		return "(" + expression + ")"
	}
	return expression
}

func hypot(terms ...string) string { return "math.hypot(" + strings.Join(terms, ", ") + ")" }

func (b *ball) python(s *Scope, names []string) string {
	return s.let("distance", hypot(b.coordinates(s, names)...))
}

func (e *ellipsoid) python(s *Scope, names []string) string {
	terms := e.coordinates(s, names)
	for i, term := range terms {
		terms[i] = bracket(term) + " / " + literal.Float(e.radii[i])
	}
	return s.let("stretch", hypot(terms...))
}

func (t *torus) python(s *Scope, names []string) string {
	q := t.coordinates(s, names)
	return s.let("distance", hypot(q[0], hypot(q[1], q[2])+literal.Plus(-t.radius)))
}

func (c *sector) python(s *Scope, names []string) string {
	q := c.coordinates(s, names)
	angle := "math.atan2(" + q[1] + ", " + q[0] + ")"
	switch math.Abs(c.bearing) {
	case 0:
		return s.let("angle", "abs("+angle+")")
	case math.Pi:
		return s.let("angle", "math.pi - abs("+angle+")")
	}
	return s.let("angle", "abs(("+angle+literal.Plus(-c.bearing)+" + math.pi) % (2.0 * math.pi) - math.pi)")
}
