package logs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/ringfence/ringfence/internal/base/work"
)

// An arrayReader reads named arrays side by side.
type arrayReader struct {
	path    string
	names   []string
	open    func(column int) (*array, error)
	release func()

	*schema
	arrays []*array // by field
	values [][]float64
	// period, if not 0, is the steps of an episode whose states go on to a final observation.
	period int
	// A ring is read from its oldest row, and only as far as it was written.
	stored, oldest int
	rows, taken    int
}

func openNPZ(path string, file io.ReaderAt, size int64) (format, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fmt.Errorf("%s: the archive is damaged or cut short: %w", path, err)
	}
	z := &arrayReader{path: path, release: func() {}}
	var members []*zip.File
	for _, member := range archive.File {
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok {
			members = append(members, member)
			z.names = append(z.names, name)
		}
	}
	if members == nil {
		return nil, fmt.Errorf("%s: the archive holds no NumPy arrays; if it is a workbook, save it as CSV", path)
	}
	z.open = func(column int) (*array, error) {
		data, err := members[column].Open()
		if err != nil {
			return nil, err
		}
		return openArray(data, float64(members[column].UncompressedSize64))
	}
	return z, nil
}

func (z *arrayReader) columns() []string { return z.names }

func (z *arrayReader) start(s *schema) (traits, error) {
	z.schema = s
	t, err := z.openFields()
	if err != nil {
		err = fmt.Errorf("%s: %w", z.path, err)
	}
	return t, err
}

func (z *arrayReader) openFields() (t traits, err error) {
	steps, err := z.leadingShape()
	if err != nil {
		return t, err
	}
	err = z.measure(func(r role, column int) ([]int, error) {
		a, err := z.openField(r, column, steps)
		if err != nil {
			return nil, err
		}
		z.arrays = append(z.arrays, a)
		t.single = t.single || a.kind == 'f' && a.size == 4 && r <= reward
		return a.shape[len(steps):], nil
	})
	if err != nil {
		return t, err
	}
	for r := range next {
		z.unsure[r] = slices.Equal(z.shape[r], []int{1})
	}
	z.values = make([][]float64, len(z.fields))
	z.stored = product(steps)
	z.rows = product(z.arrays[0].shape[:len(steps)])
	if len(steps) == 2 && z.period == 0 {
		t.envs = steps[1]
	}
	if z.layout.replayBuffer {
		return t, z.unwind(&t, steps[0])
	}
	if len(steps) > 1 && steps[len(steps)-1] > 1 && z.period == 0 && !z.has(next) && !z.has(episode) {
		return t, fmt.Errorf("%s: in the shape %v it is unclear which axis is time; add next_observations",
			z.label(state), z.arrays[0].shape)
	}
	return t, nil
}

// leadingShape returns the axes that count transitions, such as (rows), (rows, environments) or
// (episodes, steps). Only an array with one value for each transition shows how many they are.
func (z *arrayReader) leadingShape() ([]int, error) {
	var shapes [terminated + 1][]int
	for _, r := range []role{state, action, reward, done, terminated} {
		if z.schema.columns[r] == nil {
			continue
		}
		a, err := z.open(z.schema.columns[r][0])
		if err != nil {
			return nil, z.blame(z.schema.columns[r][0], err)
		}
		if len(a.shape) == 0 {
			return nil, fmt.Errorf("%s is a single value, not one for each transition", z.label(r))
		}
		shapes[r] = a.shape
	}
	states, actions, axes := shapes[state], shapes[action], 1
	for _, scalars := range shapes[reward:] {
		for n := 1; n < min(len(scalars), len(states), len(actions)) && scalars[n] == actions[n]; n++ {
			// An axis of 1 belongs to the value, unless the states have it before their own.
			if scalars[n] > 1 || states[n] == 1 && n+1 < len(states) {
				axes = max(axes, n+1)
			}
		}
	}
	return actions[:axes], nil
}

func (z *arrayReader) openField(r role, column int, steps []int) (*array, error) {
	a, err := z.open(column)
	if err != nil {
		return nil, err
	}
	last := len(steps) - 1
	longer := append(slices.Clone(steps[:last]), steps[last]+1)
	leading := a.shape[:min(len(steps), len(a.shape))]
	if r == state && len(z.arrays) == 0 && z.schema.columns[next] == nil && slices.Equal(leading, longer) {
		z.period = steps[last]
	}
	if r == state && z.period > 0 {
		steps = longer
	}
	if !slices.Equal(leading, steps) || r == step && product(a.shape) != product(steps) {
		return nil, fmt.Errorf("its shape is %v, which does not fit %v transitions", a.shape, steps)
	}
	return a, a.toRowOrder()
}

// scalar returns an array of one value, if there is one of that name.
func (z *arrayReader) scalar(name string) (value float64, ok bool, err error) {
	column := slices.Index(z.names, name)
	if column < 0 {
		return 0, false, nil
	}
	var values [1]float64
	a, err := z.open(column)
	if err == nil && product(a.shape) != 1 {
		err = errors.New("it must be a single value")
	}
	if err == nil {
		err = a.fill(values[:])
	}
	if err != nil {
		return 0, false, z.blame(column, err)
	}
	return values[0], true, nil
}

// unwind puts the rows of a replay buffer in order of age, and leaves out those never written.
func (z *arrayReader) unwind(t *traits, size int) error {
	pos, hasPos, err1 := z.scalar("pos")
	full, hasFull, err2 := z.scalar("full")
	handled, _, err3 := z.scalar("handle_timeout_termination")
	switch err := errors.Join(err1, err2, err3); {
	case err != nil:
		return err
	case hasPos != hasFull || !hasPos && !z.has(next):
		return errors.New("the buffer needs both pos and full, which say where its rows begin and end")
	case !(pos >= 0 && pos <= float64(size)):
		return fmt.Errorf("pos is %v, outside the buffer's %d rows", pos, size)
	}
	t.timeLimits = handled != 0
	t.fromStart = hasPos && full == 0
	envs := z.stored / max(size, 1)
	if t.fromStart {
		z.rows = int(pos) * envs
		return nil
	}
	z.oldest = int(pos) * envs
	if !z.has(next) { // with optimize_memory_usage, the newest next state has overwritten the oldest state
		z.oldest = min(z.oldest+envs, z.stored)
		z.rows -= envs
	}
	for k := 0; k < len(z.fields) && z.oldest > 0; k++ {
		again, err := z.open(z.fields[k].column)
		if err == nil {
			err = z.arrays[k].rotate(z.oldest*z.fields[k].size, again)
		}
		if err != nil {
			return z.blame(z.fields[k].column, err)
		}
	}
	return nil
}

func (z *arrayReader) read(ctx context.Context, pages []page) ([]page, error) {
	n := min(z.rows-z.taken, max(roundValues/z.width(), 1))
	if n <= 0 {
		return nil, nil
	}
	err := work.Each(ctx, len(z.fields), func(k int) error {
		err := z.take(k, n)
		if err == nil && z.taken+n == z.rows {
			_, err = io.Copy(io.Discard, z.arrays[k].data) // the checksum is compared at the end
		}
		if err != nil {
			return fmt.Errorf("%s: %.40q is damaged: %w", z.path, z.names[z.fields[k].column], err)
		}
		return nil
	})
	p := &pages[0]
	p.clear()
	z.interleave(p, n, z.values)
	for row := z.taken; row < z.taken+n; row++ {
		index := row
		if z.period > 0 {
			index -= row / (z.period + 1)
		} else if z.oldest > 0 {
			index = (row + z.oldest) % z.stored
		}
		p.lines = append(p.lines, index+1)
	}
	z.taken += n
	return pages[:1], err
}

// take reads the next n rows of a field. Beside a final observation, the other fields are missing.
func (z *arrayReader) take(k, n int) error {
	f := z.fields[k]
	z.values[k] = resize(z.values[k], n*f.size)
	if z.period == 0 || f.role == state {
		return z.arrays[k].fill(z.values[k])
	}
	for i := range n {
		row := z.values[k][i*f.size:][:f.size]
		if (z.taken+i)%(z.period+1) == z.period {
			for j := range row {
				row[j] = math.NaN()
			}
		} else if err := z.arrays[k].fill(row); err != nil {
			return err
		}
	}
	return nil
}

func (z *arrayReader) close() {
	for _, a := range z.arrays {
		a.close()
	}
	z.arrays = nil
	z.release()
}
