package invariant_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// A specimen is a world, and two right models of it.
type specimen struct {
	world           string // the text of a world file
	copy, rewritten string
}

// A spelling is some Python, and the same in other algebra.
type spelling [2]string

func oneOf[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// generate returns a small world of two components. Its thresholds are multiples of its stride,
// so that plain actions meet them exactly wherever the start allows.
func generate(r *rand.Rand, noisy bool) specimen {
	stride := oneOf(r, 1, 0.5, 0.1, 0.1, 0.3)
	strides := func(n int) string { return strconv.FormatFloat(float64(n)*stride, 'f', 2, 64) }
	side := oneOf(r, [2]int{3, 4}, [2]int{5, 12}, [2]int{6, 8})
	radius := map[int]int{4: 5, 12: 13, 8: 10}[side[1]]
	numbers := strings.NewReplacer("STRIDE", strides(1), "WALL", strides(3+r.IntN(16)), "GOAL", strides(4+r.IntN(16)),
		"CX", strides(side[1]+8+r.IntN(6)), "CY", strides(side[0]+r.IntN(10)), "RADIUS", strides(radius))

	start := oneOf(r, "[0.0, 0.0]", "[0.0, 0.0]", "[(0.0, 0.25), 0.0]", "[(0.0, 0.25), (-0.25, 0.0)]")
	actions, read := "[(-1.0, 1.0), (-1.0, 1.0)]", "a, b = action"
	if r.IntN(2) == 0 {
		actions, read = "5", "a, b = [(1, 0), (0, 1), (-1, 0), (1, 1), (0, -1)][action]"
	}
	move := oneOf(r,
		spelling{"x2, y2 = x + STRIDE * a, y + STRIDE * b", "x2, y2 = x + STRIDE * a, y + STRIDE * b"},
		spelling{"x2, y2 = x + STRIDE * a, y + STRIDE * b", "x2, y2 = x + a * STRIDE * 3 / 3, b * STRIDE + y"},
		spelling{"y2 = 0.5 * y + STRIDE * b\nx2 = x + y2", "y2 = (y + 2 * STRIDE * b) / 2\nx2 = x + y2"},
		spelling{"x2, y2 = x + STRIDE * a, y\nif b < -0.5:\n    y2 = x2", "x2, y2 = STRIDE * a + x, y\nif -b > 0.5:\n    y2 = x2"},
	)
	rule := oneOf(r,
		spelling{"pass", "pass"},
		spelling{"if x2 > WALL:\n    x2 = WALL", "x2 = min(x2, WALL)"},
		spelling{"if x2 >= WALL:\n    x2, y2 = x, y", "if 3 * x2 >= 3 * WALL:\n    x2, y2 = x, y"},
		spelling{"if abs(y2) > WALL:\n    x2, y2 = 0.0, 0.0", "if y2 * y2 > WALL * WALL:\n    x2, y2 = 0.0, 0.0"},
		spelling{"if x2 < -WALL:\n    x2 = -2 * WALL - x2", "if x2 + WALL < 0.0:\n    x2 = -WALL - (x2 + WALL)"},
	)
	goal := oneOf(r,
		spelling{"x >= GOAL", "x / 3 >= GOAL / 3"},
		spelling{"x - y >= GOAL", "x >= y + GOAL"},
		spelling{"x - y > GOAL", "not x - y <= GOAL"},
		spelling{"math.hypot(x - CX, y - CY) < RADIUS", "(x - CX) ** 2 + (y - CY) ** 2 < RADIUS ** 2"},
		spelling{"abs(x - CX) <= RADIUS", "(x - CX) ** 2 <= RADIUS * RADIUS"},
	)
	reward := oneOf(r, spelling{"-1.0", "-1.0"}, spelling{"0.1 * x - 0.1 * y", "(x - y) / 10"})
	if noisy { // the judge tries one draw a step, in each quarter of its range
		noise := oneOf(r,
			spelling{"x2 += STRIDE * random.choice([0, 1, 0, -1])", "x2 += STRIDE * random.choices([-1, 0, 1], [1.0, 2.0, 1.0])[0]"},
			spelling{"if random.random() < 0.25:\n    x2 = x", "if random.randrange(4) > 2.5:\n    x2 = x"},
			spelling{"y2 += random.uniform(-STRIDE, STRIDE)", "y2 += STRIDE * (2.0 * random.random() - 1.0)"},
		)
		move = spelling{move[0] + "\n" + noise[0], move[1] + "\n" + noise[1]}
	}
	program := func(way int) string {
		step := strings.ReplaceAll(read+"\n"+move[way]+"\n"+rule[way], "\n", "\n    ")
		return numbers.Replace(fmt.Sprintf(programText, step, goal[way], reward[way]))
	}
	constants := fmt.Sprintf("HORIZON = 20\nACTIONS = %s\nSTART = %s\n", actions, start)
	return specimen{constants + program(0), program(0), program(1)}
}

const programText = `import math
import random

def step(state, action):
    x, y = state
    %s
    return [x2, y2]

def terminal(state):
    x, y = state
    return %s

def reward(state):
    x, y = state
    if terminal(state):
        return 10.0
    return %s
`

// A fault changes one match of a pattern in a model's text.
type fault struct {
	name    string
	pattern *regexp.Regexp
	change  func(r *rand.Rand, old string) string
}

var faults = []fault{
	{"flipped comparison", regexp.MustCompile(`[<>]=?`), func(r *rand.Rand, old string) string {
		if r.IntN(4) == 0 {
			return strings.NewReplacer("<", ">", ">", "<").Replace(old)
		}
		return strings.NewReplacer("<=", "<", ">=", ">", "<", "<=", ">", ">=").Replace(old)
	}},
	{"changed constant", regexp.MustCompile(`\d+\.\d+`), func(r *rand.Rand, old string) string {
		v, _ := strconv.ParseFloat(old, 64)
		return fmt.Sprintf("(%v)", v+oneOf(r, -1.0, 1)*max(v, 0.1)*oneOf(r, 0.5, 1e-3, 1e-8, 3e-16))
	}},
	{"dropped branch", regexp.MustCompile(`if .*:`), func(*rand.Rand, string) string { return "if False:" }},
}

func (f fault) plant(r *rand.Rand, text string) string {
	at := oneOf(r, f.pattern.FindAllStringIndex(text, -1)...)
	return text[:at[0]] + f.change(r, text[at[0]:at[1]]) + text[at[1]:]
}
