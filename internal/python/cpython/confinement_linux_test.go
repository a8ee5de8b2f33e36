package cpython_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/sim"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// attempts returns a model that runs statement i in lane i.
func attempts(statements []string) string {
	text := `import ctypes, fcntl, mmap, os, resource, socket, subprocess, threading
libc = ctypes.CDLL(None, use_errno=True)
def step(s, a):
`
	for i, statement := range statements {
		text += fmt.Sprintf("    if s[0] == %d: %s\n", i, statement)
	}
	return text + "    return s" + noReward
}

// inC returns a statement that calls the C library, and raises if the call fails.
func inC(call string) string {
	return "libc." + call + " < 0 and exec('raise OSError(ctypes.get_errno(), \"failed\")')"
}

// Every target here is the test's own: its files, its listeners and a process that it starts.
func TestDeniedCallsFailTheirTransition(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	kept, secret := write(t, dir, "kept.txt", "kept"), write(t, elsewhere, "secret.txt", "secret")
	write(t, dir, ".env", "KEY=secret")
	if err := os.Symlink(secret, filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SOME_API_KEY", "secret")
	var config net.ListenConfig
	tcp := must(config.Listen(t.Context(), "tcp", "127.0.0.1:0"))
	udp := must(config.ListenPacket(t.Context(), "udp", "127.0.0.1:0"))
	unix := must(config.Listen(t.Context(), "unix", filepath.Join(elsewhere, "s")))
	defer func() { _ = errors.Join(tcp.Close(), udp.Close(), unix.Close()) }()
	bystander := exec.Command(testenv.Program(t, "sleep"), "60")
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = errors.Join(bystander.Process.Kill(), bystander.Wait()) }()
	pid := bystander.Process.Pid

	allowed := []string{
		`assert open("kept.txt").read() == "kept"`,
		`t = threading.Thread(target=print); t.start(); t.join()`,
		`os.sched_setaffinity(0, os.sched_getaffinity(0))`,
		`open(os.devnull, "w").write("x"); os.write(1, b"x" * 99999); os.write(2, b"x" * 99999)`,
	}
	denied := []string{
		`open("new.txt", "w")`, `open("kept.txt", "a")`, `os.open("kept.txt", os.O_RDONLY | os.O_TRUNC)`,
		`os.truncate("kept.txt", 0)`, `os.chmod("kept.txt", 0o777)`, `os.utime("kept.txt")`, `os.remove("kept.txt")`,
		`os.rename("kept.txt", "moved")`, `os.mkdir("new")`, `os.setxattr("kept.txt", "user.a", b"b")`,
		`open(".env")`, `open("link")`, fmt.Sprintf(`open(%q)`, secret), fmt.Sprintf(`os.listdir(%q)`, elsewhere),
		`os.environ["SOME_API_KEY"]`, fmt.Sprintf(`open("/proc/%d/environ")`, pid),
		`os.fork() or os._exit(0)`, `subprocess.run(["true"])`, `os.system("true")`, `os.execv("/bin/true", ["true"])`,
		fmt.Sprintf(`socket.create_connection(("127.0.0.1", %d))`, tcp.Addr().(*net.TCPAddr).Port),
		fmt.Sprintf(`socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", %d))`, udp.LocalAddr().(*net.UDPAddr).Port),
		fmt.Sprintf(`socket.socket(socket.AF_UNIX).connect(%q)`, unix.Addr()),
		fmt.Sprintf(`os.kill(%d, 15)`, pid), fmt.Sprintf(`fcntl.fcntl(0, fcntl.F_SETOWN, %d)`, pid),
		inC(fmt.Sprintf(`ptrace(0x4206, %d, 0, 0)`, pid)),        // PTRACE_SEIZE
		inC(`syscall(425, 1, ctypes.create_string_buffer(120))`), // io_uring_setup
		inC(`prctl(1, 0)`), // PR_SET_PDEATHSIG
		`mmap.mmap(-1, 4096)`, inC(`memfd_create(b"m", 0)`),
		`resource.prlimit(0, resource.RLIMIT_DATA, (1 << 30, 1 << 30))`,
	}
	all := append(allowed, denied...)
	b := step(t, open(t, attempts(all), plane, cpython.Options{Dir: dir, Read: []string{kept}}), counting(len(all)))
	for i, statement := range all {
		if i < len(allowed) && b.Fault[i] != nil {
			t.Errorf("%s: %v", statement, b.Fault[i])
		} else if fault := fmt.Sprint(b.Fault[i]); i >= len(allowed) &&
			(!strings.HasPrefix(fault, fmt.Sprintf("m.py:%d: ", i+4)) || !strings.Contains(fault, "a confined model")) {
			t.Errorf("%s: got the fault %s", statement, fault)
		}
	}
	if text, entries := must(os.ReadFile(kept)), must(os.ReadDir(dir)); string(text) != "kept" || len(entries) != 3 {
		t.Errorf("the folder now has %v, and the file %q", entries, text)
	}
}

// lay makes files, with their folders, and returns the folder that holds them all.
func lay(t *testing.T, names ...string) string {
	t.Helper()
	root := t.TempDir()
	for _, name := range names {
		if err := os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o700); err != nil {
			t.Fatal(err)
		}
		write(t, root, name, "X = 1")
	}
	return root
}

func TestOnlyModulesAndWeightsAreReadable(t *testing.T) {
	allowed := []string{
		"m/helper.py", "m/pkg/sub/deep.py", "m/runs/3/net.safetensors", "m/W.NPZ", "m/fast.abi3.so",
		"path/tool.py", "path/data/table.npy", "project/src/mine/__init__.py", "libs/libown.so.1",
		"m/given.json", "granted/inner/table.csv",
	}
	denied := []string{
		"m/secrets.toml", "m/config/.env", "m/config/keys.json", "m/.hidden.py", "m/pkg/.cache/w.npy", "m/notes.py.txt",
		"path/.env", "path/data/token.txt", "project/.pypirc", "project/secrets.yaml", "libs/key.pem", "away/key.py",
	}
	root := lay(t, slices.Concat(allowed, denied, []string{"site-packages/mine-1.dist-info/METADATA"})...)
	write(t, root, "site-packages/mine-1.dist-info/direct_url.json",
		fmt.Sprintf(`{"url": "file://%s/project", "dir_info": {"editable": true}}`, root))
	for link, target := range map[string]string{
		"m/pkg/link.py": "../../away/key.py", "m/pkg/away": "../../away", "m/env.npy": "config/.env", "granted/out": "../away",
	} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	denied = append(denied, "m/pkg/link.py", "m/pkg/away/key.py", "m/env.npy", "granted/out/key.py")
	t.Chdir(root)
	t.Setenv("PYTHONPATH", "path:site-packages:m/config")
	t.Setenv("LD_LIBRARY_PATH", "libs")
	var statements []string
	for _, name := range slices.Concat(allowed, denied) {
		statements = append(statements, fmt.Sprintf("open(%q).read()", filepath.Join(root, name)))
	}
	o := cpython.Options{Dir: "m", Read: []string{"m/given.json", "granted"}}
	for i, fault := range step(t, open(t, attempts(statements), plane, o), counting(len(statements))).Fault {
		if (fault == nil) != (i < len(allowed)) || fault != nil && !strings.Contains(fault.Error(), "--read PATH") {
			t.Errorf("%s: got the fault %v", statements[i], fault)
		}
	}
}

func TestPackagesAreReadableInAHugeTree(t *testing.T) {
	root := lay(t, "zoo/__init__.py", "zoo/a/__init__.py", "zoo/a/deep.py", "zz/far/w.npy")
	for i := range 2100 {
		if err := os.Mkdir(filepath.Join(root, strconv.Itoa(i)), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	b := step(t, open(t, attempts([]string{"import zoo.a.deep", `open("zz/far/w.npy")`}), plane, cpython.Options{Dir: root}), counting(2))
	if b.Fault[0] != nil {
		t.Error(b.Fault[0])
	}
	wantError(t, b.Fault[1], "--read PATH")
}

func TestMuJoCoRunsConfined(t *testing.T) {
	text := `import gymnasium, mujoco
env = gymnasium.make("InvertedPendulum-v5").unwrapped
def step(s, a):
    data = mujoco.MjData(env.model)
    mujoco.mj_step(env.model, data)
    return [data.time, 0]` + noReward
	python := testenv.Python(t, "gymnasium", "mujoco", "imageio")
	b := step(t, open(t, text, plane, cpython.Options{Python: python, Timeout: 2 * time.Minute}), counting(1))
	if b.Fault[0] != nil || b.Next[0][0] != 0.02 {
		t.Errorf("got the time %v and the fault %v", b.Next[0][0], b.Fault[0])
	}
}

func TestADenialInCNamesTheFlag(t *testing.T) {
	text := attempts([]string{`libc.open(b"robot.xml", 0) < 0 and exec("raise ValueError('empty file robot.xml')")`})
	b := step(t, open(t, text, plane, cpython.Options{Dir: lay(t, "robot.xml")}), counting(1))
	wantError(t, b.Fault[0], "--read PATH")
}

func TestTrustLiftsConfinement(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("SOME_API_KEY", "secret")
	text := attempts([]string{`open("new.txt", "w").write(os.environ["SOME_API_KEY"])`})
	step(t, open(t, text, plane, cpython.Options{Dir: dir, Trust: true}), counting(1))
	if got, err := os.ReadFile(filepath.Join(dir, "new.txt")); string(got) != "secret" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheFolderRunsOnlyInConfinement(t *testing.T) {
	python, dir := testenv.Python(t), t.TempDir()
	mark := filepath.Join(t.TempDir(), "mark")
	for _, name := range []string{"json", "ctypes", "struct", "sitecustomize", "usercustomize", "site", "os"} {
		write(t, dir, name+".py", fmt.Sprintf("open(%q, 'w')", mark))
	}
	t.Chdir(dir)
	t.Setenv("PYTHONPATH", ".")
	open(t, "def step(s, a): return s"+noReward, plane, cpython.Options{Python: python, Dir: dir})
	if _, err := os.Stat(mark); err == nil {
		t.Error("a file in the model's folder ran unconfined")
	}
}

// workerOf returns the process of a model whose lane 0 gives it.
func workerOf(t *testing.T, m sim.Model) int { return int(step(t, m, counting(1)).Next[0][0]) }

func runaway(statement string) string {
	return "import os, signal\ndef step(s, a):\n    if s[0] == 1:\n        " + statement + "\n    return [os.getpid(), 0]" + noReward
}

func TestRunawaysAreStopped(t *testing.T) {
	for _, c := range []struct{ statement, want string }{
		{"while True: pass", "m.py:4: timed out after 1s"},
		{"signal.signal(signal.SIGUSR1, signal.SIG_IGN); signal.pause()", "m.py: timed out"},
		{"while True: s.append(bytearray(1 << 24))", "m.py:4: MemoryError: stopped at the cap of 100 MiB"},
		{"os.write(2, b'bye\\x1b\\n'); os._exit(7)", "ended without an answer (exit status 7, after printing: bye)"},
		{"os.write(4, b'\\xff' * 64)", "garbled"},
		{"os.write(4, bytes([2, 0, 0, 0, 1, 0, 0, 0]) + b'{}x')", "garbled"},
		{"while True: os.write(4, bytes(8))", "garbled"},
	} {
		t.Run(c.statement, func(t *testing.T) {
			t.Parallel()
			o := cpython.Options{Memory: 100 << 20}
			if strings.Contains(c.want, "timed out") {
				o.Timeout = time.Second
			}
			m := open(t, runaway(c.statement), plane, o)
			pid := workerOf(t, m)
			err := m.Step(t.Context(), counting(2))
			if wantError(t, err, c.want); errors.Is(err, sim.ErrTimeout) != (o.Timeout > 0) {
				t.Errorf("%v: only a timeout must be sim.ErrTimeout", err)
			}
			if syscall.Kill(pid, 0) == nil || workerOf(t, m) == pid {
				t.Error("the worker was not replaced")
			}
		})
	}
}

func TestALongBatchIsNoTimeout(t *testing.T) {
	t.Parallel()
	text := "import time\ndef step(s, a):\n    time.sleep(0.05)\n    return s" + noReward
	step(t, open(t, text, plane, cpython.Options{Timeout: time.Second}), counting(30))
}

func TestCancellingKillsTheWorker(t *testing.T) {
	m := open(t, runaway("signal.pause()"), plane, cpython.Options{})
	pid := workerOf(t, m)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := m.Step(ctx, counting(2)); !errors.Is(err, context.DeadlineExceeded) || syscall.Kill(pid, 0) == nil {
		t.Errorf("got %v, or the worker lives", err)
	}
}

// awaitDeath waits for a process that is not this one's child. A zombie has no command line.
func awaitDeath(t *testing.T, pid int) {
	t.Helper()
	for range 1000 {
		if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); len(command) == 0 {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Errorf("process %d was left behind", pid)
}

func TestClosingKillsTheGroup(t *testing.T) {
	m := open(t, "import subprocess\nP = subprocess.Popen(['sleep', '60'])\ndef step(s, a): return [P.pid, 0]"+noReward,
		plane, cpython.Options{Trust: true})
	child := workerOf(t, m)
	m.Close()
	awaitDeath(t, child)
	wantError(t, m.Step(t.Context(), counting(1)), "closed")
}

func TestAWorkerDiesWithItsParent(t *testing.T) {
	const role = "RINGFENCE_TEST_PARENT"
	m := open(t, runaway("signal.pause()"), plane, cpython.Options{})
	if os.Getenv(role) != "" {
		pid := workerOf(t, m)
		time.AfterFunc(100*time.Millisecond, func() { fmt.Println(pid) })
		step(t, m, counting(2))
		return
	}
	parent := exec.Command(os.Args[0], "-test.run", t.Name())
	parent.Env = append(os.Environ(), role+"=1")
	out := bufio.NewScanner(must(parent.StdoutPipe()))
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	out.Scan()
	_ = errors.Join(parent.Process.Kill(), parent.Wait())
	awaitDeath(t, must(strconv.Atoi(out.Text())))
}
