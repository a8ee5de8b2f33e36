// Package outline reads from a model's source what it calls things, and where it works them out.
//
// It runs nothing, so it serves every engine. It follows plain assignments, and is content with
// the nearest line that it is sure of.
package outline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/ir/formula"
	"github.com/ringfence/ringfence/internal/python/syntax"
	"github.com/ringfence/ringfence/sim"
)

// An Outline is a model's names and lines.
type Outline struct {
	// Python for each component of the state, of the next state and of the action.
	State, Next, Action []string

	text      string
	layout    sim.Layout
	functions []*syntax.Func
}

// Read outlines a model of a world. Without source that it can parse, it has the world's names and no lines.
func Read(f source.File, spec sim.Spec) *Outline {
	o := &Outline{text: f.Text, layout: spec.State}
	if module, err := syntax.Parse(f); err == nil {
		o.functions = syntax.Find[*syntax.Func](module.Body)
	}
	own := o.ownNames()
	for j, subscript := range spec.State.Subscripts() {
		name := own[j]
		if name == "" && spec.State.IsLeaf() && j < len(spec.Names) && spec.Names[j] != fmt.Sprint("s", j) {
			name = spec.Names[j]
		}
		if !formula.IsName(name) || slices.Contains(o.State, name) || strings.Trim(name, "_") == "" {
			name = "state" + subscript
		}
		o.State, o.Next = append(o.State, name), append(o.Next, "next_"+name)
	}
	for _, subscript := range spec.Action.Subscripts() {
		o.Action = append(o.Action, "action"+subscript)
	}
	return o
}

func (o *Outline) source(e syntax.Expr) string { return o.text[e.Place().Start:e.Place().End] }

// function returns the last definition of a name, or nil.
func (o *Outline) function(name string) *syntax.Func {
	for _, f := range slices.Backward(o.functions) {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// ownNames returns the variable into which the model first puts each component of a state, or "".
func (o *Outline) ownNames() []string {
	names, subscripts := make([]string, o.layout.Size()), o.layout.Subscripts()
	var bind func(target, value syntax.Expr)
	bind = func(target, value syntax.Expr) {
		targets, unpacks := target.(*syntax.Display)
		if values, ok := value.(*syntax.Display); ok && unpacks && len(values.Items) == len(targets.Items) {
			for i, item := range targets.Items {
				bind(item, values.Items[i])
			}
			return
		}
		path, ok := o.pathInState(value)
		if !ok {
			return
		}
		items, keys := []syntax.Expr{target}, []string{""}
		if unpacks {
			items, keys = targets.Items, nil
			for i := range items {
				keys = append(keys, fmt.Sprintf("[%d]", i))
			}
		}
		for i, item := range items {
			if _, starred := item.(*syntax.Star); starred {
				break
			}
			if j := slices.Index(subscripts, path+keys[i]); j >= 0 && names[j] == "" {
				names[j] = strings.TrimPrefix(o.source(item), "self.")
			}
		}
	}
	entries := []*syntax.Func{o.function("transition"), o.function("step"), o.function("set_state")}
	for _, assign := range syntax.Find[*syntax.Assign](slices.Concat(entries, o.functions)) {
		if assign.Value != nil {
			bind(assign.Targets[0], assign.Value)
		}
	}
	return names
}

var (
	stateName  = regexp.MustCompile(`^(self\.)?_?(s|st|state|obs|observation)$`)
	firstItems = regexp.MustCompile(`^0?:\d+$`)
)

// pathInState returns the subscripts by which an expression picks something out of a state.
func (o *Outline) pathInState(e syntax.Expr) (string, bool) {
	switch e := unwrap(e).(type) {
	case *syntax.Name, *syntax.Attribute:
		return "", stateName.MatchString(o.source(e))
	case *syntax.Index:
		path, ok := o.pathInState(e.X)
		if key := o.source(e.Key); !firstItems.MatchString(key) {
			path += "[" + strings.ReplaceAll(key, "'", `"`) + "]"
		}
		return path, ok
	case *syntax.Comprehension:
		return o.pathInState(e.Clauses[0].X)
	}
	return "", false
}

var conversions = strings.Fields("float int bool list tuple map array asarray float32 float64 copy tolist astype item")

// unwrap takes off the calls that only convert a value.
func unwrap(e syntax.Expr) syntax.Expr {
	call, ok := e.(*syntax.Call)
	if !ok || !slices.Contains(conversions, callee(call)) {
		return e
	}
	if method, ok := call.Func.(*syntax.Attribute); ok && (len(call.Args) == 0 || method.Name == "astype") {
		return unwrap(method.X)
	}
	if len(call.Args) == 0 {
		return e
	}
	if callee(call) == "map" {
		return unwrap(call.Args[len(call.Args)-1])
	}
	return unwrap(call.Args[0])
}

func callee(call *syntax.Call) string {
	switch f := call.Func.(type) {
	case *syntax.Name:
		return f.ID
	case *syntax.Attribute:
		return f.Name
	}
	return ""
}
