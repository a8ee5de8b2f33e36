package syntax_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

var valid = []string{
	"'doc'\n# note\nfrom __future__ import annotations\nfrom __future__ import division", "*a, b",
	"", "# only a comment", "\ufeffx = 1\r\nif x:\r\n\ty = 2\r\n", "x = 1\ry = 2\r", "\fif 1:\n\f    x = 1\n\f\n    y = 2",
	"if 1:\n    x = (1 +\n2)\n        # a comment anywhere\n    y = 1 + \\\n 2", "a, b = c, (d)\n[e, f][0] = 1\n(g, h) = 1, 2",
	"x = 1; y = 2;\nif x: y = 3; z = 4\nelse: pass", `f"{x!r:>{w}} {{ {d["k"]} {y:=5} {z=}"`, `r'\'' "\N{EM DASH}" '\q'; b"\xff"; 1j`,
	"'''a\n  b ( # \\\n'''", "async def f():\n    await g()\n    async with a as b: pass", "def f():\n    yield from g()",
	"with (a as b, c as d): pass\nwith a, b as (c, d): pass", "class A[T](B, metaclass=M): pass\ntype X = int", "match = print = type = 1\nprint(match)",
	"match x:\n    case [A(b, c=1), {'k': d, **r}, [-1, *_] | 2]: pass", "try: pass\nexcept* A: pass", "x[1:2, ::3, *a]; print(*a.b(), **c)",
	"def f(a, /, b=1, *c: int, d, **e) -> list[int]:\n    x = 1\n    def g():\n        nonlocal x\n        global y", "from . import (a,\n b as c,)",
	"@a.b(1)\n@c\ndef f(): return *a, b", "é = 99999999999999999999", "del (a), [b, c], d.e", "x = lambda: (yield)", "x = 1if y else 2",
}

var invalid = map[string]string{
	"x = (1,\n2":                   "1:5: '(' was never closed",
	"x = (1]":                      "1:7: closing ']' does not match the '(' on line 1",
	"x = 1)":                       "1:6: unmatched ')'",
	"x = 'a\n'":                    "1:5: unterminated string",
	"x = 1\n  y = 2":               "2:3: unexpected indent",
	"if x:\ny = 2":                 "2:1: expected an indented block",
	"def f():\n# nothing":          "1:1: expected an indented block",
	"if x:\n    a\n  b":            "3:3: unindent does not match",
	"if x:\n\ta\n        b":        "3:9: inconsistent use of tabs",
	"x = 1 +\n2":                   "invalid syntax",
	"x =\n2":                       "1:",
	"if x\n    y":                  "2:5: unexpected indent",
	"x = 1\r\ny = = 2":             "2:",
	"```python\nx = 1\n```":        "1:1: ",
	"Here is the model.":           "1:",
	"print 'a'":                    "1:1: 'print' without parentheses is Python 2",
	"a <> b":                       "1:3: '<>' is Python 2",
	"x = 010":                      "1:5: leading zeros",
	"x = 10L":                      "1:5: an integer that ends in L",
	"x = 1_":                       "1:5: invalid decimal literal",
	"x = `y`":                      "1:5: invalid syntax",
	"raise A, 'b'":                 "1:1: 'raise Error, message' is Python 2",
	"try: a\nexcept A, e: b":       "2:9: several exception types",
	"def f((a, b)): pass":          "1:7: a tuple as a parameter",
	"return 1":                     "1:1: 'return' outside function",
	"for x in y:\n def f(): break": "2:11: 'break' outside loop",
	"yield":                        "1:1: 'yield' outside function",
	"def f(a, a): pass":            "1:10: duplicate argument",
	"def f(a=1, b): pass":          "1:12: parameter without a default",
	"f(a=1, 2)":                    "1:8: positional argument follows",
	"f(a=1, a=2)":                  "1:8: keyword argument repeated",
	"def f():\n nonlocal x":        "2:11: no binding for nonlocal 'x'",
	"def f():\n x = 1\n global x":  "3:9: name 'x' is used before",
	"*a, *b = c":                   "1:5: multiple starred",
	"x = *a":                       "1:5: a starred expression",
	"a, b += 1":                    "1:1: a tuple cannot be the target",
	"f(**a, *b)":                   "1:8: positional argument follows",
	"def f(a, *): pass":            "1:10: invalid syntax: a bare '*'",
	"def f(*a, *b): pass":          "1:11: invalid syntax: '*' may appear only once",
	"try: a\nb = 1":                "invalid syntax",
	"try: a\nelse: b\nfinally: c":  "invalid syntax",
	"def f(*, **k): pass":          "1:7: invalid syntax: a bare '*'",
	"f'{x!z}'":                     "1:5: invalid conversion",
	"b'a' 'b'":                     "1:6: cannot mix bytes",
	"from a import b.c":            "1:15: invalid syntax",
	"*a":                           "1:1: a starred expression",
	"import a\nfrom __future__ import annotations": "2:1: an import from __future__ must come",
	"match x:\n case a: pass\n case 1: pass":       "2:2: this case always matches",
	"raise from a":                                 "1:1: invalid syntax",
	"x[a:=1:2]":                                    "1:3: invalid syntax",
	"[(a := 1) for a in b]":                        "1:3: ':=' cannot rebind",
	"x := 1":                                       "1:1: invalid syntax",
	"x = lambda":                                   "1:",
	"x = 1\nelse: 2":                               "2:1: invalid syntax",
	"é =\u00a01":                                   "1:4: invalid non-printable character U+00A0",
	"x = '\xff'":                                   "1:6: the file is not UTF-8",
	"x = '\\x1'":                                   "1:6: invalid escape",
	"x = 1 \\ 2":                                   "1:7: unexpected character",
	"try: a\nexcept: b\nexcept A: c":               "3:1: a bare 'except:' must be last",
	"x = " + strings.Repeat("(", 1000):             "1:105: brackets are nested deeper than the limit of 100",
}

func parse(text string) error {
	_, err := syntax.Parse(source.File{Name: "m.py", Text: text})
	return err
}

func TestValid(t *testing.T) {
	for _, text := range valid {
		if err := parse(text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestInvalid(t *testing.T) {
	for text, want := range invalid {
		if err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestCPythonAgreesWithTheTables(t *testing.T) {
	const script = `import sys
for i, text in enumerate(sys.argv[2:]):
    try:
        ok = bool(compile(text.encode("utf-8", "surrogateescape"), "m.py", "exec"))
    except SyntaxError:
        ok = False
    if ok != (sys.argv[1] == "valid"):
        print(ascii(text))`
	python := testenv.Python(t)
	if exec.CommandContext(t.Context(), python, "-c", "import sys; sys.exit(sys.version_info < (3, 12))").Run() != nil && !testenv.All() {
		t.Skip("needs Python 3.12")
	}
	var wrong []string
	for text := range invalid {
		wrong = append(wrong, text)
	}
	for name, texts := range map[string][]string{"valid": valid, "invalid": wrong} {
		args := append([]string{"-W", "ignore", "-c", script, name}, texts...)
		if out, err := exec.CommandContext(t.Context(), python, args...).CombinedOutput(); err != nil || len(out) > 0 {
			t.Errorf("these are not %s: %s (%v)", name, out, err)
		}
	}
}

func TestLongChainsAreRefused(t *testing.T) {
	const n = 2 * syntax.MaxDepth
	for _, text := range []string{
		"x = 1" + strings.Repeat("+1", n), "x = " + strings.Repeat("-", n) + "1", "if a: b\n" + strings.Repeat("elif a: b\n", n),
		"x = 1" + strings.Repeat("+1", source.MaxSize/3),
	} {
		if err := parse(text); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range valid {
		f.Add(text)
	}
	for text := range invalid {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := parse(text); err != nil && (!errors.As(err, new(*syntax.Error)) || strings.ContainsAny(err.Error(), "\r\n")) {
			t.Errorf("not a one-line syntax error: %q", err)
		}
	})
}

// A text that resembles a recent one is only parsed where they differ, which must never show.
func TestEditedTextParsesAsIfNew(t *testing.T) {
	ring, err := os.ReadFile("../../../worlds/ring.py")
	if err != nil {
		t.Fatal(err)
	}
	edits := []string{"", "1", "-", " ", "x", "0.25", "(-1)", " or y", "; z", ";", ":", "if a: ", "else", "# ", "'", "not ", "@", "\n", ","}
	random, failures := rand.New(rand.NewPCG(1, 2)), 0
	for _, text := range slices.Concat(valid[2:], valid[4:12], slices.Repeat([]string{string(ring[:len(ring)/2]), string(ring)}, 3)) {
		for range 30 {
			edited := text
			for range 1 + random.IntN(2) {
				at := random.IntN(len(edited) + 1)
				edited = edited[:at] + edits[random.IntN(len(edits))] + edited[min(len(edited), at+random.IntN(3)):]
			}
			syntax.Forget()
			want, wantErr := syntax.Parse(source.File{Text: edited})
			syntax.Forget()
			_, _ = syntax.Parse(source.File{Text: text})
			got, gotErr := syntax.Parse(source.File{Text: edited})
			if wantErr != nil {
				failures++
			} else if gotErr == nil {
				want.Mentions, got.Mentions = nil, nil // they come in any order
			}
			if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(gotErr, wantErr) {
				t.Fatalf("after %q, %q gives another tree, or %v in place of %v", text, edited, gotErr, wantErr)
			}
		}
	}
	if failures == 0 {
		t.Error("no edit broke its text")
	}
}

// A large text is parsed in pieces and without its numbers, which must never show.
func TestLargeTextParsesAsIfSmall(t *testing.T) {
	const numbers = "1, -2, 3.5,\r\n -4e-3, 5.0e+2, 00, 6., 7E1, 8_0, 9j, 1 , 2 + 3, - 4, -5 ** 2, 1e999, 0x1, 2, 3,"
	texts := []string{
		valid[0], strings.Repeat(strings.Join(valid[5:], "\n")+"\n", 40),
		"f'{[1, 2, -3, 4]}'", "match x:\n case [1, 2, -3, 4.5, *_] | [0, 1, 2]: pass",
	}
	for _, frame := range []string{
		"x = [%s]", "x[%s] = (%[1]s)", "x = [[%s 4], *y, 1, 2]", "[a, %s] = b", "x = [%s 01, 2]",
		"x = [y for y in %s]", "x = [%s,]", "x[a:b, 1, 2, 3:4, %s]",
	} {
		texts = append(texts, fmt.Sprintf(frame, numbers))
	}
	for i, text := range texts {
		want, wantErr := syntax.Parse(source.File{Text: text + "\n"})
		if i < 5 && wantErr != nil {
			t.Error(wantErr)
		}
		got, gotErr := syntax.Parse(source.File{Text: text + strings.Repeat("\n", 1<<16)})
		if len(text) >= 1<<16 || !reflect.DeepEqual(gotErr, wantErr) || wantErr == nil && !reflect.DeepEqual(got.Body, want.Body) {
			t.Errorf("%.80q gives another tree, or %v in place of %v", text, gotErr, wantErr)
		}
	}
}

func TestBadTextIsRefusedEarly(t *testing.T) {
	for _, text := range []string{"if a: b\n" + strings.Repeat("elif a: b\n", 100_000), strings.Repeat("x = = 1\n", 120_000)} {
		var err error
		// Each node that the grammar is asked about takes one, and so does each of its reports of progress.
		if n := testing.AllocsPerRun(1, func() { err = parse(text) }); err == nil || n > 5_000 {
			t.Errorf("%.20q: %v, after %v allocations", text, err, n)
		}
	}
}
