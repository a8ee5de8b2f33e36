package campaign

import (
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
// otherwise the whole campaign. RINGFENCE_SHARDS gives the count, which Kubernetes does not.
func ShardFromEnv(getenv func(string) string) (Shard, error) {
	shards, slurm, kubernetes := getenv("RINGFENCE_SHARDS"), getenv("SLURM_ARRAY_TASK_ID"), getenv("JOB_COMPLETION_INDEX")
	switch {
	case slurm != "" && shards != "":
		return ParseShard(slurm + "/" + shards)
	case slurm != "":
		return slurmShard(getenv)
	case kubernetes != "" && shards == "":
		return Shard{}, errors.New("JOB_COMPLETION_INDEX is set: also set RINGFENCE_SHARDS to the Job's completions, or pass --shard")
	case kubernetes != "":
		return ParseShard(kubernetes + "/" + shards)
	}
	return Shard{0, 1}, nil
}

func slurmShard(getenv func(string) string) (Shard, error) {
	get := func(name string, fallback int) int {
		if n, err := strconv.Atoi(getenv("SLURM_ARRAY_TASK_" + name)); err == nil {
			return n
		}
		return fallback
	}
	id, count, first, step := get("ID", -1), get("COUNT", 0), get("MIN", 0), max(1, get("STEP", 1))
	index := (id - first) / step
	if id < first || index >= count || get("MAX", first+(count-1)*step) != first+(count-1)*step {
		return Shard{}, errors.New("the Slurm job array is not an evenly spaced range: set RINGFENCE_SHARDS to the number of shards, or pass --shard")
	}
	return Shard{index, count}, nil
}
