package kernel

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/vector"
)

const (
	none  = -1
	never = math.MaxInt32
)

// A variable is one value for one of the interleaved vectors.
type variable struct {
	reg     int     // or none
	home    Operand // where it is in memory, if anywhere
	nextUse int32   // the task that reads it next, or never
	kept    bool    // its home has to last, because another stretch reads it
	lastIn  int     // the last stretch that reads it
}

// An assembler gives registers to variables as it emits their tasks. When none is free it takes
// the one that is needed latest, which is Belady's rule.
type assembler struct {
	Encoder
	isa       ISA
	program   *vector.Program
	vectors   int
	variables []variable
	holder    []*variable // of each register
	slots     int         // of scratch memory, a vector each
	freeSlots []Operand
	constants []byte
	tables    []int // where each begins among the constants
	stretches int   // emitted so far

	carriedIn map[Operand]*variable // by its place
}

// Assemble returns code that interleaves so many vectors, to hide the latency of each.
func Assemble(p *vector.Program, isa ISA, vectors int) Image {
	a := assembler{
		Encoder: isa.Encoder(p), isa: isa, program: p, vectors: vectors,
		variables: make([]variable, len(p.Instrs)*vectors), holder: make([]*variable, isa.Registers()),
		carriedIn: map[Operand]*variable{},
	}
	for i := range a.variables {
		a.variables[i] = variable{reg: none, nextUse: never}
	}
	a.place(slices.Concat(p.Once, p.Repeat))
	for _, table := range p.Tables {
		a.tables = append(a.tables, len(a.constants))
		for _, entry := range table {
			a.constants = binary.LittleEndian.AppendUint64(a.constants, math.Float64bits(entry))
		}
	}
	a.section(p.Once)
	if len(p.Repeat) > 0 {
		a.Repeat(func() { a.section(p.Repeat) })
	}
	return Image{
		Lanes: vectors * isa.Lanes(), Scratch: a.slots * isa.Lanes(),
		Bytes: append(a.constants, a.Finish()...), Entry: len(a.constants),
	}
}

// variable returns a value's variable for vector u. A constant has one for all vectors.
func (a *assembler) variable(v vector.Value, u int32) *variable {
	if a.program.Instrs[v].Op == vector.Const {
		u = 0
	}
	return &a.variables[int(v)*a.vectors+int(u)]
}

// place gives homes to the constants and inputs, and marks the results that outlive their stretch.
func (a *assembler) place(stretches []vector.Stretch) {
	madeIn := make([]int, len(a.program.Instrs))
	for i, s := range stretches {
		if s.Guard != vector.Always {
			a.house(s.Guard, i, true)
		}
		for _, v := range s.Values {
			madeIn[v] = i
			for _, arg := range a.program.Instrs[v].Args() {
				a.house(arg, i, madeIn[arg] != i)
			}
		}
	}
}

// house prepares the variables of a value that a stretch reads, and writes it out if it is a constant.
func (a *assembler) house(v vector.Value, stretch int, fromAfar bool) {
	for u := range int32(a.vectors) {
		in, x := &a.program.Instrs[v], a.variable(v, u)
		x.lastIn = stretch
		switch {
		case x.home.InMemory():
		case in.Op == vector.Const:
			x.home = Operand{Area: Constants, Offset: len(a.constants)}
			for range a.isa.Lanes() {
				a.constants = binary.LittleEndian.AppendUint64(a.constants, in.Imm)
			}
		case in.Op == vector.Column:
			x.home = a.column(In, in, u)
		case in.Op == vector.Carried:
			x.home = a.carried(in, u)
			a.carriedIn[x.home] = x
		case fromAfar:
			x.kept = true
		}
	}
}

// offset is that of vector i in an area.
func (a *assembler) offset(i int) int { return 8 * a.isa.Lanes() * i }

func (a *assembler) column(area Area, in *vector.Instr, u int32) Operand {
	return Operand{Area: area, Slice: int(in.Imm) * SliceSize, Offset: a.offset(int(u))}
}

func (a *assembler) carried(in *vector.Instr, u int32) Operand {
	return Operand{Area: Carried, Offset: a.offset(int(in.Imm)*a.vectors + int(u))}
}

func (a *assembler) section(stretches vector.Section) {
	for _, s := range stretches {
		if s.Guard == vector.Always {
			a.stretch(s.Values)
			continue
		}
		guards := make([]Operand, a.vectors)
		for u := range guards {
			guards[u] = a.variable(s.Guard, int32(u)).home
		}
		a.IfAny(guards, func() { a.stretch(s.Values) })
	}
}

// stretch emits straight-line code, which starts and ends with every register free.
func (a *assembler) stretch(values []vector.Value) {
	tasks := schedule(values, a.vectors)
	later := make([][3]int32, len(tasks)) // the use of each argument that follows this one
	for i, t := range slices.Backward(tasks) {
		args := a.program.Instrs[t.value].Args()
		for j, arg := range args {
			later[i][j] = a.variable(arg, t.vector).nextUse
		}
		for _, arg := range args {
			a.variable(arg, t.vector).nextUse = int32(i)
		}
	}
	for i, t := range tasks {
		a.task(t, later[i])
	}
	a.stretches++
}

func (a *assembler) task(t task, later [3]int32) {
	in := &a.program.Instrs[t.value]
	args := make([]*variable, 0, 3)
	for _, arg := range in.Args() {
		args = append(args, a.variable(arg, t.vector))
	}
	if in.Op.Commutes() && args[0].reg == none {
		args[0], args[1], later[0], later[1] = args[1], args[0], later[1], later[0]
	}
	if in.Op == vector.Carry {
		a.vacate(a.carried(in, t.vector))
	}
	x := a.fetch(in.Op, args, later)
	dst := none
	for j, arg := range args {
		if a.isa.Overwrites(in.Op, j) {
			dst = max(dst, a.await(arg, later[j]))
		}
	}
	switch in.Op {
	case vector.Output:
		a.Store(a.column(Out, in, t.vector), x[0].Reg)
	case vector.Carry:
		to := a.carried(in, t.vector)
		a.Store(to, x[0].Reg)
		if !args[0].home.InMemory() {
			args[0].home = to
		}
	case vector.Bailout:
		a.BailOut(x[0].Reg, int(t.vector)*a.isa.Lanes())
	default:
		a.define(a.variable(t.value, t.vector), in, dst, x)
	}
	for j, arg := range args {
		a.await(arg, later[j])
		if arg.nextUse == never && arg.home.Area == Scratch && !arg.kept {
			a.freeSlots, arg.home = append(a.freeSlots, arg.home), Operand{}
		}
	}
}

// vacate moves what was carried into this step out of its place, if it is still to be read.
func (a *assembler) vacate(place Operand) {
	v := a.carriedIn[place]
	if v == nil {
		return
	}
	v.kept = v.lastIn > a.stretches
	if !v.kept && v.nextUse == never {
		return
	}
	if v.reg == none {
		a.load(v)
	}
	v.home = Operand{}
	a.settle(v)
}

// await sets a variable's next use. It returns the register that this frees, or none.
func (a *assembler) await(v *variable, nextUse int32) (freed int) {
	v.nextUse = nextUse
	if nextUse != never {
		return none
	}
	freed = v.reg
	a.drop(v)
	return freed
}

// fetch loads the arguments that have to be in registers. Being needed now, none evicts another.
func (a *assembler) fetch(op vector.Op, args []*variable, later [3]int32) (x [3]Operand) {
	const soon = 8 // tasks, within which a second use repays a free register
	mayStay := true
	for j, arg := range slices.Backward(args) {
		isWorthLoading := later[j]-arg.nextUse < soon && slices.Contains(a.holder, nil)
		switch {
		case arg.reg != none:
		case mayStay && a.isa.InMemory(op, j) && !isWorthLoading:
			mayStay = false
		default:
			a.load(arg)
		}
	}
	for j, arg := range args {
		x[j] = arg.home
		if arg.reg != none {
			x[j] = Operand{Reg: arg.reg}
		}
	}
	return x
}

// define computes a variable into dst, or into any register if that is none.
func (a *assembler) define(v *variable, in *vector.Instr, dst int, x [3]Operand) {
	if dst == none {
		dst = a.freeRegister()
	}
	if in.Op == vector.Gather {
		slot := a.takeSlot()
		a.Gather(dst, x[0].Reg, a.tables[in.Imm], slot)
		a.freeSlots = append(a.freeSlots, slot)
	} else {
		a.Compute(in, dst, x)
	}
	a.hold(v, dst)
	a.settle(v)
}

// settle stores a variable that another stretch will read, and frees its register unless this one will.
func (a *assembler) settle(v *variable) {
	if v.kept {
		a.spill(v)
	}
	if v.nextUse == never {
		a.drop(v)
	}
}

func (a *assembler) freeRegister() int {
	if reg := slices.Index(a.holder, nil); reg != none {
		return reg
	}
	victim := slices.MaxFunc(a.holder, func(x, y *variable) int { return int(x.nextUse - y.nextUse) })
	reg := victim.reg
	a.spill(victim)
	a.drop(victim)
	return reg
}

func (a *assembler) hold(v *variable, reg int) { v.reg, a.holder[reg] = reg, v }

func (a *assembler) load(v *variable) {
	a.hold(v, a.freeRegister())
	a.Load(v.reg, v.home)
}

func (a *assembler) drop(v *variable) {
	if v.reg != none {
		a.holder[v.reg], v.reg = nil, none
	}
}

// spill makes sure that a variable is in memory.
func (a *assembler) spill(v *variable) {
	if v.home.InMemory() {
		return
	}
	v.home = a.takeSlot()
	a.Store(v.home, v.reg)
}

func (a *assembler) takeSlot() (slot Operand) {
	if last := len(a.freeSlots) - 1; last >= 0 {
		slot, a.freeSlots = a.freeSlots[last], a.freeSlots[:last]
		return slot
	}
	a.slots++
	return Operand{Area: Scratch, Offset: a.offset(a.slots - 1)}
}
