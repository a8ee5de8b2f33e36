// Package logs streams recorded transitions, as the libraries of the field store them.
//
// A format (text, arrays or Parquet) names its columns; a layout gives them roles; the format then
// yields flat rows; and the linker strings those into episodes and batches.
//
// Memory does not grow with the number of rows, and nothing depends on the number of workers.
// Numbers count by their value, never by their spelling: 1 and 1.0 are the same. A row that
// cannot be read is an error, and so is a doubt about what the log means.
package logs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Options settle what a log does not show by itself. All are optional.
type Options struct {
	Layout       string
	Columns      map[results.Role][]string
	World        *sim.Spec   // gives the spaces
	ActionBounds []sim.Range // to which logged actions in [-1, 1] are scaled: one for all, or one for each
	Python       string      // reads HDF5 and Arrow
}

// A Log is an open file, or folder, of true transitions.
type Log struct {
	// Signature is the world's. Without one, a state or an action is Integer if all its values are whole.
	Signature sim.Signature
	// Tolerance is the default for the number type of this file.
	Tolerance sim.Tolerance

	path    string
	options Options
	file    *os.File
	format  format
	traits  traits
	schema  *schema

	seen      evidence
	encoding  encoding
	bounds    []sim.Range // of each action component, if the actions are scaled
	precision []precision // of each component of the state, the action and the reward; nil if exact

	pages  []page // read, and not yet linked
	linker *linker
}

// ErrRestart means that later rows have overturned what the first ones suggested, as when fractions
// follow whole numbers. The log starts again, perhaps with a new Signature: drop what it gave so far.
var ErrRestart = errors.New("the log starts again")

// Open reads the head of a log. The format is found from the content.
func Open(ctx context.Context, path string, o Options) (*Log, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	l := &Log{path: path, options: o, file: file}
	if err := l.start(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// start reads the first round of pages, and decides from it how to understand the values.
func (l *Log) start(ctx context.Context) (err error) {
	if l.format, err = openFormat(ctx, l.path, l.file, l.options.Python); err != nil {
		return err
	}
	if l.schema, err = newSchema(l.format.columns(), l.options); err != nil {
		return fmt.Errorf("%s: %w", l.path, err)
	}
	if l.traits, err = l.format.start(l.schema); err != nil {
		return err
	}
	if l.pages, err = l.format.read(ctx, make([]page, roundPages)); err != nil {
		return err
	}
	l.observe()
	if err := l.interpret(); err != nil {
		return fmt.Errorf("%s: %w", l.path, err)
	}
	l.linker = newLinker(l)
	return nil
}

// Next returns the next blocks in order, or [io.EOF], or [ErrRestart]. They are valid until the
// next call, and may be used in parallel.
func (l *Log) Next(ctx context.Context) ([]*Block, error) {
	if l.linker.finished {
		return nil, io.EOF
	}
	l.observe()
	if l.infer() != l.encoding {
		return nil, l.restart(ctx)
	}
	blocks, err := l.linker.link(l.pages)
	switch {
	case err != nil:
		return nil, err
	case !l.linker.finished:
		l.pages, err = l.format.read(ctx, l.pages[:roundPages])
		return blocks, err
	case l.linker.shortestUndecided < l.seen.longest:
		return nil, l.restart(ctx)
	}
	return blocks, l.checkWhole()
}

func (l *Log) restart(ctx context.Context) error {
	if _, err := l.file.Seek(0, io.SeekStart); err != nil {
		return fmt.Errorf("%s: later rows change how the first must be read, so the log is read twice; give a file, not a pipe",
			l.path)
	}
	l.format.close()
	if err := l.start(ctx); err != nil {
		return err
	}
	return ErrRestart
}

// Reading says how the log was understood. Its counts are whole once Next has returned [io.EOF].
func (l *Log) Reading() results.Log {
	s := l.schema
	r := results.Log{
		Layout: s.layout.name, Unit: "row", Columns: map[results.Role][]string{},
		RewardCompared:      s.has(reward),
		TerminationCompared: s.has(terminated) || s.has(done) && l.encoding.timeLimits,
		LastRows:            l.linker.lastRows,
		UndecidedEndings:    l.linker.undecided,
		ActionBounds:        l.bounds,
		OneHot:              l.encoding.oneHot != [2]bool{},
		ResetLines:          []int{},
	}
	if l.traits.text {
		r.Unit = "line"
	}
	for _, f := range s.fields {
		r.Columns[roleNames[f.role]] = append(r.Columns[roleNames[f.role]], s.names[f.column])
	}
	return r
}

// HasReward reports whether the rewards of the blocks were logged.
func (l *Log) HasReward() bool { return l.schema.has(reward) }

// Episodes returns the number of episodes so far.
func (l *Log) Episodes() int { return l.linker.episodes }

// place names a row.
func (l *Log) place(line int) string {
	if l.traits.text {
		return fmt.Sprintf("%s:%d", l.path, line)
	}
	return fmt.Sprintf("%s: row %d", l.path, line)
}

// Close releases the file.
func (l *Log) Close() {
	if l.format != nil {
		l.format.close()
	}
	l.file.Close()
}

func noTransitions(path string) error { return fmt.Errorf("%s: the log holds no transitions", path) }
