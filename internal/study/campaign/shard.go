package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Shard is every Count-th cell, from Index.
type Shard struct{ Index, Count int }

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// ParseShard reads "I/N". N/N is 0/N, so shards may be numbered from 0 or from 1.
func ParseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, err1 := strconv.Atoi(first)
	count, err2 := strconv.Atoi(second)
	if errors.Join(err1, err2) != nil || count < 1 || index < 0 || index > count {
		return Shard{}, fmt.Errorf("write a shard as I/N with I from 0 to N−1 or from 1 to N, not %q", text)
	}
	return Shard{index % count, count}, nil
}

// ShardFromEnv returns this task's shard in a Slurm job array or a Kubernetes indexed Job, and
// otherwise the whole campaign. RINGFENCE_SHARDS gives the count, which Kubernetes does not. The
// results folder remembers a Slurm array, for tasks that are submitted again.
func ShardFromEnv(ctx context.Context, getenv func(string) string, dir string) (Shard, error) {
	given, kubernetes := getenv("RINGFENCE_SHARDS"), getenv("JOB_COMPLETION_INDEX")
	switch {
	case getenv("SLURM_ARRAY_TASK_ID") != "":
		shards, err := strconv.Atoi(cmp.Or(given, "0"))
		if err != nil || given != "" && shards < 1 {
			return Shard{}, fmt.Errorf("RINGFENCE_SHARDS must be a whole number above 0, not %.20q", given)
		}
		a, err := readArray(getenv)
		if err != nil {
			return Shard{}, err
		}
		return slurmShard(ctx, a, shards, dir)
	case kubernetes != "" && given == "":
		return Shard{}, errors.New("JOB_COMPLETION_INDEX is set: " +
			"also set RINGFENCE_SHARDS to the Job's completions, or pass --shard")
	case kubernetes != "":
		return ParseShard(kubernetes + "/" + given)
	}
	return Shard{0, 1}, nil
}
