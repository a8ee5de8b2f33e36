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
	index map[Key]int32
}

// Find returns a cell, which is valid until the next Put, or nil if nothing has arrived in it.
func (a *Archive[T]) Find(k Key) *Cell[T] {
	if i, known := a.index[k]; known {
		return &a.Cells[i]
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
	i, known := a.index[k]
	if !known {
		if a.index == nil {
			a.index = map[Key]int32{}
		}
		i = int32(len(a.Cells))
		a.index[k] = i
		a.Cells = append(a.Cells, Cell[T]{})
	}
	a.Cells[i].Best, a.Cells[i].Cost = arrival, cost
	return int(i), !known
}

// Clear empties the archive, and keeps its memory.
func (a *Archive[T]) Clear() {
	clear(a.index)
	a.Cells = a.Cells[:0]
}
