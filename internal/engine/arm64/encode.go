package arm64

import (
	"encoding/binary"
	"math"

	"github.com/ringfence/ringfence/internal/engine/kernel"
	"github.com/ringfence/ringfence/internal/engine/vector"
)

// The general registers, as kernel/enter_arm64.s loads them.
const (
	regBailouts = iota
	regConstants
	regScratch
	regCarried
	_
	regIn
	regOut
	regOffset // of the first lane in each column, in bytes
	regSteps
	x9 // free
	x10
	x11

	zero  = 31
	spare = 31 // the vector register that holds no value
)

var bases = [...]int{
	kernel.Constants: regConstants, kernel.Scratch: regScratch,
	kernel.Carried: regCarried, kernel.In: regIn, kernel.Out: regOut,
}

// An opcode is an instruction with zeros for its operands. The names are those of Arm's manual.
type opcode uint32

// On two lanes of 64 bits.
const (
	fmla, fmls, fneg     opcode = 0x4e60cc00, 0x4ee0cc00, 0x6ee0f800
	fmin, fmax           opcode = 0x4ee0f400, 0x4e60f400
	fcmeq, fcmge, fcmgt  opcode = 0x4e60e400, 0x6e60e400, 0x6ee0e400
	fcvtn, fcvtl, xtn    opcode = 0x0e616800, 0x0e617800, 0x0ea12800
	orr, bic, not        opcode = 0x4ea01c00, 0x4e601c00, 0x6e205800
	bsl, bit, bif        opcode = 0x6e601c00, 0x6ea01c00, 0x6ee01c00
	shl, ushr            opcode = 0x4f005400, 0x6f000400
	ldrVector, strVector opcode = 0x3dc00000, 0x3d800000
)

// On one lane.
const (
	fmovLow, fmovHigh, insHigh opcode = 0x9e660000, 0x9eae0000, 0x4e181c00 // to a general register, and from one
	ldrLowIndexed              opcode = 0xfc607800
)

// On general registers.
const (
	ldr, ldrIndexed        opcode = 0xf9400000, 0xf8607800
	movz, movkHigh         opcode = 0xd2800000, 0xf2a00000
	add, addPages, subOne  opcode = 0x8b000000, 0x91400000, 0xd1000400
	orrShifted, middleBits opcode = 0xaa000000, 0xd35f8000 // the latter is ubfx of bits 31 and 32
	cbz, cbnz, b, ret      opcode = 0xb4000000, 0xb5000000, 0x14000000, 0xd65f03c0
)

// plain holds the operations that are one instruction.
var plain = [...]opcode{
	vector.Add: 0x4e60d400, vector.Sub: 0x4ee0d400, vector.Mul: 0x6e60dc00, vector.Div: 0x6e60fc00, vector.Sqrt: 0x6ee1f800,
	vector.And: 0x4e201c00, vector.Or: orr, vector.Xor: 0x6e201c00,
	vector.IntAdd: 0x4ee08400, vector.IntSub: 0x6ee08400, vector.IntEqual: 0x6ee08c00,
}

var frint = [...]opcode{
	vector.Nearest: 0x4e618800, vector.Down: 0x4e619800, vector.Up: 0x4ee18800, vector.TowardZero: 0x4ee19800,
}

// reversed holds the comparisons, which take their arguments the other way round.
var reversed = [...]opcode{vector.Equal: fcmeq, vector.Less: fcmgt, vector.LessEq: fcmge}

type encoder struct {
	program *vector.Program
	code    []byte
}

// emit writes an instruction with a result and two operands. One that it does not have is 0.
func (e *encoder) emit(op opcode, d, n, m int) {
	e.code = binary.LittleEndian.AppendUint32(e.code, uint32(op)|uint32(m<<16|n<<5|d))
}

// with fills in the immediate of a load, a store, an addition or a shifted operand.
func (op opcode) with(imm int) opcode { return op | opcode(imm<<10) }

// page is the range of an immediate, and the unit of addPages.
const page = 1 << 12

// access loads or stores so many bytes. It overwrites x9 if the offset is too large for the instruction.
func (e *encoder) access(op opcode, size, reg, base, offset int) {
	for offset >= page*size {
		pages := min(offset/page, page-1)
		e.emit(addPages.with(pages), x9, base, 0)
		base, offset = x9, offset-pages*page
	}
	e.emit(op.with(offset/size), reg, base, 0)
}

func (e *encoder) transfer(op opcode, reg int, x kernel.Operand) {
	base := bases[x.Area]
	if x.Area == kernel.In || x.Area == kernel.Out {
		e.access(ldr, 8, x9, base, x.Slice)
		e.emit(add, x9, x9, regOffset)
		base = x9
	}
	e.access(op, 16, reg, base, x.Offset)
}

func (e *encoder) Load(dst int, from kernel.Operand) { e.transfer(ldrVector, dst, from) }
func (e *encoder) Store(to kernel.Operand, src int)  { e.transfer(strVector, src, to) }

func (e *encoder) move(dst, src int) {
	if dst != src {
		e.emit(orr, dst, src, src)
	}
}

func (e *encoder) Compute(in *vector.Instr, dst int, args [3]kernel.Operand) {
	switch x, y := args[0].Reg, args[1].Reg; in.Op {
	case vector.Round:
		e.emit(frint[in.Imm], dst, x, 0)
	case vector.Float32:
		e.emit(fcvtn, dst, x, 0)
		e.emit(fcvtl, dst, dst, 0)
	case vector.ShiftLeft:
		e.emit(shl, dst, x, 64+int(in.Imm))
	case vector.ShiftRight:
		e.shiftRight(dst, x, int(in.Imm))
	case vector.Min:
		e.extreme(in, fmin, dst, x, y)
	case vector.Max:
		e.extreme(in, fmax, dst, x, y)
	case vector.Compare:
		e.emit(reversed[in.Imm&^vector.Negated], dst, y, x)
		if in.Imm&vector.Negated != 0 {
			e.emit(not, dst, dst, 0)
		}
	case vector.AndNot:
		e.emit(bic, dst, y, x)
	case vector.MulAdd:
		e.mulAdd(in.Imm, dst, x, y, args[2])
	case vector.Select:
		e.pick(dst, x, y, args[2].Reg)
	default:
		e.emit(plain[in.Op], dst, x, y)
	}
}

func (e *encoder) shiftRight(dst, x, bits int) {
	if bits == 0 { // which ushr cannot say
		e.move(dst, x)
	} else {
		e.emit(ushr, dst, x, 128-bits)
	}
}

// extreme emits Min or Max. Those give y on a tie or a NaN, whereas the processor's own order the
// two zeros and give whichever is NaN. So they are the same only if x is neither.
func (e *encoder) extreme(in *vector.Instr, op opcode, dst, x, y int) {
	if first := e.program.Instrs[in.Arg[0]]; first.Op == vector.Const && math.Abs(math.Float64frombits(first.Imm)) > 0 {
		e.emit(op, dst, x, y)
		return
	}
	cond := apart(dst, x, y)
	if op == fmin {
		e.emit(fcmgt, cond, y, x)
	} else {
		e.emit(fcmgt, cond, x, y)
	}
	e.pick(dst, cond, x, y)
}

// apart returns a register in which to start on a result, while x and y have yet to be read.
func apart(dst, x, y int) int {
	if dst == x || dst == y {
		return spare
	}
	return dst
}

func (e *encoder) mulAdd(signs uint64, dst, x, y int, addend kernel.Operand) {
	sum, z := apart(dst, x, y), addend.Reg
	if addend.InMemory() {
		e.Load(sum, addend)
		z = sum
	}
	if signs&vector.MinusAddend != 0 {
		e.emit(fneg, sum, z, 0)
	} else {
		e.move(sum, z)
	}
	if signs&vector.MinusProduct != 0 {
		e.emit(fmls, sum, x, y)
	} else {
		e.emit(fmla, sum, x, y)
	}
	e.move(dst, sum)
}

// pick chooses among the three forms, each of which overwrites one of its arguments.
func (e *encoder) pick(dst, cond, yes, no int) {
	switch dst {
	case yes:
		e.emit(bif, dst, no, cond)
	case no:
		e.emit(bit, dst, yes, cond)
	default:
		e.move(dst, cond)
		e.emit(bsl, dst, yes, no)
	}
}

func (e *encoder) Gather(dst, index, table int, _ kernel.Operand) {
	e.emit(movz, x9, table&0xffff, 0)
	e.emit(movkHigh, x9, table>>16, 0)
	e.emit(add, x9, x9, regConstants)
	e.emit(fmovHigh, x10, index, 0)
	e.emit(fmovLow, x11, index, 0)
	e.emit(ldrIndexed, x10, x9, x10)
	e.emit(ldrLowIndexed, dst, x9, x11)
	e.emit(insHigh, dst, x10, 0)
}

// lanes puts a condition's two lanes in the halves of x9.
func (e *encoder) lanes(cond int) {
	e.emit(xtn, spare, cond, 0)
	e.emit(fmovLow, x9, spare, 0)
}

func (e *encoder) BailOut(cond, bit int) {
	e.lanes(cond)
	e.emit(middleBits, x9, x9, 0)
	e.emit(orrShifted.with(bit), regBailouts, regBailouts, x9)
}

func (e *encoder) IfAny(conds []kernel.Operand, body func()) {
	e.Load(0, conds[0])
	for _, cond := range conds[1:] {
		e.Load(spare, cond)
		e.emit(orr, 0, 0, spare)
	}
	e.lanes(0)
	skip := e.branchUnless(cbnz, x9)
	body()
	e.aim(skip, len(e.code))
}

func (e *encoder) Repeat(body func()) {
	top := len(e.code)
	body()
	e.emit(subOne, regSteps, regSteps, 0)
	e.aim(e.branchUnless(cbz, regSteps), top)
}

// branchUnless returns the place of a branch that has yet to be aimed. The test only hops over
// it, because a conditional branch reaches no further than a megabyte.
func (e *encoder) branchUnless(test opcode, reg int) int {
	e.emit(test, reg, 2, 0)
	e.emit(b, 0, 0, 0)
	return len(e.code) - 4
}

func (e *encoder) aim(branch, target int) {
	binary.LittleEndian.PutUint32(e.code[branch:], uint32(b)|uint32((target-branch)/4)&(1<<26-1))
}

func (e *encoder) Finish() []byte {
	e.emit(ret, 0, 0, 0)
	return e.code
}
