package logs

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/ringfence/ringfence/results"

	"github.com/bits-and-blooms/bitset"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/sim"
)

// A Result says how a model fared on a log. Its rollouts are the log's episodes.
type Result struct {
	results.Gate
	Log Reading `json:"log"`
}

// A Reading says how a log was understood.
type Reading struct {
	// Unit is what a failure's Line counts, from 1: a "line" of text or a "row" of an array.
	Unit string `json:"unit"`
	// Columns lists, for each role, the columns, keys or arrays that were read.
	Columns             map[string][]string `json:"columns"`
	RewardCompared      bool                `json:"reward_compared"`
	TerminationCompared bool                `json:"termination_compared"`
	// Resets counts the failures whose next state looks like an automatic reset, and ResetLines
	// holds the first of them.
	Resets     int   `json:"suspected_resets"`
	ResetLines []int `json:"suspected_reset_lines"`
}

const keptResets = 10

// Gate holds a model to every transition of the log, keeping so many counterexamples. After
// [ErrRestart], call it again with a model for the new signature.
func (l *Log) Gate(ctx context.Context, model sim.Model, tolerance sim.Tolerance, keep int) (Result, error) {
	var (
		tally    gate.Tally
		failing  bitset.BitSet // episodes, which may be interleaved
		checkers []*gate.Checker
	)
	reading, advance := l.reading(), work.Track(ctx, "gate", 0)
	for {
		blocks, err := l.next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Result{}, err
		}
		for len(checkers) < len(blocks) {
			c := gate.NewChecker(sim.Spec{Signature: l.Signature}, model, tolerance)
			c.IgnoreReward, c.IgnoreDone = !reading.RewardCompared, !reading.TerminationCompared
			checkers = append(checkers, c)
		}
		wrong := make([][]bool, len(blocks))
		if err = work.Each(ctx, len(blocks), func(i int) (err error) {
			wrong[i], err = checkers[i].Check(ctx, blocks[i].Batch)
			advance(blocks[i].N)
			return err
		}); err != nil {
			return Result{}, err
		}
		for i, b := range blocks {
			tally.Transitions += b.N
			for lane, failed := range wrong[i] {
				if n := &b.notes[lane]; failed && (!n.undecided || checkers[i].Kind(lane) != results.Termination) {
					tally.Fail(checkers[i], lane, n.Place, keep)
					failing.Set(uint(n.Episode))
					reading.fail(n)
				}
			}
		}
	}
	for episode := range failing.EachSet() {
		tally.FailEpisode(int(episode))
	}
	return Result{tally.Result(l.linker.episodes, tolerance), reading}, nil
}

func (l *Log) reading() Reading {
	s := l.schema
	r := Reading{
		Columns: map[string][]string{}, ResetLines: []int{}, RewardCompared: s.has(reward),
		TerminationCompared: s.has(truncated) && (s.has(done) || s.has(terminated)) || s.has(done) && s.has(terminated),
	}
	if r.Unit = "line"; l.npz != nil {
		r.Unit = "row"
	}
	for role, columns := range s.columns {
		for _, column := range columns {
			r.Columns[roleNames[role]] = append(r.Columns[roleNames[role]], s.names[column])
		}
	}
	return r
}

// DescribeColumns lists the columns that were read, by role, with long vectors cut short.
func (r *Reading) DescribeColumns() string {
	var groups []string
	for _, role := range roleNames {
		if names := r.Columns[role]; len(names) > 4 {
			groups = append(groups, names[0]+" to "+names[len(names)-1])
		} else if names != nil {
			groups = append(groups, strings.Join(names, ", "))
		}
	}
	return strings.Join(groups, " | ")
}

func (r *Reading) fail(n *note) {
	if n.reset {
		if r.Resets++; r.Resets <= keptResets {
			r.ResetLines = append(r.ResetLines, n.Line)
		}
	}
}
