package logs_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/data/logs"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// slide adds the action to the first component, which is also the reward. It never terminates.
type slide struct{ bias float64 }

func (m slide) Step(_ context.Context, b *sim.Batch) error {
	for j := range b.Next {
		copy(b.Next[j], b.State[j])
	}
	for i := range b.N {
		b.Next[0][i] += b.Action[0][i] + m.bias
		b.Reward[i], b.Done[i] = b.Next[0][i], false
	}
	return nil
}

func write(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

type result struct {
	results.Gate
	Log results.Log
}

func check(t testing.TB, path string, m sim.Model) (result, sim.Signature, error) {
	return checkWith(t, path, m, logs.Options{})
}

// checkAsItIs names the layout, which settles any doubt about the log.
func checkAsItIs(t testing.TB, path string, m sim.Model) (result, sim.Signature) {
	t.Helper()
	r, signature, err := checkWith(t, path, m, logs.Options{Layout: "plain"})
	if err != nil {
		t.Fatal(err)
	}
	return r, signature
}

func checkWith(t testing.TB, path string, m sim.Model, o logs.Options) (r result, _ sim.Signature, _ error) {
	l, err := logs.Open(t.Context(), path, o)
	if err != nil {
		return r, sim.Signature{}, err
	}
	defer l.Close()
	for {
		r.Gate, r.Log, err = gate.Log(t.Context(), l, m, gate.LogOptions{Tolerance: l.Tolerance, Keep: 20, Printed: true})
		if !errors.Is(err, logs.ErrRestart) {
			return r, l.Signature, err
		}
	}
}

func mustCheck(t testing.TB, path string, m sim.Model) (result, sim.Signature) {
	t.Helper()
	r, signature, err := check(t, path, m)
	if err != nil {
		t.Fatal(err)
	}
	return r, signature
}

const rows = "0.5,0,1,1.5,0,1.5\n1.5,0,1,2.5,0,2.5\n7,0,-1,6,0,6\n"

var spellings = map[string]string{
	"numbered": "state_0,state_1,action,next_state_0,next_state_1,reward\n" + rows,
	"brackets": "Obs[0],Obs[1],Act[0],NextObs[0],NextObs[1],Rew\n" + rows,
	"short":    "s1,s2,a,s1',s2',r\n" + rows,
	"named":    "x,d,action,x_next,next d,reward\n" + rows,
	"timed":    "s_t[0],s_t[1],a_t,s_t+1[0],s_t+1[1],r_t\n" + rows,
	"textbook": "x(t),d(t),A_{t},x(t+1),d(t+1),R_{t+1}\n" + rows,
	"tp1":      "obs_t_0,obs_t_1,action,obs_tp1_0,obs_tp1_1,reward\n" + rows,
	"previous": "prev_obs_0,prev_obs_1,action,obs_0,obs_1,reward\n" + rows,
	"old":      "oldState.x,oldState.v,action,newState.x,newState.v,reward\n" + rows,
	"before":   "state_before_0,state_before_1,action,state_after_0,state_after_1,reward\n" + rows,
	"current":  "current_state.current,current_state.t,action,next_state.current,next_state.t,reward\n" + rows,
	"history": "episode,prev_obs,prev_action,s0,s1,action,reward\n" +
		"0,9,0,0.5,0,1,1.5\n0,9,1,1.5,0,1,2.5\n0,9,1,2.5,0,,\n1,9,0,7,0,-1,6\n1,9,-1,6,0,,\n",
	"enveloped": "transition.s.0,transition.s.1,transition.a,transition.next_s.0,transition.next_s.1,transition.r\n" + rows,
	"document": `{"env": "slide", "episodes": [{"seed": 1, "steps": [{"s": [0.5, 0], "a": 1, "s'": [1.5, 0], "r": 1.5},` + "\n" +
		`{"s": [1.5, 0], "a": 1, "s'": [2.5, 0], "r": 2.5}]}, {"steps": [{"s": [7, 0], "a": -1, "s'": [6, 0], "r": 6}]}], "n": 2}`,
	"document of lists": `{"trajectories": [[{"s": [0.5, 0], "a": 1, "s'": [1.5, 0], "r": 1.5},` +
		`{"s": [1.5, 0], "a": 1, "s'": [2.5, 0], "r": 2.5}], [{"s": [7, 0], "a": -1, "s'": [6, 0], "r": 6}]]}`,
	"prefixed": "state.x,state.v,action,next_state.x,next_state.v,reward\n" + rows,
	"sheet": "\ufeffRun 3;;;\r\n\r\n;STATE 1;State 0;Action;Next State 0;Next State 1;Reward;Done;action_prob\r\n" +
		"0;0,0;0,5;1,0;1,5;0;1,5;FALSCH;x\r\n;;;\r\n1;0;1,5;1;2,5;0;2,5;WAHR;\r\n2;0;7;-1;6;0;6;FALSCH;\r\n",
	"cells": "episode,state,action,next_state,reward\na,\"[0.5, 0]\",1,[1.5 0. ],1.5\nb,\"(7, 0)\",-1,[6 0],6\n" +
		"a,\"[np.float32(1.5), np.float32(0.0)]\",1.0,\"array([2.5, 0.], dtype=float32)\",2.5\n",
	"states only":    "episode,s0,s1,action,reward\n0,0.5,0,1,1.5\n0,1.5,0,1,2.5\n0,2.5,0,,\n1,7,0,-1,6\n1,6,0,,\n",
	"ids used again": "episode,s0,s1,a,s0',s1',r,done\n0,0.5,0,1,1.5,0,1.5,0\n0,1.5,0,1,2.5,0,2.5,1\n0,7,0,-1,6,0,6,0\n",
	"json array": `[{"s": [0.5, 0], "a": 1, "s'": [1.5, 0], "r": 1.5}, {` + "\n" +
		`"s": [1.5, 0], "a": 1, "s'": [2.5, 0], "r": 2.5}, {"s": [7, 0], "a": -1, "s'": [6, 0], "r": 6}]` + "\n",
	"fenced": "```json\n// run 3\n" + `{"s": ["0.5", "0"], "a": "1", "s'": ["1.5", "0"], "r": "1.5"}` + "\n# more\n" +
		`{"s": [1.5, 0], "a": 1, "s'": [2.5, 0], "r": 2.5}` + "\n" + `{"s": [7, 0], "a": -1, "s'": [6, 0], "r": 6}` + "\n```\n",
	"lists": "```\n{\n" + `"s": [[0.5, 0], [1.5, 0], [7, 0]], "a": [1, 1, -1], "s'": [[1.5, 0], [2.5, 0], [6, 0]], "r": [1.5, 2.5, 6]}` + "\n```",
	"episodes": `{"obs": {"p": [0.5, 1.5, 2.5], "v": [0, 0, 0]}, "act": [1, 1], "rew": [1.5, 2.5], "done": true, "loss": NaN}` + "\n" +
		`{"obs": [{"v": 0, "p": 7}, {"p": 6, "v": 0}], "act": [-1], "rew": [6], "done": false}`,
	"json": `{"state": [0.5, 0.0], "action": 1, "next_state": [1.5, 0], "reward": 1.5, "info": {"a": "}"}}` + "\r\n\n" +
		`{"extra": null, "reward": 2.5, "action": 1.0, "next_state": [2.5, 0], "state": [1.5, 0]}` + "\n" +
		` {"state": "[7, 0]", "action": "-1", "next_state": [6, 0], "reward": 6e0} `,
}

func TestSpellingsAgree(t *testing.T) {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	fmt.Fprint(z, spellings["json"])
	z.Close()
	want := sim.Signature{
		State:  sim.Layout{Form: sim.Array, Kinds: []sim.Kind{sim.Float64, sim.Float64}, Shape: []int{2}},
		Action: sim.Layout{Form: sim.Scalar, Kinds: []sim.Kind{sim.Integer}},
	}
	try := func(name, text string) {
		t.Run(name, func(t *testing.T) {
			right, signature := mustCheck(t, write(t, text), slide{})
			wrong, _ := mustCheck(t, write(t, text), slide{1e-3})
			if !right.Passed || right.Transitions != 3 || right.Rollouts != 2 || !right.Log.RewardCompared || right.Tolerance.Rel[0] != 1e-5 {
				t.Errorf("the right model: %+v", right)
			}
			if wrong.Failures != 3 || wrong.FailingRollouts != 2 || wrong.Counterexamples[1].Step != 1 {
				t.Errorf("the wrong model: %+v", wrong)
			}
			if !reflect.DeepEqual(signature, want) {
				t.Errorf("signature %+v", signature)
			}
		})
	}
	try("gzip", zipped.String())
	for name, text := range spellings {
		try(name, text)
	}
}

func TestNumPyFiles(t *testing.T) {
	for name, tolerance := range map[string]float64{
		"mbrl": 1e-9, "d4rl": 1e-5, "buffer": 1e-9, "episodes": 1e-9, "fortran": 1e-9, "widened": 1e-5,
	} {
		t.Run(name, func(t *testing.T) {
			r, signature := mustCheck(t, "testdata/"+name+".npz", slide{})
			if !r.Passed || r.Transitions != 6 || r.Rollouts != 2 || r.Tolerance.Abs[0] != tolerance || !r.Log.RewardCompared {
				t.Errorf("%+v", r)
			}
			if !slices.Equal(signature.State.Shape, []int{2}) || !slices.Equal(signature.Action.Shape, []int{1}) {
				t.Errorf("signature %+v", signature)
			}
			// The buffer's actions lie within [-1, 1], so they may have been scaled.
			r, _, err := check(t, "testdata/"+name+".npz", slide{1e-3})
			if r.Failures != 6+r.Log.LastRows || (err != nil) != (name == "buffer") {
				t.Errorf("a wrong model fails %d: %v", r.Failures, err)
			}
		})
	}
}

func TestWhatIsCompared(t *testing.T) {
	for _, c := range []struct {
		columns, values string
		failures        int
	}{
		{"reward", "9", 1},
		{"done", "1", 0},
		{"terminated", "1", 1},
		{"terminated,truncated", "1,0", 1},
		{"terminated,truncated", "1,1", 1},
		{"terminated,truncated", "0,1", 0},
		{"terminated,done", "0,1", 0},
		{"terminated,done", "1,1", 1},
		{"dones,timeouts", "1,0", 1},
		{"dones,timeouts", "1,1", 0},
	} {
		r, _ := mustCheck(t, write(t, "state,action,next_state,"+c.columns+"\n1,1,2,"+c.values), slide{})
		if r.Failures != c.failures {
			t.Errorf("%s = %s: %d failures", c.columns, c.values, r.Failures)
		}
	}
}

func TestListsOfSteps(t *testing.T) {
	const step, batch = `{"s": [1, 0], "a": 0}`, `{"s": [[1, 0], [2, 0]], "a": [1, 1], "s'": [[2, 0], [3, 0]]}` + "\n"
	long := "[" + strings.Repeat(step+",", 5000) + step + "]\n"
	for text, want := range map[string][2]int{
		"// no rewards\n" + batch: {2, 1},
		batch + batch:             {4, 2},
		long:                      {5000, 1},
		long + long:               {10000, 2},
	} {
		if r, _ := mustCheck(t, write(t, text), slide{}); !r.Passed || [2]int{r.Transitions, r.Rollouts} != want {
			t.Errorf("%.60q: %d failures in %d transitions of %d episodes", text, r.Failures, r.Transitions, r.Rollouts)
		}
	}
}

// stop is [slide], but for terminating at 2.
type stop struct{ slide }

func (m stop) Step(ctx context.Context, b *sim.Batch) error {
	err := m.slide.Step(ctx, b)
	for i := range b.N {
		b.Done[i] = b.Next[0][i] == 2
	}
	return err
}

func TestEndings(t *testing.T) {
	for text, failures := range map[string]int{
		"s,a,s',done\n1,1,2,0":                       1, // the episode went on
		"s,a,s',done\n1,1,2,1":                       0,
		"s,a,terminated\n0,1,0\n1,1,0":               1, // in a row with no next state
		"s,a,terminated\n0,1,0\n1,1,1":               0,
		"s,a,terminated\n1,1,0\n2,,1":                0, // beside the final observation
		"s,a,r,terminated\n0,1,1,0\n1,1,2,1\n2,,,":   0,
		"s,a,r,terminated\n0,1,1,0\n1,1,2,1\n7,,,":   1,
		"t,s,a\n0,3,1\n1,4,1\n3,9,1\n4,10,1\n0,3,1":  0, // a dropped row, and a new episode
		"episode,s,a,r\n0,3,1,4\n0,4,0,0\n1,7,1,8.5": 1, // padding is no step, but a last reward is
	} {
		if r, _ := mustCheck(t, write(t, text), stop{}); r.Failures != failures {
			t.Errorf("%q: %d failures", text, r.Failures)
		}
	}
}

// Rounding must not fail a right model, nor hide an error of a few units in the last place.
func TestPrintedPrecision(t *testing.T) {
	for format, unit := range map[string]float64{"%.2f": 1e-2, "%.4f": 1e-4, "%.3g": 1e-1, "%.3e": 1e-2, "%v": 1e-4} {
		random := rand.New(rand.NewPCG(1, 2))
		text := "s,a,s',r\n"
		for range 3000 {
			s, a := 3*random.NormFloat64(), random.Float64()
			text += fmt.Sprintf(strings.Repeat(format+",", 4)+"\n", s, a, s+a, s+a)
		}
		right, _ := mustCheck(t, write(t, text), slide{})
		wrong, _ := mustCheck(t, write(t, text), slide{4 * unit})
		if !right.Passed || wrong.Failures != 3000 || (right.Log.Decimals == 0) != (format == "%v") {
			t.Errorf("%s: %d and %d failures, %d decimals", format, right.Failures, wrong.Failures, right.Log.Decimals)
		}
	}
}

func TestRoundedFloat32(t *testing.T) {
	text := "s,a,s'\n"
	single := func(v float64) float32 { return float32(math.Round(1000*v) / 1000) }
	for i := range 100 {
		s, a := math.Sin(float64(i)), math.Cos(float64(3*i))
		text += fmt.Sprintf("%.10f,%.10f,%.10f\n", single(s), single(a), single(s+a))
	}
	if r, _ := mustCheck(t, write(t, text), slide{}); !r.Passed || r.Log.Decimals != 3 {
		t.Errorf("%d failures, %d decimals", r.Failures, r.Log.Decimals)
	}
}

func TestResetsArePointedOut(t *testing.T) {
	for text, want := range map[string][]int{
		"s,a,s',done\n0,1,1,0\n1,1,0,1\n0,1,1,0\n":          {3}, // in the same step
		"s,a,s',episode\n0,1,1,0\n1,1,0,0\n0,1,1,1\n":       {3},
		"s,a,s',done\n0,1,1,0\n1,1,2,1\n2,1,0,0\n0,1,1,0\n": {4}, // a step later
		"s,a,s',done\n0,1,1,0\n1,1,7,1\n0,1,1,0\n":          {},  // a plain failure
	} {
		if r, _ := checkAsItIs(t, write(t, text), slide{}); r.Failures != 1 || !slices.Equal(r.Log.ResetLines, want) {
			t.Errorf("%q: %d failures, resets at %v", text, r.Failures, r.Log.ResetLines)
		}
	}
}

func TestRefusals(t *testing.T) {
	const row = `{"state": [1, 2], "action": 0, "next_state": [1, 2]}`
	damaged, _ := os.ReadFile("testdata/mbrl.npz")
	damaged[bytes.Index(damaged, []byte("\n"))+3]++
	for path, want := range map[string]string{
		write(t, ""):                                                                  "the file is empty",
		write(t, rows):                                                                "needs a header",
		write(t, "foo,action\n1,2"):                                                   `no state among "foo, action"`,
		write(t, "prev_obs,obs,a\n1,2,1"):                                             "may be the state that the action was taken in",
		write(t, "s,a\n1,2"):                                                          "holds no transitions",
		write(t, "s,S,a\n1,1,2"):                                                      `two columns like "S"`,
		write(t, "s0,s2,a\n1,1,2"):                                                    `the column before "s2" is missing`,
		write(t, "s0,s1,a,next_s0\n1,1,2,1"):                                          "do not match",
		write(t, "s,a,s'\n1,1,2\n1,1,nan\n"):                                          `:3: "s'" is missing or not finite`,
		write(t, "s,a,s'\n1,1,2\n1,,2\n"):                                             `:3: "a": the value is missing`,
		write(t, row+"\n"+row[:30]):                                                   ":2: not a JSON object",
		write(t, row+"\n"+row+row):                                                    ":2: not a JSON object",
		write(t, row+"\n"+strings.Replace(row, "1,", "", 1)):                          `:2: "state" has 1 components, but had 2`,
		write(t, "[\n"+row):                                                           "the JSON array is cut short",
		write(t, string(damaged)):                                                     "checksum",
		write(t, string(damaged[:300])):                                               "damaged or cut short",
		write(t, "s,a,s',was_done\n1,1,2,0"):                                          `"was_done" looks like an ending`,
		write(t, "s,a,s',r,next.reward\n1,1,2,0,0"):                                   `"next.reward" looks like a reward`,
		write(t, "observations,actions,terminals,dones,timeouts\n1,1,0,0,0"):          "fit both d4rl and stable-baselines3",
		write(t, "obs1,obs2,a\n[1 2],[1 2],0"):                                        "may be half of a state",
		write(t, "t,s,a,r\n0,0,1,1\n1,1,1,2\n5,5,1,6\n3,3,1,4\n2,2,1,3"):              "most rows are out of order",
		write(t, strings.Repeat(row+"\n", 6000)+`{"terminated": true, `+row[1:]):      `:6001: "terminated" looks like`,
		write(t, `{"s": [1, 2, 3], "a": [1, 1], "r": [0, 2, 3]}`):                     `"r" has 3 steps, but "a" has 2`,
		write(t, `{"obs": "BCJN", "new_obs": "BCJN", "actions": [1], "eps_id": [1]}`): "output_compress_columns",
		write(t, `{"s": {"x": 1, "v": 2}, "a": 1, "next_s": {"x": 1, "v": 3}}`):       "Gymnasium sorts them",
		write(t, "PAR1 and no more"):                                                  "damaged or cut short",
		"testdata/objects.npz":                                                        "never unpickled",
		"testdata/uneven.npz":                                                         `"next_obs": its shape is [4 2]`,
	} {
		if _, _, err := check(t, path, slide{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// longLog has episodes of 100 rows, each ending in an automatic reset.
func longLog(episodes int) string {
	var text strings.Builder
	for i := range 100 * episodes {
		fmt.Fprintf(&text, `{"state": %d, "action": 1, "next_state": %d, "done": %t, "padding": "%099d"}`+"\n", i%100, (i+1)%100, i%100 == 99, 0)
	}
	return text.String()
}

func TestLongLogWithALateFraction(t *testing.T) {
	const episodes = 1200
	path := write(t, longLog(episodes)+`{"state": 0, "action": 0.5, "next_state": 0.5, "done": false}`)
	r, signature := checkAsItIs(t, path, slide{})
	if r.Transitions != 100*episodes+1 || r.Rollouts != episodes+1 || r.FailingRollouts != episodes || r.Log.Resets != episodes {
		t.Errorf("%d transitions, %d episodes, %d failing, %d resets", r.Transitions, r.Rollouts, r.FailingRollouts, r.Log.Resets)
	}
	if signature.Action.Kinds[0] != sim.Float64 || r.Counterexamples[19].Line != 2000 {
		t.Errorf("signature %+v, line %d", signature, r.Counterexamples[19].Line)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if alone, _ := checkAsItIs(t, path, slide{}); !reflect.DeepEqual(alone, r) {
		t.Error("the result depends on the number of workers")
	}
}

func FuzzLog(f *testing.F) {
	for _, text := range spellings {
		f.Add([]byte(text))
	}
	samples, _ := filepath.Glob("testdata/*.npz")
	for _, path := range append(samples, "../../cli/testdata/cases/logs/pandas.parquet", "../../cli/testdata/cases/logs/sb3_unfilled.npz") {
		data, _ := os.ReadFile(path)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := write(t, string(data))
		r, _, err := check(t, path, slide{})
		if err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Fatalf("the error names no place: %v", err)
		}
		if err == nil && (r.Rollouts == 0 || r.Rollouts > r.Transitions+r.Log.LastRows) {
			t.Fatalf("%d transitions in %d episodes", r.Transitions, r.Rollouts)
		}
	})
}
