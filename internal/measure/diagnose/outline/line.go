package outline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/convention"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// An item picks one of so many things that a display lists.
type item struct{ index, of int }

// The places of the reward and the ending in what an Environment or a reward_func returns.
var (
	stateOfStep, rewardOfStep, endingOfStep = item{0, 3}, item{1, 3}, item{2, 3}
	rewardOfPair, endingOfPair              = item{0, 2}, item{1, 2}
)

// isEnvironment reports whether the model follows the convention with a class.
func (o *Outline) isEnvironment() bool {
	return o.function("set_state") != nil && o.function("reward_func") == nil
}

// StateLine returns the line that works out a component of the next state, or 0.
func (o *Outline) StateLine(j int) int {
	var path []item
	if o.isEnvironment() {
		path = append(path, stateOfStep)
	}
	if o.layout.IsLeaf() && o.layout.Subscripts()[j] != "" {
		path = append(path, item{j, o.layout.Size()})
	}
	return o.returned(o.transition(), path, 0)
}

// transition returns the function that gives the next state, or nil.
func (o *Outline) transition() *syntax.Func {
	if apply := o.function("apply_action"); apply != nil {
		return apply
	}
	if o.function("reward_func") != nil {
		return o.function("transition")
	}
	return cmp.Or(o.function("step"), o.function("step_batch"))
}

// ReturnLine returns the line that gives the next state, before which a missing rule belongs, or 0.
func (o *Outline) ReturnLine() (line int) {
	if f := o.transition(); f != nil {
		for _, r := range syntax.Find[*syntax.Return](f.Body) {
			line = r.Line
		}
	}
	return line
}

// RewardLine returns the line that works out the reward, or 0.
func (o *Outline) RewardLine() int {
	if o.isEnvironment() {
		return o.returned(o.function("step"), []item{rewardOfStep}, 0)
	}
	return cmp.Or(o.returned(o.function("reward_func"), []item{rewardOfPair}, 0), o.returned(o.function("reward"), nil, 0),
		o.gameLine("returns"), o.gameLine("rewards"))
}

// LegalLine returns the line that works out the legal actions, or 0.
func (o *Outline) LegalLine() int { return o.gameLine("legal") }

func (o *Outline) gameLine(role string) (line int) {
	for _, name := range convention.Game[role] {
		line = cmp.Or(line, o.returned(o.function(name), nil, 0))
	}
	return line
}

// EndingLine returns the line that decides whether the episode ends, or 0.
func (o *Outline) EndingLine() int {
	if i := slices.IndexFunc(o.functions, func(f *syntax.Func) bool { return convention.Ending.MatchString(f.Name) }); i >= 0 {
		return o.returned(o.functions[i], nil, 0)
	}
	if o.isEnvironment() {
		return o.returned(o.function("step"), []item{endingOfStep}, 0)
	}
	return o.returned(o.function("reward_func"), []item{endingOfPair}, 0)
}

// maxDepth bounds the assignments and calls that are followed.
const maxDepth = 16

// returned follows what a function returns last.
func (o *Outline) returned(f *syntax.Func, path []item, depth int) int {
	if f == nil {
		return 0
	}
	for _, r := range slices.Backward(syntax.Find[*syntax.Return](f.Body)) {
		if r.Value != nil {
			return o.follow(f, r.Value, path, r.Start, depth+1)
		}
	}
	return f.Line
}

// follow returns the line that works out a part of an expression, which is met at some place in f.
func (o *Outline) follow(f *syntax.Func, e syntax.Expr, path []item, at, depth int) int {
	if depth > maxDepth {
		return e.Place().Line
	}
	switch e := unwrap(e).(type) {
	case *syntax.Display:
		if len(path) > 0 && len(e.Items) == path[0].of {
			return o.follow(f, e.Items[path[0].index], path[1:], at, depth+1)
		}
	case *syntax.Call:
		if helper := o.function(callee(e)); helper != nil && len(path) > 0 {
			return o.returned(helper, path, depth)
		}
	case *syntax.Name, *syntax.Attribute:
		if line := o.assigned(f, o.source(e), path, at, depth); line > 0 {
			return line
		}
	}
	return e.Place().Line
}

// assigned follows the last statement before a place that gives a variable its value. One that is
// always executed is taken before one in a branch.
func (o *Outline) assigned(f *syntax.Func, name string, path []item, at, depth int) int {
	isIt := func(target syntax.Expr) bool { return o.source(target) == name }
	for _, statements := range [][]syntax.Stmt{f.Body, slices.Concat(syntax.Find[[]syntax.Stmt](f.Body)...)} {
		for _, s := range slices.Backward(statements) {
			if s.Place().End > at {
				continue
			}
			if update, ok := s.(*syntax.Update); ok && isIt(update.Target) {
				return update.Line
			}
			assign, ok := s.(*syntax.Assign)
			if !ok || assign.Value == nil {
				continue
			}
			if targets, ok := assign.Targets[0].(*syntax.Display); ok && slices.ContainsFunc(targets.Items, isIt) {
				part := item{slices.IndexFunc(targets.Items, isIt), len(targets.Items)}
				return o.follow(f, assign.Value, append([]item{part}, path...), assign.Start, depth+1)
			}
			if slices.ContainsFunc(assign.Targets, isIt) {
				return o.follow(f, assign.Value, path, assign.Start, depth+1)
			}
		}
	}
	return 0
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Within returns a line if the file has it, or else 0.
func (o *Outline) Within(line int) int {
	if o.Code(line) == "" {
		return 0
	}
	return line
}

// Code returns the text of a line, cut short if it is long.
func (o *Outline) Code(line int) string {
	const longest = 160
	lines := strings.Split(lineBreaks.Replace(o.text), "\n")
	if line < 1 || line > len(lines) {
		return ""
	}
	code := []rune(strings.TrimSpace(lines[line-1]))
	if len(code) > longest {
		return string(code[:longest]) + " …"
	}
	return string(code)
}
