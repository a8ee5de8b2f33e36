package sim

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Coding says what the components of a leaf stand for in Python.
type Coding int

// The codings.
const (
	Plain    Coding = iota // themselves
	Boolean                // False and True
	Symbolic               // component k is [Layout.Symbols][k]
	Mixed                  // component FirstSymbol - k is that, and a greater one is itself
)

// FirstSymbol is the component that stands for the first symbol of a Mixed leaf.
const FirstSymbol = -1000

// Code returns the component that stands for symbol k.
func (l Layout) Code(k int) int {
	if l.Coding == Mixed {
		return FirstSymbol - k
	}
	return k
}

// Decode returns what a component of a leaf stands for: a symbol, a bool, or else itself.
func (l Layout) Decode(x float64) any {
	k := x
	if l.Coding == Mixed {
		k = FirstSymbol - x
	}
	switch {
	case l.Coding == Boolean:
		return x != 0
	case k >= 0 && k < float64(len(l.Symbols)) && k == math.Trunc(k):
		return l.Symbols[int(k)]
	}
	return x
}

// Literal returns the Python for a symbol: nil, a bool, a number, a string, or a []any for a tuple.
func Literal(symbol any) string {
	switch v := symbol.(type) {
	case nil:
		return "None"
	case bool:
		if v {
			return "True"
		}
		return "False"
	case string:
		return strconv.Quote(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = Literal(item)
		}
		return display(Layout{Form: Tuple}, items)
	}
	return fmt.Sprint(symbol)
}

// Board draws the part "board" of a state as lines of text, or returns nil. A flat board is drawn
// as a square if it is one, perhaps with a counter or two to spare, which then get a line of their own.
func (l Layout) Board(x []float64) (lines []string) {
	for i, key := range l.Keys {
		part := l.Parts[i]
		if key != "board" || len(x) < part.Size() {
			x = x[min(len(x), part.Size()):]
			continue
		}
		join := func(_ Layout, rows [][]string) []string { return slices.Concat(rows...) }
		cells := Fold(part, x[:part.Size()], Layout.cells, join)
		width := 0
		for _, cell := range cells {
			width = max(width, len([]rune(cell)))
		}
		for row := range slices.Chunk(cells, max(1, part.columns())) {
			var line strings.Builder
			for _, cell := range row {
				fmt.Fprintf(&line, " %*s", width, cell)
			}
			lines = append(lines, line.String()[1:])
		}
		break
	}
	return lines
}

func (l Layout) cells(x []float64) []string {
	cells := make([]string, len(x))
	for j, v := range x {
		cells[j] = strings.Trim(Literal(l.Decode(v)), `" `)
		if cells[j] == "" || cells[j] == "None" {
			cells[j] = "."
		}
	}
	return cells
}

// columns returns how many cells a row of this board has.
func (l Layout) columns() int {
	side := int(math.Sqrt(float64(l.Size())))
	switch {
	case len(l.Parts) > 0:
		return max(1, l.Parts[0].Size())
	case len(l.Shape) > 1:
		return l.Size() / l.Shape[0]
	case side >= 3 && l.Size()-side*side <= 2:
		return side
	}
	return l.Size()
}
