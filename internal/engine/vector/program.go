// Package vector lowers a graph to the operations that vector hardware has.
//
// The result is optimistic. It leaves out what only rare arguments need, and instead bails out of
// the lanes that have them. Every other lane gets the bits of [graph.Eval]. Knowing that
// a lane has not bailed out bounds its values, which settles most tests for overflow and NaN.
// Costly work behind a condition is set apart, to be skipped when no lane needs it.
package vector

//go:generate go run ./translate ../../base/maths maths.go

// A Value is the result of an instruction, named by its place in the program.
// It has 64 bits in each lane. A condition has all of them set, or none.
type Value int32

// An Op is what an instruction does with its arguments a, b and c.
type Op uint32 // so wide that an Instr has no padding, which makes it quick to hash

// The operations.
const (
	Const   Op = iota // the bits Imm
	Column            // input column Imm
	Carried           // what the last step carried in place Imm

	Output  // writes a to output column Imm
	Carry   // hands a to the next step, in place Imm
	Bailout // flags the lanes where a holds

	Sqrt
	Round   // in the mode Imm
	Float32 // to the Nearest float32
	ShiftLeft
	ShiftRight
	Gather // the entry of table Imm whose place is the integer a

	Add
	Sub
	Mul
	Div
	Min     // a if a < b, else b
	Max     // a if a > b, else b
	Compare // by the predicate Imm
	And
	AndNot // ^a & b
	Or
	Xor
	IntAdd
	IntSub
	IntEqual

	MulAdd // a·b + c, rounded once; Imm may negate either term
	Select // b if a, else c
)

// The modes of Round. These and the other immediates are numbered as on x86.
const (
	Nearest = iota
	Down
	Up
	TowardZero
)

// The predicates of Compare, to which Negated may be added.
const (
	Equal   = 0
	Less    = 1
	LessEq  = 2
	Negated = 4
)

// The negations of MulAdd.
const (
	MinusAddend  = 2
	MinusProduct = 4
)

// An Instr is one instruction. Its arguments come before it.
type Instr struct {
	Op  Op
	Arg [3]Value
	Imm uint64
}

// Args returns the arguments that the operation takes.
func (in *Instr) Args() []Value {
	switch {
	case in.Op < Output:
		return nil
	case in.Op < Add:
		return in.Arg[:1]
	case in.Op < MulAdd:
		return in.Arg[:2]
	}
	return in.Arg[:]
}

// Commutes reports whether the first two arguments may change places.
func (op Op) Commutes() bool {
	switch op {
	case Add, Mul, And, Or, Xor, IntAdd, IntEqual, MulAdd:
		return true
	}
	return false
}

// A Program computes Once, and then Repeat for each step. They leave out what is not needed, and
// the instructions without arguments.
type Program struct {
	Instrs       []Instr
	Once, Repeat Section
	Tables       [][]float64
}

// A Section is a series of stretches.
type Section []Stretch

// Len returns the number of instructions.
func (s Section) Len() (n int) {
	for _, stretch := range s {
		n += len(stretch.Values)
	}
	return n
}

// A Stretch lists places in Instrs, in the order in which to compute them. If the condition Guard
// holds in no lane it may be skipped, leaving any bits at all as its results.
type Stretch struct {
	Guard  Value
	Values []Value
}

// Always is the Guard of a stretch that is never skipped.
const Always Value = -1
