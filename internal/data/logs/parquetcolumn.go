package logs

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"

	"github.com/ringfence/ringfence/internal/data/table"
)

// A columnStream reads one column through all the row groups of a file.
type columnStream struct {
	role   role
	index  int
	groups []parquet.RowGroup // not yet begun
	pages  parquet.Pages      // of one group, since they keep its dictionary
	owed   int64              // the values that those pages have left
	page   parquet.Page
	reader parquet.ValueReader
	buffer []parquet.Value
	unread []parquet.Value
	starts []int // if not nil, counts the values at each repetition level
}

func (q *parquetReader) newStream(r role, column int) *columnStream {
	return &columnStream{role: r, index: q.leaves[column].Index(), groups: q.groups, buffer: make([]parquet.Value, 512)}
}

// appendRecord appends the numbers of the next record. A null is NaN.
func (c *columnStream) appendRecord(dst []float64) (_ []float64, err error) {
	const mostValues = 1 << 26
	for n := range mostValues {
		if len(c.unread) == 0 {
			if err := c.refill(); errors.Is(err, io.EOF) && n > 0 {
				return dst, nil
			} else if errors.Is(err, io.EOF) {
				return dst, errors.New("the column is cut short")
			} else if err != nil {
				return dst, err
			}
		}
		v := &c.unread[0]
		if n > 0 && v.RepetitionLevel() == 0 {
			return dst, nil
		}
		if c.starts != nil {
			c.starts[v.RepetitionLevel()]++
		}
		c.unread = c.unread[1:]
		if dst, err = c.appendValue(dst, v); err != nil {
			return dst, err
		}
	}
	return dst, fmt.Errorf("the list is longer than the limit of %d values", mostValues)
}

func (c *columnStream) appendValue(dst []float64, v *parquet.Value) ([]float64, error) {
	if v.IsNull() {
		return append(dst, math.NaN()), nil
	}
	switch v.Kind() {
	case parquet.Float:
		return append(dst, float64(v.Float())), nil
	case parquet.Double:
		return append(dst, v.Double()), nil
	case parquet.Int32, parquet.Boolean:
		return append(dst, float64(v.Int32())), nil
	case parquet.Int64:
		if c.role >= episode { // the low bits tell large names apart, and fit a float64
			return append(dst, float64(v.Int64()%(1<<53))), nil
		}
		return append(dst, float64(v.Int64())), nil
	}
	return parseCell(dst, table.Notation{}, c.role, string(v.ByteArray()))
}

func (c *columnStream) refill() error {
	for {
		if c.reader != nil {
			n, err := c.reader.ReadValues(c.buffer)
			if c.unread = c.buffer[:n]; n > 0 {
				return nil
			} else if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			parquet.Release(c.page)
			c.page, c.reader = nil, nil
		}
		page, err := c.nextPage()
		if err != nil {
			return err
		}
		c.page, c.reader = page, page.Values()
	}
}

func (c *columnStream) nextPage() (parquet.Page, error) {
	for {
		if c.pages != nil {
			page, err := c.readPage()
			if err == nil {
				c.owed -= page.NumValues()
			}
			if !errors.Is(err, io.EOF) {
				return page, err
			}
			if c.close(); c.owed > 0 {
				return nil, fmt.Errorf("the Parquet data is damaged: a row group lacks %d values", c.owed)
			}
		}
		if len(c.groups) == 0 {
			return nil, io.EOF
		}
		chunk := c.groups[0].ColumnChunks()[c.index]
		c.pages, c.owed, c.groups = chunk.Pages(), chunk.NumValues(), c.groups[1:]
	}
}

// readPage goes on past one panic. Arrow may write a page of version 2 with no values, which the library
// consumes and then panics on. Had the page held any, the group would end short.
func (c *columnStream) readPage() (page parquet.Page, err error) {
	defer func() {
		if recover() != nil {
			page, err = c.pages.ReadPage()
		}
	}()
	return c.pages.ReadPage()
}

func (c *columnStream) close() {
	if c.pages != nil {
		_ = c.pages.Close() // it only frees buffers
		c.pages = nil
	}
}
