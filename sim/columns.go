package sim

// Columns stores vectors by component: c[j][i] is component j of lane i.
type Columns [][]float64

// NewColumns returns zeros for n lanes of so many components.
func NewColumns(components, n int) Columns {
	c, flat := make(Columns, components), make([]float64, components*n)
	for j := range c {
		c[j] = flat[j*n : (j+1)*n : (j+1)*n]
	}
	return c
}

// Resize sets the number of lanes, within the capacity.
func (c Columns) Resize(n int) {
	for j := range c {
		c[j] = c[j][:n]
	}
}

// Row returns a copy of one lane's vector.
func (c Columns) Row(lane int) []float64 {
	row := make([]float64, len(c))
	for j := range c {
		row[j] = c[j][lane]
	}
	return row
}

// SetRow writes one lane's vector.
func (c Columns) SetRow(lane int, row []float64) {
	for j := range c {
		c[j][lane] = row[j]
	}
}
