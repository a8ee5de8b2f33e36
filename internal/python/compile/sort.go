package compile

// sorted is a stable insertion sort, in which each comparison that depends on the input is a select.
func (m *machine) sorted(v, key, reverse value) value {
	op := "<"
	if m.flag(reverse) {
		op = ">"
	}
	if s := sparseOf(v); s != nil && !given(key) {
		if items := m.sortSparse(s, op); items != nil {
			return items
		}
	}
	all := m.collect(m.unordered(v, key))
	return m.split(func() value {
		items := m.concat(m.pick(all).(tuple))
		keys := tupleOf(items, func(item value) value {
			k := m.keyOf(key, item)
			m.escapeNaN(k)
			return k
		})
		for i := range items {
			for j := i; j > 0; j-- {
				swap := m.truth(m.compare(op, keys[j], keys[j-1]))
				m.Spend(1)
				if swap == m.Graph.Bool(false) {
					break
				}
				for _, t := range []tuple{keys, items} {
					t[j-1], t[j] = m.choose(swap, t[j], t[j-1]), m.choose(swap, t[j-1], t[j])
				}
			}
		}
		return items
	})
}

func (m *machine) keyOf(key, item value) value {
	if given(key) {
		return m.invoke(key, item)
	}
	return item
}

// escapeNaN escapes where a sort key holds a NaN, since the order then depends on the algorithm.
func (m *machine) escapeNaN(key value) {
	m.do(func() {
		if x, ok := whole(key); ok {
			m.Escape(m.IsNaN(x), "sorting with a NaN")
		} else if key := plain(m.pick(key)); isSequence(key) {
			for _, item := range m.items(key) {
				m.escapeNaN(item)
			}
		} else if is[num](key) {
			m.escapeNaN(key)
		} else if !is[string](key) {
			m.Refuse("sorting by a %s", typeName(key))
		}
	})
}
