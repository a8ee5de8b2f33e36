package campaign

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/source"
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
	store
	host    Host
	shard   Shard
	base    string        // the working directory, without links
	build   string        // the hash of this program
	exports []os.FileInfo // of an earlier run

	named, hashes memo[string]
	current       memo[bool]
	stored        memo[error]

	mu       sync.Mutex
	summary  Summary
	failedAt int
}

// Run computes the cells of a shard that have no current result in the folder. Paths in the
// campaign are taken from the working directory.
func (c *Campaign) Run(ctx context.Context, host Host, dir string, shard Shard) (*Summary, error) {
	r := &runner{Campaign: c, store: store{dir}, host: host, shard: shard, failedAt: c.Size()}
	r.summary = Summary{Name: c.Name, Shard: shard.String(), Cells: c.Size(), Exports: []string{}}
	if err := r.prepare(); err != nil {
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
		err = r.conclude(ctx, design, registered)
	}
	return &r.summary, err
}

func (r *runner) prepare() error {
	program, err := os.Executable()
	if r.build = r.hashFile(program); r.build == "" {
		return fmt.Errorf("cannot read this program, to tell which results are its own: %w", cmp.Or(err, os.ErrPermission))
	}
	if r.base, err = syscall.Getwd(); err != nil {
		return err
	}
	for _, name := range []string{csvName, linesName, pageName} {
		if info, err := os.Stat(filepath.Join(r.dir, name)); err == nil {
			r.exports = append(r.exports, info)
		}
	}
	return os.MkdirAll(r.dir, 0o755)
}

// spare refuses to go on if an export would overwrite one of these files.
func (r *runner) spare(files map[string]string) error {
	for path, sum := range files {
		if sum == "" || len(r.exports) == 0 {
			continue
		}
		info, _ := os.Stat(path) // after an error, SameFile is false
		if slices.ContainsFunc(r.exports, func(export os.FileInfo) bool { return os.SameFile(export, info) }) {
			return fmt.Errorf("cannot write the results to %s: %s is an input of the campaign", r.dir, path)
		}
	}
	return nil
}

func (r *runner) compute(ctx context.Context, index int) error {
	in := r.inputs(r.cell(index))
	var record *Record
	reusable := func() (ok bool, err error) {
		record, err = r.read(in.hash())
		return err == nil && r.isCurrent(ctx, record) && record.Error == "", cmp.Or(err, r.spare(in.Files), ctx.Err())
	}
	reused, err := reusable()
	if err == nil && !reused {
		err = locked(ctx, r.cellPath(in.hash()), func() (err error) {
			if reused, err = reusable(); err == nil && !reused { // another run may have done it meanwhile
				record, err = r.execute(ctx, in, record)
			}
			return err
		})
	}
	if err == nil {
		r.count(index, record, reused)
	}
	return err
}

func (r *runner) count(index int, record *Record, reused bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reused {
		r.summary.Reused++
		return
	}
	r.summary.Ran++
	if record.Error == "" {
		return
	}
	r.summary.Failed++
	if index < r.failedAt {
		r.failedAt, r.summary.FirstFailure = index, record.Error
	}
}

// statusError is the exit status of a command that could not run.
const statusError = 2

// execute runs a cell and stores its record, in place of the stale one if there is one.
func (r *runner) execute(ctx context.Context, in Inputs, stale *Record) (*Record, error) {
	outputs, err := r.outputs(in)
	if err == nil && stale != nil && stale.Error == "" {
		rewritten := maps.Clone(outputs)
		delete(rewritten, "transcript") // it only grows, and saves paying for the same replies again
		err = r.supersede(stale.Cell, slices.Collect(maps.Values(rewritten)))
	}
	if err != nil {
		return nil, err
	}
	log := &accessLog{started: time.Now(), seen: map[source.Access]bool{}}
	output, status := r.host.Run(source.Watch(ctx, log.add), commandLine(in, outputs))
	used := r.dependencies(ctx, in, log)
	hash := digest(used)[:32]
	save := func() error {
		return locked(ctx, r.dependenciesPath(hash), func() error { return source.WriteJSON(r.dependenciesPath(hash), used) })
	}
	if err := cmp.Or(ctx.Err(), r.spare(used.Files)); err != nil {
		return nil, err
	}
	if err := r.stored.get(hash, save); err != nil {
		return nil, err
	}
	record := &Record{
		Version: formatVersion, Cell: in.hash(), Ringfence: ringfence.Version, Inputs: in, Dependencies: hash, Status: status,
	}
	// Where the folder lies is no part of a result.
	prefix, _ := json.Marshal(r.dir + string(filepath.Separator))
	output = bytes.ReplaceAll(output, bytes.Trim(prefix, `"`), nil)
	if status == statusError {
		var failure struct{ Error string }
		_ = json.Unmarshal(output, &failure) // the fallback covers it
		record.Error = cmp.Or(failure.Error, "the command failed")
	} else {
		record.Result = output
	}
	return record, source.WriteJSON(r.cellPath(record.Cell), record)
}

// outputs returns, by flag, the files that a cell writes in a folder of its own.
func (r *runner) outputs(in Inputs) (map[string]string, error) {
	folder, paths := filepath.Join(r.dir, "files", in.hash()), map[string]string{}
	for flag, fallback := range r.host.Outputs(in.Command) {
		if name := cmp.Or(in.Arguments[flag], fallback); name != "" {
			paths[flag] = filepath.Join(folder, name)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	return paths, os.MkdirAll(folder, 0o755)
}

func commandLine(in Inputs, outputs map[string]string) []string {
	arguments := maps.Clone(in.Arguments)
	maps.Copy(arguments, outputs)
	args := []string{in.Command, "--json"}
	for _, flag := range slices.Sorted(maps.Keys(arguments)) {
		switch flag {
		case modelAxis:
		case readAxis:
			for path := range strings.SplitSeq(arguments[flag], listSeparator) {
				args = append(args, "--read="+path)
			}
		default:
			args = append(args, "--"+flag+"="+arguments[flag])
		}
	}
	if model := arguments[modelAxis]; model != "" {
		args = append(args, "--", model)
	}
	return args
}

// each visits the cells in order, with their records; a missing one is nil, as is a stale one
// that another shard has yet to replace.
func (r *runner) each(ctx context.Context, task string, visit func(cell, *Record) error) error {
	advance := work.Track(ctx, task, r.Size())
	for index := range r.Size() {
		c := r.cell(index)
		record, err := r.read(r.inputs(c).hash())
		if index%r.shard.Count != r.shard.Index && !r.isCurrent(ctx, record) {
			record = nil
		}
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = visit(c, record)
		}
		if err != nil {
			return err
		}
		advance(1)
	}
	return nil
}
