package x86

import (
	"cmp"
	"slices"

	"github.com/ringfence/ringfence/internal/lanes/vector"
)

// A task is one instruction for one of the interleaved vectors.
type task struct {
	value  vector.Value
	vector int32
	cycle  int32 // when it is expected to start
}

// The units that instructions compete for.
const (
	multiplier = iota
	adder
	divider
	logic
	units
)

// A timing is rough, and near enough for both AMD and Intel. It affects speed alone.
type timing struct{ unit, latency, occupies int }

func timingOf(op vector.Op) timing {
	switch op {
	case vector.Sqrt:
		return timing{divider, 21, 9}
	case vector.Div:
		return timing{divider, 13, 5}
	case vector.MulAdd, vector.Float32:
		return timing{multiplier, 4, 1}
	case vector.Mul, vector.Round:
		return timing{multiplier, 3, 1}
	case vector.Min, vector.Max, vector.Compare, vector.Select:
		return timing{multiplier, 1, 1}
	case vector.Add, vector.Sub:
		return timing{adder, 3, 1}
	}
	return timing{logic, 1, 1}
}

var capacity = [units]uint8{multiplier: 2, adder: 2, divider: 1, logic: 1}

// schedule orders the tasks as a processor would start them if it could look far enough ahead.
// A real one looks a few dozen instructions ahead, which is less than one exponential for each
// vector. The window is still limited, because whatever starts early holds a register.
func schedule(p *vector.Program, values []vector.Value, vectors int) []task {
	const window, skew = 120, 12
	tasks := make([]task, 0, len(values)*vectors)
	ready := make([]int, len(p.Instrs)*vectors)
	var load [units]calendar
	floor := 0
	for turn := range len(values) + skew*vectors {
		for u := range vectors {
			i := turn - u*skew
			if i < 0 || i >= len(values) {
				continue
			}
			if behind := len(tasks) - window; behind >= 0 {
				floor = max(floor, int(tasks[behind].cycle))
			}
			in, start := &p.Instrs[values[i]], floor
			for _, arg := range in.Args() {
				start = max(start, ready[int(arg)*vectors+u])
			}
			t := timingOf(in.Op)
			start = load[t.unit].book(start, t.occupies, capacity[t.unit])
			ready[int(values[i])*vectors+u] = start + t.latency
			tasks = append(tasks, task{values[i], int32(u), int32(start)})
		}
	}
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(a.cycle, b.cycle) })
	return tasks
}

// A calendar counts the instructions that occupy a unit in each cycle.
type calendar []uint8

// book takes the first free run of cycles from start on, and returns its beginning.
func (c *calendar) book(start, length int, capacity uint8) int {
	for at := start; at < start+length; at++ {
		for len(*c) <= at {
			*c = append(*c, 0)
		}
		if (*c)[at] == capacity {
			start = at + 1
		}
	}
	for at := range length {
		(*c)[start+at]++
	}
	return start
}
