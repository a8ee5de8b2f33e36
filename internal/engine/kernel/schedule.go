package kernel

import "github.com/ringfence/ringfence/internal/engine/vector"

// A task is one instruction for one of the interleaved vectors.
type task struct {
	value  vector.Value
	vector int32
}

// schedule lets the vectors take turns, each a little behind the last so that they do not all want
// the divider at once. The processor then finds several independent chains within its reach.
// Moving instructions further, by a model of latencies, gains no more than it loses in spills.
func schedule(values []vector.Value, vectors int) []task {
	const turn, lag = 2, 5
	tasks := make([]task, 0, len(values)*vectors)
	for start := 0; len(tasks) < cap(tasks); start += turn {
		for u := range vectors {
			for i := max(start-u*lag, 0); i < min(start-u*lag+turn, len(values)); i++ {
				tasks = append(tasks, task{values[i], int32(u)})
			}
		}
	}
	return tasks
}
