package logs

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/work"
)

// A parquetReader reads Parquet files in turn, a page of each column at a time. A record is one row
// or, if batched, a list of steps.
type parquetReader struct {
	path  string
	files []string // the first is open
	file  *os.File

	names   []string
	leaves  []*parquet.Column
	groups  []parquet.RowGroup
	records int64 // that the file has left
	fresh   bool  // none of it has been read

	*schema
	streams []*columnStream // by field
	values  [][]float64
	batched bool
	line    int
}

func openParquet(path string, files []string) (format, error) {
	q := &parquetReader{path: path, files: files}
	if err := q.openFile(); err != nil {
		q.close()
		return nil, err
	}
	return q, nil
}

// damaged turns a panic of the Parquet library, which a corrupt file can cause, into an error.
func damaged(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the Parquet data is damaged: %v", cause)
	}
}

func (q *parquetReader) openFile() (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", q.files[0], err)
		}
	}()
	defer damaged(&err)
	if q.file, err = os.Open(q.files[0]); err != nil {
		return err
	}
	info, err := q.file.Stat()
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(q.file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("the Parquet file is damaged or cut short: %w", err)
	}
	q.names, q.leaves, q.groups = nil, nil, file.RowGroups()
	q.addLeaves(file.Root(), nil)
	q.records, q.fresh = file.NumRows(), true
	return nil
}

// addLeaves names each column by its path, without the two levels that spell a list.
func (q *parquetReader) addLeaves(c *parquet.Column, path []string) {
	if c.Leaf() {
		if len(path) > 1 && c.MaxRepetitionLevel() > 0 && slices.Contains(stepLists, path[0]) {
			path = path[1:]
		}
		q.names = append(q.names, strings.Join(path, "."))
		q.leaves = append(q.leaves, c)
	}
	for _, child := range c.Columns() {
		switch inner := child.Columns(); {
		case !child.Repeated() || c.Depth() == 0 || len(c.Columns()) > 1:
			q.addLeaves(child, append(slices.Clip(path), child.Name()))
		case len(inner) == 1:
			q.addLeaves(inner[0], path)
		default:
			q.addLeaves(child, path)
		}
	}
}

func (q *parquetReader) columns() []string { return q.names }

func (q *parquetReader) start(s *schema) (t traits, err error) {
	q.schema = s
	for q.records == 0 {
		if more, err := q.nextFile(); err != nil {
			return t, err
		} else if !more {
			return t, noTransitions(q.path)
		}
	}
	if scalars := slices.Concat(s.columns[reward : truncated+1]...); len(scalars) > 0 {
		// A list of one is also how TorchRL and LeRobot hold a single value.
		shape, _ := q.firstShape(reward, scalars[0]) // measure reports an error
		q.batched = len(shape) > 0 && shape[0] > 1
	}
	err = s.measure(func(r role, column int) ([]int, error) {
		t.single = t.single || r <= reward && q.leaves[column].Type().Kind() == parquet.Float
		shape, err := q.firstShape(r, column)
		if q.batched && len(shape) > 0 {
			shape = shape[1:]
		}
		return shape, err
	})
	if err != nil {
		return t, fmt.Errorf("%s: %w", q.files[0], err)
	}
	for r := range next {
		s.unsure[r] = slices.Equal(s.shape[r], []int{1})
	}
	q.values = make([][]float64, len(s.fields))
	return t, nil
}

// firstShape returns the shape of a column in the first record.
func (q *parquetReader) firstShape(r role, column int) (shape []int, err error) {
	defer damaged(&err)
	leaf := q.leaves[column]
	if strings.HasPrefix(leaf.Type().String(), "DECIMAL") || leaf.Type().Kind() == parquet.FixedLenByteArray && r < episode {
		return nil, fmt.Errorf("its type is %v; cast it to float32 or float64", leaf.Type())
	}
	c := q.newStream(r, column)
	defer c.close()
	c.starts = make([]int, leaf.MaxRepetitionLevel()+1)
	values, err := c.appendRecord(nil)
	if err != nil {
		return nil, err
	}
	outer := 1
	for _, starts := range c.starts[1:] { // an element of one level also starts one of each level within
		shape = append(shape, (outer+starts)/outer)
		outer += starts
	}
	if product(shape) != len(values) { // ragged, or a vector printed as text
		shape = []int{len(values)}
	}
	return shape, nil
}

// nextFile moves on to the following file, if there is one.
func (q *parquetReader) nextFile() (bool, error) {
	if len(q.files) == 1 {
		return false, nil
	}
	q.close()
	q.files = q.files[1:]
	names := q.names
	err := q.openFile()
	if err == nil && !slices.Equal(names, q.names) {
		err = fmt.Errorf("%s: its columns differ from those of the file before it", q.files[0])
	}
	return true, err
}

func (q *parquetReader) read(ctx context.Context, pages []page) ([]page, error) {
	for q.records <= 0 {
		if more, err := q.nextFile(); err != nil || !more {
			return nil, err
		}
	}
	p := &pages[0]
	p.clear()
	if q.fresh {
		q.streams = lists.Map(q.fields, func(f field) *columnStream { return q.newStream(f.role, f.column) })
		p.starts, q.fresh = append(p.starts, 0), false
	}
	if q.batched {
		return pages[:1], q.readBatches(p)
	}
	n := int(min(q.records, int64(max(roundValues/q.width(), 1))))
	err := work.Each(ctx, len(q.fields), func(k int) error { return q.take(k, n) })
	q.interleave(p, n, q.values)
	for range n {
		q.line++
		p.lines = append(p.lines, q.line)
	}
	q.records -= int64(n)
	return pages[:1], err
}

func (q *parquetReader) readBatches(p *page) error {
	isList := make([]bool, len(q.fields))
	for ; q.records > 0 && len(p.values) < roundValues; q.records-- {
		for k, f := range q.fields {
			isList[k] = q.leaves[f.column].MaxRepetitionLevel() > 0
			if err := q.take(k, 1); err != nil {
				return err
			}
		}
		q.line++
		if err := q.addSteps(p, q.line, q.values, isList); err != nil {
			return fmt.Errorf("%s: row %d: %w", q.path, q.line, err)
		}
	}
	return nil
}

// take reads the next n records of a field.
func (q *parquetReader) take(k, n int) (err error) {
	f, values, i := q.fields[k], q.values[k][:0], 0
	defer func() {
		q.values[k] = values
		if err != nil {
			err = fmt.Errorf("%s: row %d: %w", q.path, q.line+i+1, q.blame(f.column, err))
		}
	}()
	defer damaged(&err)
	for ; i < n; i++ {
		before := len(values)
		if values, err = q.streams[k].appendRecord(values); err != nil {
			return err
		}
		switch got := len(values) - before; {
		case got == f.size || q.batched && got%f.size == 0:
		case got == 1 && math.IsNaN(values[before]): // a null list
			values = append(values, slices.Repeat([]float64{math.NaN()}, f.size-1)...)
		default:
			return fmt.Errorf("it has %d components, but had %d in the first row", got, f.size)
		}
	}
	return nil
}

func (q *parquetReader) close() {
	for _, c := range q.streams {
		c.close()
	}
	q.streams = nil
	q.file.Close()
}
