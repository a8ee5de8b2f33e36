package compile

import (
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

func (f *frame) eval(e syntax.Expr) value {
	defer f.descend()()
	line := e.Place().Line
	// operand evaluates a part, and comes back to this expression's line.
	operand := func(part syntax.Expr) value {
		v := f.eval(part)
		f.line = line
		return v
	}
	f.line = line
	switch e := e.(type) {
	case *syntax.Name:
		return f.load(e.ID)
	case *syntax.Literal:
		return f.literal(e.Value)
	case *syntax.FString:
		return f.concatenate(f.evalAll(e.Parts))
	case *syntax.Field:
		return f.format(operand(e.X), e.Conversion, f.evalOrNone(e.Spec))
	case *syntax.Unary:
		if e.Op == "not" {
			return boolean(f.Not(f.holds(e.X)))
		}
		return f.unary(e.Op, operand(e.X))
	case *syntax.Binary:
		if e.Op == "and" || e.Op == "or" {
			return f.shortCircuit(e.Op == "or", f.eval(e.X), func() value { return f.eval(e.Y) })
		}
		return f.binary(e.Op, operand(e.X), operand(e.Y))
	case *syntax.Compare:
		return f.chain(e, f.eval(e.Operands[0]), 0)
	case *syntax.Conditional:
		return f.flow.Branch(f.test(e.Test), func() value { return f.eval(e.Then) }, func() value { return f.eval(e.Else) })
	case *syntax.Call:
		return f.evalCall(e)
	case *syntax.Attribute:
		return f.attribute(operand(e.X), e.Name)
	case *syntax.Index:
		return f.index(operand(e.X), operand(e.Key))
	case *syntax.Slice:
		return &slice{f.evalOrNone(e.Parts[0]), f.evalOrNone(e.Parts[1]), f.evalOrNone(e.Parts[2])}
	case *syntax.Display:
		return f.collection(e.Kind, f.spread(e.Items, e.Kind == syntax.Dict))
	case *syntax.Comprehension:
		return f.comprehension(e, f.eval(e.Clauses[0].X))
	case *syntax.Walrus:
		v := f.eval(e.Value)
		f.store(e.Name, v)
		return v
	case *syntax.Func:
		return f.newFunction(e)
	case *syntax.Class:
		return f.newClass(e)
	case *syntax.Other:
		f.Refuse("%s", e.What)
	}
	panic(f.refusal("this expression"))
}

func (f *frame) evalOrNone(e syntax.Expr) value {
	if e == nil {
		return none{}
	}
	return f.eval(e)
}

func (f *frame) evalAll(exprs []syntax.Expr) tuple { return tupleOf(exprs, f.eval) }

func (m *machine) literal(v any) value {
	switch v := v.(type) {
	case nil:
		return none{}
	case bool:
		return m.bool(v)
	case int64:
		return m.Integer(v)
	case float64:
		return m.float(v)
	case complex128:
		return complexNumber{m.float(real(v)), m.float(imag(v))}
	}
	return v
}

// holds returns the truth of an expression, without making the values that "and" and "or" give.
func (f *frame) holds(e syntax.Expr) *graph.Node {
	defer f.descend()()
	if b, ok := e.(*syntax.Binary); ok && b.Op == "and" {
		return f.both(f.holds(b.X), func() *graph.Node { return f.holds(b.Y) })
	} else if ok && b.Op == "or" {
		return f.either(f.holds(b.X), func() *graph.Node { return f.holds(b.Y) })
	}
	return f.truth(f.eval(e))
}

// shortCircuit gives first where its truth is decisive, and second elsewhere.
func (m *machine) shortCircuit(decisive bool, first value, second func() value) value {
	yes, no := second, func() value { return first }
	if decisive {
		yes, no = no, yes
	}
	return m.flow.Branch(m.truth(first), yes, no)
}

func (f *frame) chain(e *syntax.Compare, left value, i int) value {
	defer f.descend()()
	right := f.eval(e.Operands[i+1])
	f.line = e.Line
	result := f.compare(e.Ops[i], left, right)
	if i+1 == len(e.Ops) {
		return result
	}
	return f.shortCircuit(false, result, func() value { return f.chain(e, right, i+1) })
}

// spread evaluates items of which some may be starred, to a tuple or a choice of tuples.
func (f *frame) spread(exprs []syntax.Expr, pairs bool) value {
	var items value = make(tuple, 0, len(exprs))
	for _, e := range exprs {
		star, ok := e.(*syntax.Star)
		if !ok {
			items = f.appended(items, f.eval(e))
			continue
		}
		more := f.eval(star.X)
		if pairs {
			more = f.call(f.attribute(more, "items"), nil, nil)
		}
		items = f.joined(items, f.collect(more))
	}
	return items
}

// collection makes a collection from a tuple of items, or a choice of tuples.
func (m *machine) collection(kind syntax.Collection, items value) value {
	switch kind {
	case syntax.List:
		return m.newList(items)
	case syntax.Set:
		return m.newSet("set", items)
	case syntax.Dict:
		return m.newDict(items)
	}
	return items
}
