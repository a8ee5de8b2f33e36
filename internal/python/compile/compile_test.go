package compile_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/compile/compiletest"
	"github.com/ringfence/ringfence/internal/python/worldspec"
	"github.com/ringfence/ringfence/sim"
)

const zeroReward = "\ndef reward(s): return 0"

// stepping returns a model whose step starts on line 2 with this body, and has x, y and a.
func stepping(body string) string {
	return "def step(s, a):\n x, y = s; " + strings.ReplaceAll(body, "\n", "\n ") + zeroReward + "\nimport math, random, numpy as np\nLOG = []"
}

func build(text string, sig sim.Signature) (*graph.Program, error) {
	return compile.Program(source.File{Name: "m.py", Text: text}, sig)
}

func mustBuild(t *testing.T, text string, sig sim.Signature) *graph.Program {
	t.Helper()
	p, err := build(text, sig)
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	return p
}

func TestBadResultsRaiseOnTheirPath(t *testing.T) {
	p := mustBuild(t, stepping("pass\nif x == 1: return [x]\nif x == 2: return s"), floats(2))
	got := compiletest.Run(p, [][]float64{{1, 0, 0}, {2, 0, 0}, {3, 0, 0}})
	if got[0].Raised != "ValueError" || got[1].Raised != "" || got[2].Raised != "TypeError" || got[0].Line != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestIntegerComponents(t *testing.T) {
	p := mustBuild(t, stepping("return [x + 1, y / 2]"), sim.Signature{State: layout(sim.Tuple, sim.Integer, 2), Action: floats(1).Action})
	got := compiletest.Run(p, [][]float64{{1, 2, 0}, {1.5, 2, 0}, {math.NaN(), 2, 0}})
	if got[0].Escaped || !got[1].Escaped || !got[2].Escaped || !slices.Equal(p.NextIsInt, []bool{true, false}) {
		t.Errorf("got %+v and %v", got, p.NextIsInt)
	}
}

func operations(roots ...*graph.Node) []*graph.Node {
	return slices.DeleteFunc(graph.Sorted(roots...), func(n *graph.Node) bool { return len(n.Args) == 0 })
}

func TestGraphsAreLean(t *testing.T) {
	for expr, want := range map[string]struct{ operations, raises int }{
		"min(1, max(-1, x)) * 2.0":     {3, 0},
		"math.sqrt(x * x + y * y)":     {4, 0},
		"math.hypot(x, y, a)":          {1, 0},
		"x ** 2":                       {1, 1},
		"1 / (1 + math.exp(x))":        {3, 1},
		"math.cos(max(-1, min(1, x)))": {3, 0},
		"y / x if abs(x) > 1 else y":   {4, 0},
		"x if 1 < x < 2 else y":        {4, 0},
	} {
		p := mustBuild(t, stepping("return ["+expr+", y]"), floats(2))
		nodes := operations(p.Next[0])
		if len(nodes) != want.operations || len(p.Raises) != want.raises {
			t.Errorf("%s: %d operations and %d raises, want %v", expr, len(nodes), len(p.Raises), want)
		}
	}
}

func TestBranchesNameTheirTests(t *testing.T) {
	p := mustBuild(t, stepping("pass\nif x > 0: return s\nif y > 0: return [0, 0]\nreturn s"), floats(2))
	if b := p.Branches; len(b) != 2 || b[1].Line != 4 || !slices.Equal(graph.Eval([]*graph.Node{b[1].Cond, b[1].Path}, []float64{1, 1, 0}), []float64{1, 0}) {
		t.Errorf("got %+v", b)
	}
}

var unsupported = map[string]string{
	"import scipy":         "m.py:1: import scipy",
	"def f(x: List): pass": "m.py:1: an annotation uses 'List'",
	"class A:\n def __bool__(self): return False":                               "m.py:1: a class with the special method __bool__",
	stepping("LOG.append(x); return [x, len(LOG)]"):                             "m.py:2: it keeps state",
	stepping("global LOG; y = LOG or 0; LOG = x; return [x, y]"):                "m.py:2: it keeps state",
	stepping("z = random.Random(1).random()\nreturn [x, y + z]"):                "m.py:2: the result reads a draw that is not made afresh",
	stepping("np.random.seed(0); assert np.random.normal() < x; return s"):      "m.py:2: the result reads a draw that is not made afresh",
	stepping("return list({x, y})"):                                             "m.py:2: a loop over a set",
	stepping("return [float(np.array([x])), y]"):                                "m.py:2: an array used as a number",
	stepping("return [x, math.gamma(y)]"):                                       "m.py:2: math.gamma",
	stepping("return [x, eval('y')]"):                                           "m.py:2: the built-in eval",
	stepping("return [x, f'{x}' == '1.0']"):                                     "m.py:2: == between",
	stepping("return np.empty(2)"):                                              "an element of numpy.empty",
	stepping("raise ValueError(eval('x'))"):                                     "m.py:2: the built-in eval",
	stepping("any(s.pop() > t for t in {1, 2})"):                                "m.py:2: a loop over a set that changes something",
	"import warnings\nwarnings.warn('a', 1)":                                    "m.py:2: a category that is not a warning",
	stepping("pass\nif not LOG: LOG.append(x)\nreturn [LOG[0], y]"):             "m.py:3: it keeps state",
	stepping("pass\nif not LOG: LOG.append(1); x = 0\nreturn [x, y]"):           "m.py:3: it keeps state",
	stepping("pass\nif not LOG: LOG.append(1); y / x\nreturn s"):                "m.py:3: it keeps state",
	stepping("pass\nif x > 0 and not LOG: LOG.append(1)\nreturn [len(LOG), y]"): "m.py:3: it keeps state",
	stepping("pass\nif not LOG: LOG.append([])\nLOG[0].append(1)\nreturn s"):    "m.py:3: it keeps state",
	stepping("pass\nif not LOG: LOG.append(1); 1 / 0\nreturn s"):                "m.py:3: it keeps state",
	stepping("yield s"):                                                            "m.py:1: the next state is a",
	"def g():\n try: yield\n except: pass\n[*g()]":                                 "m.py:2: 'try' in a generator",
	"from collections import deque\ndeque()":                                       "m.py:2: collections.deque",
	"from functools import cache\ncache(lambda: [])().append(1)":                   "m.py:2: the model keeps state",
	"s = [1, 2]\nany(s.pop() > t for t in {1, 2})":                                 "m.py:2: a loop over a set that changes something",
	"from abc import *":                                                            "m.py:1: from abc import *",
	"import abc\nclass A(abc.ABC):\n @abc.abstractmethod\n def f(self): pass\nA()": "m.py:5: an instance of the abstract class",
	"class A: __slots__ = ('x',)\nA().y = 1":                                       "m.py:2: assigning to the attribute y",
	"import warnings\nwarnings.simplefilter('error')":                              "m.py:2: warnings.simplefilter",
	stepping("b = np.eye(2).T + x; b.ravel()[1] = y"):                              "m.py:2: writing to a reshaped array",
	"while True: pass":                                                             "too much work",
	"x = [0] * 10**10":                                                             "a collection of more than",
	"x = 9**9**9":                                                                  "an integer power",
	"def f(): f()\nf()":                                                            "calls nested",
	"x = 'a'\nwhile True: x += x":                                                  "a string of more than",
	"import numpy as np\nx = np.zeros((10**4, 10**4))":                             "a collection of more than",
	"x = []\nx.append(x)\ny = []\ny.append(y)\nx == y":                             "nested too deeply",
	"x = ()\nfor i in range(99): x = (x, x)\n{x}":                                  "too much work",
	stepping("pass\nfor i in range(10**9): x = x * y + i"):                         "too large",
	stepping("f = lambda t: f(t * x) if t else 0; f(y)"):                           "calls nested",
	"x = iter([1])\nfor i in range(10**5): x = zip(x)\n[*x]":                       "nested too deeply",
}

var badInput = map[string]string{
	"x = 1\ny = x / 0":                     "m.py:2: ZeroDivisionError: division by zero",
	"raise ValueError('a\\n\\x1b[2Jb')":    "m.py:1: ValueError: a ?[2Jb",
	"n = 3\nassert n < 2, f'{n} is large'": "m.py:2: AssertionError: 3 is large",
	"x = math.pi":                          "m.py:1: NameError: name 'math' is not defined",
	"def step(s, a:":                       "m.py:1:9: '(' was never closed",
}

func TestErrors(t *testing.T) {
	for forCPython, table := range map[bool]map[string]string{true: unsupported, false: badInput} {
		for text, want := range table {
			_, err := build(text, floats(2))
			if err == nil || !strings.Contains(err.Error(), want) || errors.As(err, new(*compile.Unsupported)) != forCPython {
				t.Errorf("%s\ngot %v, want %s", text, err, want)
			}
		}
	}
}

func TestUnusedDrawsDoNoHarm(t *testing.T) {
	p := mustBuild(t, stepping("z = np.random.default_rng(0).uniform(-1, 1, size=2)\nif z[0] > 0: print(z)\nreturn s"), floats(2))
	if len(p.Branches) > 0 {
		t.Errorf("a branch on a draw is left: %+v", p.Branches)
	}
}

func TestConstants(t *testing.T) {
	const text = "import numpy as np\nN = 2\nA = [(-1.0, N), None, f'x{N}', N > 1, range(N), np.ones((1, 1))]"
	got, err := compile.Constants(source.File{Text: text}, "A", "ABSENT")
	want := map[string]any{"A": []any{worldspec.Tuple{-1.0, int64(2)}, nil, "x2", true, []any{int64(0), int64(1)}, []any{[]any{1.0}}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzProgram(f *testing.F) {
	top := map[byte]string{}
	for _, name := range []string{"python.txt", "classes.txt", "library.txt", "numpy.txt"} {
		for _, c := range readCases(f, name) {
			f.Add(name[0], c.body)
		}
		top[name[0]], _, _ = strings.Cut(readFile(f, name), "\n\n")
	}
	f.Fuzz(func(t *testing.T, file byte, body string) {
		text := top[file] + "\ndef step(s, n):\n    x, y = s\n    " + strings.ReplaceAll(body, "\n", "\n    ") + zeroReward
		if p, err := build(text, compiletest.Signature(2)); err == nil {
			compiletest.Run(p, [][]float64{{1, 2, 3}})
		} else if strings.ContainsAny(err.Error(), "\r\n") {
			t.Errorf("the error is not one line: %q", err)
		}
	})
}
