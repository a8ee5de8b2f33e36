package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/convention"
	"github.com/ringfence/ringfence/internal/python/worldspec"
	"github.com/ringfence/ringfence/sim"
)

// role returns the function that plays a part of [convention.Game], or nil.
func (m *machine) role(role string) (callee value, name string) {
	for _, name := range convention.Game[role] {
		if callee := m.globals.get(name); isCallable(callee) {
			return callee, name
		}
	}
	return nil, ""
}

// ofState is role for a function that must take a state.
func (t *transition) ofState(role string) value {
	callee, name := t.role(role)
	if callee == nil {
		return nil
	}
	return t.take(name, callee, "state")
}

// list returns the legal actions, or nil if the world or the model has none.
func (t *transition) list() *graph.Listing {
	if t.Choices == 0 || t.ofState("legal") == nil {
		return nil
	}
	never := t.bool(false)
	results := append(slices.Repeat(tuple{never}, t.Choices+1), t.int(0))
	raises := t.whileListing(func(state tuple) value {
		return append(t.members(t.moves(state)), t.moverIndex(state))
	}, func(all value) { results = all.(tuple) })
	l := &graph.Listing{Stray: results[t.Choices].(num).Node, Mover: results[t.Choices+1].(num).Node, Raises: raises}
	for _, allowed := range results[:t.Choices] {
		l.Allowed = append(l.Allowed, allowed.(num).Node)
	}
	return l
}

// whileListing runs body on the state, apart from the transition, and returns its raises.
// Unless every path raises, use is given the result.
func (t *transition) whileListing(body func(state tuple) value, use func(value)) []graph.Raise {
	defer func(was bool) { t.listing = was }(t.listing)
	t.listing = true
	draws := len(t.draws)
	raises := t.flow.Aside(func() { use(t.byMover(t.inputs(t.State, 0), body)) })
	if len(t.draws) > draws {
		t.Refuse("legal actions that are drawn at random")
	}
	return t.distinct(raises)
}

// byMover runs body once for each player, as a constant. That settles directions and owners at compile time.
func (t *transition) byMover(state tuple, body func(state tuple) value) value {
	run := func(state tuple) value { return t.split(func() value { return body(state) }) }
	part, j := t.moverPart()
	if t.Players == nil || part == nil {
		return run(state)
	}
	var codes []int
	for k := range part.Symbols {
		codes = append(codes, part.Code(k))
	}
	if part.Coding != sim.Symbolic {
		for _, player := range t.Players {
			n, isInt := player.(int64)
			if !isInt || t.ofState("mover") != nil {
				return run(state)
			}
			codes = append(codes, int(n))
		}
	}
	return t.flow.Block(func(end *flow.Join) value {
		for _, code := range codes {
			t.flow.When(t.Equal(state[j].(num), t.int(code)), func() {
				known := slices.Clone(state)
				known[j] = t.int(code)
				t.flow.Leave(end, run(known))
			})
		}
		return t.fail("ValueError", "current_player is none of the players that the returns name, %s; chance nodes are not supported",
			sim.Literal(t.Players))
	})
}

// moverPart returns the part of the state that says who moves, or nil, and the number of its component.
func (t *transition) moverPart() (*sim.Layout, int) {
	i := slices.Index(t.State.Keys, moverKey)
	if i < 0 || t.State.Parts[i].Form != sim.Scalar {
		return nil, 0
	}
	return &t.State.Parts[i], sim.Join(sim.List, nil, t.State.Parts[:i]...).Size()
}

// moves calls legal_actions, and returns each item of the result with its condition.
func (t *transition) moves(state tuple) (items []option) {
	for _, o := range t.options(t.ask(t.ofState("legal"), t.pack(t.State, state))) {
		if s := sparseOf(o.value); s != nil && o.when == t.nonempty(s) { // as in "moves or [PASS]"
			o.when = t.Graph.Bool(true)
		}
		read := func() value { return t.listed(t.unordered(o.value, nil)) }
		contents := t.flow.Branch(o.when, read, func() value { return nil })
		if contents == nil {
			continue
		}
		for _, item := range t.unfold(o.when, partsOf(contents)) {
			for _, form := range t.options(item.value) {
				items = append(items, option{t.And(item.when, form.when), plain(form.value)})
			}
		}
	}
	return items
}

// members returns for each action whether it is among the items, and then whether anything else is.
func (t *transition) members(items []option) tuple {
	index := map[string]int{}
	for a := range t.Choices {
		index[sim.Literal(t.Action.Decode(float64(a)))] = a
	}
	conds := slices.Repeat([]*graph.Node{t.Graph.Bool(false)}, t.Choices+1)
	add := func(a int, when *graph.Node) { conds[a] = t.Or(conds[a], when) }
	for _, item := range items {
		if !isMove(item.value) {
			t.Refuse("a %s as a legal action", typeName(item.value))
		}
		if t.isConstant(item.value) {
			a, ok := index[sim.Literal(worldspec.Symbol(t.export("a move", item.value)))]
			if !ok {
				a = t.Choices
			}
			add(a, item.when)
			continue
		}
		stray := item.when
		for a := range t.Choices {
			equal := t.keysEqual(item.value, t.symbol(t.Action.Decode(float64(a))))
			add(a, t.And(item.when, equal))
			stray = t.And(stray, t.Not(equal))
		}
		add(t.Choices, stray)
	}
	return tupleOf(conds, boolean)
}

func isMove(v value) bool {
	if items, ok := v.(tuple); ok {
		return !slices.ContainsFunc(items, func(item value) bool { return !every(item, isMove) })
	}
	return is[string](v) || is[none](v) || everyKind(v, number.Kind.IsInt)
}

// possible returns every constant that a move may be, going by the ranges of its numbers.
func (m *machine) possible(move value) (all []any) {
	switch v := move.(type) {
	case *choice:
		for _, o := range v.options {
			all = append(all, m.possible(o.value)...)
		}
	case tuple:
		all = []any{worldspec.Tuple{}}
		for _, item := range v {
			heads, tails := all, m.possible(item)
			m.allot(len(heads) * len(tails))
			all = nil
			for _, head := range heads {
				for _, tail := range tails {
					all = append(all, append(slices.Clone(head.(worldspec.Tuple)), tail))
				}
			}
		}
	case num:
		if !v.Kind.IsInt() || v.Hi-v.Lo >= sim.MaxListed/4 {
			m.Refuse("a move that has no known bounds; ACTIONS can give them")
		}
		for n := int64(v.Lo); n <= int64(v.Hi); n++ {
			all = append(all, n)
		}
	default:
		all = []any{m.export("a move", v)}
	}
	m.allot(len(all))
	return all
}
