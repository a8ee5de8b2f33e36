package compile

import "slices"

// cachedFunction names what "lru_cache" returns, which binds as a method does.
const cachedFunction = "functools.lru_cache()"

func defineFunctools() {
	define("functools.reduce", "_ _ _?", func(m *machine, a []value) value {
		total := m.fold(m.over(a[1]), orElse(a[2], unbound{}), func(total, item value) value { return m.folded(a[0], total, item) })
		return m.ifBound(total, itself, func() value { return m.fail("TypeError", "reduce() of empty iterable with no initial value") })
	})
	define("functools.partial", "_ * **", (*machine).partial)
	define("functools.wraps", "_", func(_ *machine, a []value) value {
		return &builtin{"wraps", "_", func(m *machine, b []value) value {
			return m.marked(b[0], func(fn *function) { fn.wrapped = a[0] })
		}}
	})
	cache := func(m *machine, a []value) value { return m.memoized(a[0]) }
	define("functools.cache", "_", cache)
	define("functools.lru_cache", "maxsize?", func(m *machine, a []value) value {
		if isCallable(a[0]) {
			return m.memoized(a[0])
		}
		return &builtin{"lru_cache", "_", cache}
	})
}

// folded takes one more item into a total, which is unbound at first.
func (m *machine) folded(step, total, item value) value {
	return m.ifBound(total, func(total value) value { return m.invoke(step, total, item) }, func() value { return item })
}

func isCallable(v value) bool {
	return is[*function](v) || is[*method](v) || is[*builtin](v) || is[*class](v) || is[*object](v)
}

// marked returns a changed copy of a function, since functions are not in cells.
func (m *machine) marked(v value, mark func(*function)) value {
	fn, ok := v.(*function)
	if !ok {
		m.Refuse("this decorator on a %s", typeName(v))
	}
	changed := *fn
	mark(&changed)
	return &changed
}

// unwrapped returns the callable that gives v its signature.
func unwrapped(v value) value {
	if fn, ok := v.(*function); ok && fn.wrapped != nil {
		return unwrapped(fn.wrapped)
	}
	return v
}

func (m *machine) partial(a []value) value {
	callee, first, preset := a[0], a[1].(tuple), a[2].([]keyword)
	if !isCallable(callee) {
		m.Refuse("a partial call of a %s", typeName(callee))
	}
	return &builtin{"functools.partial()", "* **", func(m *machine, a []value) value {
		keywords := a[1].([]keyword)
		kept := slices.DeleteFunc(slices.Clone(preset), func(p keyword) bool {
			return slices.ContainsFunc(keywords, func(k keyword) bool { return k.name == p.name })
		})
		return m.call(callee, m.concat(first, a[0].(tuple)), append(kept, keywords...))
	}}
}

// memoized caches a function. A transition does not add to a cache that outlasts it: the function
// can read only what no transition changes, and its results may not be changed, so it is called again.
func (m *machine) memoized(callee value) value {
	results := m.newDict(tuple{})
	return &builtin{cachedFunction, "* **", func(m *machine, a []value) value {
		key := tuple{a[0]}
		for _, k := range a[1].([]keyword) {
			key = append(key, k.name, k.value)
		}
		return m.lookUp(results, key, func() value {
			drawn := len(m.draws)
			result := m.call(callee, a[0].(tuple), a[1].([]keyword))
			m.seedsInStep = m.seedsInStep || m.inStep() && len(m.draws) > drawn
			m.freeze(result)
			if results.cell.Phase == m.phase {
				m.insert(results, key, result)
			}
			return result
		})
	}}
}

// defineOperators defines the module "operator".
func defineOperators() {
	for op, name := range specialNames {
		define("operator."+name, "_ _", func(m *machine, a []value) value { return m.binary(op, a[0], a[1]) })
	}
	for op, name := range map[string]string{"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"} {
		define("operator."+name, "_ _", func(m *machine, a []value) value { return m.compare(op, a[0], a[1]) })
	}
	define("operator.neg", "_", func(m *machine, a []value) value { return m.unary("-", a[0]) })
	for name, get := range map[string]func(m *machine, v, key value) value{
		"itemgetter": (*machine).index,
		"attrgetter": func(m *machine, v, key value) value {
			if slices.Contains([]byte(m.string(key)), '.') {
				m.Refuse("attrgetter of a dotted name")
			}
			return m.attribute(v, m.string(key))
		},
	} {
		define("operator."+name, "_ *", func(m *machine, a []value) value {
			keys := m.concat(a[:1], a[1].(tuple))
			return &builtin{name, "_", func(m *machine, b []value) value {
				parts := tupleOf(keys, func(key value) value { return get(m, b[0], key) })
				if len(parts) == 1 {
					return parts[0]
				}
				return parts
			}}
		})
	}
}
