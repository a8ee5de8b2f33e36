package lanes

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// chunk is the number of lanes that the portable engine takes through each operation at once.
const chunk = 64

// A row holds one value for a chunk of lanes. A condition is 1 or 0.
type row = [chunk]float64

// A tape is a graph as the portable engine runs it: a list of operations on numbered rows.
type tape struct {
	rows         int
	constants    map[int]float64 // by row
	columns      [][2]int        // the row and the column of each input that is not carried
	once, repeat []operation     // for each block, and for each step
	closing      []operation     // after the steps of each block
	results      []int
}

type operation struct {
	op   graph.Op // Input stands for a copy
	dst  int
	args []int
}

// newTape gives the carried inputs the first rows, and reuses a row once its value is dead.
func newTape(g formulas) *tape {
	t := &tape{constants: map[int]float64{}}
	if g.loop {
		t.rows = len(g.roots)
	}
	carried := t.rows
	if g.closing != nil {
		t.lay(g.closing, carried)
		t.closing, t.repeat, t.results = t.repeat, nil, nil
	}
	t.lay(g.roots, carried)
	return t
}

// lay adds the operations that compute roots, in rows of their own.
func (t *tape) lay(roots []*graph.Node, carried int) {
	nodes := graph.Sorted(roots...)
	repeats, lastUse := lifetimes(nodes, roots, carried)
	rowOf := make(map[*graph.Node]int, len(nodes))
	free := map[bool][]int{} // the two sections share no rows, as their operations are not in one order
	take := func(repeats bool) int {
		rows := free[repeats]
		if len(rows) == 0 {
			t.rows++
			return t.rows - 1
		}
		free[repeats] = rows[:len(rows)-1]
		return rows[len(rows)-1]
	}
	for _, n := range nodes {
		switch input := int(n.Value); {
		case n.IsConst():
			rowOf[n], t.constants[t.rows] = t.rows, n.Value
			t.rows++
		case n.Op == graph.Input && input < carried:
			rowOf[n] = input
		case n.Op == graph.Input:
			rowOf[n], t.columns = t.rows, append(t.columns, [2]int{t.rows, input - carried})
			t.rows++
		default:
			args := make([]int, len(n.Args))
			for i, arg := range n.Args {
				args[i] = rowOf[arg]
				if lastUse[arg] == n {
					free[repeats[n]] = append(free[repeats[n]], args[i])
					lastUse[arg] = nil
				}
			}
			rowOf[n] = take(repeats[n])
			t.add(repeats[n], operation{n.Op, rowOf[n], args})
		}
	}
	for _, n := range roots {
		result := rowOf[n]
		if result < carried { // it might be overwritten before it is read
			result, t.rows = t.rows, t.rows+1
			t.add(true, operation{graph.Input, result, []int{rowOf[n]}})
		}
		t.results = append(t.results, result)
	}
	for i := range carried {
		t.add(true, operation{graph.Input, i, t.results[i : i+1]})
	}
}

// lifetimes finds the nodes that change at each step, and the operation after which each node's
// row is free. That is nil for a row that has to last.
func lifetimes(nodes, roots []*graph.Node, carried int) (repeats map[*graph.Node]bool, lastUse map[*graph.Node]*graph.Node) {
	repeats, lastUse = make(map[*graph.Node]bool, len(nodes)), make(map[*graph.Node]*graph.Node, len(nodes))
	lasting := slices.Clone(roots)
	for _, n := range nodes {
		repeats[n] = n.Op == graph.Input && int(n.Value) < carried ||
			slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return repeats[arg] })
		for _, arg := range n.Args {
			lastUse[arg] = n
			if len(arg.Args) == 0 || repeats[arg] != repeats[n] {
				lasting = append(lasting, arg)
			}
		}
	}
	for _, n := range lasting {
		delete(lastUse, n)
	}
	return repeats, lastUse
}

func (t *tape) add(repeats bool, op operation) {
	if repeats {
		t.repeat = append(t.repeat, op)
	} else {
		t.once = append(t.once, op)
	}
}

// A sheet is the memory that a tape works in.
type sheet struct {
	lanes []int // of the job, up to a chunk
	rows  []row
	point []float64 // the arguments of one Hypot
}

// run computes the lanes that the sheet lists, and empties the list.
func (t *tape) run(s *sheet, j *job) {
	if s.rows == nil {
		s.rows = make([]row, t.rows)
		for r, x := range t.constants {
			fill(s.rows[r][:], x)
		}
	}
	for r, x := range j.start {
		fill(s.rows[r][:len(s.lanes)], x)
	}
	for block := range j.blocks {
		in := j.block(block)
		for _, c := range t.columns {
			dst, column := &s.rows[c[0]], in[c[1]]
			for i, lane := range s.lanes {
				dst[i] = column[lane]
			}
		}
		s.run(t.once)
		for range j.hold {
			s.run(t.repeat)
		}
		s.run(t.closing)
	}
	if j.last != nil {
		s.scatter(j.last, 0)
	} else {
		for i, r := range t.results {
			s.scatter(j.out[i], r)
		}
	}
	s.lanes = s.lanes[:0]
}

func (s *sheet) scatter(column []float64, r int) {
	src := &s.rows[r]
	for i, lane := range s.lanes {
		column[lane] = src[i]
	}
}
