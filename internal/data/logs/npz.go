package logs

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/ringfence/ringfence/internal/base/work"
)

// An npzReader reads the arrays of an NPZ file side by side.
type npzReader struct {
	*schema
	path       string
	fields     []*field
	rows, read int
	single     bool // some array is float32
}

// A field is an array, and its place in a flat row.
type field struct {
	*array
	name             string
	offset, elements int
	// Of every period+1 rows, the one at spare is skipped: states that end with the last next
	// state are read twice, as the states and as the next states.
	period, spare, at int
	values            []float64
}

func openNPZ(path string, file io.ReaderAt, size int64) (*npzReader, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fmt.Errorf("%s: the archive is damaged or cut short: %w", path, err)
	}
	var members []*zip.File
	var names []string
	for _, member := range archive.File {
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok {
			members, names = append(members, member), append(names, name)
		}
	}
	if members == nil {
		return nil, fmt.Errorf("%s: the archive holds no NumPy arrays; if it is a workbook, save it as CSV", path)
	}
	z := &npzReader{path: path}
	if z.schema, err = newSchema(names); err == nil {
		err = z.openFields(members)
	}
	if err != nil {
		z.close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return z, nil
}

func (z *npzReader) openFields(members []*zip.File) error {
	steps, err := z.steps(members)
	if err != nil {
		return err
	}
	var shapes [roles][]int
	offset := 0
	for r := range roles {
		total := 0
		for _, column := range z.columns[r] {
			f, err := z.openField(members[column], r, steps)
			if err != nil {
				return fmt.Errorf("%.40q: %w", z.names[column], err)
			}
			f.name, f.offset = z.names[column], offset
			offset, total, shapes[r] = offset+f.elements, total+f.elements, f.shape[len(steps):]
			if r == state && f.period > 0 && z.columns[next] == nil {
				z.columns[next] = z.columns[state]
			}
		}
		if len(z.columns[r]) > 1 {
			shapes[r] = []int{total}
		}
		z.unsure[r] = slices.Equal(shapes[r], []int{1})
	}
	return z.measure(shapes)
}

// steps returns the leading dimensions that count transitions: (rows), (rows, environments) or
// (episodes, steps). Only an array with one value for each transition shows how many they are.
func (z *npzReader) steps(members []*zip.File) ([]int, error) {
	var shapes [roles][]int
	for _, r := range []role{state, action, reward, done, terminated} {
		if z.columns[r] != nil {
			a, err := openArray(members[z.columns[r][0]])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", z.label(r), err)
			}
			if shapes[r] = a.shape; len(a.shape) == 0 {
				return nil, fmt.Errorf("%s is a single value, not one for each transition", z.label(r))
			}
		}
	}
	steps := shapes[action][:1]
	for _, shape := range shapes[reward:] {
		if len(shape) > 1 && len(shapes[state]) > 1 && len(shapes[action]) > 1 && slices.Equal(shape[:2], shapes[action][:2]) &&
			(shape[1] > 1 || len(shapes[state]) > 2 && shapes[state][1] == 1) {
			steps = shape[:2]
		}
	}
	z.rows = product(steps)
	return steps, nil
}

func (z *npzReader) openField(member *zip.File, r role, steps []int) (*field, error) {
	a, err := openArray(member)
	if err != nil {
		return nil, err
	}
	f, last := &field{array: a}, len(steps)-1
	z.fields = append(z.fields, f)
	longer := append(slices.Clone(steps[:last]), steps[last]+1)
	switch leading := a.shape[:min(len(steps), len(a.shape))]; {
	case slices.Equal(leading, longer) && (r == state || r == next && slices.Equal(z.columns[next], z.columns[state])):
		if f.period = steps[last]; r == state {
			f.spare = f.period
		}
	case !slices.Equal(leading, steps):
		return nil, fmt.Errorf("its shape is %v, which does not fit %v transitions", a.shape, steps)
	case r == state && last > 0 && steps[last] > 1 && z.columns[next] == nil && z.columns[episode] == nil:
		return nil, fmt.Errorf("in the shape %v it is unclear which axis is time; add next_observations", a.shape)
	}
	f.elements = product(a.shape[len(steps):])
	z.single = z.single || a.kind == 'f' && a.size == 4 && r <= reward
	if a.byColumn {
		rows, err := transpose(a)
		if err != nil {
			return nil, err
		}
		a.data = rows
	}
	return f, nil
}

// roundValues is the number of values in a round of an NPZ file.
const roundValues = 1 << 19

func (z *npzReader) readRound(ctx context.Context, pages []page) ([]page, error) {
	n, width, p := min(z.rows-z.read, max(roundValues/z.width(), 1)), z.width(), &pages[0]
	if n == 0 {
		return nil, nil
	}
	p.values, p.lines = resize(p.values, n*width), p.lines[:0]
	for range n {
		z.read++
		p.lines = append(p.lines, z.read)
	}
	err := work.Each(ctx, len(z.fields), func(i int) error {
		f := z.fields[i]
		err := f.take(n)
		if err == nil && z.read == z.rows {
			_, err = io.Copy(io.Discard, f.data) // the checksum is compared at the end
		}
		if err != nil {
			return fmt.Errorf("%s: %.40q is damaged: %w", z.path, f.name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, f := range z.fields {
		for i := range n {
			for j, v := range f.values[i*f.elements : (i+1)*f.elements] {
				p.values[i*width+f.offset+j] = v
			}
		}
	}
	return pages[:1], nil
}

// take reads the next n rows into f.values.
func (f *field) take(n int) error {
	f.values = resize(f.values, n*f.elements)
	if f.period == 0 {
		return f.fill(f.values)
	}
	for rest := f.values; len(rest) > 0; f.at = (f.at + 1) % (f.period + 1) {
		if err := f.fill(rest[:f.elements]); err != nil {
			return err
		}
		if f.at != f.spare {
			rest = rest[f.elements:]
		}
	}
	return nil
}

func (z *npzReader) close() {
	for _, f := range z.fields {
		f.data.Close()
	}
}
