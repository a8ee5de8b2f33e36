package compile

import "slices"

func defineItertools() {
	define("itertools.product", "* repeat=", (*machine).product)
	define("itertools.combinations", "iterable r", func(m *machine, a []value) value {
		return m.arrangements(m.items(a[0]), m.count(a[1]), func(pool tuple, i int) tuple { return pool[i+1:] })
	})
	define("itertools.permutations", "iterable r?", func(m *machine, a []value) value {
		pool := m.items(a[0])
		n := m.count(orElse(a[1], m.int(len(pool))))
		return m.arrangements(pool, n, func(pool tuple, i int) tuple { return m.concat(pool[:i], pool[i+1:]) })
	})
	chain := func(m *machine, a []value) value {
		return m.pushing(func(yield func(value)) { m.iterate(a[0], func(part value) { m.iterate(part, yield) }) })
	}
	define("itertools.chain", "*", chain)
	define("itertools.chain.from_iterable()", "_", chain)
	define("itertools.starmap", "_ _", func(m *machine, a []value) value {
		return m.mapping(a[1], func(args value) value { return m.split(func() value { return m.call(a[0], m.items(args), nil) }) })
	})
	define("itertools.repeat", "object times?", func(m *machine, a []value) value {
		if a[1] == nil {
			return m.pulling(func(int) value { return a[0] })
		}
		return m.mapping(m.invoke(library["range"], a[1]), func(value) value { return a[0] })
	})
	define("itertools.accumulate", "iterable func?", func(m *machine, a []value) value {
		total, step := m.newCell(unbound{}), orElse(a[1], library["operator.add"])
		return m.mapping(a[0], func(item value) value {
			m.set(total, m.folded(step, total.Get(), item))
			return total.Get()
		})
	})
	define("itertools.pairwise", "_", func(m *machine, a []value) value {
		at, last := m.pullable(m.mapping(a[0], itself)), m.newCell(none{})
		return m.pulling(func(i int) value {
			first := last.Get()
			if i == 0 {
				first = at(0)
				if first == nil {
					return nil
				}
			}
			second := at(i + 1)
			if second == nil {
				return nil
			}
			m.set(last, second)
			return tuple{first, second}
		})
	})
}

// arrangements gives each row of n items, where rest says what is left to follow item i.
func (m *machine) arrangements(pool tuple, n int, rest func(pool tuple, i int) tuple) value {
	if n < 0 {
		m.fail("ValueError", "r must be non-negative")
	}
	var rows tuple
	var extend func(row, pool tuple)
	extend = func(row, pool tuple) {
		defer m.descend()()
		if len(row) == n {
			rows = m.appended(rows, row).(tuple)
			return
		}
		for i, item := range pool {
			extend(m.concat(row, tuple{item}), rest(pool, i))
		}
	}
	extend(tuple{}, pool)
	return m.mapping(rows, itself)
}

func (m *machine) product(a []value) value {
	var pools []tuple
	for _, source := range a[0].(tuple) {
		pools = append(pools, m.items(source))
	}
	repeat := m.count(orElse(a[1], m.int(1)))
	if repeat < 0 || repeat > maxTurns {
		m.Refuse("a product repeated %d times", repeat)
	}
	rows := tuple{tuple{}}
	for _, pool := range slices.Repeat(pools, repeat) {
		m.allot(len(rows) * len(pool))
		var longer tuple
		for _, row := range rows {
			for _, item := range pool {
				longer = append(longer, m.concat(row.(tuple), tuple{item}))
			}
		}
		rows = longer
	}
	return m.mapping(rows, itself)
}
