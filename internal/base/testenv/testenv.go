// Package testenv finds what some tests need beyond Go, and skips them by name without it.
//
// With RINGFENCE_TEST_ALL set, as it is in CI, a missing program fails the test instead.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root returns the top folder of the repository.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the test is not running inside the repository")
	return ""
}

// Shared returns a path in the reference material, which lies beside the repository if anywhere.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs the reference file %s", name)
	}
	return path
}

// Program returns the path of a program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, name)
	}
	return path
}

// Python returns a CPython that has these modules.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python := Program(t, "python3")
	for _, module := range modules {
		const probe = "import sys, importlib.util as u; sys.exit(u.find_spec(sys.argv[1]) is None)"
		if exec.CommandContext(t.Context(), python, "-c", probe, module).Run() != nil {
			missing(t, "the Python module "+module)
		}
	}
	return python
}

// All reports whether the whole suite is wanted, as in CI.
func All() bool { return os.Getenv("RINGFENCE_TEST_ALL") != "" }

// Sweeps reports whether the measurements that take minutes are wanted at full size. CI takes a sample of them.
func Sweeps() bool { return os.Getenv("RINGFENCE_TEST_SWEEPS") != "" }

func missing(t testing.TB, what string) {
	t.Helper()
	if All() {
		t.Fatalf("needs %s", what)
	}
	t.Skipf("needs %s", what)
}
