package compile_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/compile"
)

// Each case is the body of a step over N components, whose own work grows as N does.
func TestWorkGrowsAsTheStateDoes(t *testing.T) {
	const frame = "import math, random, numpy as np\nN = %d\ndef step(s, a):\n    %s" + zeroReward
	for body := range strings.SplitSeq(readFile(t, "growth.txt"), "\n\n") {
		cost := func(n int) (steps, bytes float64) {
			f := source.File{Name: "m.py", Text: fmt.Sprintf(frame, n, strings.ReplaceAll(body, "\n", "\n    "))}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			work, err := compile.Work(f, floats(n))
			runtime.ReadMemStats(&after)
			if err != nil {
				t.Errorf("%s\nwith %d components: %v", body, n, err)
			}
			return float64(work), float64(after.TotalAlloc - before.TotalAlloc)
		}
		steps, bytes := cost(400)
		moreSteps, moreBytes := cost(4000)
		if moreSteps > 16*steps || moreBytes > 16*bytes {
			t.Errorf("%s\nten times the state takes %.0f times the steps and %.0f times the memory", body, moreSteps/steps, moreBytes/bytes)
		}
	}
}

func TestGraphDoesNotGrowWithAMaze(t *testing.T) {
	const maze = `import numpy as np
N = %d
CELLS = [(i, j) for i in range(N) for j in range(N) if (i * i + j) %% 3]
WALLS, PRIZES = set(CELLS), {c: c[0] %% 7 for c in CELLS}
ROWS = ["".join("#" if (i, j) in WALLS else "." for i in range(N)) for j in range(N)]
LISTS = [[int(c == "#") for c in row] for row in ROWS]
ARRAY = np.array(LISTS)
def step(s, a):
    x, y = int(s[0]), int(s[1])
    return [float(%s), 0.0]` + zeroReward
	for _, read := range []string{
		"(x, y) in WALLS", "(s[0], s[1]) in CELLS", "PRIZES.get((x, y), 0)",
		`ROWS[y][x] == "#"`, "LISTS[y][x]", "ARRAY[y, x]", "ARRAY[y][x]",
	} {
		size := func(n int) int {
			p, err := compile.Program(source.File{Name: "m.py", Text: fmt.Sprintf(maze, n, read)}, floats(2))
			if err != nil {
				t.Fatalf("%s: %v", read, err)
			}
			return len(operations(p.Next...))
		}
		if small, large := size(32), size(56); large > small {
			t.Errorf("%s takes %d operations in a small maze, and %d in a large one", read, small, large)
		}
	}
}

func TestGraphGrowsAsTheReturnsDo(t *testing.T) {
	for _, n := range []int{64, 640} {
		body := fmt.Sprintf("pass\nfor i in range(%d):\n if math.hypot(x - i, y) < 0.5: return [x, 0.0]\nreturn [x + a, y]", n)
		// Each return needs a difference, a norm, a comparison and an "or".
		if p := mustBuild(t, stepping(body), floats(2)); len(operations(p.Next...)) > 5*n {
			t.Errorf("%d returns take %d operations", n, len(operations(p.Next...)))
		}
	}
}
