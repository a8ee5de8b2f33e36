package random

import "sync"

// New returns random.Random(seed).
func New(seed uint64) *Stream {
	var streams [1]Stream
	SeedAll(streams[:], seed)
	return &streams[0]
}

// A row holds the same word of several streams. Seeding is one long chain of multiplications, so
// many chains side by side take little longer than one.
type row [16]uint32

// SeedAll starts streams[i] from the seed first+i, by MT19937's init_by_array.
func SeedAll(streams []Stream, first uint64) {
	rows := scratch.Get().(*[words + 1]row)
	defer scratch.Put(rows)
	for len(streams) > 0 {
		n := min(len(streams), len(row{}))
		seedRows(rows, first, n)
		for i := 0; i < words; i += 8 { // a few rows at a time, which stay in the cache
			r := (*[8]row)(rows[i:])
			for j := range r[0][:n] {
				w := (*[8]uint32)(streams[j].state[i:])
				w[0], w[1], w[2], w[3] = r[0][j], r[1][j], r[2][j], r[3][j]
				w[4], w[5], w[6], w[7] = r[4][j], r[5][j], r[6][j], r[7][j]
			}
		}
		for j := range n {
			s := &streams[j]
			s.next, s.spare, s.hasSpare = 0, 0, false
			s.state[0], s.state[1] = 1<<31, rows[words][j]
		}
		streams, first = streams[n:], first+uint64(n)
	}
}

var scratch = sync.Pool{New: func() any { return new([words + 1]row) }}

// unseeded is the state into which a key is mixed.
var unseeded = sync.OnceValue(func() *[words]row {
	rows, word := new([words]row), uint32(19650218)
	for i := range rows {
		for j := range rows[i] {
			rows[i][j] = word
		}
		word = scramble(word, 1812433253) + uint32(i+1)
	}
	return rows
})

func scramble(x, factor uint32) uint32 { return (x ^ x>>30) * factor }

// seedRows makes both passes for n seeds. Each pass ends by wrapping round to word 1, for which the last row stands.
func seedRows(rows *[words + 1]row, first uint64, n int) {
	var key, places [2]row
	for j := range n {
		seed := first + uint64(j)
		key[0][j], key[1][j] = uint32(seed), uint32(seed)
		if high := uint32(seed >> 32); high != 0 {
			key[1][j] = high + 1
		}
		places[0][j], places[1][j] = negative(2), negative(3)
	}
	copy(rows[:], unseeded()[:])
	chain(rows[:2], n, 1664525, key, 0)
	rows[words] = rows[1]
	chain(rows[1:], n, 1664525, [2]row{key[1], key[0]}, 0)
	rows[1] = rows[words]
	chain(rows[1:], n, 1566083941, places, negative(2))
	for j := range n {
		rows[words][j] += words - 1 // its place is 1
	}
}

func negative(x uint32) uint32 { return -x }

// chain mixes each row into the next, in the first n columns. It adds the two rows of terms by turns,
// and each grows by step whenever it has been used.
func chain(rows []row, n int, factor uint32, terms [2]row, step uint32) {
	if chainVectors(rows, factor, &terms, step) {
		return
	}
	for i := range len(rows) - 1 {
		last, next, term, grown := rows[i][:n], rows[i+1][:n], terms[i&1][:n], uint32(i/2)*step
		for j, word := range last {
			next[j] = next[j] ^ scramble(word, factor) + term[j] + grown
		}
	}
}
