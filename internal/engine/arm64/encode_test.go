package arm64

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/engine/kernel"
	"github.com/ringfence/ringfence/internal/engine/vector"
)

// These tests hold each form that the encoder has to objdump's reading of it. What the code computes is for the tests
// of package lanes, on arm64 or under emulation.

// The values that an instruction may have as its first argument.
const unknown, three, minusZero, notANumber = 0, 1, 2, 3

var program = &vector.Program{Instrs: []vector.Instr{
	unknown:    {Op: vector.Column, Imm: 1},
	three:      {Op: vector.Const, Imm: math.Float64bits(3)},
	minusZero:  {Op: vector.Const, Imm: 1 << 63},
	notANumber: {Op: vector.Const, Imm: math.Float64bits(math.NaN())},
}}

var (
	instruction = regexp.MustCompile(`(?m)^ *\w+:\t(.*?)\s*(//.*)?$`)
	plainer     = strings.NewReplacer("\t", " ", ".2d", "", ".16b", "") // the only shapes that most instructions have here
)

// expect compares the instructions before the final return.
func expect(t *testing.T, want string, write func(kernel.Encoder)) {
	t.Helper()
	e, path := NEON.Encoder(program), filepath.Join(t.TempDir(), "code")
	write(e)
	if err := os.WriteFile(path, e.Finish(), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "aarch64-linux-gnu-objdump"),
		"-D", "-b", "binary", "-m", "aarch64", "--no-show-raw-insn", path).Output()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, m := range instruction.FindAllStringSubmatch(string(out), -1) {
		got = append(got, plainer.Replace(m[1]))
	}
	if got, want := strings.Join(got, "; "), strings.Join(strings.Fields(want), " ")+"; ret"; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestOperations(t *testing.T) {
	const a, b, c, other = 17, 2, 30, 21
	for _, tc := range []struct {
		op    vector.Op
		imm   uint64
		first vector.Value
		dst   int
		want  string
	}{
		{vector.Sqrt, 0, unknown, other, "fsqrt v21, v17"},
		{vector.Round, vector.Nearest, unknown, other, "frintn v21, v17"},
		{vector.Round, vector.Down, unknown, other, "frintm v21, v17"},
		{vector.Round, vector.Up, unknown, other, "frintp v21, v17"},
		{vector.Round, vector.TowardZero, unknown, other, "frintz v21, v17"},
		{vector.Float32, 0, unknown, other, "fcvtn v21.2s, v17; fcvtl v21, v21.2s"},
		{vector.ShiftLeft, 0, unknown, other, "shl v21, v17, #0"},
		{vector.ShiftLeft, 63, unknown, other, "shl v21, v17, #63"},
		{vector.ShiftRight, 0, unknown, other, "mov v21, v17"},
		{vector.ShiftRight, 1, unknown, other, "ushr v21, v17, #1"},
		{vector.ShiftRight, 63, unknown, other, "ushr v21, v17, #63"},
		{vector.Add, 0, unknown, other, "fadd v21, v17, v2"},
		{vector.Sub, 0, unknown, other, "fsub v21, v17, v2"},
		{vector.Mul, 0, unknown, other, "fmul v21, v17, v2"},
		{vector.Div, 0, unknown, other, "fdiv v21, v17, v2"},
		{vector.Min, 0, three, other, "fmin v21, v17, v2"},
		{vector.Max, 0, three, other, "fmax v21, v17, v2"},
		{vector.Min, 0, unknown, other, "fcmgt v21, v2, v17; bsl v21, v17, v2"},
		{vector.Min, 0, minusZero, a, "fcmgt v31, v2, v17; bif v17, v2, v31"},
		{vector.Max, 0, notANumber, b, "fcmgt v31, v17, v2; bit v2, v17, v31"},
		{vector.Compare, vector.Equal, unknown, other, "fcmeq v21, v2, v17"},
		{vector.Compare, vector.Less, unknown, other, "fcmgt v21, v2, v17"},
		{vector.Compare, vector.LessEq | vector.Negated, unknown, other, "fcmge v21, v2, v17; mvn v21, v21"},
		{vector.And, 0, unknown, other, "and v21, v17, v2"},
		{vector.AndNot, 0, unknown, other, "bic v21, v2, v17"},
		{vector.Or, 0, unknown, other, "orr v21, v17, v2"},
		{vector.Xor, 0, unknown, other, "eor v21, v17, v2"},
		{vector.IntAdd, 0, unknown, other, "add v21, v17, v2"},
		{vector.IntSub, 0, unknown, other, "sub v21, v17, v2"},
		{vector.IntEqual, 0, unknown, other, "cmeq v21, v17, v2"},
		{vector.MulAdd, 0, unknown, c, "fmla v30, v17, v2"},
		{vector.MulAdd, vector.MinusProduct, unknown, other, "mov v21, v30; fmls v21, v17, v2"},
		{vector.MulAdd, vector.MinusAddend, unknown, b, "fneg v31, v30; fmla v31, v17, v2; mov v2, v31"},
		{vector.Select, 0, unknown, a, "bsl v17, v2, v30"},
		{vector.Select, 0, unknown, b, "bif v2, v30, v17"},
		{vector.Select, 0, unknown, c, "bit v30, v2, v17"},
		{vector.Select, 0, unknown, other, "mov v21, v17; bsl v21, v2, v30"},
	} {
		in := &vector.Instr{Op: tc.op, Imm: tc.imm, Arg: [3]vector.Value{tc.first}}
		var args [3]kernel.Operand
		copy(args[:len(in.Args())], []kernel.Operand{{Reg: a}, {Reg: b}, {Reg: c}})
		expect(t, tc.want, func(e kernel.Encoder) { e.Compute(in, tc.dst, args) })
	}
}

func TestMemory(t *testing.T) {
	for want, from := range map[string]kernel.Operand{
		"ldr q20, [x1, #65520]":                            {Area: kernel.Constants, Offset: 65520},
		"add x9, x2, #0x10, lsl #12; ldr q20, [x9]":        {Area: kernel.Scratch, Offset: 65536},
		"ldr q20, [x3, #16]":                               {Area: kernel.Carried, Offset: 16},
		"ldr x9, [x5, #48]; add x9, x9, x7; ldr q20, [x9]": {Area: kernel.In, Slice: 48},

		"add x9, x2, #0xfff, lsl #12; add x9, x9, #0x11, lsl #12; ldr q20, [x9, #32]": {Area: kernel.Scratch, Offset: 0x1010020},
	} {
		expect(t, want, func(e kernel.Encoder) { e.Load(20, from) })
	}
	expect(t, "str q20, [x3, #32]; add x9, x6, #0x8, lsl #12; ldr x9, [x9, #16]; add x9, x9, x7; str q3, [x9, #48]",
		func(e kernel.Encoder) {
			e.Store(kernel.Operand{Area: kernel.Carried, Offset: 32}, 20)
			e.Store(kernel.Operand{Area: kernel.Out, Slice: 32784, Offset: 48}, 3)
		})
	expect(t, "ldr q5, [x1]; fneg v5, v5; fmla v5, v1, v2", func(e kernel.Encoder) {
		in := &vector.Instr{Op: vector.MulAdd, Imm: vector.MinusAddend}
		e.Compute(in, 5, [3]kernel.Operand{{Reg: 1}, {Reg: 2}, {Area: kernel.Constants}})
	})
	expect(t, `mov x9, #0xf458; movk x9, #0x123, lsl #16; add x9, x9, x1; fmov x10, v4.d[1]; fmov x11, d4;
		ldr x10, [x9, x10, lsl #3]; ldr d19, [x9, x11, lsl #3]; mov v19.d[1], x10`,
		func(e kernel.Encoder) { e.Gather(19, 4, 0x123f458, kernel.Operand{}) })
}

func TestControl(t *testing.T) {
	expect(t, `ldr q0, [x2]; ldr q31, [x2, #16]; orr v0, v0, v31; xtn v31.2s, v0; fmov x9, d31; cbnz x9, 0x1c; b 0x2c;
		xtn v31.2s, v18; fmov x9, d31; ubfx x9, x9, #31, #2; orr x0, x0, x9, lsl #6;
		sub x8, x8, #0x1; cbz x8, 0x38; b 0x0`,
		func(e kernel.Encoder) {
			guards := []kernel.Operand{{Area: kernel.Scratch}, {Area: kernel.Scratch, Offset: 16}}
			e.Repeat(func() { e.IfAny(guards, func() { e.BailOut(18, 6) }) })
		})
}
