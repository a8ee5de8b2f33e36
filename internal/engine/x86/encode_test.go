package x86

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/engine/kernel"
	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/engine/vector"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// These tests run objdump's reading of a kernel on symbols, and require the formulas of its program.
// That checks the encodings and the use of registers for an instruction set that the CPU lacks.

// A term is the hash of a formula.
type term = uint64

var seed = maphash.MakeSeed()

func apply(name string, args ...term) term {
	if commutes.MatchString(name) {
		slices.Sort(args[:2])
	}
	return maphash.String(seed, fmt.Sprint(name, args))
}

var (
	commutes = regexp.MustCompile(`^(v(add|mul|and|or|xor)pd|vpaddq|vpcmpeqq|vfn?m(add|sub))$`)
	fused    = regexp.MustCompile(`^(vfn?m(?:add|sub))(\d)(\d)(\d)pd$`)
	address  = regexp.MustCompile(`\[(\w+)\+(\w+)]`)
)

// formula names an instruction as the processor manuals do.
func formula(in vector.Instr, x []term) term {
	switch in.Op {
	case vector.Float32:
		return apply("vcvtps2pd", apply("vcvtpd2ps", x...))
	case vector.Compare:
		return apply("vcmp"+[]string{"eq", "lt", "le", "", "neq", "nlt", "nle"}[in.Imm]+"pd", x...)
	case vector.MulAdd:
		return apply([]string{"vfmadd", "vfmsub", "vfnmadd", "vfnmsub"}[in.Imm/2], x...)
	case vector.Round, vector.ShiftLeft, vector.ShiftRight:
		x = append(x, in.Imm)
	}
	return apply(map[vector.Op]string{
		vector.Sqrt: "vsqrtpd", vector.Round: "vroundpd", vector.ShiftLeft: "vpsllq", vector.ShiftRight: "vpsrlq",
		vector.Add: "vaddpd", vector.Sub: "vsubpd", vector.Mul: "vmulpd", vector.Div: "vdivpd",
		vector.Min: "vminpd", vector.Max: "vmaxpd", vector.And: "vandpd", vector.AndNot: "vandnpd",
		vector.Or: "vorpd", vector.Xor: "vxorpd", vector.IntAdd: "vpaddq", vector.IntSub: "vpsubq",
		vector.IntEqual: "vpcmpeqq", vector.Select: "select", vector.Gather: "gather",
	}[in.Op], x...)
}

// effects are what a kernel stores, other than to scratch, the lanes that it flags, and what it branches on.
type effects map[string]bool

func (e effects) add(what ...any) { e[fmt.Sprintln(what...)] = true }

const steps = 2

func (s isa) bytes() int { return 8 * int(s) }

func intended(p *vector.Program, isa isa, vectors int) effects {
	want := effects{}
	guards := map[[2]int]term{} // by step and stretch, over the vectors so far
	for u := range vectors {
		memory, values := map[string]term{}, make([]term, len(p.Instrs))
		for step := range steps {
			before := maps.Clone(memory)
			for v, in := range p.Instrs {
				var x []term
				for _, arg := range in.Args() {
					x = append(x, values[arg])
				}
				carried := fmt.Sprint("carried+", (int(in.Imm)*vectors+u)*isa.bytes())
				switch in.Op {
				case vector.Const:
					values[v] = in.Imm
				case vector.Column:
					values[v] = apply(fmt.Sprintf("in[%d]+%d", in.Imm, u*isa.bytes()))
				case vector.Carried:
					values[v] = recall(before, carried)
				case vector.Carry:
					memory[carried] = x[0]
					want.add(carried, x[0])
				case vector.Output:
					want.add(fmt.Sprintf("out[%d]+%d", in.Imm, u*isa.bytes()), x[0])
				case vector.Bailout:
					want.add("bailout", apply("shl", apply("mask", x[0]), term(u*int(isa))))
				default:
					values[v] = formula(in, x)
				}
			}
			for i, s := range slices.Concat(p.Once, p.Repeat) {
				if at := [2]int{step, i}; s.Guard != vector.Always && u == 0 {
					guards[at] = values[s.Guard]
				} else if s.Guard != vector.Always {
					guards[at] = apply("vorpd", guards[at], values[s.Guard])
				}
			}
		}
	}
	for _, guard := range guards {
		want.add("test", apply("mask", guard))
	}
	return want
}

func recall(memory map[string]term, place string) term {
	if x, ok := memory[place]; ok {
		return x
	}
	return apply(place)
}

// A processor runs a disassembly on terms.
type processor struct {
	*testing.T
	isa      isa
	kernel   kernel.Image
	pointers map[string]string // what each general register points at
	places   map[string]term   // registers and memory
	effects  effects
}

func (c *processor) number(text string) int {
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		c.Fatal(err)
	}
	return int(n)
}

// place names an operand. A register has one name at every width.
func (c *processor) place(operand string) (name string, offset int) {
	if m := address.FindStringSubmatch(operand); m != nil {
		offset = c.number(m[2])
		if c.pointers[m[1]] == "scratch" && offset+c.isa.bytes() > 8*c.kernel.Scratch {
			c.Fatalf("%s is beyond the scratch memory", operand)
		}
		return fmt.Sprint(c.pointers[m[1]], "+", offset), offset
	}
	return strings.TrimLeft(operand, "xyzer"), 0
}

func (c *processor) read(operand string) term {
	name, offset := c.place(operand)
	switch {
	case strings.HasPrefix(operand, "0x"):
		return term(c.number(operand))
	case strings.HasPrefix(name, "constants"):
		whole := c.kernel.Bytes[offset:][:c.isa.bytes()]
		if !slices.Equal(whole, slices.Repeat(whole[:8], int(c.isa))) {
			c.Fatalf("%s differs between lanes", operand)
		}
		return binary.LittleEndian.Uint64(whole)
	}
	return recall(c.places, name)
}

func (c *processor) execute(name string, operands []string) {
	var x []term
	for _, operand := range operands {
		x = append(x, c.read(operand))
	}
	dst, _ := c.place(operands[0])
	switch m := fused.FindStringSubmatch(name); {
	case name == "mov":
		_, offset := c.place(operands[1])
		list := c.pointers[address.FindStringSubmatch(operands[1])[1]]
		c.pointers[operands[0]] = fmt.Sprintf("%s[%d", list, offset/kernel.SliceSize)
	case name == "add" && operands[1] == "rdx":
		c.pointers[operands[0]] += "]"
	case name == "or" && operands[0] == "r11":
		c.effects.add("bailout", x[1])
	case name == "test" && operands[0] == operands[1]:
		c.effects.add(name, x[0])
	case name == "shl":
		c.places[dst] = apply(name, x...)
	case name == "vmovupd", name == "vpmovm2q", name == "vpmovq2m":
		if c.places[dst] = x[1]; strings.Contains(dst, "+") && !strings.HasPrefix(dst, "scratch") {
			c.effects.add(dst, x[1])
		}
	case name == "vmovmskpd", name == "kmovw":
		c.places[dst] = apply("mask", x[1])
	case name == "vblendvpd":
		c.places[dst] = apply("select", x[3], x[2], x[1])
	case name == "vpternlogq":
		c.places[dst] = ternary(x)
	case m != nil: // the digits give the order of the factors and the addend
		c.places[dst] = apply(m[1], x[c.number(m[2])-1], x[c.number(m[3])-1], x[c.number(m[4])-1])
	default:
		c.places[dst] = apply(strings.Replace(name, "rndscale", "round", 1), x[1:]...)
	}
}

// gather runs the three moves by which each lane of a scratch slot becomes its entry in one table.
func (c *processor) gather(lines [][]string) {
	slot, offset := c.place(lines[0][3])
	table := lines[1][3]
	for lane := range int(c.isa) {
		at := fmt.Sprintf("QWORD PTR [rbx+%#x]", offset+8*lane)
		for i, want := range []string{"rax," + at, table, at + ",rax"} {
			if line := lines[3*lane+i]; line[2] != "mov" || line[3] != want || !strings.Contains(table, "[r10+rax*8+") {
				c.Fatalf("%s is no part of a gather", line[0])
			}
		}
	}
	c.places[slot] = apply("gather", c.places[slot])
}

// ternary finds the selection that has the truth table x[3]. The first operand is its index's high bit.
func ternary(x []term) term {
	for _, o := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		var table term
		for index := range term(8) {
			bit := func(operand int) term { return index >> (2 - operand) & 1 }
			table |= bit(o[2-bit(o[0])]) << index
		}
		if table == x[3] {
			return apply("select", x[o[0]], x[o[1]], x[o[2]])
		}
	}
	return 0
}

func (c *processor) run(listing string, seen map[string]bool) {
	lines := regexp.MustCompile(`(?m)^ *(\w+):\t(\w+) *(.*)$`).FindAllStringSubmatch(listing, -1)
	wrongWidth := regexp.MustCompile(map[isa]string{AVX2: `(?i)[xz]mm|[{(]`, AVX512: `(?i)[xy]mm|[{(]`}[c.isa])
	join := "" // where the last forward branch leads. It is not taken, but registers are lost at both ends.
	for pc, left := 0, steps; lines[pc][2] != "ret"; pc++ {
		name, operands := lines[pc][2], lines[pc][3]
		seen[name] = true
		if arrived := join == "0x"+lines[pc][1]; arrived || name == "je" {
			maps.DeleteFunc(c.places, func(place string, _ term) bool { return !strings.Contains(place, "+") })
			if !arrived && join != "" {
				c.Fatalf("the branch to %s leads nowhere", join)
			}
			join = ""
		}
		halves := strings.Count(name, "vcvt") // a conversion has one operand of half the width
		switch {
		case len(wrongWidth.FindAllString(operands, -1)) != halves:
			c.Fatalf("unexpected operands in %s", lines[pc][0])
		case name == "dec" && operands == "rcx":
			left--
		case name == "mov" && strings.Contains(operands, "[rbx+"):
			c.gather(lines[pc:][:3*c.isa])
			pc += 3*int(c.isa) - 1
		case name == "je":
			join = operands
		case name != "jne":
			c.execute(name, strings.Split(operands, ","))
		case left > 0:
			pc = slices.IndexFunc(lines, func(line []string) bool { return "0x"+line[1] == operands }) - 1
		}
	}
}

func disassemble(t *testing.T, k kernel.Image) string {
	if runtime.GOARCH != "amd64" || runtime.GOOS != "linux" {
		t.Skip("needs GNU objdump for x86")
	}
	path := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(path, k.Bytes[k.Entry:], 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "objdump"),
		"-D", "-b", "binary", "-m", "i386:x86-64", "-M", "intel", "--no-show-raw-insn", path).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestDisassemblyComputesTheProgram(t *testing.T) {
	for isa, mnemonics := range map[isa]int{AVX2: 45, AVX512: 47} {
		seen := map[string]bool{}
		for n := range 28 {
			s := lanestest.New(uint64(n), 14, 20+2*n)
			var roots []*graph.Node
			for range 11 {
				roots = append(roots, s.Number())
			}
			roots = append(roots, s.Branch())
			p, vectors := vector.Lower(roots, n%2 == 0), 1+n%3*3/2
			c := processor{t, isa, kernel.Assemble(p, isa, vectors), map[string]string{
				"rbx": "scratch", "rsi": "in", "rdi": "out", "r8": "carried", "r10": "constants",
			}, map[string]term{}, effects{}}
			c.run(disassemble(t, c.kernel), seen)
			if !maps.Equal(c.effects, intended(p, isa, vectors)) {
				t.Fatalf("graph %d on %d vectors of %d lanes computes something else", n, vectors, isa)
			}
		}
		if len(seen) < mnemonics {
			t.Errorf("the graphs used only %d instructions: %v", len(seen), slices.Sorted(maps.Keys(seen)))
		}
	}
}
