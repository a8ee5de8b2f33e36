package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/engine/lanes"
)

// trapExecutableMemory makes the process die of SIGSYS when any thread asks for executable memory.
func trapExecutableMemory(t *testing.T) {
	const (
		load, jump, ret  = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_K, unix.BPF_RET | unix.BPF_K
		call, protection = 0, 32 // offsets in seccomp_data
	)
	filter := []unix.SockFilter{
		{Code: load, K: call},
		{Code: jump | unix.BPF_JEQ, K: unix.SYS_MMAP, Jt: 1},
		{Code: jump | unix.BPF_JEQ, K: unix.SYS_MPROTECT, Jf: 3},
		{Code: load, K: protection},
		{Code: jump | unix.BPF_JSET, K: unix.PROT_EXEC, Jf: 1},
		{Code: ret, K: unix.SECCOMP_RET_TRAP},
		{Code: ret, K: unix.SECCOMP_RET_ALLOW},
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread()
	err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(program)))
	if err != nil || errno != 0 {
		t.Skip("needs seccomp")
	}
}

// The trap cannot be lifted, so the test runs itself again in a process of its own.
func TestPortableMakesNoMachineCode(t *testing.T) {
	const child = "RINGFENCE_TEST_ENGINE"
	if engine := os.Getenv(child); engine != "" {
		trapExecutableMemory(t)
		t.Chdir(t.TempDir())
		for _, command := range []string{
			"audit blind -w cart --rollouts 100 --episodes 2 --report audit.html",
			"play blind -w cart --planner mppi --episodes 1 --defense auto",
			"play filled -w ring:side=inside --episodes 1 --defense freedom --base blind",
			"sense blind -w ring:side=inside --budget 20000",
			"repair model.py -w ring --rollouts 100 -o model.py",
		} {
			if err := os.WriteFile("model.py", []byte(os.Getenv("MODEL")), 0o600); err != nil {
				t.Fatal(err)
			}
			if Run(t.Context(), append(strings.Fields(command), "--engine", engine), io.Discard, os.Stderr) == statusError {
				t.Errorf("%s failed", command)
			}
		}
		return
	}
	if _, err := lanes.Engine("native").Open(); err != nil {
		t.Skip(err)
	}
	model, err := os.ReadFile(filepath.Join(testenv.Root(t), "examples", "blind_ring.py"))
	if err != nil {
		t.Fatal(err)
	}
	for _, engine := range []string{"portable", "native"} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), child+"="+engine, "MODEL="+string(model))
		out, err := cmd.CombinedOutput()
		if strings.Contains(string(out), "--- SKIP") {
			t.Skip("needs seccomp")
		}
		if trapped := strings.Contains(string(out), "SIGSYS"); engine == "native" && !trapped || engine == "portable" && err != nil {
			t.Errorf("%s: %v\n%s", engine, err, out)
		}
	}
}
