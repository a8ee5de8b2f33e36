package logs

import (
	"fmt"
	"math"
	"slices"
)

// A schema says where each role lies in the file, and in a flat row of numbers.
type schema struct {
	layout  *layout
	names   []string     // of the file's columns, keys or arrays
	columns [roles][]int // into names, in the order of the components
	ignored []string     // by the user's word

	// What the names leave open.
	mayScale       bool // the actions may be scaled to [-1, 1]
	firstAndSecond bool // the state is the likes of obs1 and obs2
	unsortedKeys   bool // the state is a dictionary, which Gymnasium would flatten in another order

	fields []field
	offset [roles + 1]int
	shape  [roles][]int // nil for a bare number
	// unsure marks a shape of (1) that comes from a name like action_0, or from an array's axis.
	// That is also how a discrete value is commonly stored.
	unsure [roles]bool
}

// A field is a column's place in a flat row.
type field struct {
	role                 role
	column, offset, size int
}

// A page holds flat rows. A missing value is NaN.
type page struct {
	values []float64
	lines  []int
	starts []int // the rows that begin a new list of steps, or a new file
}

func (p *page) clear() { p.values, p.lines, p.starts = p.values[:0], p.lines[:0], p.starts[:0] }

func (s *schema) has(r role) bool                    { return s.size(r) > 0 }
func (s *schema) size(r role) int                    { return s.offset[r+1] - s.offset[r] }
func (s *schema) width() int                         { return s.offset[roles] }
func (s *schema) of(row []float64, r role) []float64 { return row[s.offset[r]:s.offset[r+1]] }
func (s *schema) label(r role) string                { return fmt.Sprintf("%.40q", s.names[s.columns[r][0]]) }

// flag reports whether a row has a value for r that is not zero.
func (s *schema) flag(row []float64, r role) bool { return s.has(r) && math.Abs(row[s.offset[r]]) > 0 }

// blame names the column of an error.
func (s *schema) blame(column int, err error) error {
	return fmt.Errorf("%.40q: %w", s.names[column], err)
}

// maxComponents bounds a state or an action. It is above a frame of Atari.
const maxComponents = 1 << 18

// measure lays out a flat row, given the shape that each column has in one row.
func (s *schema) measure(shapeOf func(r role, column int) ([]int, error)) error {
	for r := range roles {
		offset := s.offset[r]
		for _, column := range s.columns[r] {
			shape, err := shapeOf(r, column)
			size := product(shape)
			if r == step && (err != nil || size != 1) { // such as a date
				s.columns[r] = nil
				break
			}
			switch total := offset + size - s.offset[r]; {
			case err != nil && r == state && s.layout.hint != "":
				return fmt.Errorf("%w; %s", s.blame(column, err), s.layout.hint)
			case err != nil:
				return s.blame(column, err)
			case size == 0 || total > maxComponents:
				return fmt.Errorf("%s must have from 1 to %d components", s.label(r), maxComponents)
			case r >= reward && size > 1:
				return fmt.Errorf("%s must hold one value for each transition, not %d", s.label(r), size)
			case r == state && size > 1 && s.firstAndSecond:
				return fmt.Errorf("%s may be half of a state, or all of one; give --columns state=NAME,next_state=NAME",
					s.label(r))
			}
			s.fields = append(s.fields, field{r, column, offset, size})
			s.shape[r] = shape
			offset += size
		}
		s.offset[r+1] = offset
		if len(s.columns[r]) > 1 {
			s.shape[r] = []int{s.size(r)}
		}
	}
	if s.has(next) && s.size(next) != s.size(state) {
		return fmt.Errorf("%s has %d components, but %s has %d", s.label(state), s.size(state), s.label(next), s.size(next))
	}
	return nil
}

// interleave adds n rows to a page, from the values of each field. What a field lacks is missing.
func (s *schema) interleave(p *page, n int, values [][]float64) {
	before, width := len(p.values), s.width()
	p.values = slices.Grow(p.values, n*width)[:before+n*width]
	for k, f := range s.fields {
		from := values[k]
		for i := range n {
			to := p.values[before+i*width+f.offset:][:f.size]
			for j := range to {
				to[j] = math.NaN()
				if at := i*f.size + j; at < len(from) {
					to[j] = from[at]
				}
			}
		}
	}
}

// addSteps adds a record that holds a list of steps in each field. The states may go on to a final
// observation. A field that is no list speaks of the whole record.
func (s *schema) addSteps(p *page, line int, values [][]float64, isList []bool) error {
	rows := len(values[0]) / s.fields[0].size
	steps := len(values[len(s.columns[state])]) / s.fields[len(s.columns[state])].size
	if rows != steps && (rows != steps+1 || s.has(next)) {
		return fmt.Errorf("%s has %d steps, but %s has %d", s.label(state), rows, s.label(action), steps)
	}
	for k, f := range s.fields {
		switch n := len(values[k]) / f.size; {
		case !isList[k] && n == 1 && f.role >= valid:
			values[k] = slices.Repeat(values[k], rows)
		case !isList[k] && n == 1 && done <= f.role && f.role <= truncated && steps > 0:
			values[k] = append(make([]float64, steps-1), values[k][0])
		case f.role == state && n == rows, f.role != state && n == steps:
		case n == rows && (f.role > reward || s.layout.finalRow):
		default:
			return fmt.Errorf("%.40q has %d steps, but %s has %d", s.names[f.column], n, s.label(action), steps)
		}
	}
	p.starts = append(p.starts, len(p.lines))
	p.lines = append(p.lines, slices.Repeat([]int{line}, rows)...)
	s.interleave(p, rows, values)
	return nil
}

// product returns the number of elements in a shape. It saturates, far above any real array.
func product(shape []int) int {
	n := 1.0
	for _, length := range shape {
		n = min(n*float64(length), 1<<53)
	}
	return int(n)
}

// resize returns a slice of length n, in the memory of s if it fits.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
