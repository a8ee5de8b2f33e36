package compile

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// library holds the built-ins by name, the members of modules as "module.name", and methods as
// "type.name". Only init writes to it.
var library = map[string]value{}

// A constant is a number in the library, which can hold no node, since those belong to one machine.
type constant struct {
	kind  number.Kind
	value float64
}

// A module is known by its name.
type module string

func init() {
	for _, name := range strings.Fields(`__future__ abc argparse bisect cmath collections collections.abc contextlib copy csv
		dataclasses datetime decimal doctest enum fractions functools heapq io itertools json logging math numbers numpy
		numpy.linalg numpy.random numpy.typing operator os pathlib pprint random re statistics string sys textwrap time
		traceback types typing unittest warnings`) {
		library["import "+name] = module(name)
	}
	for _, more := range []func(){
		defineBuiltins, defineTypes, defineIterators, defineSequences, defineDicts, defineStrings, defineClasses,
		defineCopies, defineCollections, defineMath, defineRandom, defineArrays, defineUfuncs, defineReductions,
		defineTyping, defineFunctools, defineOperators, defineItertools, defineQuiet, defineComplex, defineLinearAlgebra,
	} {
		more()
	}
}

func define(name, params string, run implementation) { library[name] = &builtin{name, params, run} }

// of1 and of2 make an implementation of a method that takes the arguments as they are.
func of1[R any](f func(*machine, value) R) implementation {
	return func(m *machine, a []value) value { return f(m, a[0]) }
}

func of2[R any](f func(*machine, value, value) R) implementation {
	return func(m *machine, a []value) value { return f(m, a[0], a[1]) }
}

// builtinNamed returns what the library has under a name, or nil.
func (m *machine) builtinNamed(name string) value {
	if c := exceptions[name]; c != nil {
		return c
	}
	if c, ok := library[name].(constant); ok {
		return m.Const(c.kind, c.value)
	}
	return library[name]
}

// isPythonBuiltin reports whether some version of Python may know a name without an import.
func isPythonBuiltin(name string) bool {
	const others = " aiter anext ascii bin breakpoint bytearray bytes callable chr compile copyright credits delattr dir" +
		" eval exec exit format frozendict globals hash help hex id input issubclass license locals memoryview oct open" +
		" ord quit sentinel vars Ellipsis NotImplemented "
	return library[name] != nil || isSpecial(name) || strings.Contains(others, " "+name+" ") ||
		slices.ContainsFunc([]string{"Error", "Warning", "Exception", "Exit", "Interrupt", "Iteration", "ExceptionGroup"},
			func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func (m *machine) member(from module, name string) value {
	full := string(from) + "." + name
	if v := library["import "+full]; v != nil {
		return v
	}
	v := m.builtinNamed(full)
	if v == nil {
		m.Refuse("%s", full)
	}
	return v
}

// importOnly lists what models often import and then never use.
const importOnly = `collections.Counter collections.OrderedDict dataclasses.asdict
	dataclasses.astuple dataclasses.fields pathlib.Path pprint.pprint typing.Generic typing.Protocol`

// An opaque value exists in Python, and any use of it is refused.
type opaque string

func (f *frame) importing(s *syntax.Import) {
	from, ok := library["import "+s.Module].(module)
	switch {
	case !ok:
		f.Refuse("import %s", s.Module)
	case s.Member == "*" && from == "math":
		f.importMath()
	case s.Member == "*" && from == "typing":
		f.importTyping()
	case s.Member == "*":
		f.Refuse("from %s import *", from)
	case s.Member != "":
		if full := s.Module + "." + s.Member; library[full] == nil && oneOf(full, importOnly) {
			f.store(s.As, opaque(full))
		} else {
			f.store(s.As, f.member(from, s.Member))
		}
	case s.Root:
		f.store(s.As, module(s.As))
	default:
		f.store(s.As, from)
	}
}
