package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
)

const sampleRows = 100

// A row is one of the first rows of a file, read with some separator.
type row struct {
	line            int
	cells           []string
	filled, numbers int // cells that hold anything, and that hold numbers
}

// sniff finds the separator, the header and the decimal mark, and returns the first line of data.
func (t *Table) sniff(head Chunk) (int, error) {
	separators, skip := []rune{',', ';', '\t', '|', ' '}, 0
	if stated := regexp.MustCompile(`^(?i)"?sep=([,;\t| :])`).FindSubmatch(head.Text); stated != nil {
		separators, skip = []rune{rune(stated[1][0])}, 1
	}
	var rows []row
	best := -1.0
	for _, separator := range separators {
		candidate := sample(head, separator, skip)
		if score := fit(candidate); score > best {
			best, rows, t.separator = score, candidate, separator
		}
	}
	if len(rows) == 0 {
		return 0, fmt.Errorf("%s: the file is empty", t.Name)
	}
	t.Header, rows = splitHeader(rows)
	if len(rows) == 0 {
		return 0, fmt.Errorf("%s: the file has no rows of numbers", t.Name)
	}
	t.width = cmp.Or(len(t.Header), len(typical(rows).cells))
	t.DecimalComma = slices.ContainsFunc(rows, func(r row) bool { return slices.ContainsFunc(r.cells, hasDecimalComma) })
	return rows[0].line, nil
}

func sample(head Chunk, separator rune, skip int) []row {
	r := newReader(head.Text, separator)
	r.LazyQuotes = true
	var rows []row
	for len(rows) < sampleRows {
		cells, err := r.Read()
		if err != nil {
			break
		}
		next := row{cells: trim(cells)}
		next.line, _ = r.FieldPos(0)
		next.filled = lists.Count(next.cells, func(cell string) bool { return cell != "" })
		next.numbers = lists.Count(next.cells, func(cell string) bool { return numeric(cell) && !comment(next.cells[0]) })
		if next.filled > 0 && next.line > skip {
			rows = append(rows, next)
		}
	}
	return rows
}

func numeric(cell string) bool {
	_, err := Notation{}.Numbers(nil, cell)
	return err == nil || errors.Is(err, errAmbiguous)
}

// typical returns a row with the commonest count of numbers, other than none.
func typical(rows []row) row {
	var best row
	count := map[int]int{}
	for _, r := range rows {
		if r.numbers > 0 {
			count[r.numbers]++
			if count[r.numbers] >= count[best.numbers] {
				best = r
			}
		}
	}
	return best
}

// fit scores a separator by the share of numbers in a typical row. One that splits nothing is the
// last resort.
func fit(rows []row) float64 {
	r := typical(rows)
	if r.numbers == 0 {
		return 0
	}
	if len(r.cells) == 1 {
		return 1e-9
	}
	return float64(r.numbers) / float64(r.filled)
}

// splitHeader drops titles, and returns the header, if any, and the rows of data.
func splitHeader(rows []row) (header []string, data []row) {
	usual := typical(rows)
	if usual.numbers == 0 {
		return nil, nil
	}
	first := slices.IndexFunc(rows, func(r row) bool { return r.numbers >= usual.numbers })
	for i, r := range rows[:first+1] {
		if numbered(r, rows[i+1:]) {
			return r.cells, rows[i+1:]
		}
	}
	widest := 0
	for i, r := range rows[:first] {
		if names := headerOf(r, usual); names != nil && r.filled >= widest {
			header, data, widest = names, rows[i+1:], r.filled
		}
	}
	if header != nil {
		return header, data
	}
	// A row with some numbers may be damaged data, so it is not dropped as a title.
	return nil, rows[slices.IndexFunc(rows, func(r row) bool { return r.numbers > 0 }):]
}

// headerOf returns the names in r, if they can head rows like the usual one.
func headerOf(r, usual row) []string {
	names := slices.Clone(r.cells)
	if names[0] == "#" && len(names) > len(usual.cells) { // as numpy.savetxt writes it
		names = names[1:]
	} else if names[0] != "#" {
		names[0] = strings.TrimLeft(names[0], "# ")
	}
	switch {
	case r.numbers > 0 || r.filled == 1 && usual.filled > 1:
		return nil
	case len(names) >= len(usual.cells):
		return names
	case len(names) == len(usual.cells)-1 && r.filled == len(names) && strings.Trim(usual.cells[0], digits) == "":
		return append([]string{""}, names...) // R leaves out the cell above its row names
	}
	return nil
}

// numbered reports whether r is the 0,1,2 that pandas writes for columns without names. With no
// empty cell above an index, it is taken for that only if nothing below is written as an integer.
func numbered(r row, below []row) bool {
	names := r.cells
	indexed := names[0] == "" && len(below) > 0 && below[0].cells[0] != ""
	if indexed {
		names = names[1:]
	}
	for i, name := range names {
		if name != strconv.Itoa(i) {
			return false
		}
	}
	integer := func(cell string) bool { return !strings.ContainsAny(cell, ".,e") }
	return indexed || len(below) > 0 &&
		!slices.ContainsFunc(below, func(r row) bool { return slices.ContainsFunc(r.cells, integer) })
}

// hasDecimalComma reports whether a cell can only be read with a decimal comma.
func hasDecimalComma(cell string) bool {
	_, number := plain(delocalise(cell))
	return number && !grouped(cell, ',') && strings.LastIndexByte(cell, ',') > strings.LastIndexByte(cell, '.')
}
