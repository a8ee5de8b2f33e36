package logs

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// An array streams numbers in the format of numpy.lib.format.
type array struct {
	shape    []int
	kind     byte // b, i, u or f
	size     int  // bytes in an element
	swapped  bool // big-endian
	byColumn bool // in Fortran order
	data     io.Reader
	raw      []byte
	spools   []*os.File
}

var (
	dtypePattern = lazyPattern(`'descr': *'([<>|=])(b1|[iu][1248]|f[48])'`)
	shapePattern = lazyPattern(`'shape': *\(([\d, ]*)\)`)
)

// openArray reads the header from data, which has so many bytes.
func openArray(data io.Reader, bytes float64) (*array, error) {
	a := &array{data: data}
	if err := a.readHeader(); err != nil {
		return nil, err
	}
	if float64(a.size*product(a.shape)) > min(bytes, 1<<52) {
		return nil, errors.New("the array is cut short")
	}
	return a, nil
}

func (a *array) readHeader() error {
	start := make([]byte, 12)
	if _, err := io.ReadFull(a.data, start); err != nil || string(start[:6]) != "\x93NUMPY" {
		return errors.New("not a NumPy array")
	}
	header, length := start[10:], int(binary.LittleEndian.Uint16(start[8:]))
	if start[6] > 1 {
		header = nil
	}
	rest, err := io.ReadAll(io.LimitReader(a.data, int64(length-len(header))))
	if err != nil {
		return err
	}
	text := string(header) + string(rest)
	dtype := dtypePattern().FindStringSubmatch(text)
	shape := shapePattern().FindStringSubmatch(text)
	if dtype == nil || shape == nil {
		return errors.New("the array must hold bool, integers, float32 or float64; objects are never unpickled")
	}
	a.swapped, a.kind, a.size = dtype[1] == ">", dtype[2][0], int(dtype[2][1]-'0')
	for word := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(word)
		if err != nil {
			return err
		}
		a.shape = append(a.shape, n)
	}
	a.byColumn = strings.Contains(text, "'fortran_order': True") && len(a.shape) > 1
	return nil
}

// fill reads the next elements.
func (a *array) fill(dst []float64) error {
	a.raw = resize(a.raw, len(dst)*a.size)
	if _, err := io.ReadFull(a.data, a.raw); err != nil {
		return err
	}
	for i := range dst {
		dst[i] = a.decode(a.raw[i*a.size : (i+1)*a.size])
	}
	return nil
}

func (a *array) decode(element []byte) float64 {
	if a.swapped {
		slices.Reverse(element)
	}
	var bits uint64
	switch len(element) {
	case 1:
		bits = uint64(element[0])
	case 2:
		bits = uint64(binary.LittleEndian.Uint16(element))
	case 4:
		bits = uint64(binary.LittleEndian.Uint32(element))
	default:
		bits = binary.LittleEndian.Uint64(element)
	}
	switch unused := 64 - 8*len(element); {
	case a.kind == 'f' && len(element) == 4:
		return float64(math.Float32frombits(uint32(bits)))
	case a.kind == 'f':
		return math.Float64frombits(bits)
	case a.kind == 'i':
		return float64(int64(bits<<unused) >> unused)
	}
	return float64(bits)
}

// A transposed array was stored in Fortran order, as DataFrame.to_numpy gives it, and is read in
// C order. A zip member cannot be read out of order, so it is copied to a file that has no name.
type transposed struct {
	file         *os.File
	shape        []int
	size, row    int // bytes in an element, and the next index on the first axis
	strip, block []byte
	unread       []byte // the end of block
}

// newSpool returns a temporary file that has no name, and so goes when it is closed.
func newSpool() (*os.File, error) {
	f, err := os.CreateTemp("", "ringfence-")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}

func (a *array) toRowOrder() error {
	if !a.byColumn || product(a.shape) == 0 {
		return nil
	}
	f, err := newSpool()
	if err == nil {
		a.spools = append(a.spools, f)
		_, err = io.Copy(f, a.data)
	}
	if err != nil {
		a.close()
		return fmt.Errorf("cannot unpack the array: %w", err)
	}
	a.data = &transposed{file: f, shape: a.shape, size: a.size}
	return nil
}

// rotate moves so many elements from the start to the end, where a second reading supplies them.
func (a *array) rotate(elements int, again *array) error {
	if err := again.toRowOrder(); err != nil {
		return err
	}
	a.spools = append(a.spools, again.spools...)
	bytes := int64(elements * a.size)
	_, err := io.CopyN(io.Discard, a.data, bytes)
	a.data = io.MultiReader(a.data, io.LimitReader(again.data, bytes))
	return err
}

func (a *array) close() {
	for _, f := range a.spools {
		f.Close()
	}
}

func (t *transposed) Read(p []byte) (int, error) {
	if len(t.unread) == 0 {
		if err := t.gather(); err != nil {
			return 0, err
		}
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

// gather reads the next rows, a strip of each column at a time.
func (t *transposed) gather() error {
	columns := product(t.shape[1:])
	rows := min(max(roundValues/columns, 1), t.shape[0]-t.row)
	if rows == 0 {
		return io.EOF
	}
	t.strip, t.block = resize(t.strip, rows*t.size), resize(t.block, rows*columns*t.size)
	for j := range columns {
		stored := 0 // the digits of j, reversed
		for axis, rest := len(t.shape)-1, j; axis > 0; axis-- {
			stored, rest = stored*t.shape[axis]+rest%t.shape[axis], rest/t.shape[axis]
		}
		if _, err := t.file.ReadAt(t.strip, int64((stored*t.shape[0]+t.row)*t.size)); err != nil {
			return err
		}
		for i := range rows {
			copy(t.block[(i*columns+j)*t.size:], t.strip[i*t.size:(i+1)*t.size])
		}
	}
	t.row, t.unread = t.row+rows, t.block
	return nil
}
