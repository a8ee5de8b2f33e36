package lanes

import (
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/engine/kernel"
	"github.com/ringfence/ringfence/internal/engine/vector"
)

// longestCall bounds the instructions in one call of a kernel, during which Go cannot collect garbage.
const longestCall = 1 << 17

// A native evaluator has a kernel for each number of vectors, so that the last lanes waste little.
type native struct {
	isa             kernel.ISA
	kernels         []func() *kernels // nil if they could not be made
	inputs, outputs int               // columns
	steps           int               // the most in one call
}

// kernels are for one number of vectors.
type kernels struct {
	*kernel.Kernel
	closing *kernel.Kernel // nil unless the loop has one
	scratch int
}

func newNative(g formulas, isa kernel.ISA) *native {
	p, closing := vector.Lower(g.roots, g.loop), &vector.Program{}
	if g.closing != nil {
		closing = vector.Lower(g.closing, true)
	}
	// A long program has parallel work of its own, and copies of it would overflow the caches.
	vectors := min(4, max(1, 4096/(1+p.Once.Len()+p.Repeat.Len())))
	n := &native{isa: isa, steps: max(1, longestCall/vectors/(1+p.Repeat.Len()))}
	for i := range vectors {
		n.kernels = append(n.kernels, sync.OnceValue(func() *kernels { return compile(p, closing, isa, i+1) }))
	}
	for _, in := range slices.Concat(p.Instrs, closing.Instrs) {
		switch in.Op {
		case vector.Column:
			n.inputs = max(n.inputs, int(in.Imm)+1)
		case vector.Output:
			n.outputs++
		}
	}
	return n
}

func compile(p, closing *vector.Program, isa kernel.ISA, vectors int) *kernels {
	step, err := kernel.Compile(p, isa, vectors)
	if err != nil {
		return nil
	}
	k := &kernels{Kernel: step, scratch: step.Scratch}
	if closing.Instrs != nil {
		if k.closing, err = kernel.Compile(closing, isa, vectors); err != nil {
			return nil
		}
		k.scratch = max(k.scratch, k.closing.Scratch)
	}
	return k
}

// kernel returns the kernels to use while so many lanes are left.
func (n *native) kernel(lanes int) *kernels {
	return n.kernels[min((lanes-1)/n.isa.Lanes(), len(n.kernels)-1)]()
}

// check panics unless the job has all the memory that a kernel will touch.
func (n *native) check(j *job) {
	if j.n == 0 || j.blocks == 0 {
		return
	}
	short := len(j.block(0)) < n.inputs || len(j.out) < n.outputs
	for _, columns := range [][][]float64{j.in, j.out} {
		for _, column := range columns {
			short = short || len(column) < j.n
		}
	}
	if short {
		panic("lanes: a column is missing or too short")
	}
}

// A frame is the memory that kernels work in.
type frame struct {
	scratch, carried []float64
	start            []float64   // what carried starts as, for this job and this number of lanes
	in, out          [][]float64 // stand in for columns that end within a kernel's lanes
}

func (f *frame) fit(k *kernels, n *native, carried int) {
	// Side by side, their addresses differ in the low bits by which a processor matches loads to stores.
	if size := carried * k.Lanes; len(f.scratch) < k.scratch || len(f.carried) < size {
		size = max(size, len(f.carried))
		all := kernel.Aligned(size + max(k.scratch, len(f.scratch)))
		f.carried, f.scratch = all[:size], all[size:]
	}
	if f.in == nil {
		spare, flat := make([][]float64, n.inputs+n.outputs), kernel.Aligned(chunk*(n.inputs+n.outputs))
		for i := range spare {
			spare[i] = flat[i*chunk:][:chunk]
		}
		f.in, f.out = spare[:n.inputs], spare[n.inputs:]
	}
}

// pad copies the last lanes of some columns, and repeats the very last to fill a kernel.
func (f *frame) pad(columns [][]float64, first, count, lanes int) [][]float64 {
	for i, spare := range f.in {
		copy(spare, columns[i][first:first+count])
		fill(spare[count:lanes], spare[count-1])
	}
	return f.in
}

// run computes some lanes from first on. It returns how many, and a bit for each that it could not.
func (n *native) run(f *frame, j *job, first int) (count int, left uint64) {
	k := n.kernel(j.n - first)
	if k == nil {
		return min(j.n-first, chunk), ^uint64(0)
	}
	f.fit(k, n, len(j.start))
	if size := len(j.start) * k.Lanes; len(f.start) != size {
		f.start = slices.Grow(f.start[:0], size)[:size]
		for i, x := range j.start {
			fill(f.start[i*k.Lanes:][:k.Lanes], x)
		}
	}
	copy(f.carried, f.start)
	count = min(j.n-first, k.Lanes)
	size := len(j.in) / max(j.blocks, 1)
	for block := range j.blocks {
		in, out, at := j.in[block*size:][:size], j.out, first
		if count < k.Lanes {
			in, out, at = f.pad(in, first, count, k.Lanes), f.out, 0
		}
		for done := 0; done < j.hold; done += n.steps {
			left |= k.Run(out, in, at, f.scratch, f.carried, min(j.hold-done, n.steps))
		}
		if k.closing != nil {
			left |= k.closing.Run(out, in, at, f.scratch, f.carried, 1)
		}
		if j.over > 0 && !slices.Contains(f.carried[j.over*k.Lanes:][:count], 0) {
			break
		}
	}
	if j.last != nil {
		copy(j.last[first:first+count], f.carried)
	} else if count < k.Lanes {
		for i, spare := range f.out {
			copy(j.out[i][first:j.n], spare)
		}
	}
	return count, left
}

func fill(dst []float64, x float64) {
	for ; len(dst) >= 4; dst = dst[4:] {
		dst[0], dst[1], dst[2], dst[3] = x, x, x, x
	}
	for i := range dst {
		dst[i] = x
	}
}
