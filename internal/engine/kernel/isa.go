package kernel

import "github.com/ringfence/ringfence/internal/engine/vector"

// An ISA is an instruction set.
type ISA interface {
	Lanes() int      // in one vector
	Registers() int  // the vector registers that may hold values, numbered from 0
	Reach() int      // the bytes that a branch can cross
	Available() bool // on this machine, and in this build

	// InMemory reports whether an argument may be read from memory. At most one is at a time.
	InMemory(op vector.Op, arg int) bool
	// Overwrites reports whether the register of an argument is a good place for the result.
	Overwrites(op vector.Op, arg int) bool

	// Encoder starts on the code for a program.
	Encoder(p *vector.Program) Encoder
	// Flush makes the processor see code that has just been written.
	Flush(code []byte)
}

// An Encoder writes machine code. Its registers are vector registers, and a result may go to that of any argument.
type Encoder interface {
	Load(dst int, from Operand)
	Store(to Operand, src int)
	Compute(in *vector.Instr, dst int, x [3]Operand)
	// Gather looks up each lane of index in a table at this offset among the constants. It may overwrite spare.
	Gather(dst, index, table int, spare Operand)
	// BailOut adds the lanes in which a condition holds to the kernel's result, from this bit on.
	BailOut(cond, bit int)

	// IfAny skips the code that body writes unless a condition holds in some lane. It may overwrite any register.
	IfAny(conds []Operand, body func())
	// Repeat runs the code that body writes once for each step.
	Repeat(body func())
	// Finish returns the code, with a return at its end.
	Finish() []byte
}

// An Area is where an operand is.
type Area int

// The areas. All but the first are memory.
const (
	Register Area = iota
	Constants
	Scratch
	Carried // what one step hands to the next
	In      // columns, from the kernel's first lane on
	Out
)

// An Operand is a register, or a vector in memory.
type Operand struct {
	Area   Area
	Reg    int
	Offset int // in bytes, within the area or the column
	Slice  int // of In or Out: the offset of the column's address in their list
}

// InMemory reports whether x is not a register.
func (x Operand) InMemory() bool { return x.Area != Register }
