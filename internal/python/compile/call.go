package compile

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

type (
	// A function is one that the model defines.
	function struct {
		*syntax.Func
		defaults []value // per parameter, or nil
		closure  *scope
		wrapped  value // the function whose signature "functools.wraps" gave it
		abstract bool
	}
	// A method is a callable with its first argument.
	method struct{ self, callee value }
	// A builtin is a function or a type from Python or a library.
	builtin struct {
		name string
		// params lists the parameters that it supports. "_" has no name, "*" takes the remaining
		// arguments as a tuple, "**" the keywords, "x?" is optional, and "x=" is an optional keyword.
		params string
		run    implementation
	}
	// An implementation has one argument per parameter, nil if absent. It runs inside a split.
	implementation func(m *machine, a []value) value

	keyword struct {
		name  string
		value value
	}
)

func (f *frame) newFunction(e *syntax.Func) value {
	fn := &function{Func: e, defaults: make([]value, len(e.Params)), closure: f.scope.capture()}
	for i, param := range e.Params {
		if param.Default != nil {
			fn.defaults[i] = f.eval(param.Default)
		}
	}
	f.checkAnnotations(e.Annotations)
	return fn
}

func (f *frame) evalCall(e *syntax.Call) value {
	callee := f.eval(e.Func)
	args := f.arguments(e, callee)
	if same(callee, library["super"]) && len(e.Args) == 0 {
		args = f.implicitSuper()
	}
	var keywords []keyword
	for _, k := range e.Keywords {
		if v := f.eval(k.Value); k.Name != "" {
			keywords = append(keywords, keyword{k.Name, v})
		} else {
			keywords = append(keywords, f.keywordsOf(v)...)
		}
	}
	f.line = e.Line
	if args, ok := args.(tuple); ok {
		return f.call(callee, args, keywords)
	}
	return f.split(func() value { return f.call(callee, f.pick(args).(tuple), keywords) })
}

func (m *machine) keywordsOf(v value) (keywords []keyword) {
	d, ok := v.(*dict)
	if !ok || d.kind != "dict" || !is[tuple](d.cell.Get()) {
		m.Refuse("** of a %s", typeName(v))
	}
	for _, entry := range m.entries(d) {
		name, ok := entry.(tuple)[0].(string)
		if !ok {
			m.Refuse("a keyword that is not a constant string")
		}
		keywords = append(keywords, keyword{name, entry.(tuple)[1]})
	}
	return keywords
}

func (m *machine) call(callee value, args []value, keywords []keyword) value {
	return m.split(func() value {
		switch callee := m.pick(callee).(type) {
		case *function:
			return m.callFunction(callee, args, keywords)
		case *method:
			return m.call(callee.callee, slices.Concat(tuple{callee.self}, args), keywords)
		case *builtin:
			if callee.run == nil {
				m.Refuse("calling %s", callee.name)
			}
			return callee.run(m, m.bindBuiltin(callee, args, keywords))
		case *class:
			return m.instantiate(callee, args, keywords)
		case *object:
			return m.call(m.special(callee, "__call__"), args, keywords)
		case num, none, string, tuple, *list, *dict, *array:
			return m.fail("TypeError", "'%s' object is not callable", typeName(callee))
		default:
			panic(m.refusal("calling a %s", typeName(m.usable(callee))))
		}
	})
}

// invoke calls with positional arguments only.
func (m *machine) invoke(callee value, args ...value) value { return m.call(callee, args, nil) }

func (m *machine) callFunction(fn *function, args []value, keywords []keyword) value {
	defer func(file string, line int) { m.file, m.line, m.calls = file, line, m.calls-1 }(m.file, m.line)
	m.calls++
	if m.calls > maxCalls {
		m.Refuse("calls nested more than %d deep", maxCalls)
	}
	s := m.enter(fn, args, keywords)
	run := func(yield func(value)) value {
		m.file = m.unitOf(s).file
		return m.flow.Block(func(end *flow.Join) value {
			if yield == nil {
				defer s.release()
			}
			f := frame{machine: m, scope: s, onReturn: func(v value) { m.flow.Leave(end, v) }, onYield: yield}
			f.block(fn.Body)
			return none{}
		})
	}
	if fn.Yields {
		return m.pushing(func(yield func(value)) {
			defer func(file string, line int) { m.file, m.line = file, line }(m.file, m.line)
			run(yield)
		})
	}
	return run(nil)
}

// enter returns the scope of a call, with its parameters bound.
func (m *machine) enter(fn *function, args []value, keywords []keyword) *scope {
	values, rest, extra := m.bind(fn.Func, args, keywords)
	s := m.newScope(fn.Scope, fn.closure)
	s.function = fn
	for i, param := range fn.Params {
		v := orElse(values[i], fn.defaults[i])
		if v == nil {
			m.fail("TypeError", "%s() missing a required argument: '%s'", fn.Name, param.Name)
		}
		s.cell(param.Name).Init(v)
	}
	if fn.Rest != "" {
		s.cell(fn.Rest).Init(rest)
	}
	if fn.Keywords != "" {
		s.cell(fn.Keywords).Init(m.newDict(extra))
	}
	return s
}

// bind matches arguments to parameters, leaving nil for those that get none.
func (m *machine) bind(fn *syntax.Func, args []value, keywords []keyword) (values []value, rest, extra tuple) {
	m.Spend(len(fn.Params) * (1 + len(keywords)/8))
	values = make([]value, len(fn.Params))
	positional := slices.IndexFunc(fn.Params, func(p syntax.Param) bool { return p.KeywordOnly })
	if positional < 0 {
		positional = len(values)
	}
	rest = args[copy(values[:positional], args):]
	if len(rest) > 0 && fn.Rest == "" {
		m.fail("TypeError", "%s() takes %d positional arguments but %d were given", fn.Name, positional, len(args))
	}
	seen := map[string]bool{}
	for _, k := range keywords {
		switch i := slices.IndexFunc(fn.Params, func(p syntax.Param) bool { return p.Name == k.name && !p.PositionOnly }); {
		case seen[k.name], i >= 0 && values[i] != nil:
			m.fail("TypeError", "%s() got multiple values for argument '%s'", fn.Name, k.name)
		case i >= 0:
			values[i] = k.value
		case fn.Keywords == "":
			m.fail("TypeError", "%s() got an unexpected keyword argument '%s'", fn.Name, k.name)
		default:
			extra = append(extra, tuple{k.name, k.value})
		}
		seen[k.name] = true
	}
	return values, rest, extra
}

// bindBuiltin refuses whatever does not fit, since the real function may take more than ours.
func (m *machine) bindBuiltin(b *builtin, args []value, keywords []keyword) []value {
	params := strings.Fields(b.params)
	values := make([]value, len(params))
	for i, param := range params {
		if param == "*" {
			values[i], args = tuple(args), nil
		} else if param == "**" {
			values[i], keywords = keywords, nil
		} else if len(args) > 0 && !strings.HasSuffix(param, "=") {
			values[i], args = args[0], args[1:]
		}
	}
	for _, k := range keywords {
		i := slices.IndexFunc(params, func(param string) bool { return strings.TrimRight(param, "?=") == k.name })
		if i < 0 || values[i] != nil || k.name == "_" {
			m.Refuse("%s with the argument %s", b.name, k.name)
		}
		values[i] = k.value
	}
	for i, param := range params {
		if values[i] == nil && !strings.ContainsAny(param, "?=") {
			m.Refuse("%s with so few arguments", b.name)
		}
	}
	if len(args) > 0 {
		m.Refuse("%s with so many arguments", b.name)
	}
	return values
}
