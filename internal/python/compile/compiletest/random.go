package compiletest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
)

// A grammar gives the ways to expand each symbol. The first of each leads straight to an end.
type grammar map[string][]string

// Whatever decides a branch is correctly rounded, so CPython takes the same one. Only the reward
// calls the maths library.
var plainPython = grammar{
	"variable": {"x", "y", "u", "v"},
	"leaf":     {"$variable", "$variable", "$variable", "n", "0", "1", "-2", "3", "0.0", "0.5", "-1.5", "2.0", "0.1", "1e308"},
	"number": {
		"$leaf", "$leaf", "$leaf", "$int", "($number + $number)", "($number - $number)", "$number * $number", "$number / $number",
		"($number % $number)", "($number // $number)", "-$number", "abs($number)", "min($number, $number)",
		"max($number, $number, $number)", "($number if $test else $number)", "($number or $number)", "($number and $number)",
		"math.sqrt(abs($number))", "math.sqrt($number)", "math.copysign($number, $number)", "float($number)", "($test)",
		"round(float($number), 2)", "$list[$small]", "max($list)", "TABLE.get($int, $number)", "helper($number, $number)",
		"box.value", "(lambda t: t - $number)($number)", "min($list, key=abs)", "math.fmod($number, $number)",
	},
	"int": {
		"n", "k", "2", "-1", "($int + $int)", "$int * $int", "($int // $int)", "($int % $int)", "-$int", "($int) ** 2", "len($list)",
		"int($number)", "math.floor($number)", "round($number)", "sum(t > $leaf for t in $list)",
	},
	"small": {"0", "-1", "1", "n % 2", "n", "$test"},
	"list":  {"p", "q", "p", "q", "[$number, $number]", "$list[::-1]", "[t * $leaf for t in $list]", "(p if $test else q)"},
	"test": {
		"$variable < $leaf", "$variable >= $leaf", "$number <= $number", "$number > $number", "$number == $number", "$int != $int",
		"$number < $number <= $number", "($test and $test)", "($test or $test)", "(not $test)", "$int in (0, 2, 3)",
		"any(t > $number for t in $list)", "isinstance($number, int)", "math.isnan($number)", "p is q", "bool($number)",
	},
	"block": {"$statement", "$statement\n$statement", "$statement\n$statement\n$statement"},
	"statement": {
		// The pair is a list because CPython 3.11.2 stores "y, y = a, b" in the wrong order.
		"$variable = $number", "$variable = $number", "$variable += $number", "$variable, $variable = [$number, $number]", "k = $int",
		"$list[$small] = $number", "$list[0] -= $number", "p = $list", "q = $list", "box.value = $number", "bump($number)",
		"if $test:\n\t$block", "if $test:\n\t$block\nelse:\n\t$block", "if $test:\n\t$block\nelif $test:\n\t$block\nelse:\n\t$block",
		"if $test:\n\treturn [$number, $number, $variable, $variable]", "if $test and $test:\n\traise KeyError",
		"for i in range(3):\n\t$turn", "for $variable in $list[:2]:\n\t$turn\nelse:\n\t$block", "for i in range(n % 3):\n\t$turn",
		"try:\n\t$block\nexcept $error:\n\t$block", "try:\n\t$block\nexcept $error:\n\t$block\nelse:\n\t$block\nfinally:\n\t$statement",
		"if $test:\n\tlate = $number\nif $test:\n\t$variable = late", "if len(q) < 3 and $test:\n\tq.append($number)",
	},
	"turn":  {"$block", "$statement\nif $test:\n\t$jump\n$statement", "if $test:\n\t$statement\n\t$jump\n$statement"},
	"jump":  {"break", "continue"},
	"error": {"ZeroDivisionError", "(ValueError, OverflowError)", "LookupError", "Exception"},
	"maths": {
		"math.sin($variable)", "math.cos($variable)", "math.exp($variable)", "math.tanh($variable)", "math.atan2($variable, $variable)",
		"math.hypot($variable, $variable)", "math.log(abs($variable) + 1)", "$variable ** 2", "$variable ** 3", "abs($variable) ** 0.5",
		"math.tan($variable)", "math.expm1($variable)", "1 / (1 + math.exp(-$variable))", "math.asin(math.tanh($variable) / 2)",
	},
	"model": {`import math
TABLE = {0: 1.5, 1: -2, 3: 0.25}
class Box:
    value = 0.5
def helper(x, y, u=1, v=0.5, n=2):
    if $variable > $leaf:
        return $leaf - $leaf
    return $leaf * $leaf
def step(state, n):
    x, y, u, v = state
    p, q, k, box = state[:2], [u, v], 1, Box()
    def bump(t):
        nonlocal x
        x = x + t
    $block
    $block
    return [x + box.value, y + p[0], u + q[-1], v + k]
def reward(state):
    x, y, u, v = state
    return $maths
`},
}

var symbol = regexp.MustCompile(`\$[a-z]+`)

// Random returns a model for [Signature]([StateSize]). It has branches, loops, aliased lists,
// exceptions, and ints among its floats. A few are too tangled to compile.
func Random(seed uint64) source.File {
	text := plainPython.expand(rand.New(rand.NewPCG(seed, 0)), "model", 8)
	return source.File{Name: fmt.Sprintf("random%d.py", seed), Text: strings.ReplaceAll(text, "\t", "    ")}
}

func (g grammar) expand(r *rand.Rand, name string, depth int) string {
	ways := g[name]
	way := ways[r.IntN(len(ways))]
	if depth <= r.IntN(6) && name != "leaf" && name != "variable" {
		way = ways[0]
	}
	lines := strings.Split(way, "\n")
	for i, line := range lines {
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		lines[i] = symbol.ReplaceAllStringFunc(line, func(s string) string {
			return strings.ReplaceAll(g.expand(r, s[1:], depth-1), "\n", "\n"+indent)
		})
	}
	return strings.Join(lines, "\n")
}
