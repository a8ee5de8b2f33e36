package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/python/confine"
)

// An interpreter is a Python installation, seen from behind any shim that starts it.
type interpreter struct {
	Executable string   `json:"executable"`
	Version    []int    `json:"version"`
	Path       []string `json:"path"`
	Prefixes   []string `json:"prefixes"`
	UserBase   string   `json:"user_base"`
	Build      string   `json:"build"`

	editable []string // the projects that are installed in place
}

// Identify describes the Python that [Config.Python] selects: its build and its import path.
func Identify(ctx context.Context, python string) (string, error) {
	in, err := find(ctx, python)
	return strings.Join(slices.Concat([]string{in.Build}, in.Path, in.editable), "\n"), err
}

var oldest = []int{3, 9}

// The probe is not confined, and the current folder may be the model's, so it imports nothing
// from there. It is valid in Python 2 as well, which must get as far as being refused.
const probe = `
import sys
sys.path[:] = filter(None, sys.path)
import json, site
sys.modules["sitecustomize"] = sys.modules["usercustomize"] = site
site.main()
print("\n" + json.dumps({"executable": sys.executable, "version": sys.version_info[:2], "path": sys.path,
    "build": sys.version,
    "prefixes": [sys.prefix, sys.exec_prefix, getattr(sys, "base_prefix", sys.prefix)], "user_base": site.getuserbase()}))
`

// probed holds interpreters by command, folder and environment, since a shim can be slow.
var probed sync.Map

// Executable returns the program that stands behind a Python command, or behind the default one.
func Executable(ctx context.Context, python string) (string, error) {
	in, err := find(ctx, python)
	return in.Executable, err
}

func find(ctx context.Context, python string) (interpreter, error) {
	command, err := choose(python)
	if err != nil {
		return interpreter{}, err
	}
	folder, _ := os.Getwd() // only part of a key
	key := fmt.Sprintf("%q", append(os.Environ(), command, folder))
	if known, ok := probed.Load(key); ok {
		return known.(interpreter), nil
	}
	in, err := inspect(ctx, command)
	if err == nil {
		probed.Store(key, in)
	}
	return in, err
}

// choose returns the command named, or else that of the active environment.
func choose(python string) (string, error) {
	if python = cmp.Or(python, os.Getenv("RINGFENCE_PYTHON")); python != "" {
		if info, err := os.Stat(python); err == nil && info.IsDir() {
			python = filepath.Join(python, "bin", "python")
		}
		path, err := exec.LookPath(python)
		if err != nil {
			return "", fmt.Errorf("cannot run Python: %w", err)
		}
		return path, nil
	}
	// Activating an environment puts it first on the PATH. Conda's base is often active as well
	// as another Python, so it does not come before the PATH.
	candidates := []string{"python3", "python"}
	if venv := os.Getenv("VIRTUAL_ENV"); venv != "" {
		candidates = slices.Insert(candidates, 0, filepath.Join(venv, "bin", "python"))
	}
	if conda := os.Getenv("CONDA_PREFIX"); conda != "" {
		candidates = append(candidates, filepath.Join(conda, "bin", "python"))
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errors.New("this needs Python, and there is no python3 on the PATH; activate an environment or give --python")
}

func inspect(ctx context.Context, command string) (interpreter, error) {
	limited, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var in interpreter
	var out, complaints tail
	cmd := exec.CommandContext(limited, command, "-S", "-B", "-c", probe)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), "PYTHONPATH="), &out, &complaints, lastWords
	err := cmd.Run()
	if err == nil {
		err = json.Unmarshal(out.lastLine(), &in)
	}
	switch {
	case ctx.Err() != nil:
		return in, ctx.Err()
	case err != nil:
		return in, fmt.Errorf("%s does not run as Python: %s", command, Clean(cmp.Or(string(complaints.lastLine()), err.Error())))
	case slices.Compare(in.Version, oldest) < 0:
		return in, fmt.Errorf("%s is older than Python %d.%d; choose another with --python", command, oldest[0], oldest[1])
	}
	in.Path = append(folders("PYTHONPATH"), in.Path...)
	in.editable = editableProjects(in.Path)
	return in, nil
}

// editableProjects reads the records of PEP 610, since such a project may be found through an
// import hook and not be on the path.
func editableProjects(path []string) (projects []string) {
	for _, folder := range lists.Keep(path, IsInstalled) {
		records, _ := fs.Glob(os.DirFS(folder), "*.dist-info/direct_url.json") // the pattern is valid
		for _, name := range records {
			var record struct {
				URL  string
				Info struct{ Editable bool } `json:"dir_info"`
			}
			data, _ := os.ReadFile(filepath.Join(folder, name)) // an unreadable record grants nothing
			if json.Unmarshal(data, &record) != nil || !record.Info.Editable {
				continue
			}
			if address, err := url.Parse(record.URL); err == nil && address.Scheme == "file" {
				projects = append(projects, address.Path)
			}
		}
	}
	return projects
}

// IsInstalled reports whether a path lies where packages are installed.
func IsInstalled(path string) bool {
	return strings.Contains(path+"/", "/site-packages/") || strings.Contains(path+"/", "/dist-packages/")
}

// folders returns the absolute paths in a list variable.
func folders(variable string) (list []string) {
	for _, entry := range filepath.SplitList(os.Getenv(variable)) {
		if path, err := filepath.Abs(entry); err == nil && entry != "" {
			list = append(list, path)
		}
	}
	return list
}

// places divides what the interpreter loads from into its installation and the user's own folders.
func (in interpreter) places() (installation, own []string) {
	for _, prefix := range in.Prefixes { // it can be a home or a project folder, so only its libraries count
		for _, name := range []string{"lib", "lib64", "pyvenv.cfg"} {
			installation = append(installation, filepath.Join(prefix, name))
		}
	}
	for _, path := range slices.Concat(in.Path, in.editable, folders("LD_LIBRARY_PATH")) {
		info, err := os.Stat(path)
		switch {
		case err != nil, confine.Within(path, installation):
		case IsInstalled(path), !info.IsDir(): // such as a zip file of modules
			installation = append(installation, path)
		default:
			own = append(own, path)
		}
	}
	return installation, own
}

// glfw returns the window library that comes with Python's package of that name, or "". Unless it
// is named, that package starts a process to choose one, and MuJoCo's environments import it.
func (in interpreter) glfw() string {
	for _, folder := range slices.Concat(in.Path, in.Prefixes) {
		for _, name := range []string{"glfw/x11/libglfw.so", "lib/libglfw.so.3"} {
			if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
				return filepath.Join(folder, name)
			}
		}
	}
	return ""
}

// environment returns the variables of a worker. A confined one inherits only what locates Python.
func (in interpreter) environment(trust bool) []string {
	env := os.Environ()
	if !trust {
		env = []string{
			"HOME=/nonexistent", "USER=model", "PATH=/usr/bin:/bin",
			"PYTHONUSERBASE=" + in.UserBase, "PYTHONHOME=" + os.Getenv("PYTHONHOME"),
			"LD_LIBRARY_PATH=" + strings.Join(folders("LD_LIBRARY_PATH"), ":"),
			"MUJOCO_GL=disable", "PYGLFW_LIBRARY=" + in.glfw(), "HDF5_USE_FILE_LOCKING=FALSE", // locks are denied
		}
	}
	// One thread, because the workers fill the cores and a threaded sum depends on their number.
	for _, library := range []string{"OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA", "BLIS"} {
		env = append(env, library+"_NUM_THREADS=1")
	}
	// By default glibc gives large arrays back to the system, and a network then faults them in at every call.
	env = append(env, "MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=134217728")
	if !trust || os.Getenv("XLA_FLAGS") == "" {
		env = append(env, "XLA_FLAGS=--xla_cpu_multi_thread_eigen=false", "NPROC=1")
	}
	return append(env, "VECLIB_MAXIMUM_THREADS=1", "PYTHONHASHSEED=0", "PYTHONUTF8=1", "PYTHONOPTIMIZE=", "PYTHONWARNINGS=ignore")
}

// A tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	const size = 64 << 10
	if t.kept = append(t.kept, p...); len(t.kept) > 2*size {
		t.kept = slices.Clone(t.kept[len(t.kept)-size:])
	}
	return len(p), nil
}

func (t *tail) lastLine() []byte {
	text := bytes.TrimSpace(t.kept)
	return text[bytes.LastIndexByte(text, '\n')+1:]
}
