package compile

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// A value is a Python object: a Go string, one of the types below, or one that has a file of its own.
type value = flow.Value

type (
	num     = number.Number
	none    struct{}
	unbound struct{} // the content of a variable that has no value
	// A tuple is never changed, so its memory may be shared.
	tuple []value
	// A list holds a tuple, or a choice of tuples when its length depends on the input.
	list struct {
		cell      *flow.Cell
		maxLength *int // of a deque
	}
	// A slice has a start, a stop and a step.
	slice [3]value
	// A hint is something from "typing". If it is a union of types, it lists them.
	hint struct{ union tuple }
)

func is[T any](v value) bool {
	_, ok := v.(T)
	return ok
}

// tupleOf returns a function of each item.
func tupleOf[T, R any](items []T, f func(T) R) tuple {
	out := make(tuple, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// oneOf reports whether a name is among some words.
func oneOf(name, words string) bool { return slices.Contains(strings.Fields(words), name) }

func boolean(cond *graph.Node) num { return number.Condition(number.Bool, cond) }

func (m *machine) bool(b bool) num     { return boolean(m.Graph.Bool(b)) }
func (m *machine) int(n int) num       { return m.Integer(int64(n)) }
func (m *machine) float(x float64) num { return m.Const(number.Float, x) }

func (m *machine) newList(items value) *list { return &list{cell: m.newCell(items)} }

// given reports whether an optional argument was passed and is not None.
func given(v value) bool { return v != nil && !is[none](v) }

func typeName(v value) string {
	switch v := v.(type) {
	case num:
		return v.Kind.String()
	case complexNumber:
		return "complex"
	case none:
		return "NoneType"
	case string, text:
		return "str"
	case syntax.Bytes:
		return "bytes"
	case tuple:
		return "tuple"
	case *list:
		if isDeque(v) {
			return dequeType
		}
		return "list"
	case *dict:
		return v.kind
	case *interval:
		return "range"
	case *slice:
		return "slice"
	case *array, *labels, *places:
		return "numpy.ndarray"
	case generator:
		return v.class
	case *iterator:
		return "iterator"
	case *function, *method, *builtin:
		return "function"
	case *class:
		return "type"
	case module, *unit:
		return "module"
	}
	if c := classOf(v); c != nil {
		return c.name
	}
	return "object"
}

// number returns v as one number, if it is one.
func (m *machine) number(v value) (num, bool) {
	x, ok := plain(m.pick(v)).(num)
	return x, ok
}

// scalar is number that also takes an array of no dimensions, as "float" and "math" do.
func (m *machine) scalar(v value) num {
	v = plain(m.pick(v))
	switch v := v.(type) {
	case num:
		return v
	case *array:
		if len(v.shape) == 0 || len(v.at) == 1 && m.arraysAreScalars {
			return m.tensor(v).items[0]
		}
		m.Refuse("an array used as a number, which newer versions of NumPy refuse; write .item() or [0]")
	case none, tuple, *list, *dict:
		m.fail("TypeError", "must be a real number, not %s", typeName(v))
	}
	panic(m.refusal("a %s used as a number", typeName(v)))
}

// real returns v as a Python float.
func (m *machine) real(v value) num {
	x, ok := whole(v)
	if !ok {
		x = m.scalar(v)
	}
	return m.Cast(x, number.Float)
}

// integer returns v as a Python int, in a place that refuses floats.
func (m *machine) integer(v value) num {
	x := m.scalar(v)
	if x.Kind.IsFloat() {
		m.fail("TypeError", "'%s' object cannot be interpreted as an integer", x.Kind)
	} else if x.Kind == number.NumpyBool {
		m.Refuse("a NumPy bool used as an integer")
	}
	return m.Cast(x, number.Int)
}

// count returns an integer argument as a known number, trying each value if it has only a few.
func (m *machine) count(v value) int {
	x := m.integer(v)
	if x.Hi-x.Lo > maxTurns {
		m.Refuse("a size or position that depends on the input")
	}
	return m.bisect(x, int(x.Lo), int(x.Hi))
}

// bisect decides the value of an integer that lies between two bounds.
func (m *machine) bisect(x num, lo, hi int) int {
	for lo < hi {
		if mid := lo + (hi-lo+1)/2; m.flow.Decide(m.Less(x, m.int(mid))) {
			hi = mid - 1
		} else {
			lo = mid
		}
	}
	return lo
}

// flag decides an optional argument that is true or false.
func (m *machine) flag(v value) bool { return v != nil && m.flow.Decide(m.truth(v)) }
