package campaign

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/work"
)

// A Summary says what a run did, and how the whole campaign stands.
type Summary struct {
	Name    string `json:"name"`
	Shard   string `json:"shard"`
	Cells   int    `json:"cells"`
	Ran     int    `json:"ran"`
	Reused  int    `json:"reused"`
	Failed  int    `json:"failed"`  // of those that ran; the next run tries them again
	Missing int    `json:"missing"` // still to come from other shards

	FirstFailure string `json:"first_failure,omitempty"`
	// Exports are the files written in the results folder, once no cell is missing.
	Exports  []string  `json:"exports"`
	Analysis *Analysis `json:"analysis,omitempty"`
}

type runner struct {
	*Campaign
	hasher
	store

	mu       sync.Mutex
	summary  Summary
	failedAt int
}

// Run computes the cells of a shard that the folder lacks. Paths in the campaign are taken from
// the working directory.
func (c *Campaign) Run(ctx context.Context, host Host, dir string, shard Shard) (*Summary, error) {
	r := &runner{Campaign: c, hasher: hasher{host: host}, store: store{dir}, failedAt: c.Size()}
	r.summary = Summary{Name: c.Name, Shard: shard.String(), Cells: c.Size(), Exports: []string{}}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	design, registered, err := r.register(ctx)
	if err != nil {
		return nil, err
	}
	own := (c.Size() - shard.Index + shard.Count - 1) / shard.Count
	advance, quiet := work.Track(ctx, "cells", own), work.Observe(ctx, nil)
	err = work.Each(ctx, own, func(i int) error {
		defer advance(1)
		return r.compute(quiet, shard.Index+i*shard.Count)
	})
	if err == nil {
		err = r.conclude(ctx, design, registered, shard.Count == 1)
	}
	return &r.summary, err
}

func (r *runner) compute(ctx context.Context, index int) error {
	in := r.inputs(r.cell(index))
	record, err := r.read(in.hash())
	reuse := record != nil && record.Error == ""
	if err == nil && !reuse {
		record, err = r.execute(ctx, in)
	}
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if reuse {
		r.summary.Reused++
		return nil
	}
	if r.summary.Ran++; record.Error != "" {
		if r.summary.Failed++; index < r.failedAt {
			r.failedAt, r.summary.FirstFailure = index, record.Error
		}
	}
	return nil
}

// statusError is the exit status of a command that could not run.
const statusError = 2

func (r *runner) execute(ctx context.Context, in Inputs) (*Record, error) {
	record := &Record{Version: formatVersion, Cell: in.hash(), Ringfence: ringfence.Version, Inputs: in}
	args, err := r.commandLine(in)
	if err != nil {
		return nil, err
	}
	output, status := r.host.Run(ctx, args)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// Where the folder lies is no part of a result.
	prefix, _ := json.Marshal(r.dir + string(filepath.Separator))
	output = bytes.ReplaceAll(output, bytes.Trim(prefix, `"`), nil)
	if record.Status = status; status == statusError {
		record.Error = gjson.GetBytes(output, "error").String()
	} else {
		record.Result = output
	}
	sweep(r.cellPath(record.Cell))
	return record, writeJSON(r.cellPath(record.Cell), record)
}

// commandLine spells out a cell, sending the files that it writes to a folder of its own.
func (r *runner) commandLine(in Inputs) ([]string, error) {
	arguments, folder := maps.Clone(in.Arguments), filepath.Join(r.dir, "files", in.hash())
	for flag, name := range r.host.Outputs(in.Command) {
		if given := arguments[flag]; given != "" {
			name = given
		}
		if name != "" {
			arguments[flag] = filepath.Join(folder, name)
			if err := os.MkdirAll(folder, 0o755); err != nil {
				return nil, err
			}
		}
	}
	args := []string{in.Command, "--json"}
	for _, flag := range slices.Sorted(maps.Keys(arguments)) {
		if flag != modelAxis {
			args = append(args, "--"+flag+"="+arguments[flag])
		}
	}
	if model := arguments[modelAxis]; model != "" {
		args = append(args, "--", model)
	}
	return args, nil
}

// each visits the cells in order, with their records; a missing one is nil.
func (r *runner) each(ctx context.Context, task string, visit func(cell, *Record) error) error {
	advance := work.Track(ctx, task, r.Size())
	for index := range r.Size() {
		c := r.cell(index)
		record, err := r.read(r.inputs(c).hash())
		if err == nil {
			err = visit(c, record)
		}
		if err != nil {
			return err
		}
		if advance(1); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}
