package report

import (
	"fmt"
	"slices"
	"strings"
)

// maxVertices is about the most that one path is drawn with.
const maxVertices = 1200

// lines draws paths that are to be compared. All are thinned at the same steps, which include the
// last that two have in common, so they are drawn apart only where they are apart.
func (m *Map) lines(paths ...[][]float64) (lines []string) {
	every, kept := 1, map[int]bool{}
	for _, path := range paths {
		shared := 0
		for shared < min(len(path), len(paths[0])) && slices.Equal(path[shared], paths[0][shared]) {
			shared++
		}
		every, kept[shared-1], kept[len(path)-1] = max(every, 1+len(path)/maxVertices), true, true
	}
	for _, path := range paths {
		var d strings.Builder
		for i, place := range path {
			if i%every == 0 || kept[i] {
				fmt.Fprintf(&d, "%c%v %v", "ML"[min(i, 1)], m.X.Place(place[0]), m.Y.Place(place[1]))
			}
		}
		lines = append(lines, d.String())
	}
	return lines
}

// markers draws one at each place. Where very many crowd together, one stands for those that it hides.
func (m *Map) markers(marker string, places [][]float64) string {
	for pixels := 1.0; ; pixels *= 2 {
		var d strings.Builder
		taken := map[[2]int]bool{}
		for _, place := range places {
			x, y := m.X.Place(place[0]), m.Y.Place(place[1])
			if spot := [2]int{int(x / pixels), int(y / pixels)}; !taken[spot] {
				taken[spot] = true
				fmt.Fprintf(&d, "M%v %v%s", x, y, marker)
			}
		}
		if len(taken) <= maxPieces {
			return d.String()
		}
	}
}

// maxPieces bounds the size of an area that is all speckle.
const maxPieces = 3000

// corner returns the pixel of the lower left corner of a grid point's cell.
func (m *Map) corner(f *field, column, row int) (x, y float64) {
	x = m.X.From + (float64(column)-0.5)*mapWidth/float64(f.Size[0]-1)
	y = m.Y.From - (float64(row)-0.5)*mapHeight/float64(f.Size[1]-1)
	return x, y
}

// area covers the marked cells, with a rectangle for each run along a row.
func (m *Map) area(f *field, marks []bool) string {
	var runs [][3]int // row, first column, and the column after the last
	for i, marked := range marks {
		row, column := i/f.Size[0], i%f.Size[0]
		if marked && column > 0 && marks[i-1] {
			runs[len(runs)-1][2]++
		} else if marked {
			runs = append(runs, [3]int{row, column, column + 1})
		}
	}
	var d strings.Builder
	for i := 0; i < len(runs); i += 1 + len(runs)/maxPieces {
		left, bottom := m.corner(f, runs[i][1], runs[i][0])
		right, top := m.corner(f, runs[i][2], runs[i][0]+1)
		fmt.Fprintf(&d, "M%.1f %.1fH%.1fV%.1fH%.1fz", left, bottom, right, top, left)
	}
	return d.String()
}

// outline draws the edges between marked and unmarked cells.
func (m *Map) outline(f *field, marks []bool) string {
	var d strings.Builder
	for i, pieces := 0, 0; i < len(marks) && pieces < maxPieces; i++ {
		row, column := i/f.Size[0], i%f.Size[0]
		left, bottom := m.corner(f, column, row)
		right, top := m.corner(f, column+1, row+1)
		if column > 0 && marks[i] != marks[i-1] {
			pieces++
			fmt.Fprintf(&d, "M%.1f %.1fV%.1f", left, bottom, top)
		}
		if row > 0 && marks[i] != marks[i-f.Size[0]] {
			pieces++
			fmt.Fprintf(&d, "M%.1f %.1fH%.1f", left, bottom, right)
		}
	}
	return d.String()
}
