package rewrite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/syntax"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A hook is a way to make a model call the function that applies the rules.
type hook struct {
	splices []splice
	owner   syntax.Stmt // the definition that the function goes below
	caller  string      // a definition to go below that
	tuple   bool        // the function is given a tuple
}

const maxHooks = 64

// Add returns versions of the file with rules for one part added, the likeliest to work first.
func (f *File) Add(rules []Rule, spec sim.Spec) (texts []string) {
	name, tab := f.unused("apply_measured_rules"), f.tab()
	var hooks []hook
	if part := rules[0].Part; part == results.PartState {
		hooks = f.stateHooks(caller{name, readAction(rules, spec)}, spec)
	} else {
		name = f.unused("apply_measured_" + string(part))
		hooks = f.outcomeHooks(name, part, spec)
	}
	for _, h := range hooks {
		added := "\n\n\n" + function(name, rules, spec, tab, h.tuple)
		if h.caller != "" {
			added += "\n\n\n" + h.caller
		}
		splices := append(h.splices, insert(f.lineEnd(h.owner.Place().End), added))
		if strings.Contains(added, "math.") && f.alias("math") != "math" {
			splices = append(splices, f.importMath())
		}
		texts = append(texts, f.splice(splices...))
	}
	return texts
}

// A caller writes calls of the function that applies rules to the state.
type caller struct {
	name   string
	action bool // it takes the action too
}

func (c caller) call(state, landing, action string) string {
	if c.action {
		return c.name + "(" + state + ", " + landing + ", " + action + ")"
	}
	return c.name + "(" + state + ", " + landing + ")"
}

func readAction(rules []Rule, spec sim.Spec) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.readsAction(spec) })
}

func (f *File) stateHooks(rules caller, spec sim.Spec) []hook {
	// Once the step is over, its reward and its ending no longer follow the rules.
	afterwards := f.subclass(spec, func(state string) string {
		return "next_state = " + shaped(spec.State, rules.call(state, flat(spec.State, "next_state"), "action"))
	})
	within := f.methodHooks(rules, spec)
	within = within[:min(len(within), maxHooks)]
	return slices.Concat(f.wrap("step", rules, spec), within, f.wrap("transition", rules, spec), afterwards)
}

// unused returns a name that the file does not mention.
func (f *File) unused(stem string) string {
	name := stem
	for n := 2; regexp.MustCompile(`\b` + name + `\b`).MatchString(f.text); n++ {
		name = fmt.Sprint(stem, n)
	}
	return name
}

// tab returns one level of the file's indentation.
func (f *File) tab() string {
	for _, block := range syntax.Find[[]syntax.Stmt](f.module.Body) {
		if len(block) > 0 && f.indent(block[0]) != "" {
			return f.indent(block[0])
		}
	}
	return "    "
}

// alias returns the name under which the file imports a module, if it does.
func (f *File) alias(module string) (name string) {
	for _, s := range f.module.Body {
		if i, ok := s.(*syntax.Import); ok && i.Module == module && i.Member == "" && name != module {
			name = i.As
		}
	}
	return name
}

func isDocstring(s syntax.Stmt) bool {
	_, ok := s.(*syntax.Literal)
	return ok
}

// importMath adds the import below what has to come first.
func (f *File) importMath() splice {
	body := f.module.Body
	first := body[slices.IndexFunc(body, func(s syntax.Stmt) bool {
		return !isDocstring(s) && !strings.HasPrefix(f.source(s), "from __future__")
	})]
	if _, ok := first.(*syntax.Import); ok {
		return f.before(first, "import math")
	}
	at := first.Place().Start
	if d, ok := first.(*syntax.Define); ok && len(d.Decorators) > 0 {
		at = d.Decorators[0].Place().Start
	}
	return insert(f.lineStart(at), "import math\n\n\n")
}

// wrap renames a function that gives the next state, and defines its name again around it.
func (f *File) wrap(entry string, rules caller, spec sim.Spec) []hook {
	free := f.unused("free_" + entry)
	h := hook{}
	header, args := "def "+entry+"(state, action):", []string{"state", "action"}
	if d, function := definition[*syntax.Func](f.module.Body, entry); d != nil && len(function.Params) >= 2 {
		at := d.Start + len("def") + strings.Index(f.text[d.Start+len("def"):], entry)
		h.owner, h.splices = d, []splice{{at, at + len(entry), free}}
		header, args = f.header(d, function), arguments(function)
	} else if last := f.module.Body[len(f.module.Body)-1]; f.binds(entry) {
		h.owner, h.caller = last, free+" = "+entry+"\n\n\n"
	} else {
		return nil
	}
	call := free + "(" + strings.Join(args, ", ") + ")"
	state := flat(spec.State, args[0]) // a copy, in case the model changes its argument
	result := shaped(spec.State, rules.call(state, call, args[1]))
	if spec.State.Form == sim.Scalar {
		result = shaped(spec.State, rules.call(state, "["+call+"]", args[1]))
	} else if !isVector(spec.State) {
		landing := "(lambda value: " + flat(spec.State, "value") + ")(" + call + ")"
		result = shaped(spec.State, rules.call(state, landing, args[1]))
	}
	h.caller += header + "\n" + f.tab() + "return " + result
	forTuples := h
	forTuples.tuple = true
	return []hook{h, forTuples}
}

// binds reports whether the module gives a name a value by assignment or import.
func (f *File) binds(name string) bool {
	return slices.ContainsFunc(f.module.Body, func(s syntax.Stmt) bool {
		switch s := s.(type) {
		case *syntax.Import:
			return s.As == name
		case *syntax.Assign:
			return slices.Contains(f.targets(s), name)
		}
		return false
	})
}

// header returns a definition up to its colon.
func (f *File) header(d *syntax.Define, function *syntax.Func) string {
	end := d.End
	if len(function.Body) > 0 {
		end = function.Body[0].Place().Start
	}
	for {
		end = d.Start + strings.LastIndexByte(f.text[d.Start:end], ':')
		if !slices.ContainsFunc(f.module.Comments, func(c syntax.Span) bool { return c.Start <= end && end < c.End }) {
			return f.text[d.Start : end+1]
		}
	}
}

// arguments passes a function's parameters on.
func arguments(function *syntax.Func) (args []string) {
	for _, p := range function.Params {
		if p.KeywordOnly {
			args = append(args, p.Name+"="+p.Name)
		} else {
			args = append(args, p.Name)
		}
	}
	if function.Rest != "" {
		args = append(args, "*"+function.Rest)
	}
	if function.Keywords != "" {
		args = append(args, "**"+function.Keywords)
	}
	return args
}
