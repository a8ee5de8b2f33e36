package campaign

import (
	"context"
	"encoding/csv"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ringfence/ringfence/internal/base/source"
)

// A fakeHost answers by the seed and the arm: of 20 pairs, 9 favour "a", 2 favour "b", and 9 tie.
type fakeHost struct{ beforeRun func(context.Context) }

func (fakeHost) CheckCommand(string, []string) error                      { return nil }
func (fakeHost) CheckValue(context.Context, string, string, string) error { return nil }
func (fakeHost) Outputs(string) map[string]string                         { return nil }

func (h fakeHost) Run(ctx context.Context, args []string) ([]byte, int) {
	if h.beforeRun != nil {
		h.beforeRun(ctx)
	}
	seed, _ := strconv.Atoi(strings.TrimPrefix(args[len(args)-1], "--seed="))
	isA := slices.Contains(args, "--arm=a")
	closed := seed%20 < 9 && isA || seed%20 >= 18 && !isA || seed >= 20 && isA
	return fmt.Appendf(nil, `{"passed": %v, "claim": %v, "rarity": {"value": 0.5, "low": 0.25, "high": null}}`, closed, !isA), 0
}

const (
	grid = "[[grid]]\ncommand = \"gate\"\narm = [\"a\", \"b\"]\nseed = {from = 0, to = 19}\n"
	rule = "[comparison]\nover = \"arm\"\noutcome = {field = \"passed\"}\nalpha = 0.05\nexpect = \"more\"\notherwise = \"Not shown.\"\n"
)

func parse(t *testing.T, text string) *Campaign {
	t.Helper()
	c, err := Parse(source.File{Name: "c.toml", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func run(t *testing.T, text, dir string) *Summary {
	t.Helper()
	summary, err := parse(t, text).Run(t.Context(), fakeHost{}, dir, Shard{0, 1})
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[strings.TrimPrefix(path, dir)] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestInterruptedAndShardedRunsGiveTheSameFolder(t *testing.T) {
	whole, pieces := t.TempDir(), t.TempDir()
	run(t, grid+rule, whole)
	c, rng := parse(t, grid+rule), rand.New(rand.NewPCG(5, 6))
	for shard := 0; shard < 4; {
		ctx, cancel := context.WithCancel(t.Context())
		var left atomic.Int64
		left.Store(rng.Int64N(6))
		_, err := c.Run(ctx, fakeHost{func(context.Context) {
			if left.Add(-1) < 0 {
				cancel()
			}
		}}, pieces, Shard{shard, 4})
		if cancel(); err == nil {
			shard++
		}
	}
	if !reflect.DeepEqual(contents(t, whole), contents(t, pieces)) {
		t.Error("the folders differ")
	}
}

func TestADamagedCellIsRedoneAndALaterVersionIsKept(t *testing.T) {
	dir := t.TempDir()
	run(t, grid, dir)
	cells, _ := filepath.Glob(filepath.Join(dir, "cells", "*", "*.json"))
	if err := os.WriteFile(cells[0], []byte(`{"version": 1, "ce`), 0o600); err != nil {
		t.Fatal(err)
	}
	if s := run(t, grid, dir); s.Ran != 1 {
		t.Errorf("%+v", s)
	}
	if err := os.WriteFile(cells[0], []byte(`{"version": 2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := parse(t, grid).Run(t.Context(), fakeHost{}, dir, Shard{0, 1}); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}
}

func TestTheRegisteredRuleDecides(t *testing.T) {
	dir := t.TempDir()
	a := run(t, grid+rule, dir).Analysis
	if a.Toward != 9 || a.Against != 2 || a.P != 134.0/2048 || *a.Supported || !a.PreRegistered || a.Changed || !strings.HasSuffix(a.Conclusion, "Not shown.") {
		t.Fatalf("%+v", a)
	}
	if again := run(t, "# a comment changes nothing\n"+grid+rule, dir).Analysis; again.Changed {
		t.Error("a comment counts as a change")
	}
	// Neither a kinder alpha nor more seeds can now buy the result.
	for _, text := range []string{grid + strings.Replace(rule, "0.05", "0.1", 1), strings.Replace(grid, "19", "29", 1) + rule} {
		if a := run(t, text, dir).Analysis; !a.Changed || *a.Supported || !*a.Exploratory.Supported {
			t.Errorf("%+v", a)
		}
	}
	if a := run(t, grid, dir).Analysis; !a.Changed {
		t.Error("dropping the comparison went unreported")
	}
}

func TestAComparisonDeclaredAfterTheResultsIsNoPreRegistration(t *testing.T) {
	dir := t.TempDir()
	run(t, grid, dir)
	if a := run(t, grid+rule, dir).Analysis; a.PreRegistered {
		t.Errorf("%+v", a)
	}
}

func TestOtherWaysToPair(t *testing.T) {
	if a := run(t, grid+rule+"treated = {field = \"claim\"}\n", t.TempDir()).Analysis; a.Toward != 2 || a.Against != 9 {
		t.Errorf("treated by result: %+v", a)
	}
	within := "[comparison]\noutcome = {field = \"passed\"}\ncontrol = {field = \"rarity.value\", above = 0.6}\nalpha = 0.05\n"
	if a := run(t, grid+within, t.TempDir()).Analysis; a.Pairs != 40 || a.Toward != 11 || a.Against != 0 {
		t.Errorf("within a cell: %+v", a)
	}
	if a := run(t, grid+strings.Replace(rule, "passed", "absent", 1), t.TempDir()).Analysis; a.Supported != nil {
		t.Errorf("a missing field: %+v", a)
	}
}

// The folder was written by ringfence 0.1.0, and must open in every later release.
func TestVersion1Opens(t *testing.T) {
	dir, old := t.TempDir(), contents(t, "testdata/v1")
	if err := os.CopyFS(dir, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	c := parse(t, old["/c.toml"])
	rows, _ := csv.NewReader(strings.NewReader(old["/results.csv"])).ReadAll()
	var columns table
	for i, want := range rows[1:] {
		record, err := store{dir}.read(want[0])
		if err != nil || record == nil || !slices.Equal(columns.row(c.cell(i), record), want[:len(columns.columns)]) {
			t.Fatalf("row %d differs: %v", i, err)
		}
	}
	if !slices.Equal(columns.columns, rows[0]) {
		t.Errorf("the columns are %v", columns.columns)
	}
	// Its cells are run again, here to a tie. They are kept, and the frozen design is still judged by them.
	s := run(t, old["/c.toml"], dir)
	if a := s.Analysis; s.Ran != 2 || a.Pairs != 1 || a.Toward != 1 || !a.PreRegistered || a.Exploratory.Toward != 0 {
		t.Errorf("%+v, %+v", s, a)
	}
	kept := slices.Collect(maps.Values(contents(t, dir)))
	for name, text := range old {
		if strings.HasSuffix(name, ".json") && !slices.Contains(kept, text) {
			t.Errorf("%s was lost", name)
		}
	}
}

func TestTextCannotBecomeAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "-2+3": "'-2+3", " +cmd": "' +cmd", "\t=1": "'\t=1", "a;=1": "a;'=1",
		"-0.5": "-0.5", "-1e-09": "-1e-09", "ring:gap=0.1": "ring:gap=0.1",
	} {
		if got := inert(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	dir := t.TempDir()
	run(t, strings.Replace(grid, `"b"`, `"=HYPERLINK(\"x\",\"y\")"`, 1), dir)
	rows, err := csv.NewReader(strings.NewReader(contents(t, dir)["/results.csv"])).ReadAll()
	if err != nil || len(rows) != 41 || rows[40][2] != `'=HYPERLINK("x","y")` {
		t.Errorf("%v, %v", rows, err)
	}
}

func TestRanges(t *testing.T) {
	got := parse(t, "[grid]\ncommand = \"play\"\nknobs.gap = [{from = 0.1, to = 0.4, step = 0.1}, 2.0]").Grids[0].Axes[0].Values
	if want := []string{"0.1", "0.2", "0.3", "0.4", "2"}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		grid + "seed = 3\n":                                 "c.toml:5:",
		grid + "model = [\n":                                "c.toml:5:",
		grid + "model = []\n":                               "c.toml:5: model has no values",
		grid + "model = [[1]]\n":                            "c.toml:5: model must be",
		grid + "\n[[grid]]\nmodel = 1\n":                    "c.toml:6: this grid needs a command",
		grid + "[compare]\n":                                `c.toml:5: unknown key "compare"`,
		grid + "a = {from = 1, to = 1e12}\n":                "c.toml:5: a has more than",
		grid + "a = {from = 1, to = 900000}\n":              "c.toml:5: the grid has more than",
		strings.Replace(grid, `"b"`, `"b", "c"`, 1) + rule:  "c.toml:3: the comparison pairs",
		grid + strings.Replace(rule, "field", "feild", 1):   `c.toml:7: unknown key "feild"`,
		grid + strings.Replace(rule, "alpha = 0.05", "", 1): "c.toml:5: a comparison needs its decision rule",
	} {
		if _, err := Parse(source.File{Name: "c.toml", Text: text}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// Each case is a series of tasks on one results folder, and gives the shard of the last.
func TestShardFromEnv(t *testing.T) {
	const (
		plain   = "ID=2 COUNT=4 MIN=0 MAX=3 STEP=1"
		stepped = "ID=15 COUNT=3 MIN=5 MAX=15 STEP=5"
		alone   = "ID=2 COUNT=1 MIN=2 MAX=2 STEP=1"
		uneven  = "ID=1 COUNT=3 MIN=0 MAX=3 STEP=1"
		refused = "an error"
	)
	for _, c := range [][2]string{
		{"", "0/1"},
		{plain, "2/4"},
		{"ID=4 COUNT=4 MIN=1 MAX=4 STEP=1", "3/4"},
		{"ID=2 COUNT=4 MIN=1 MAX=4 STEP=1 SHARDS=4", "2/4"},
		{stepped, "2/3"},
		{stepped + " SHARDS=3", "2/3"},
		{stepped + " SHARDS=4", refused},
		{"ID=9 COUNT=2 MIN=4 MAX=9 STEP=1", "1/2"},
		{alone, refused},
		{alone + " SHARDS=4", "2/4"},
		{alone + " SHARDS=0", refused},
		{plain + ";" + alone, "2/4"},
		{stepped + ";" + alone, refused},
		{stepped + ";ID=10 COUNT=1 MIN=10 MAX=10 STEP=1", "1/3"},
		{"ID=1 COUNT=4 MIN=1 MAX=4 STEP=1;" + alone + " SHARDS=4", "1/4"},
		{uneven, refused},
		{uneven + " SHARDS=4", "1/4"},
		{plain + ";" + uneven, "1/4"},
		{plain + ";ID=3 COUNT=2 MIN=1 MAX=3 STEP=2", "3/4"},
		{plain + ";ID=0 COUNT=8 MIN=0 MAX=7 STEP=1;" + alone, "2/8"},
		{plain + ";ID=1 COUNT=2 MIN=0 MAX=1 STEP=1 SHARDS=2", "1/2"},
		{"ID=x", refused},
	} {
		var shard Shard
		var err error
		dir := t.TempDir()
		for task := range strings.SplitSeq(c[0], ";") {
			env := map[string]string{}
			for variable := range strings.FieldsSeq(task) {
				name, value, _ := strings.Cut(variable, "=")
				env["SLURM_ARRAY_TASK_"+name], env["RINGFENCE_"+name] = value, value
			}
			shard, err = ShardFromEnv(t.Context(), func(name string) string { return env[name] }, dir)
		}
		if (err != nil) != (c[1] == refused) || err == nil && shard.String() != c[1] {
			t.Errorf("%s: %v, %v", c[0], shard, err)
		}
	}
}

func TestRunsOnOneFolderShareTheWork(t *testing.T) {
	whole, shared := t.TempDir(), t.TempDir()
	run(t, grid+rule, whole)
	var ran atomic.Int64
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			if _, err := parse(t, grid+rule).Run(t.Context(), fakeHost{func(context.Context) { ran.Add(1) }}, shared, Shard{0, 1}); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	if ran.Load() != 40 || !reflect.DeepEqual(contents(t, whole), contents(t, shared)) {
		t.Errorf("%d cells ran, or the folders differ", ran.Load())
	}
}

func TestOnlyAKilledRunsLeftoversAreSwept(t *testing.T) {
	dir := t.TempDir()
	pending := filepath.Join(dir, ".results.csv123")
	err := locked(t.Context(), filepath.Join(dir, csvName), func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		if err := os.WriteFile(pending, nil, 0o600); err != nil {
			return err
		}
		_, _ = parse(t, grid).Run(ctx, fakeHost{}, dir, Shard{0, 1}) // it waits until it is cancelled
		_, err := os.Stat(pending)
		return err
	})
	run(t, grid, dir)
	if _, gone := os.Stat(pending); err != nil || gone == nil {
		t.Errorf("while held: %v; afterwards: %v", err, gone)
	}
}

func TestAFileEditedDuringACellLeavesItStale(t *testing.T) {
	dir, data := t.TempDir(), filepath.Join(t.TempDir(), "data")
	c := parse(t, "[grid]\ncommand = \"gate\"\nseed = 1")
	for i, want := range []int{1, 1, 0} {
		s, err := c.Run(t.Context(), fakeHost{func(ctx context.Context) {
			source.Notify(ctx, source.Access{Kind: source.Opened, Path: data})
			if i == 0 {
				time.Sleep(20 * time.Millisecond) // file times are coarse
				_ = os.WriteFile(data, []byte("new"), 0o600)
			}
		}}, dir, Shard{0, 1})
		if err != nil || s.Ran != want || len(s.Exports) != 3 {
			t.Fatalf("run %d: %+v, %v", i, s, err)
		}
	}
}

func TestAnotherBuildsResultsAreSetAsideAndStillDecide(t *testing.T) {
	dir := t.TempDir()
	run(t, grid+rule, dir)
	stored, _ := filepath.Glob(filepath.Join(dir, "dependencies", "*.json"))
	if err := source.WriteJSON(stored[0], dependencies{Version: 1, Build: "another"}); err != nil {
		t.Fatal(err)
	}
	if s, err := parse(t, grid+rule).Run(t.Context(), fakeHost{}, dir, Shard{0, 2}); err != nil || s.Ran != 20 || s.Missing != 20 {
		t.Errorf("%+v, %v", s, err)
	}
	if a := run(t, grid+rule, dir).Analysis; !a.Changed || a.Toward != 9 || a.Exploratory == nil {
		t.Errorf("%+v", a)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(grid + rule)
	f.Add("grid = [{command = 'play', knobs = {gap = [0, 1e-3]}, plot.x = 'knobs.gap'}]\n[a.'b/c']\n[[d.e]]")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse(source.File{Name: "c.toml", Text: text})
		if err != nil && !strings.HasPrefix(err.Error(), "c.toml:") {
			t.Fatalf("the error names no place: %v", err)
		}
		if err == nil && (c.Size() < 1 || c.Size() > MaxCells || c.cell(c.Size()-1).grid != &c.Grids[len(c.Grids)-1]) {
			t.Fatalf("%d cells", c.Size())
		}
	})
}
