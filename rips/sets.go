package rips

import "math/bits"

// A word holds the members of a set from 64·at to 64·at + 63.
type word struct {
	at   int
	bits uint64
}

func (w word) members(yield func(int) bool) {
	for rest := w.bits; rest != 0 && yield(w.at<<6+bits.TrailingZeros64(rest)); {
		rest &= rest - 1
	}
}

// A relation has a bit set for each of n things, of the things that it is related to.
type relation struct {
	bits, occupied []uint64 // the latter has a bit for each word of the former that is not empty
	words, summary int      // of each, in a row
}

func newRelation(n int) *relation {
	r := &relation{words: (n + 63) / 64}
	r.summary = (r.words + 63) / 64
	r.bits, r.occupied = make([]uint64, n*r.words), make([]uint64, n*r.summary)
	return r
}

func (r *relation) row(a int) []uint64 { return r.bits[a*r.words:][:r.words] }

func (r *relation) add(a, b int) {
	r.bits[a*r.words+b>>6] |= 1 << (b & 63)
	r.occupied[a*r.summary+b>>12] |= 1 << (b >> 6 & 63)
}

// common lists the words of what both a and b are related to, in memory that has room for a row.
func (r *relation) common(room []word, a, b int) []word {
	ofA, ofB, n := r.row(a), r.row(b), 0
	for i := range r.summary {
		for at := range (word{i, r.occupied[a*r.summary+i] & r.occupied[b*r.summary+i]}).members {
			w := ofA[at] & ofB[at]
			room[n] = word{at, w}
			if w != 0 {
				n++
			}
		}
	}
	return room[:n]
}

// without takes a dense set out of a sparse one, in place.
func without(set []word, dense []uint64) []word {
	n := 0
	for _, w := range set {
		w.bits &^= dense[w.at]
		set[n] = w
		if w.bits != 0 {
			n++
		}
	}
	return set[:n]
}

// middle returns a member from the middle of the order, which tends to be joined to most of the others.
func middle(set []word) int {
	w := set[len(set)/2]
	return w.at<<6 + bits.TrailingZeros64(w.bits)
}
