package lanes

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

func nativeMachine(t *testing.T) Machine {
	m, err := Engine("native").Open()
	if err != nil {
		t.Skip(err)
	}
	return m
}

// The ban cannot be lifted, so the test runs itself again in a process of its own.
func TestRefusedExecutableMemory(t *testing.T) {
	const child = "RINGFENCE_TEST_NO_EXEC"
	if os.Getenv(child) == "" {
		nativeMachine(t)
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), child+"=1")
		if out, err := cmd.CombinedOutput(); errors.Is(err, unix.ENOEXEC) {
			t.Skip("needs to start itself, which it cannot under this emulator")
		} else if err != nil {
			t.Fatalf("%v\n%s", err, out)
		} else if strings.Contains(string(out), "SKIP: "+t.Name()+" ") {
			t.Skip("needs Linux 6.3, which can refuse executable memory")
		}
		return
	}
	if unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0) != nil {
		t.SkipNow()
	}
	if m, err := Engine("").Open(); m.Native() || err != nil {
		t.Errorf("the default engine is %v, %v", m, err)
	}
	if _, err := Engine("native").Open(); err == nil || !strings.Contains(err.Error(), "executable memory") {
		t.Errorf("forcing native code gives %v", err)
	}
	onEachMachine(t, func(t *testing.T, m Machine) { // as if the refusal came after the engine was chosen
		s := lanestest.New(1, 2, 30)
		agree(t, m, []*graph.Node{s.Number(), s.Condition()}, s.Columns(2, 150))
	})
}

// codeBytes is the size of the executable mappings that have no file.
func codeBytes(t *testing.T) (total int) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Skip(err)
	}
	for line := range strings.Lines(string(maps)) {
		var from, to int
		var mode string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &mode); err == nil && mode[2] == 'x' && len(strings.Fields(line)) == 5 {
			if total += to - from; mode[1] == 'w' {
				t.Errorf("writable code: %s", line)
			}
		}
	}
	return total
}

func TestCodeIsReleased(t *testing.T) {
	m, funcs := nativeMachine(t), make([]*Func, 2000)
	for i := range funcs {
		var b graph.Builder
		funcs[i] = m.Func(b.Const(float64(i)))
		funcs[i].Eval(1, [][]float64{{0}}, nil)
	}
	held := codeBytes(t)
	if held < len(funcs)*os.Getpagesize() {
		t.Fatalf("only %d bytes of code are mapped", held)
	}
	clear(funcs)
	for try := 0; codeBytes(t) > held/10; try++ {
		if runtime.GC(); try == 1000 {
			t.Fatalf("%d of %d bytes are still mapped", codeBytes(t), held)
		}
	}
}
