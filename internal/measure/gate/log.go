package gate

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/data/logs"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// LogOptions describe a gate on a log.
type LogOptions struct {
	Tolerance sim.Tolerance
	Keep      int     // how many counterexamples to keep
	Printed   bool    // allow for the rounding of numbers that were printed to few digits
	Sample    *Sample // if not nil, it is offered the failures, and steps to set them against
}

// Log holds a model to every step of a log. After [logs.ErrRestart], call it again with a model
// for the new signature.
func Log(ctx context.Context, log *logs.Log, model sim.Model, o LogOptions) (results.Gate, results.Log, error) {
	g := logGate{LogOptions: o, log: log, model: model, advance: work.Track(ctx, "gate", 0), resetLines: []int{}}
	g.Printed = o.Printed && log.Rounded()
	g.study, g.newChecker = newStudy(sim.Spec{Signature: log.Signature}, nil, model, o.Tolerance)
	for {
		blocks, err := log.Next(ctx)
		if errors.Is(err, io.EOF) {
			return g.result(ctx)
		}
		if err == nil {
			err = g.check(ctx, blocks)
		}
		if err != nil {
			return results.Gate{}, results.Log{}, err
		}
	}
}

type logGate struct {
	LogOptions
	log      *logs.Log
	model    sim.Model
	checkers []*Checker
	advance  func(int)

	study      *study
	newChecker func() *Checker

	tally      Tally
	failing    bitset.BitSet // episodes, which may be interleaved
	resets     int
	resetLines []int
}

func (g *logGate) check(ctx context.Context, blocks []*logs.Block) error {
	for len(g.checkers) < len(blocks) {
		c := g.newChecker()
		c.IgnoreReward = !g.log.HasReward()
		g.checkers = append(g.checkers, c)
	}
	wrong, errors := make([][]failure, len(blocks)), make([]moments, len(blocks))
	err := work.Each(ctx, len(blocks), func(i int) (err error) {
		wrong[i], err = g.failures(ctx, g.checkers[i], blocks[i])
		if err == nil {
			g.checkers[i].measure(func(int) *moments { return &errors[i] })
		}
		g.advance(blocks[i].N)
		return err
	})
	if err != nil {
		return err
	}
	for i, b := range blocks {
		g.sample(g.checkers[i], b, wrong[i])
		g.tally.Transitions += b.N
		g.tally.errors.add(errors[i])
		for _, f := range wrong[i] {
			g.fail(g.checkers[i], f, b.Rows[f.lane])
		}
	}
	return nil
}

// sample offers a block's failures, and right steps from the first block and from those that fail.
func (g *logGate) sample(c *Checker, b *logs.Block, failures []failure) {
	if len(failures) == 0 && g.tally.Transitions > 0 {
		return
	}
	wrong := make([]bool, b.N+1)
	for _, f := range failures {
		wrong[f.lane] = true
	}
	place := func(lane int) Place { return placeOf(b.Rows[lane]) }
	g.Sample.add(c, wrong[:b.N], func(lane int) origin { return origin{Place: place(lane)} })
	for lane := range b.N {
		if !wrong[lane] && c.Got.Crash(lane) == nil {
			g.Sample.addRight(c, lane, wrong[lane+1], place(lane))
		}
	}
}

type failure struct {
	lane int
	kind results.Kind
}

// failures checks a block. What the log leaves open is filled in with the model's own answer.
func (g *logGate) failures(ctx context.Context, c *Checker, b *logs.Block) ([]failure, error) {
	g.prepareNoise(c, b)
	wrong, err := c.Check(ctx, b.Batch)
	if err != nil || !slices.Contains(wrong, true) {
		return nil, err
	}
	for lane, row := range b.Rows[:b.N] {
		if wrong[lane] && row.Undecided {
			b.Done[lane] = c.Got.Done[lane]
		}
		if wrong[lane] && row.NoNext && c.Got.Crash(lane) == nil {
			b.Next.SetRow(lane, c.Got.Next.Row(lane))
		}
	}
	if c.noise == nil { // or else the checker has allowed for all that the log leaves open
		g.Tolerance.Refute(b.Batch, c.Got, wrong)
	}
	found := lists.Map(lists.Marked(wrong), func(lane int) failure { return failure{lane, c.Kind(lane)} })
	if g.Printed && len(found) > 0 && c.noise == nil {
		return g.beyondPrinting(ctx, b, c.Got, found)
	}
	return found, nil
}

func (g *logGate) fail(c *Checker, f failure, row logs.Row) {
	const keptResets = 10
	g.tally.count(f.kind, placeOf(row), g.Keep, func() results.Case {
		found := c.Case(f.lane)
		found.Kind = f.kind
		if row.NoNext {
			found.Expected.Next = nil
		}
		return found
	})
	g.failing.Set(uint(row.Episode))
	if row.Reset {
		g.resets++
		g.resetLines = append(g.resetLines, row.Line)[:min(g.resets, keptResets)]
	}
}

func (g *logGate) result(ctx context.Context) (results.Gate, results.Log, error) {
	for episode := range g.failing.EachSet() {
		g.tally.FailEpisode(int(episode))
	}
	reading := g.log.Reading()
	reading.Resets, reading.ResetLines = g.resets, g.resetLines
	if g.Printed {
		reading.Decimals = g.log.Places()
	}
	g.tally.Transitions -= reading.LastRows
	g.Sample.count(g.tally.Transitions, g.log.Episodes())
	result, err := g.study.conclude(ctx, g.tally.Result(g.log.Signature.State, g.log.Episodes(), g.Tolerance), g.Keep)
	if err != nil || result.Failures == 0 {
		g.Sample.Clear()
		return result, reading, err
	}
	return result, reading, g.log.Excuse(result, reading)
}
