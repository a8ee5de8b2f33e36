package load

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/sim"
)

const (
	constants = "\nHORIZON, ACTIONS, START = 12, [(-1.0, 1.0)], [0.0]\n"
	slowly    = "import zlib\n" // which sends a file to CPython
)

var plane = sim.Signature{
	State:  sim.Layout{Kinds: make([]sim.Kind, 2)},
	Action: sim.Layout{Form: sim.Scalar, Kinds: make([]sim.Kind, 1)},
}

// nested has the components of plane, in trees.
var nested = func() sim.Signature {
	whole := sim.Layout{Form: sim.Scalar, Kinds: []sim.Kind{sim.Integer}}
	array := sim.Layout{Form: sim.Array, Kinds: []sim.Kind{sim.Float32}, Shape: []int{1}}
	byPlayer := sim.Join(sim.Dict, []string{"-1"}, whole)
	byPlayer.IntKeys = true
	return sim.Signature{
		State:  sim.Join(sim.Dict, []string{"n", "it's"}, whole, sim.Join(sim.Tuple, nil, array)),
		Action: byPlayer,
	}
}()

func script(text string) Script { return Script{File: source.File{Name: "m.py", Text: text}} }

func paragraphs(t *testing.T, name string) []string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(text), "\n\n")[1:]
}

// label returns the rest of the comment that starts with a word.
func label(text, word string) string {
	_, rest, _ := strings.Cut(text, "# "+word+" ")
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

func trusting(t *testing.T, engine string, modules ...string) Options {
	t.Helper()
	return Options{Engine: engine, Python: cpython.Options{Python: testenv.Python(t, modules...), Trust: true}}
}

func closeLater(t *testing.T, l Loaded) {
	if closer, ok := l.Model.(io.Closer); ok {
		t.Cleanup(func() { closer.Close() })
	}
}

func openWorld(t *testing.T, text string, o Options) sim.World {
	t.Helper()
	loaded, spec, err := World(t.Context(), script(text), o)
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	closeLater(t, loaded)
	return sim.World{Model: loaded.Model, Spec: spec}
}

func start(w sim.World) sim.State {
	s := sim.State{X: []float64{0}}
	for _, v := range w.Hidden {
		s.Hidden = append(s.Hidden, v.Start)
	}
	return s
}

func TestConventionsHoldOnBothEngines(t *testing.T) {
	for _, engine := range []string{"portable", CPython} {
		t.Run(engine, func(t *testing.T) {
			o := Options{Engine: engine}
			if engine == CPython {
				o = trusting(t, engine, "numpy")
			}
			for _, text := range paragraphs(t, "conventions.txt") {
				if err := checkConvention(t, text, o); err != nil {
					t.Errorf("%s\n%v", text, err)
				}
			}
		})
	}
}

func checkConvention(t *testing.T, text string, o Options) error {
	signature := plane
	if strings.Contains(text, "# nested") {
		signature = nested
	}
	loaded, err := Model(t.Context(), script(text), signature, o)
	closeLater(t, loaded)
	if want := label(text, "refused"); err != nil || want != "" {
		if err == nil || err.Error() != want {
			return fmt.Errorf("loading gives %v", err) //nolint:errorlint // it may be nil
		}
		return nil
	}
	line, name, _ := strings.Cut(label(text, "keeps"), " ")
	if note := loaded.Note; !strings.HasPrefix(note, line) || !strings.Contains(note, name) || line == "" && note != "" {
		return fmt.Errorf("the note is %q", note)
	}
	b := plane.NewBatch(3)
	for lane := range b.N {
		b.State.SetRow(lane, []float64{1, 2})
		b.Action[0][lane] = 3
	}
	if err := loaded.Model.Step(t.Context(), b); err != nil {
		return err
	}
	for lane, fault := range b.Fault {
		if want := label(text, "fails"); fault != nil && (want == "" || !strings.Contains(fault.Error(), want)) {
			return fault
		}
		if got := fmt.Sprint(b.Next.Row(lane), b.Reward[lane], b.Done[lane]); fault == nil && got != label(text, "gives") {
			return fmt.Errorf("it gives %s", got)
		}
	}
	return nil
}

func randomPlans(n, steps int) (*sim.Plans, [][]float64) {
	plans, rows := sim.NewPlans(n, steps, 1, 1), make([][]float64, n)
	r := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		for range steps {
			rows[i] = append(rows[i], 2*r.Float64()-1)
		}
		plans.Action.SetRow(i, rows[i])
	}
	return plans, rows
}

func TestWorldsCarryTheirState(t *testing.T) {
	o, texts := trusting(t, "", "numpy"), paragraphs(t, "hidden.txt")
	plans, rows := randomPlans(6, 12)
	request, _ := json.Marshal([]any{texts, rows})
	oracle := exec.CommandContext(t.Context(), o.Python.Python, "testdata/episodes.py")
	oracle.Stdin = bytes.NewReader(request)
	var want [][][][2]float64
	if reply, err := oracle.Output(); err != nil || json.Unmarshal(reply, &want) != nil {
		t.Fatalf("CPython gives %s, %v", reply, err)
	}
	for i, text := range texts {
		w, got := openWorld(t, text+constants, o), CPython
		worlds := []sim.World{w}
		if sim.TraitsOf(w.Model).Engine != CPython {
			var names []string
			for _, v := range w.Hidden {
				names = append(names, v.Name)
			}
			got = fmt.Sprint(names)
			worlds = append(worlds, openWorld(t, text+constants+slowly, o))
		}
		if !strings.HasPrefix(text, "# "+got+"\n") {
			t.Errorf("%s\ngot %s", text, got)
		}
		for _, w := range worlds {
			if err := checkEpisodes(t.Context(), w, plans, want[i]); err != nil {
				t.Errorf("%s\non %s: %v", text, sim.TraitsOf(w.Model).Engine, err)
			}
		}
	}
}

func TestALongDelayLineCompiles(t *testing.T) {
	const length, text = 300, `line = [0] * 300
def step(s, a):
    for i in range(299): line[i] = line[i + 1]
    line[-1] = a
    return [line[0]]
def reward(s): return s[0]
`
	w := openWorld(t, text+constants, Options{})
	if engine := sim.TraitsOf(w.Model).Engine; engine == CPython {
		t.Fatal("it runs in", engine)
	}
	plans, rows := randomPlans(2, length+20)
	want := make([][][2]float64, len(rows))
	for lane, row := range rows {
		want[lane] = make([][2]float64, length-1)
		for _, action := range row[:21] {
			want[lane] = append(want[lane], [2]float64{action, action})
		}
	}
	if err := checkEpisodes(t.Context(), w, plans, want); err != nil {
		t.Error(err)
	}
}

// checkEpisodes steps all the plans side by side, and then scores them.
func checkEpisodes(ctx context.Context, w sim.World, plans *sim.Plans, want [][][2]float64) error {
	b, returns := w.NewBatch(plans.N), make([]float64, plans.N)
	for lane := range b.N {
		b.SetState(lane, start(w))
	}
	for step := range want[0] {
		copy(b.Action, plans.At(step))
		if err := w.Step(ctx, b); err != nil {
			return err
		}
		for lane := range b.N {
			if got := [2]float64{b.Next[0][lane], b.Reward[lane]}; got != want[lane][step] || b.Fault[lane] != nil {
				return fmt.Errorf("step %d gives %v, %s; want %v", step, got, fmt.Sprint(b.Fault[lane]), want[lane][step])
			}
			returns[lane] += b.Reward[lane]
		}
		b.Advance()
	}
	scores := make([]float64, plans.N)
	if err := sim.Score(ctx, w.Model, start(w), plans, scores); err != nil || slices.Equal(scores, returns) {
		return err
	}
	return fmt.Errorf("the scores are %v, want %v", scores, returns)
}

func TestWorldsAreRefusedByName(t *testing.T) {
	const helper = "def step(s, a): return s\ndef reward(s): return finished(s[0])\ndef finished(x): return x > 1" + constants
	o := trusting(t, "")
	for _, text := range []string{helper, helper + slowly} {
		if _, _, err := World(t.Context(), script(text), o); err == nil || !strings.Contains(err.Error(), "m.py:3: finished may be") {
			t.Errorf("got %v", err)
		}
	}
	const clock = "clock = iter(range(10**7))\ndef step(s, a): return [next(clock)]\ndef reward(s): return 0" + constants
	if _, _, err := World(t.Context(), script(clock), o); err == nil || !strings.Contains(err.Error(), "clock, which is an iterator") {
		t.Errorf("got %v", err)
	}
	w := openWorld(t, `class Environment:
    def set_state(self, s): self.s = s
    def step(self, a):
        self.later = (x for x in self.s)
        return self.s, 0, False`+constants+slowly, o)
	if err := w.Step(t.Context(), w.NewBatch(1)); err == nil || !strings.Contains(err.Error(), "in self.later, which cannot") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyEscapesAreScoredAgain(t *testing.T) {
	loaded, err := Model(t.Context(), script(`def step(s, a):
    assert a > -0.9
    n = 0
    while n < 35 * a: n += 1
    return [s[0] + n, s[1]]
def reward(s): return s[0]`), plane, trusting(t, ""))
	if err != nil {
		t.Fatal(err)
	}
	closeLater(t, loaded)
	e, from := loaded.Model.(*escaping), sim.State{X: []float64{0, 0}}
	plans, rows := randomPlans(60, 6)
	got, want, escapes := make([]float64, plans.N), make([]float64, plans.N), make([]float64, plans.N)
	if err := errors.Join(
		e.Score(t.Context(), from, plans, got),
		sim.ScoreBySteps(t.Context(), e, from, plans, want),
		e.finder.Score(t.Context(), from, plans, escapes),
	); err != nil {
		t.Fatal(err)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) || !slices.ContainsFunc(got, math.IsNaN) || !slices.Contains(escapes, 1) {
		t.Errorf("got %v, want %v, with crashes and escapes", got, want)
	}
	for i, row := range rows {
		first := slices.IndexFunc(row, func(a float64) bool { return a <= -0.9 || 35*a > 32 })
		if escaped := first >= 0 && row[first] > 0; escaped != (escapes[i] == 1) {
			t.Errorf("%v: the finder gives %v", row, escapes[i])
		}
	}
}
