// Package cells is the archive of a search that returns to the best arrival in each cell of a
// space and explores from there, as Go-Explore and MAP-Elites do.
//
// What a cell is, what an arrival costs and which cell to return to are for the search to say.
package cells

import "math"

// A Key names a cell. It is a hash, so two cells may very rarely count as one.
type Key uint64

// Mix returns the key of a part of the cell.
func (k Key) Mix(word uint64) Key {
	k = (k ^ Key(word)) * 0x9e3779b97f4a7c15
	return k ^ k>>29
}

// An Axis cuts one component of a state into intervals.
type Axis struct {
	Component     int
	Origin, Scale float64 // Scale is the number of intervals in a unit
}

// Cut returns the key of the part of a cell in which the component has this value.
func (a Axis) Cut(k Key, value float64) Key {
	return k.Mix(math.Float64bits(math.Floor((value - a.Origin) * a.Scale)))
}

// A Cell holds the cheapest arrival in it.
type Cell[T any] struct {
	Best   T
	Visits int32 // for the search to count, as a measure of novelty
	Cost   float64
}

// An Archive holds cells. The zero value is empty. Find and Improves only read it.
type Archive[T any] struct {
	Cells []Cell[T] // in the order of their discovery
	slots []slot    // a table with linear probing, at most half full: which is quicker than a map
}

type slot struct {
	key  Key
	cell int32 // from 1, or 0 if the slot is free
}

// slot returns the one that holds a key, or the free one that would.
func (a *Archive[T]) slot(k Key) *slot {
	for i := int(k * 0x9e3779b97f4a7c15 >> 33); ; i++ { // some keys are mere counts
		if s := &a.slots[i&(len(a.slots)-1)]; s.key == k || s.cell == 0 {
			return s
		}
	}
}

func (a *Archive[T]) grow() {
	old := a.slots
	a.slots = make([]slot, max(1024, 2*len(old)))
	for _, s := range old {
		if s.cell != 0 {
			*a.slot(s.key) = s
		}
	}
}

// Find returns a cell, which is valid until the next Put, or nil if nothing has arrived in it.
func (a *Archive[T]) Find(k Key) *Cell[T] {
	if len(a.Cells) == 0 {
		return nil
	}
	if s := a.slot(k); s.cell != 0 {
		return &a.Cells[s.cell-1]
	}
	return nil
}

// Improves reports whether an arrival is the first in its cell, or cheaper than the best.
func (a *Archive[T]) Improves(k Key, cost float64) bool {
	cell := a.Find(k)
	return cell == nil || cost < cell.Cost
}

// Put makes an arrival the best in its cell, and returns the cell's index and whether it is new.
func (a *Archive[T]) Put(k Key, arrival T, cost float64) (index int, isNew bool) {
	if 2*len(a.Cells) == len(a.slots) {
		a.grow()
	}
	s := a.slot(k)
	if isNew = s.cell == 0; isNew {
		a.Cells = append(a.Cells, Cell[T]{})
		*s = slot{k, int32(len(a.Cells))}
	}
	index = int(s.cell - 1)
	a.Cells[index].Best, a.Cells[index].Cost = arrival, cost
	return index, isNew
}

// Clear empties the archive, and keeps its memory.
func (a *Archive[T]) Clear() {
	clear(a.slots)
	a.Cells = a.Cells[:0]
}
