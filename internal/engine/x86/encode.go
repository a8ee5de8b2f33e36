package x86

import (
	"encoding/binary"

	"github.com/ringfence/ringfence/internal/engine/kernel"
	"github.com/ringfence/ringfence/internal/engine/vector"
)

// The general registers, as kernel/enter_amd64.s loads them.
const (
	rax          = 0 // free
	regSteps     = 1
	regOffset    = 2 // of the first lane in each column, in bytes
	regScratch   = 3
	regIn        = 6
	regOut       = 7
	regCarried   = 8
	regConstants = 10
	regBailouts  = 11

	k1 = 1 // the only mask register in use: conditions live in vectors under both instruction sets
)

// An operand is a register, or the memory at an offset from one. An offset from regIn or regOut
// is within a column.
type operand struct {
	memory        bool
	reg           int
	offset, slice int
}

func register(reg int) operand { return operand{reg: reg} }

var bases = [...]int{
	kernel.Constants: regConstants, kernel.Scratch: regScratch,
	kernel.Carried: regCarried, kernel.In: regIn, kernel.Out: regOut,
}

func locate(x kernel.Operand) operand {
	if !x.InMemory() {
		return register(x.Reg)
	}
	return operand{memory: true, reg: bases[x.Area], offset: x.Offset, slice: x.Slice}
}

// An opcode is a vector instruction's entry in the processor manuals.
type opcode struct {
	prefix, table, code byte
	wVEX, wEVEX         byte
}

const (
	noPrefix, prefix66, prefixF3 = 0, 1, 2
	table0F, table38, table3A    = 1, 2, 3
)

func packed(table, code byte) opcode { return opcode{prefix66, table, code, 0, 1} }

var (
	vmovupdLoad  = opcode{prefix66, table0F, 0x10, 0, 1}
	vmovupdStore = opcode{prefix66, table0F, 0x11, 0, 1}
	vmovmskpd    = opcode{prefix66, table0F, 0x50, 0, 0}
	vcvtpd2ps    = opcode{prefix66, table0F, 0x5a, 0, 1}
	vcvtps2pd    = opcode{noPrefix, table0F, 0x5a, 0, 0}
	vpshiftq     = opcode{prefix66, table0F, 0x73, 0, 1}
	vcmppd       = opcode{prefix66, table0F, 0xc2, 0, 1}
	vpcmpeqq     = opcode{prefix66, table38, 0x29, 0, 1}
	vpmovm2q     = opcode{prefixF3, table38, 0x38, 0, 1}
	vpmovq2m     = opcode{prefixF3, table38, 0x39, 0, 1}
	vroundpd     = opcode{prefix66, table3A, 0x09, 0, 1} // vrndscalepd under AVX-512
	vpternlogq   = opcode{prefix66, table3A, 0x25, 0, 1}
	vblendvpd    = opcode{prefix66, table3A, 0x4b, 0, 0}
)

// plain holds the operations that are one 66 0F instruction with no immediate.
var plain = [...]byte{
	vector.Sqrt: 0x51, vector.And: 0x54, vector.AndNot: 0x55, vector.Or: 0x56, vector.Xor: 0x57,
	vector.Add: 0x58, vector.Mul: 0x59, vector.Sub: 0x5c, vector.Min: 0x5d, vector.Div: 0x5e, vector.Max: 0x5f,
	vector.IntAdd: 0xd4, vector.IntSub: 0xfb,
}

type encoder struct {
	isa  isa
	code []byte
}

func (e *encoder) bytes(b ...byte) { e.code = append(e.code, b...) }
func (e *encoder) int32(n int)     { e.code = binary.LittleEndian.AppendUint32(e.code, uint32(n)) }

// modRM always uses a 32-bit offset, which unlike an 8-bit one means the same under VEX and EVEX.
func (e *encoder) modRM(reg int, rm operand) {
	if !rm.memory {
		e.bytes(byte(0xc0 | reg&7<<3 | rm.reg&7))
		return
	}
	e.bytes(byte(0x80 | reg&7<<3 | rm.reg&7))
	e.int32(rm.offset)
}

// general emits a 64-bit instruction on general registers.
func (e *encoder) general(code byte, reg int, rm operand) {
	e.bytes(byte(0x48|reg>>3<<2|rm.reg>>3), code)
	e.modRM(reg, rm)
}

// vector emits an instruction on whole vectors. Where it has no second operand, that is 0.
func (e *encoder) vector(op opcode, reg, second int, rm operand, imm ...byte) {
	if rm.memory && (rm.reg == regIn || rm.reg == regOut) {
		e.general(0x8b, rax, operand{memory: true, reg: rm.reg, offset: rm.slice}) // mov
		e.general(0x03, rax, register(regOffset))                                  // add
		rm.reg = rax
	}
	// The prefixes store the high bits of register numbers inverted.
	high := func(reg, bit int) byte { return byte(^reg >> bit & 1) }
	first := high(reg, 3)<<7 | high(rm.reg, 4)<<6 | high(rm.reg, 3)<<5 | op.table
	middle := byte(^second&15)<<3 | 1<<2 | op.prefix
	if e.isa == AVX2 {
		e.bytes(0xc4, first, op.wVEX<<7|middle, op.code)
	} else {
		e.bytes(0x62, first|high(reg, 4)<<4, op.wEVEX<<7|middle, 0x40|high(second, 4)<<3, op.code)
	}
	e.modRM(reg, rm)
	e.bytes(imm...)
}

func (e *encoder) move(dst int, from operand) { e.vector(vmovupdLoad, dst, 0, from) }

func (e *encoder) Load(dst int, from kernel.Operand) { e.move(dst, locate(from)) }
func (e *encoder) Store(to kernel.Operand, src int)  { e.vector(vmovupdStore, src, 0, locate(to)) }

func (e *encoder) Compute(in *vector.Instr, dst int, args [3]kernel.Operand) {
	x := [3]operand{locate(args[0]), locate(args[1]), locate(args[2])}
	switch in.Op {
	case vector.Sqrt:
		e.vector(packed(table0F, plain[in.Op]), dst, 0, x[0])
	case vector.Round:
		e.vector(vroundpd, dst, 0, x[0], byte(in.Imm))
	case vector.Float32:
		e.vector(vcvtpd2ps, dst, 0, x[0])
		e.vector(vcvtps2pd, dst, 0, register(dst))
	case vector.ShiftLeft:
		e.vector(vpshiftq, 6, dst, x[0], byte(in.Imm))
	case vector.ShiftRight:
		e.vector(vpshiftq, 2, dst, x[0], byte(in.Imm))
	case vector.Compare:
		e.compare(vcmppd, dst, x[0].reg, x[1], byte(in.Imm))
	case vector.IntEqual:
		e.compare(vpcmpeqq, dst, x[0].reg, x[1])
	case vector.MulAdd:
		e.mulAdd(byte(in.Imm), dst, x[0], x[1], x[2])
	case vector.Select:
		e.pick(dst, x[0].reg, x[1], x[2].reg)
	default:
		e.vector(packed(table0F, plain[in.Op]), dst, x[0].reg, x[1])
	}
}

func (e *encoder) compare(op opcode, dst, a int, b operand, imm ...byte) {
	if e.isa == AVX2 {
		e.vector(op, dst, a, b, imm...)
		return
	}
	e.vector(op, k1, a, b, imm...)
	e.vector(vpmovm2q, dst, 0, register(k1))
}

// mulAdd chooses among the three forms, each of which overwrites one of its arguments.
func (e *encoder) mulAdd(signs byte, dst int, a, b, c operand) {
	form := func(code byte) opcode { return opcode{prefix66, table38, code + signs, 1, 1} }
	if b == register(dst) {
		a, b = b, a
	}
	if a != register(dst) && c != register(dst) {
		e.move(dst, a)
		a = register(dst)
	}
	switch {
	case a != register(dst):
		e.vector(form(0xb8), dst, a.reg, b) // 231
	case b.memory:
		e.vector(form(0x98), dst, c.reg, b) // 132
	default:
		e.vector(form(0xa8), dst, b.reg, c) // 213
	}
}

func (e *encoder) pick(dst, cond int, yes operand, no int) {
	// vpternlogq takes a truth table, which is the function applied to these three patterns.
	const first, second, third = 0xf0, 0xcc, 0xaa
	switch {
	case e.isa == AVX2:
		e.vector(vblendvpd, dst, no, yes, byte(cond<<4))
	case register(dst) == yes:
		e.vector(vpternlogq, dst, cond, register(no), second&first|^second&third)
	case dst == no:
		e.vector(vpternlogq, dst, cond, yes, second&third|^second&first)
	default:
		if dst != cond {
			e.move(dst, register(cond))
		}
		e.vector(vpternlogq, dst, no, yes, first&third|^first&second)
	}
}

// Gather goes by way of memory. That is as quick as the processors' own instruction, and needs no spare register.
func (e *encoder) Gather(dst, index, table int, slot kernel.Operand) {
	e.Store(slot, index)
	for lane := range int(e.isa) {
		at := locate(slot)
		at.offset += 8 * lane
		e.general(0x8b, rax, at)                              // mov
		e.bytes(0x49, 0x8b, 0x84, 0xc0|rax<<3|regConstants&7) // mov rax, [constants + 8*rax + table]
		e.int32(table)
		e.general(0x89, rax, at) // mov
	}
	e.Load(dst, slot)
}

// lanes puts a bit in rax for each lane in which a condition holds.
func (e *encoder) lanes(cond int) {
	if e.isa == AVX2 {
		e.vector(vmovmskpd, rax, 0, register(cond))
	} else {
		e.vector(vpmovq2m, k1, 0, register(cond))
		e.bytes(0xc5, 0xf8, 0x93, 0xc0|rax<<3|k1) // kmovw
	}
}

func (e *encoder) IfAny(conds []kernel.Operand, body func()) {
	e.Load(0, conds[0])
	for _, cond := range conds[1:] {
		e.vector(packed(table0F, plain[vector.Or]), 0, 0, locate(cond))
	}
	e.lanes(0)
	e.general(0x85, rax, register(rax)) // test
	e.bytes(0x0f, 0x84)                 // jz
	e.int32(0)
	start := len(e.code)
	body()
	binary.LittleEndian.PutUint32(e.code[start-4:], uint32(len(e.code)-start))
}

func (e *encoder) BailOut(cond, bit int) {
	e.lanes(cond)
	e.general(0xc1, 4, register(rax)) // shl
	e.bytes(byte(bit))
	e.general(0x0b, regBailouts, register(rax)) // or
}

func (e *encoder) Repeat(body func()) {
	top := len(e.code)
	body()
	e.general(0xff, 1, register(regSteps)) // dec
	e.bytes(0x0f, 0x85)                    // jnz
	e.int32(top - len(e.code) - 4)
}

func (e *encoder) Finish() []byte { return append(e.code, 0xc3) } // ret
