// Package logs streams recorded transitions from JSON Lines, CSV and NPZ files.
//
// Memory does not grow with the number of rows, and nothing depends on the number of workers.
// Numbers count by their value, never by their spelling: 1 and 1.0 are the same. A row that
// cannot be read is an error, and is never skipped.
package logs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/sim"
)

// A Log is an open file of true transitions.
type Log struct {
	// Signature gives a state or an action the kind Integer if all its values are whole.
	Signature sim.Signature
	// Tolerance is the default for the precision of this file.
	Tolerance sim.Tolerance

	path   string
	file   *os.File
	npz    *npzReader // nil for text
	json   bool
	schema *schema
	read   func(context.Context, []page) ([]page, error)
	pages  []page // read, and not yet linked
	linker *linker
}

// A page holds rows of a log, flat, as a schema lays them out.
type page struct {
	values []float64
	lines  []int
}

// ErrRestart means that states or actions which began as whole numbers went on with a fraction.
// The log has a new Signature and starts again: drop what was learnt from it so far.
var ErrRestart = errors.New("the log has a new signature")

// Open reads the head of a log. The format is found from the content.
func Open(ctx context.Context, path string) (*Log, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	l := &Log{path: path, file: file}
	if err := l.start(ctx, [2]bool{true, true}); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// start reads the first round. whole says whether states and actions may still be integers.
func (l *Log) start(ctx context.Context, whole [2]bool) error {
	err := l.openFormat()
	if err != nil {
		return err
	}
	if l.pages, err = l.read(ctx, make([]page, roundChunks)); err != nil {
		return err
	}
	s := l.schema
	whole = stillWhole(s, l.pages, whole)
	single := l.npz == nil || l.npz.single || roundedToSingle(s, l.pages)
	precision := sim.Layout{Kinds: []sim.Kind{sim.Float64}}
	if single {
		precision.Kinds[0] = sim.Float32
	}
	l.Signature = sim.Signature{State: s.layout(state, whole[state]), Action: s.layout(action, whole[action])}
	l.Tolerance = sim.DefaultTolerance(precision)
	l.linker = newLinker(l)
	return nil
}

func (l *Log) openFormat() error {
	buffered := bufio.NewReader(l.file)
	magic, _ := buffered.Peek(2) // a failure shows at the next read
	var text io.Reader = buffered
	switch string(magic) {
	case "PK":
		size, err := l.file.Seek(0, io.SeekEnd)
		if err != nil {
			return fmt.Errorf("%s: an NPZ log must be a file, not a pipe", l.path)
		}
		if l.npz, err = openNPZ(l.path, l.file, size); err != nil {
			return err
		}
		l.schema, l.read = l.npz.schema, l.npz.readRound
		return nil
	case "\x1f\x8b":
		var err error
		if text, err = gzip.NewReader(buffered); err != nil {
			return fmt.Errorf("%s: %w", l.path, err)
		}
	case "\x89H", "\x93N", "\x80\x03", "\x80\x04", "\x80\x05":
		return fmt.Errorf("%s: HDF5, NPY and pickle files are not read; save the arrays with numpy.savez", l.path)
	}
	reader, err := openText(l.path, source.Decode(text))
	if err != nil {
		return err
	}
	_, l.json = reader.format.(*jsonLines)
	l.schema, l.read = reader.schema, reader.readRound
	return nil
}

// next returns the next blocks in order, or [io.EOF], or [ErrRestart]. They are valid until the
// next call, and may be used in parallel.
func (l *Log) next(ctx context.Context) ([]*block, error) {
	if l.linker.finished {
		return nil, io.EOF
	}
	whole := [2]bool{l.Signature.State.Kinds[0] == sim.Integer, l.Signature.Action.Kinds[0] == sim.Integer}
	if still := stillWhole(l.schema, l.pages, whole); still != whole {
		return nil, l.restart(ctx, still)
	}
	blocks, err := l.linker.link(l.pages)
	if err != nil {
		return nil, err
	}
	if !l.linker.finished {
		l.pages, err = l.read(ctx, l.pages[:roundChunks])
	}
	return blocks, err
}

func (l *Log) restart(ctx context.Context, whole [2]bool) error {
	if _, err := l.file.Seek(0, io.SeekStart); err != nil {
		return fmt.Errorf("%s: fractions follow many rows of whole numbers, so the log must be read twice; give a file, not a pipe", l.path)
	}
	if l.npz != nil {
		l.npz.close()
	}
	if err := l.start(ctx, whole); err != nil {
		return err
	}
	return ErrRestart
}

// Signatures lists the ways to read the log, starting with its Signature. A column cannot show
// whether it holds a number or a vector of one, as JSON does.
func (l *Log) Signatures() []sim.Signature {
	forms := func(layout sim.Layout) []sim.Layout {
		other := sim.Layout{Form: sim.Scalar, Kinds: layout.Kinds}
		if layout.Form == sim.Scalar {
			other.Form, other.Shape = sim.Array, []int{1}
		}
		if layout.Size() > 1 || l.json {
			return []sim.Layout{layout}
		}
		return []sim.Layout{layout, other}
	}
	var all []sim.Signature
	for _, state := range forms(l.Signature.State) {
		for _, action := range forms(l.Signature.Action) {
			all = append(all, sim.Signature{State: state, Action: action})
		}
	}
	return all
}

// Takes reports whether a model gets through the first row without a crash. It is for use before
// [Log.Gate].
func (l *Log) Takes(ctx context.Context, model sim.Model) (bool, error) {
	if len(l.pages) == 0 {
		return true, nil
	}
	b := l.Signature.NewBatch(1)
	b.State.SetRow(0, l.schema.of(l.pages[0].values, state))
	b.Action.SetRow(0, l.schema.of(l.pages[0].values, action))
	err := model.Step(ctx, b)
	return b.Fault[0] == nil, err
}

// place names a row.
func (l *Log) place(line int) string {
	if l.npz != nil {
		return fmt.Sprintf("%s: row %d", l.path, line)
	}
	return fmt.Sprintf("%s:%d", l.path, line)
}

// Close releases the file.
func (l *Log) Close() {
	if l.npz != nil {
		l.npz.close()
	}
	l.file.Close()
}

func noTransitions(path string) error { return fmt.Errorf("%s: the log holds no transitions", path) }

func (s *schema) layout(r role, whole bool) sim.Layout {
	layout := sim.Layout{Form: sim.Array, Kinds: slices.Repeat([]sim.Kind{sim.Float64}, s.size(r)), Shape: s.shape[r]}
	if len(layout.Shape) == 0 || whole && s.unsure[r] {
		layout.Form, layout.Shape = sim.Scalar, nil
	}
	if whole {
		layout.Kinds = slices.Repeat([]sim.Kind{sim.Integer}, s.size(r))
	}
	return layout
}

// some reports whether a value of role r in the pages passes the test.
func (s *schema) some(pages []page, r role, test func(float64) bool) bool {
	for _, p := range pages {
		for at := 0; at < len(p.values); at += s.width() {
			if slices.ContainsFunc(s.of(p.values[at:], r), test) {
				return true
			}
		}
	}
	return false
}

func stillWhole(s *schema, pages []page, whole [2]bool) [2]bool {
	fraction := func(v float64) bool { return math.Abs(v-math.Trunc(v)) > 0 || math.Abs(v) > 1<<53 }
	return [2]bool{
		state:  whole[state] && !s.some(pages, state, fraction) && !s.some(pages, next, fraction),
		action: whole[action] && !s.some(pages, action, fraction),
	}
}

// roundedToSingle reports whether float64 states were float32 once: all fit one, and some fill it.
func roundedToSingle(s *schema, pages []page) bool {
	double := func(v float64) bool { return float64(float32(v)) != v }
	long := func(v float64) bool { return math.Float32bits(float32(v))&0xf != 0 }
	return !s.some(pages, state, double) && s.some(pages, state, long)
}
