package rips_test

import (
	"cmp"
	"math"
	"math/big"
	"slices"
)

func distance(p, q []float64) (d float64) {
	for j := range p {
		d = math.Hypot(d, p[j]-q[j])
	}
	return d
}

// A naive holds the textbook reduction of the whole boundary matrix.
type naive struct {
	index   map[[2]int]int // of each edge, in order of length
	lengths []float64
	reduced map[int]*big.Int // the column that has each edge as its pivot
	deaths  map[int]float64  // and its triangle's length
	h0, h1  [][2]float64
}

func reduce(points [][]float64) *naive {
	var edges [][2]int
	for b := range points {
		for a := range b {
			edges = append(edges, [2]int{a, b})
		}
	}
	length := func(e [2]int) float64 { return distance(points[e[0]], points[e[1]]) }
	slices.SortStableFunc(edges, func(e, f [2]int) int { return cmp.Compare(length(e), length(f)) })
	m := &naive{index: map[[2]int]int{}, reduced: map[int]*big.Int{}, deaths: map[int]float64{}}
	merged := map[int]*big.Int{}
	for i, e := range edges {
		m.lengths = append(m.lengths, length(e))
		if eliminate(column(e[0], e[1]), merged) >= 0 {
			m.h0 = append(m.h0, [2]float64{0, length(e)})
		}
		for x := range points {
			ax, hasA := m.index[[2]int{e[0], x}]
			bx, hasB := m.index[[2]int{e[1], x}]
			if !hasA || !hasB {
				continue
			}
			if pivot := eliminate(column(i, ax, bx), m.reduced); pivot >= 0 {
				m.deaths[pivot] = length(e)
				m.h1 = append(m.h1, [2]float64{m.lengths[pivot], length(e)})
			}
		}
		m.index[e], m.index[[2]int{e[1], e[0]}] = i, i
	}
	return m
}

func column(rows ...int) *big.Int {
	c := new(big.Int)
	for _, row := range rows {
		c.SetBit(c, row, c.Bit(row)^1)
	}
	return c
}

// eliminate reduces c, files it under its pivot and returns that, or −1 if nothing is left.
func eliminate(c *big.Int, reduced map[int]*big.Int) int {
	for reduced[c.BitLen()-1] != nil {
		c.Xor(c, reduced[c.BitLen()-1])
	}
	if c.Sign() != 0 {
		reduced[c.BitLen()-1] = c
	}
	return c.BitLen() - 1
}

// life returns when a chain appears and when it becomes a boundary, which only a cycle does.
func (m *naive) life(chain [][2]int) (birth, death float64) {
	var rows []int
	for _, e := range chain {
		rows = append(rows, m.index[e])
	}
	c := column(rows...)
	birth = m.lengths[c.BitLen()-1]
	for c.Sign() != 0 {
		pivot := c.BitLen() - 1
		if m.reduced[pivot] == nil {
			return birth, math.Inf(1)
		}
		death = max(death, m.deaths[pivot])
		c.Xor(c, m.reduced[pivot])
	}
	return birth, death
}
