package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
)

// A dict is a dict or a set. Its cell holds (key, value) pairs in order, as a list's holds items.
// A key may depend on the input, so a look-up compares with each.
type dict struct {
	cell    *flow.Cell
	kind    string // "dict", "set" or "frozenset"
	factory value  // of a defaultdict
}

func (m *machine) entries(d *dict) tuple { return m.pick(d.cell.Get()).(tuple) }

func (m *machine) newDict(pairs value) *dict {
	d := &dict{cell: m.newCell(tuple{}), kind: "dict"}
	m.update(d, pairs)
	return d
}

func (m *machine) update(d *dict, pairs value) {
	m.iterate(pairs, func(item value) {
		pair := m.unpack(item, 2, -1)
		m.insert(d, pair[0], pair[1])
	})
}

func (m *machine) newSet(kind string, items value) *dict {
	d := &dict{cell: m.newCell(tuple{}), kind: kind}
	m.iterate(m.unordered(items, nil), func(item value) { m.insert(d, item, none{}) })
	return d
}

// checkKey raises for a key that cannot be hashed.
func (m *machine) checkKey(key value) {
	if _, ok := whole(key); ok {
		return
	}
	m.do(func() {
		switch key := plain(m.pick(key)).(type) {
		case num, string, none, *member:
		case tuple:
			for _, item := range key {
				m.checkKey(item)
			}
		case *list, *array:
			m.fail("TypeError", "unhashable type: '%s'", typeName(key))
		default:
			m.Refuse("a %s as a key", typeName(key))
		}
	})
}

// differ is a quick test that two keys are constants that cannot be equal.
func differ(x, y value) bool {
	switch x := x.(type) {
	case num:
		y, ok := y.(num)
		return ok && x.Kind == y.Kind && !x.NaN && !y.NaN && (x.Hi < y.Lo || y.Hi < x.Lo)
	case string:
		return is[string](y) && x != y
	case tuple:
		y, ok := y.(tuple)
		for i := 0; ok && i < min(len(x), len(y), 4); i++ {
			if !is[tuple](x[i]) && differ(x[i], y[i]) {
				return true
			}
		}
	}
	return false
}

// search runs found with the position of a key, or else missing.
func (m *machine) search(d *dict, key value, found func(entries tuple, i int) value, missing func() value) value {
	m.checkKey(key)
	return m.split(func() value {
		entries := m.entries(d)
		return m.flow.Block(func(end *flow.Join) value {
			for _, i := range m.candidates(entries, key) {
				m.flow.When(m.keysEqual(entries[i].(tuple)[0], key), func() { m.flow.Leave(end, found(entries, i)) })
			}
			return missing()
		})
	})
}

// keysEqual is itemsEqual, less what NumPy would compare elementwise or round: their hashes differ.
func (m *machine) keysEqual(x, y value) *graph.Node {
	a, okA := whole(x)
	b, okB := whole(y)
	if okA && okB {
		return m.itemsEqual(m.real(a), m.real(b))
	}
	return m.condition(func() *graph.Node {
		x, y := plain(m.pick(x)), plain(m.pick(y))
		s, okS := x.(tuple)
		t, okT := y.(tuple)
		switch {
		case is[num](x) && is[num](y):
			return m.keysEqual(x, y)
		case !okS && !okT:
			return m.itemsEqual(x, y)
		}
		cond := m.Graph.Bool(okS && okT && len(s) == len(t))
		for i := 0; i < len(s) && cond != m.Graph.Bool(false); i++ {
			cond = m.And(cond, m.keysEqual(s[i], t[i]))
		}
		return cond
	})
}

func (m *machine) lookUp(d *dict, key value, missing func() value) value {
	if found := m.tableEntry(d, key, missing); found != nil {
		return found
	} else if found := m.latticeEntry(d, key, missing); found != nil {
		return found
	}
	return m.searchValue(d, key, missing)
}

func (m *machine) searchValue(d *dict, key value, missing func() value) value {
	return m.search(d, key, func(entries tuple, i int) value { return entries[i].(tuple)[1] }, missing)
}

func (m *machine) hasKey(d *dict, key value) *graph.Node {
	return m.search(d, key, func(tuple, int) value { return m.bool(true) }, func() value { return m.bool(false) }).(num).Node
}

func (m *machine) dictsEqual(x, y *dict) *graph.Node {
	entries := m.entries(x)
	if (x.kind == "dict") != (y.kind == "dict") || len(entries) != len(m.entries(y)) {
		return m.Graph.Bool(false)
	}
	return m.Not(m.exists(entries, func(entry value) *graph.Node {
		key, v := entry.(tuple)[0], entry.(tuple)[1]
		return m.Not(m.both(m.hasKey(y, key), func() *graph.Node {
			return m.itemsEqual(v, m.lookUp(y, key, func() value { return v }))
		}))
	}))
}

func (m *machine) insert(d *dict, key, v value) {
	replace := func(entries tuple, i int) value {
		return m.concat(entries[:i], tuple{tuple{entries[i].(tuple)[0], v}}, entries[i+1:])
	}
	m.add(d.cell, func() value {
		return m.search(d, key, replace, func() value { return m.appended(m.entries(d), tuple{key, v}) })
	})
}

func (m *machine) remove(d *dict, key, otherwise value) value {
	return m.search(d, key, func(entries tuple, i int) value {
		m.set(d.cell, m.concat(entries[:i], entries[i+1:]))
		return entries[i].(tuple)[1]
	}, func() value {
		if otherwise == nil {
			m.fail("KeyError", "%s", m.describe(key))
		}
		return otherwise
	})
}

func (m *machine) viewCursor(v *view) cursor {
	size := len(m.entries(v.dict))
	if v.kind != "dict" && size > 1 {
		m.Refuse("a loop over a set, whose order is not defined")
	}
	return func(i int) value {
		entries := m.entries(v.dict)
		switch {
		case len(entries) != size:
			panic(m.refusal("a %s that changes size during a loop over it", v.kind))
		case i >= size:
			return nil
		case v.part == "items":
			return entries[i]
		}
		return entries[i].(tuple)[slices.Index([]string{"keys", "values"}, v.part)]
	}
}

// unordered lets a set be iterated by a consumer that does not depend on the order, unless through a key.
func (m *machine) unordered(v, key value) value {
	if d, ok := v.(*dict); ok && !given(key) {
		return &view{&dict{cell: d.cell, kind: "dict"}, "keys"}
	}
	return v
}

// combine is "|", "&" or "-".
func (m *machine) combine(op string, x, y *dict) value {
	if (x.kind == "dict") != (y.kind == "dict") || op != "|" && (x.kind == "dict" || op != "&" && op != "-") {
		m.Refuse("%s between a %s and a %s", op, x.kind, y.kind)
	}
	out := x.like(m.newCell(x.cell.Get()))
	if op == "|" {
		m.update(out, y.cell.Get())
		return out
	}
	for _, entry := range m.entries(x) {
		key := entry.(tuple)[0]
		drop := m.hasKey(y, key)
		if op == "&" {
			drop = m.Not(drop)
		}
		m.flow.When(drop, func() { m.remove(out, key, none{}) })
	}
	return out
}

// pairsOf returns what "dict" and "update" read from their argument.
func (m *machine) pairsOf(v value) value {
	if d, ok := m.pick(v).(*dict); ok && d.kind == "dict" {
		return d.cell.Get()
	}
	return v
}

func defineDicts() {
	on := func(name, params string, run func(m *machine, d *dict, a []value) value) {
		define(name, "_ "+params, func(m *machine, a []value) value { return orElse(run(m, a[0].(*dict), a[1:]), none{}) })
	}
	for _, part := range []string{"keys", "values", "items"} {
		on("dict."+part, "", func(_ *machine, d *dict, _ []value) value { return &view{d, part} })
	}
	for _, kind := range []string{"dict", "set", "frozenset"} {
		on(kind+".copy", "", func(m *machine, d *dict, _ []value) value { return d.like(m.newCell(d.cell.Get())) })
	}
	define("dict.fromkeys()", "_ _?", func(m *machine, a []value) value {
		return m.newDict(m.mapping(a[0], func(key value) value { return tuple{key, orElse(a[1], none{})} }))
	})
	on("dict.get", "_ _?", func(m *machine, d *dict, a []value) value {
		return m.lookUp(d, a[0], func() value { return orElse(a[1], none{}) })
	})
	on("dict.setdefault", "_ _", func(m *machine, d *dict, a []value) value {
		return m.lookUp(d, a[0], func() value { m.insert(d, a[0], a[1]); return a[1] })
	})
	on("dict.pop", "_ _?", func(m *machine, d *dict, a []value) value { return m.remove(d, a[0], a[1]) })
	on("dict.update", "_", func(m *machine, d *dict, a []value) value { m.update(d, m.pairsOf(a[0])); return nil })
	on("set.add", "_", func(m *machine, d *dict, a []value) value { m.insert(d, a[0], none{}); return nil })
	on("set.update", "_", func(m *machine, d *dict, a []value) value {
		m.update(d, m.newSet("set", a[0]).cell.Get())
		return nil
	})
	for name, op := range map[string]string{"union": "|", "intersection": "&", "difference": "-"} {
		for _, kind := range []string{"set", "frozenset"} {
			on(kind+"."+name, "_", func(m *machine, d *dict, a []value) value { return m.combine(op, d, m.newSet("set", a[0])) })
		}
	}
	on("set.discard", "_", func(m *machine, d *dict, a []value) value { return m.remove(d, a[0], none{}) })
	on("set.remove", "_", func(m *machine, d *dict, a []value) value { return m.remove(d, a[0], nil) })
}
