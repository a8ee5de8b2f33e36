// Package lists has the few operations on slices that package slices lacks. None changes its input.
package lists

import (
	"encoding/binary"
	"math"
	"slices"
)

// Map returns f of each item.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// Make returns f of each index below n.
func Make[T any](n int, f func(i int) T) []T {
	made := make([]T, n)
	for i := range made {
		made[i] = f(i)
	}
	return made
}

// Try is [Map] for a function that may fail. It stops at the first error.
func Try[T, U any](items []T, f func(T) (U, error)) (mapped []U, err error) {
	for _, item := range items {
		one, err := f(item)
		if err != nil {
			return nil, err
		}
		mapped = append(mapped, one)
	}
	return mapped, nil
}

// Sum adds up f of each item.
func Sum[T any](items []T, f func(T) int) (sum int) {
	for _, item := range items {
		sum += f(item)
	}
	return sum
}

// Keep returns the items of which a test holds.
func Keep[S ~[]T, T any](items S, holds func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !holds(item) })
}

// Count returns of how many items a test holds.
func Count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		n += Bit[int](holds(item))
	}
	return n
}

// Where returns the indices of the items of which a test holds, or nil.
func Where[T any](items []T, holds func(T) bool) (indices []int) {
	for i, item := range items {
		if holds(item) {
			indices = append(indices, i)
		}
	}
	return indices
}

// Marked returns the indices at which a list is true, or nil.
func Marked(marks []bool) []int { return Where(marks, func(mark bool) bool { return mark }) }

// Range returns n whole numbers from the first up.
func Range[T int | float64](first T, n int) []T {
	return Make(n, func(i int) T { return first + T(i) })
}

// Product returns every way to take one item of each list, with the last varying fastest.
func Product[T any](lists [][]T) [][]T {
	all := [][]T{nil}
	for _, list := range lists {
		var longer [][]T
		for _, before := range all {
			for _, item := range list {
				longer = append(longer, append(slices.Clip(before), item))
			}
		}
		all = longer
	}
	return all
}

// Distinct returns the items without repeats, in their order.
func Distinct[S ~[]T, T comparable](items S) S { return Keep(items, new(Set[T]).Add) }

// Key returns the bits of some vectors, as the key of a map.
func Key(vectors ...[]float64) string {
	key := make([]byte, 0, 128)
	for _, vector := range vectors {
		for _, v := range vector {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v))
		}
	}
	return string(key)
}

// A Set holds the items that have been seen. Its zero value is empty.
type Set[T comparable] map[T]bool

// Add reports whether an item is new, and adds it.
func (s *Set[T]) Add(item T) bool {
	if *s == nil {
		*s = Set[T]{}
	}
	before := len(*s)
	(*s)[item] = true
	return len(*s) > before
}

// Bit returns 1 for true and 0 for false.
func Bit[T int | uint8 | float64](holds bool) T {
	if holds {
		return 1
	}
	return 0
}
