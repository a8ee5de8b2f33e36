package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
)

// Points reads a table with a point in each row. Empty columns, columns of labels and an index
// column are left out; every other column is a coordinate.
func Points(path string) ([][]float64, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readPoints(path, source.Decode(f))
}

func readPoints(name string, r io.Reader) ([][]float64, error) {
	t, err := Open(name, r)
	if err != nil {
		return nil, err
	}
	chunk, err := t.Next(nil)
	if err != nil {
		return nil, err
	}
	columns, err := t.coordinates(chunk)
	if err != nil {
		return nil, err
	}
	var points [][]float64
	add := func(_ int, cells []string) error {
		point, err := t.point(cells, columns)
		if err == nil && len(points) > 0 && len(point) != len(points[0]) {
			err = fmt.Errorf("the point has %d coordinates, but the first has %d", len(point), len(points[0]))
		}
		points = append(points, point)
		return err
	}
	for ; err == nil; chunk, err = t.Next(chunk.Text) {
		if err := t.Rows(chunk, add); err != nil {
			return nil, err
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return points, nil
}

func (t *Table) point(cells []string, columns []int) (point []float64, err error) {
	point = make([]float64, 0, len(columns))
	for _, i := range columns {
		before := len(point)
		if point, err = t.Numbers(point, cells[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", t.columnName(i), err)
		}
		if slices.ContainsFunc(point[before:], func(v float64) bool { return math.IsNaN(v - v) }) {
			return nil, fmt.Errorf("%s: %.40q is not finite", t.columnName(i), cells[i])
		}
	}
	return point, nil
}

// coordinates chooses the columns of the points, from the first chunk.
func (t *Table) coordinates(first Chunk) ([]int, error) {
	type profile struct {
		numbers, whole int
		counting       [2]int // cells that hold their row's index, from 0 and from 1
	}
	profiles, rows := make([]profile, t.width), 0
	err := t.Rows(first, func(_ int, cells []string) error {
		for i, cell := range cells {
			p := &profiles[i]
			if numeric(cell) {
				p.numbers++
			}
			if v, err := t.Numbers(nil, cell); err == nil && len(v) == 1 && v[0] == math.Trunc(v[0]) {
				p.whole++
				if from := v[0] - float64(rows); from == 0 || from == 1 {
					p.counting[int(from)]++
				}
			}
		}
		rows++
		return nil
	})
	if err != nil {
		return nil, err
	}
	var columns []int
	for i, p := range profiles {
		if t.axis(i) >= 0 || p.numbers > 0 && (t.Header == nil || p.whole < rows || !indexName(t.Header[i])) {
			columns = append(columns, i)
		}
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("%s: no column holds coordinates", t.Name)
	}
	// Points along a line or a plane curve may well count up; a third column that does is suspect.
	if i := columns[0]; len(columns) > 2 && rows >= 8 && slices.Contains(profiles[i].counting[:], rows) &&
		(t.Header == nil || !strings.HasPrefix(strings.ToLower(t.Header[i]), "x")) {
		return nil, fmt.Errorf(`%s: %s counts the rows; head it "index" to leave it out, or "x" to keep it`,
			t.Name, t.columnName(i))
	}
	if !slices.ContainsFunc(columns, func(i int) bool { return t.axis(i) < 0 }) {
		slices.SortStableFunc(columns, func(i, j int) int { return t.axis(i) - t.axis(j) })
	}
	return columns, nil
}

// axis returns 0, 1 or 2 for a column headed x, y or z, and otherwise −1.
func (t *Table) axis(i int) int {
	if t.Header == nil {
		return -1
	}
	return slices.Index([]string{"x", "y", "z"}, strings.ToLower(t.Header[i]))
}

func indexName(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "unnamed:") || strings.HasSuffix(name, "_id") ||
		slices.Contains([]string{"", "#", "i", "id", "idx", "index", "n", "no", "no.", "nr", "row", "point"}, name)
}
