package compile

import (
	"hash/maphash"
	"slices"
)

// A keyIndex finds constant keys among the entries of a large dict. It serves every tuple that starts
// at the same address, since a slot is written only once.
type keyIndex struct {
	searches int
	length   int              // of the entries that it has taken in
	places   map[uint64][]int // by the hash of a constant key
	others   []int
}

// searchesUnindexed is how many searches cost about as much as making an index.
const searchesUnindexed = 8

// candidates returns, in order, the position of each entry that may have a key.
func (m *machine) candidates(entries tuple, key value) (at []int) {
	if hash, index := m.indexFor(entries, key); index != nil {
		at = slices.Concat(index.places[hash], index.others)
		m.Spend(len(at) / 8)
		slices.Sort(at)
		return slices.DeleteFunc(at, func(i int) bool { return i >= len(entries) || differ(entries[i].(tuple)[0], key) })
	}
	m.Spend(len(entries) / 8)
	for i, entry := range entries {
		if !differ(entry.(tuple)[0], key) {
			at = append(at, i)
		}
	}
	return at
}

// indexFor returns the hash of a key and the index of the entries, or nil if that would not help.
func (m *machine) indexFor(entries tuple, key value) (uint64, *keyIndex) {
	if len(entries) < minPaged {
		return 0, nil
	}
	index := m.keyIndexes[&entries[0]]
	if index == nil {
		index = &keyIndex{places: map[uint64][]int{}}
		m.keyIndexes[&entries[0]] = index
	}
	index.searches++
	hash, isConstant := m.hashKey(key)
	if !isConstant || index.searches <= searchesUnindexed {
		return 0, nil
	}
	for ; index.length < len(entries); index.length++ {
		if hash, ok := m.hashKey(entries[index.length].(tuple)[0]); ok {
			index.places[hash] = append(index.places[hash], index.length)
		} else {
			index.others = append(index.others, index.length)
		}
	}
	return hash, index
}

var keySeed = maphash.MakeSeed()

// hashKey returns a hash on which equal keys agree, if the key is made of known numbers and strings.
func (m *machine) hashKey(key value) (hash uint64, ok bool) {
	defer m.descend()()
	switch key := key.(type) {
	case num:
		x, known := key.Const()
		return maphash.Comparable(keySeed, x), known && !key.NaN
	case string:
		return maphash.String(keySeed, key), true
	case tuple:
		for _, item := range key {
			more, ok := m.hashKey(item)
			if !ok {
				return 0, false
			}
			hash = maphash.Comparable(keySeed, [2]uint64{hash, more})
		}
		return hash, true
	}
	return 0, false
}
