package rips

import (
	"context"
	"math/bits"
	"slices"

	"github.com/ringfence/ringfence/internal/base/work"
)

// blockSize is the most points in a block. Smaller ones settle more edges, but make more tiles.
const blockSize = 12

// blocks cuts a cloud into runs of nearby points, and bounds the grades between every two runs.
// That is enough to show, for most long edges, that they neither start a class nor end one.
type blocks struct {
	starts    []int    // of each block, and the end of the last
	low, high []uint16 // by two blocks

	wholly, partly *relation // the blocks that are joined by all their edges before a band, and by some at its end
	rows           [][]tile  // of that band
}

// A tile is the edges of a band that join the blocks a ≥ b.
type tile struct {
	a, b int32
	via  int32 // a point in the lune of every edge, if all those lunes are known to be connected; or else −1
}

func newBlocks(ctx context.Context, o *order) (*blocks, error) {
	s := &blocks{starts: append(leaves(0, o.n), o.n)}
	m := s.count()
	s.low, s.high = make([]uint16, m*m), make([]uint16, m*m)
	s.wholly, s.partly = newRelation(m), newRelation(m)
	s.rows = make([][]tile, m)
	return s, work.Each(ctx, m, func(a int) error {
		for b := range a + 1 {
			low, high := uint16(grades), uint16(0)
			for p := s.starts[a]; p < s.starts[a+1]; p++ {
				for _, g := range o.row(p)[s.starts[b]:min(s.starts[b+1], p)] {
					low, high = min(low, g), max(high, g)
				}
			}
			s.low[a*m+b], s.high[a*m+b] = low, high
			s.low[b*m+a], s.high[b*m+a] = low, high
		}
		s.low[a*m+a] = 0 // each point with itself
		return nil
	})
}

// leaves returns the starts of the blocks in a range, which it halves as [arrange] does.
func leaves(from, to int) []int {
	if to-from <= blockSize {
		return []int{from}
	}
	half := from + (to-from)/2
	return append(leaves(from, half), leaves(half, to)...)
}

func (s *blocks) count() int { return len(s.starts) - 1 }

// tiles returns, for each block a, its tiles that may have edges of the grades from first up to end.
// They are valid until the next call, whose grades must be higher.
func (s *blocks) tiles(ctx context.Context, first, end int) ([][]tile, error) {
	m := s.count()
	err := work.Each(ctx, m, func(a int) error {
		for b := range m {
			if int(s.high[a*m+b]) < first {
				s.wholly.add(a, b)
			}
			if int(s.low[a*m+b]) < end {
				s.partly.add(a, b)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s.rows, work.Each(ctx, m, func(a int) error {
		s.rows[a] = s.rows[a][:0]
		core, rest := make([]word, s.wholly.words), make([]word, s.wholly.words)
		for b := range a + 1 {
			if int(s.low[a*m+b]) < end && int(s.high[a*m+b]) >= first {
				s.rows[a] = append(s.rows[a], tile{int32(a), int32(b), s.hub(a, b, core, rest)})
			}
		}
		return nil
	})
}

// hub returns a point that is in the lune of every edge of a tile, and at most two edges from all else
// that is ever there during the band; or −1. Those edges are all from before the band.
func (s *blocks) hub(a, b int, core, rest []word) int32 {
	core = s.wholly.common(core, a, b) // in every lune
	if len(core) == 0 {
		return -1
	}
	hub := middle(core)
	joined := s.wholly.row(hub)
	rest = without(s.partly.common(rest, a, b), joined)
	for len(rest) > 0 {
		far := middle(rest)
		ofFar := s.wholly.row(far)
		i := slices.IndexFunc(core, func(w word) bool { return w.bits&joined[w.at]&ofFar[w.at] != 0 })
		if i < 0 {
			return -1
		}
		at := core[i].at
		rest = without(rest, s.wholly.row(at<<6+bits.TrailingZeros64(core[i].bits&joined[at]&ofFar[at])))
	}
	return int32(s.starts[hub])
}
