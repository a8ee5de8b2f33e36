package rips

import (
	"math/bits"
	"slices"
)

// A vector is a sum of classes, which are numbered by birth. Its words rise, and none is 0.
type vector []word

func (v vector) youngest() int {
	last := v[len(v)-1]
	return last.at<<6 + bits.Len64(last.bits) - 1
}

// A label names a vector; 0 names the empty one.
type label int32

const maxLabelWords = 2 << 30 / 16

// labels stores the vectors of all edges, each once. When a class dies it becomes a sum of older
// ones, and a vector that holds it is rewritten only when it is next read.
type labels struct {
	entries []entry
	byHash  map[uint64]label
	size    int // the words in all entries

	ofClass       []label
	dead          []uint64 // a bit set of classes
	alive, deaths int32

	// A sum in progress: a bit set of classes, and a bit set of the words that it has touched.
	total, touched []uint64
	result         vector
}

type entry struct {
	vector  vector
	now     label // itself, or what it has been rewritten to
	checked int32 // the number of deaths when it last held only living classes
}

func newLabels() *labels { return &labels{entries: []entry{{}}, byHash: map[uint64]label{}} }

func (s *labels) newClass() label {
	class := len(s.ofClass)
	if class%64 == 0 {
		s.dead, s.total = append(s.dead, 0), append(s.total, 0)
	}
	if class%(64*64) == 0 {
		s.touched = append(s.touched, 0)
	}
	s.alive++
	s.ofClass = append(s.ofClass, s.store(vector{{class >> 6, 1 << (class & 63)}}))
	return s.ofClass[class]
}

// kill makes a boundary zero, by turning its youngest class into the sum of the others.
func (s *labels) kill(boundary vector) {
	class := boundary.youngest()
	s.add(boundary)
	s.add(s.entries[s.ofClass[class]].vector)
	s.rewrite(s.ofClass[class], s.store(s.take()))
	s.dead[class>>6] |= 1 << (class & 63)
	s.alive--
	s.deaths++
}

func (s *labels) sum(p, q label) label {
	if p == q {
		return 0
	}
	p, q = s.current(p), s.current(q)
	if p == q || p == 0 || q == 0 {
		return p ^ q
	}
	s.add(s.entries[p].vector)
	s.add(s.entries[q].vector)
	return s.store(s.take())
}

// boundary returns the sum of the labels of a triangle's edges, valid until the next call.
func (s *labels) boundary(p, q, r label) vector {
	p, q, r = s.current(p), s.current(q), s.current(r)
	if p^q^r == 0 && min(p, q, r) == 0 { // one is empty, and the others are the same
		return nil
	}
	s.add(s.entries[p].vector)
	s.add(s.entries[q].vector)
	s.add(s.entries[r].vector)
	return s.take()
}

// current returns the label of the same homology class, as a sum of living classes.
func (s *labels) current(l label) label {
	if l == 0 || s.entries[l].checked == s.deaths {
		return l
	}
	return s.update(l)
}

func (s *labels) update(l label) label {
	if now := s.entries[l].now; now != l {
		now = s.current(now)
		s.entries[l].now = now
		return now
	}
	v, stale := s.entries[l].vector, false
	for _, w := range v { // first, because there is room for only one sum at a time
		for class := range (word{w.at, w.bits & s.dead[w.at]}).members {
			s.ofClass[class], stale = s.current(s.ofClass[class]), true
		}
	}
	if !stale {
		s.entries[l].checked = s.deaths
		return l
	}
	s.add(v)
	for _, w := range v {
		s.total[w.at] &^= s.dead[w.at]
		for class := range (word{w.at, w.bits & s.dead[w.at]}).members {
			s.add(s.entries[s.ofClass[class]].vector)
		}
	}
	s.rewrite(l, s.store(s.take()))
	return s.entries[l].now
}

func (s *labels) rewrite(l, now label) {
	s.size -= len(s.entries[l].vector)
	delete(s.byHash, s.entries[l].vector.hash())
	s.entries[l] = entry{now: now, checked: -1}
}

func (s *labels) add(v vector) {
	for _, w := range v {
		s.total[w.at] ^= w.bits
		s.touched[w.at>>6] |= 1 << (w.at & 63)
	}
}

// take ends the sum in progress and returns it, valid until the next call.
func (s *labels) take() vector {
	s.result = s.result[:0]
	for i, touched := range s.touched {
		for at := range (word{i, touched}).members {
			if s.total[at] != 0 {
				s.result = append(s.result, word{at, s.total[at]})
				s.total[at] = 0
			}
		}
	}
	clear(s.touched)
	return s.result
}

// store returns a label for a sum of living classes. Two labels for one vector, after a collision
// of hashes, cost a shortcut and nothing else.
func (s *labels) store(v vector) label {
	hash := v.hash()
	if l := s.byHash[hash]; slices.Equal(s.entries[l].vector, v) {
		return l
	}
	l := label(len(s.entries))
	s.entries = append(s.entries, entry{vector: slices.Clone(v), now: l, checked: s.deaths})
	s.byHash[hash] = l
	s.size += len(v)
	return l
}

func (v vector) hash() (h uint64) {
	for _, w := range v {
		high, low := bits.Mul64(h^w.bits, 0x9e3779b97f4a7c15)
		h = high ^ low + uint64(w.at)
	}
	return h | uint64(min(len(v), 1)) // only the empty vector has the hash 0
}
