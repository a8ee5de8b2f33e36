package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
)

// An array is what Slurm tells one task of its job array. It never tells whether the array is a
// whole campaign, or a few tasks of one that were submitted again.
type array struct{ id, count, first, last, step int }

// maxTasks is the most that Slurm allows in an array.
const maxTasks = 4_000_001

func readArray(getenv func(string) string) (array, error) {
	var errs []error
	get := func(name string, fallback int) int {
		name = "SLURM_ARRAY_TASK_" + name
		n, err := strconv.Atoi(cmp.Or(getenv(name), strconv.Itoa(fallback)))
		if err != nil || n < 0 || n > maxTasks {
			errs = append(errs, fmt.Errorf("%s must be a whole number from 0 to %d, not %.20q", name, maxTasks, getenv(name)))
		}
		return n
	}
	a := array{id: get("ID", 0), count: max(1, get("COUNT", 1)), step: max(1, get("STEP", 1))}
	a.first = get("MIN", a.id)
	a.last = get("MAX", a.first+(a.count-1)*a.step)
	if a.count == 2 && a.last > a.first { // a list has no step of its own
		a.step = a.last - a.first
	}
	return a, cmp.Or(errs...)
}

// tasks returns the array's ids, or nil if they are not evenly spaced, and so cannot be known.
func (a array) tasks() []int {
	if a.last != a.first+(a.count-1)*a.step {
		return nil
	}
	return lists.Make(a.count, func(i int) int { return a.first + i*a.step })
}

// A division is how the last whole array split a results folder.
type division struct {
	Version int   `json:"version"`
	Tasks   []int `json:"tasks"` // the id that runs each shard
}

// includes reports whether every known id of an array has a shard.
func (d division) includes(a array) bool {
	sorted := slices.Sorted(slices.Values(d.Tasks))
	return a.count <= len(sorted) && !slices.ContainsFunc(append(a.tasks(), a.first, a.last), func(id int) bool {
		_, found := slices.BinarySearch(sorted, id)
		return !found
	})
}

var errUnknownShard = errors.New("this Slurm task's shard cannot be known, as its array is one task or an uneven list, " +
	"and no whole array with these ids has run on this results folder: " +
	"set RINGFENCE_SHARDS to the number of shards and number the tasks from 0 or 1, or pass --shard")

// slurmShard returns a task's shard out of so many, where 0 leaves their number to the array.
func slurmShard(ctx context.Context, a array, shards int, dir string) (shard Shard, err error) {
	path := filepath.Join(dir, "slurm.json")
	err = locked(ctx, path, func() error {
		var d division
		if _, err := readVersioned(path, &d); err != nil {
			return err
		}
		tasks := a.tasks()
		switch {
		case d.includes(a) && (shards == 0 || shards == len(d.Tasks)):
		case tasks != nil && (a.count == shards || shards == 0 && a.count > 1):
			if shards > 0 && a.first == 1 && a.step == 1 { // as --shard numbers them: N is 0
				tasks = append([]int{a.last}, tasks[:shards-1]...)
			}
			d = division{formatVersion, tasks}
			if err := source.WriteJSON(path, d); err != nil {
				return err
			}
		case shards > 0 && max(a.id, a.last) <= shards:
			shard = Shard{a.id % shards, shards}
			return nil
		default:
			return errUnknownShard
		}
		shard = Shard{slices.Index(d.Tasks, a.id), len(d.Tasks)}
		if shard.Index < 0 {
			return errUnknownShard
		}
		return nil
	})
	return shard, err
}
