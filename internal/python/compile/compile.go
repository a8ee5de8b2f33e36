// Package compile turns a Python model into a graph, by running it on symbolic numbers.
//
// Calls are inlined, loops unrolled and constants folded. Package flow runs both sides of a test
// that depends on the input, package number gives the arithmetic, and this one gives the objects,
// statements and libraries. A graph means what CPython would compute, to the last bits of the maths
// library. Whatever cannot be promised is an [Unsupported] error for the whole model, or an escape
// for one transition. Time and memory are bounded for any input.
package compile

import (
	"fmt"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/syntax"
	"github.com/ringfence/ringfence/internal/python/worldspec"
	"github.com/ringfence/ringfence/sim"
)

// A model past one of these limits is left to CPython.
const (
	maxSteps = 3_000_000 // of work, each about one expression
	maxNodes = 200_000   // made, whether or not they reach a result
	maxItems = 100_000   // in a collection or string
	maxCalls = 100       // nested
	maxDepth = 20_000    // of nested expressions, statements and values, over all calls
	// maxTurns bounds a loop whose count depends on the input. A transition that needs more escapes.
	maxTurns = 32
)

// Unsupported is the error for valid Python that has to run in CPython.
type Unsupported struct {
	File   string
	Line   int
	Reason string
}

func (u *Unsupported) Error() string { return fmt.Sprintf("%s:%d: %s", u.File, u.Line, u.Reason) }

// Program compiles one transition of a model. An error that is not [*Unsupported] means bad input.
func Program(f source.File, sig sim.Signature) (*graph.Program, error) {
	return Variant(f, sim.Spec{Signature: sig})
}

// Variant is [Program] for a world's own text, perhaps with a knob changed. It shares each hidden
// variable that it has in common with the world, by name, kind and start.
func Variant(f source.File, world sim.Spec) (program *graph.Program, err error) {
	err = load(f, func(m *machine) { program = m.newTransition(world.Signature, false).model(world.Hidden) })
	return program, err
}

// Constants runs the top level of a file, and returns those of the named globals that exist, as
// int64, float64, bool, string, nil, []any, [worldspec.Tuple] or [worldspec.Dict].
func Constants(f source.File, names ...string) (map[string]any, error) {
	var constants map[string]any
	err := load(f, func(m *machine) { constants = m.constants(names...) })
	return constants, err
}

func (m *machine) constants(names ...string) map[string]any {
	constants := map[string]any{}
	for _, name := range names {
		if m.globals.has(name) {
			m.setUp(func() { constants[name] = m.export(name, m.globals.get(name)) })
		}
	}
	return constants
}

// An abort carries an error out of the machine.
type abort struct{ error }

func (a abort) Unwrap() error { return a.error }

// load imports a file, and then hands over the machine.
func load(f source.File, use func(*machine)) error {
	module, err := syntax.Parse(f)
	if err != nil {
		return err
	}
	return syntax.Catch[abort](func() {
		m := newMachine(f.Name)
		m.mentions = module.Mentions
		m.setUp(func() { (&frame{machine: m}).block(module.Body) })
		use(m)
	})
}

// setUp runs code that comes before any transition, where an exception is bad input.
func (m *machine) setUp(body func()) {
	survives := m.flow.Survives(func() { m.do(body) })
	if len(m.flow.Raises) == 0 {
		return
	}
	first := m.flow.Raises[0]
	if survives || first.Escape || !first.When.IsConst() {
		m.line = first.Line
		m.Refuse("randomness may make this fail")
	}
	panic(abort{fmt.Errorf("%s:%d: %s", first.File, first.Line, first.Message)})
}

func (m *machine) exportAll(name string, v value) []any {
	all := []any{}
	for _, item := range m.items(v) {
		all = append(all, m.export(name, item))
	}
	return all
}

func (m *machine) export(name string, v value) any {
	defer m.descend()()
	if r, ok := v.(*interval); ok && !r.isConst() {
		v = nil
	}
	switch v := plain(v).(type) {
	case none:
		return nil
	case string:
		return v
	case num:
		switch x, known := v.Const(); {
		case !known:
		case v.Kind.IsBool():
			return x != 0
		case v.Kind.IsInt():
			return int64(x)
		default:
			return x
		}
	case *list:
		if items, ok := m.export(name, v.cell.Get()).(worldspec.Tuple); ok {
			return []any(items)
		}
	case *array:
		return m.export(name, m.nested(m.tensor(v)))
	case *interval:
		return m.exportAll(name, v)
	case tuple, *record:
		return worldspec.Tuple(m.exportAll(name, v))
	case *dict:
		if v.kind == "dict" {
			return worldspec.Dict{Keys: m.exportAll(name, &view{v, "keys"}), Values: m.exportAll(name, &view{v, "values"})}
		}
	}
	panic(m.refusal("the constant %s is not made of plain numbers, strings and lists", name))
}
