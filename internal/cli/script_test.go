package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/ringfence/ringfence/internal/base/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ringfence": func() { os.Exit(Main()) }})
}

// TestScripts runs testdata/*.txtar. Beyond testscript's own commands, a script has:
//
//	status N ARG...      run ringfence, and demand this exit status
//	json PATH VALUE      the last output has this value at a gjson path
//	json PATH LOW HIGH   or a number in this range
//	python [MODULE...]   skip the script without a CPython that has these modules
//	cases FOLDER [FILE]  copy the files of testdata/cases/FOLDER here, or only those named
//	page FILE            the links of this report work, and each card replays as it is shown
//
// $EXAMPLES is the repository's examples folder.
func TestScripts(t *testing.T) {
	scripts, _ := filepath.Glob("testdata/*.txtar")
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			needPython(t, script)
			testscript.Run(t, testscript.Params{
				Files: []string{script},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"status": status, "json": checkJSON, "cases": copyCases, "page": checkPage,
					"python": func(*testscript.TestScript, bool, []string) {},
				},
				Setup: func(env *testscript.Env) error {
					env.Setenv("EXAMPLES", filepath.Join(testenv.Root(t), "examples"))
					return nil
				},
			})
		})
	}
}

// needPython acts on a script's python lines before it runs, so that a skip carries its name.
func needPython(t *testing.T, script string) {
	text, err := os.ReadFile(script)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 0 && words[0] == "python" {
			testenv.Python(t, words[1:]...)
		}
	}
}

func copyCases(ts *testscript.TestScript, _ bool, args []string) {
	folder := filepath.Join("testdata", "cases", args[0])
	if len(args) == 1 {
		ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(folder)))
	}
	for _, name := range args[1:] {
		text, err := os.ReadFile(filepath.Join(folder, name))
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(name), text, 0o644))
	}
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got, err := 0, ts.Exec("ringfence", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
	if stderr := ts.ReadFile("stderr"); got == statusError && (strings.Count(stderr, "\n") != 1 || strings.Contains(stderr, "internal error")) {
		ts.Fatalf("want a one-line message about the input, got:\n%s", stderr)
	}
}

func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	output := ts.ReadFile("stdout")
	if !gjson.Valid(output) {
		ts.Fatalf("the output is not one JSON value")
	}
	got := gjson.Get(output, args[0])
	matches := got.Exists() && (got.String() == args[1] || got.Raw == args[1])
	if len(args) == 3 {
		matches = got.Type == gjson.Number && gjson.Parse(args[1]).Num <= got.Num && got.Num <= gjson.Parse(args[2]).Num
	}
	if matches == negated {
		ts.Fatalf("%s is %s, against %v", args[0], got.Raw, args[1:])
	}
}
