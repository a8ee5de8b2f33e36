package compile

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// library holds the built-ins by name, the members of modules as "module.name", and methods as
// "type.name". Constants are Go numbers, since nodes belong to one machine. Only init writes to it.
var library = map[string]value{}

// A constant is a number of one of NumPy's kinds in the library.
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
		defineCopies, defineMath, defineRandom, defineArrays, defineUfuncs, defineReductions,
		defineTyping, defineFunctools, defineOperators, defineItertools, defineQuiet, defineComplex, defineLinearAlgebra,
	} {
		more()
	}
}

func define(name, params string, run implementation) { library[name] = &builtin{name, params, run} }

// builtinNamed returns what the library has under a name, or nil.
func (m *machine) builtinNamed(name string) value {
	if c := exceptions[name]; c != nil {
		return c
	}
	switch v := library[name].(type) {
	case float64:
		return m.Const(number.Float, v)
	case constant:
		return m.Const(v.kind, v.value)
	case int:
		return m.int(v)
	case bool:
		return m.bool(v)
	default:
		return v
	}
}

// isPythonBuiltin reports whether some version of Python may know a name without an import.
func isPythonBuiltin(name string) bool {
	const others = " abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile" +
		" complex copyright credits delattr dict dir divmod enumerate eval exec exit filter float format frozendict frozenset" +
		" getattr globals hasattr hash help hex id input int isinstance issubclass iter len license list locals map max" +
		" memoryview min next object oct open ord pow print property quit range repr reversed round sentinel set setattr slice" +
		" sorted staticmethod str sum super tuple type vars zip Ellipsis NotImplemented "
	return isSpecial(name) || strings.Contains(others, " "+name+" ") ||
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
const importOnly = `collections.Counter collections.OrderedDict collections.defaultdict collections.deque dataclasses.asdict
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
	case s.Member == "*":
		f.Refuse("from %s import *", from)
	case s.Member != "":
		if full := s.Module + "." + s.Member; library[full] == nil && slices.Contains(strings.Fields(importOnly), full) {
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
