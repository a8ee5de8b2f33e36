package logs

// A recent is a map that forgets what has not been used for the last 65,536 keys or more.
type recent[V any] struct {
	young, old map[[2]float64]V
	key        [2]float64 // the latest, with its value
	value      V
}

func (m *recent[V]) get(key [2]float64) (V, bool) {
	if key == m.key && m.young != nil {
		return m.value, true
	}
	value, ok := m.young[key]
	if ok {
		m.key, m.value = key, value
	} else if value, ok = m.old[key]; ok {
		delete(m.old, key)
		m.put(key, value)
	}
	return value, ok
}

func (m *recent[V]) put(key [2]float64, value V) {
	if m.young == nil {
		m.young = map[[2]float64]V{}
	}
	m.young[key] = value
	m.key, m.value = key, value
}

// age forgets the older half of the map, if the younger is full or if forced, and returns it.
func (m *recent[V]) age(force bool) (forgotten map[[2]float64]V) {
	if force || len(m.young) >= 1<<16 {
		forgotten, m.old, m.young = m.old, m.young, nil
	}
	return forgotten
}
