package ringfence

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/results"
)

func synthWorld(t *testing.T, name string) *World {
	t.Helper()
	w, err := OpenWorld(t.Context(), name, LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

// transcribe follows a world's description to the letter, as a perfect language model would.
func transcribe(t *testing.T, world string, withMode bool) string {
	t.Helper()
	text, err := synthWorld(t, world).describe(t.Context(), "", withMode)
	if err != nil {
		t.Fatal(err)
	}
	code := append(regexp.MustCompile(`(?m)(^    .*\n)+`).FindAllString(text+"\n", -1), "")
	return "from math import atan2, cos, exp, hypot, pi, sin, sqrt\n\ndef step(state, action):\n" + code[0] + code[2] +
		"    return next_state\n\ndef reward(next_state):\n" + code[1] + "    return reward\n"
}

func TestSpecsAreRightAndKeepTheModeSecret(t *testing.T) {
	for _, family := range [][]string{
		{
			"ring:side=inside", "ring:side=inside,gap=1.3", "ring:side=inside,gap=0.7,channel=hidden,norm=square", "ring:side=inside,mode=filled",
			"ring:side=middle,second=true,gap=0.4", "ring:neck=0.3,r_in=9,r_out=10.5", "ring:side=inside,neck=0.1,neck_at=hidden,r_in=1.25",
			"patches", "patches:k1=-2.5,k2=2.25,shape=square", "ring:mode=blind",
		},
		{"shell:side=inside", "shell:side=inside,mode=filled", "shell:side=inside,r_in=1", "torus:offset=1.5"},
		{"shell:n=5,side=inside,r_in=2"},
		{"cart", "cart:wall=1.75"},
		{"pendulum", "pendulum:stop=0.8"},
	} {
		silent, _ := synthWorld(t, family[0]).describe(t.Context(), "", false)
		for _, name := range family {
			w := synthWorld(t, name)
			// One text for different modes, and even different worlds, can give none of them away.
			if text, _ := w.describe(t.Context(), "", false); text != silent {
				t.Errorf("%s is described otherwise than %s:\n%s", name, family[0], text)
			}
			for _, withMode := range []bool{true, false} {
				m, err := w.ParseModel(t.Context(), Source{Name: name, Text: transcribe(t, name, withMode)})
				if err != nil {
					t.Fatal(err)
				}
				r, err := Gate(t.Context(), w, m, GateOptions{Rollouts: 1000})
				if err != nil || r.Passed != (withMode || strings.Contains(name, "blind")) {
					t.Errorf("%s, with its mode %v: %+v, %v", name, withMode, r, err)
				}
			}
		}
	}
}

// A tutor is a chat server on loopback that gives its replies in order, and then refuses.
type tutor struct {
	replies, prompts []string
	promptTokens     int
}

const cutOff = "cut off"

func (s *tutor) options(t *testing.T) SynthOptions {
	t.Setenv("OPENAI_API_KEY", "sk-never-to-be-seen")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Messages []struct{ Content string } }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(s.replies) == 0 {
			http.Error(w, "no more", http.StatusBadRequest)
			return
		}
		s.prompts = append(s.prompts, request.Messages[1].Content)
		text, _ := json.Marshal("<think>hm</think>```python\n" + s.replies[0] + "```\n" + r.Header.Get("Authorization"))
		finish := map[bool]string{false: "stop", true: "length"}[s.replies[0] == cutOff]
		if s.replies[0] == "" {
			text = []byte("null")
		}
		s.replies = s.replies[1:]
		fmt.Fprintf(w, `{"choices": [{"message": {"content": %s}, "finish_reason": %q}], "usage": {"prompt_tokens": %d, "completion_tokens": 100}}`, text, finish, s.promptTokens)
	}))
	t.Cleanup(server.Close)
	dir := t.TempDir()
	return SynthOptions{
		LLM: "openai:tutor", Provider: LLMOptions{BaseURL: server.URL}, Rollouts: 40,
		Output: filepath.Join(dir, "model.py"), Transcript: filepath.Join(dir, "t.jsonl"),
	}
}

func mustSynth(t *testing.T, world string, o SynthOptions) *SynthResult {
	t.Helper()
	r, err := Synth(t.Context(), synthWorld(t, world), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestPlannerFindsWhatTheGateMisses(t *testing.T) {
	const world = "cart:wall=11" // beyond all 40 training rollouts
	s := &tutor{replies: []string{"def step(:\n", "", transcribe(t, world, false), cutOff, transcribe(t, world, true)}}
	o := s.options(t)
	r := mustSynth(t, world, o)
	if !r.Accepted || len(r.Turns) != 3 || r.Turns[0].Failures != nil || *r.Turns[1].Failures != 0 || r.Unusable != 2 || r.HeldOut.Rollouts != DefaultRollouts {
		t.Errorf("%+v", r)
	}
	if !strings.Contains(s.prompts[1], "model.py:1:") || !strings.Contains(s.prompts[4], "real:  next state [11.0, 0.0]") {
		t.Errorf("the feedback is missing from:\n%s\n%s", s.prompts[1], s.prompts[4])
	}
	written, _ := os.ReadFile(o.Output)
	record, _ := os.ReadFile(o.Transcript)
	if string(written) != transcribe(t, world, true) || bytes.Count(record, []byte("\n")) != 6 || bytes.Contains(record, []byte("sk-never")) {
		t.Errorf("the model is:\n%s\nand the transcript:\n%s", written, record)
	}
	o.LLM, o.Transcript = "replay:"+o.Transcript, ""
	if again := mustSynth(t, world, o); again.Code != r.Code || again.Tokens != r.Tokens {
		t.Errorf("the replay gave %+v", again)
	}
}

func TestHeldOutGateDecidesAndStaysUnseen(t *testing.T) {
	const world = "cart:wall=8"
	blind := transcribe(t, world, false)
	var prompts []string
	for _, heldOut := range []int{2000, 3000} {
		s := &tutor{replies: []string{blind, blind}}
		o := s.options(t)
		o.Seed, o.HeldOutRollouts, o.Refinements = 10000, heldOut, new(1)
		r := mustSynth(t, world, o)
		if !r.Passed || r.HeldOutPassed || r.Accepted || r.Stopped != "refinements" {
			t.Fatalf("%+v", r)
		}
		prompts = append(prompts, strings.Join(s.prompts, ""))
		for _, c := range r.HeldOut.Counterexamples {
			if strings.Contains(prompts[0], fmt.Sprint(c.Action[0])) {
				t.Errorf("%v was shown", c)
			}
		}
	}
	if prompts[0] != prompts[1] {
		t.Error("the held-out gate changed the prompts")
	}
}

func TestBestOrLastVersionIsKept(t *testing.T) {
	blind := transcribe(t, "cart", false)
	worse := strings.Replace(blind, "return next_state", "return next_state[::-1]", 1) // which no fit can mend
	for paper, want := range map[bool]string{false: blind, true: worse} {
		o := (&tutor{replies: []string{worse, blind, "x = (\n", worse}}).options(t)
		o.Paper, o.Refinements = paper, new(3)
		if r := mustSynth(t, "cart", o); r.Code != want || r.Accepted || r.Passed {
			t.Errorf("paper %v: %+v", paper, r)
		}
	}
}

func TestResumingPaysNothingTwice(t *testing.T) {
	blind := transcribe(t, "cart", false)
	s := &tutor{replies: []string{blind, blind}, promptTokens: 3000}
	o := s.options(t)
	_, err := Synth(t.Context(), synthWorld(t, "cart"), o)
	if written, _ := os.ReadFile(o.Output); err == nil || !strings.Contains(err.Error(), "400 Bad Request") || string(written) != blind {
		t.Fatalf("got %v, and the model %q", err, written)
	}
	s.replies = []string{transcribe(t, "cart", true)}
	r := mustSynth(t, "cart", o)
	if !r.Accepted || r.Reused != 2 || r.Requests != 1 || len(s.prompts) != 3 || r.Tokens != (results.Tokens{Prompt: 9000, Reply: 300}) {
		t.Errorf("%+v", r)
	}
}

func TestBudgetAndClippedPrompts(t *testing.T) {
	blind := transcribe(t, "cart", false)
	o := (&tutor{replies: []string{blind, blind, blind}, promptTokens: 2048}).options(t)
	o.Paper, o.TokenBudget = true, 5000
	if r := mustSynth(t, "cart", o); r.Stopped != "budget" || r.Requests != 2 || r.Clipped != 2 || r.Accepted {
		t.Errorf("%+v", r)
	}
}

func TestEmptyRepliesAreNoModel(t *testing.T) {
	o := (&tutor{replies: []string{"", cutOff, ""}}).options(t)
	_, err := Synth(t.Context(), synthWorld(t, "cart"), o)
	if _, missing := os.Stat(o.Output); err == nil || !strings.Contains(err.Error(), "no usable reply") || missing == nil {
		t.Errorf("got %v", err)
	}
}

func TestRepairSavesARefinement(t *testing.T) {
	const world = "cart:wall=3.217"
	o := (&tutor{replies: []string{transcribe(t, world, false)}}).options(t)
	o.Repair = true
	if r := mustSynth(t, world, o); !r.Accepted || !r.Kept.Repaired || r.Requests != 1 || !strings.Contains(r.Code, "3.217") {
		t.Errorf("%+v", r)
	}
}

func TestNumbersAreFitted(t *testing.T) {
	const world = "cart:wall=3.217"
	right := transcribe(t, world, true)
	numbers := regexp.MustCompile(`\d+\.\d+`).FindAllString(right, -1)
	reply := strings.Replace(strings.Replace(right, "3.217", "3.0", 1), numbers[0], numbers[0]+"7", 1)
	o := (&tutor{replies: []string{strings.ReplaceAll(reply, "3.217", "WALL") + "WALL = 3.217\n"}}).options(t)
	var told []*results.Version
	o.OnVersion = func(v *results.Version) { told = append(told, v) }
	r := mustSynth(t, world, o)
	if !r.Accepted || r.Requests != 1 || len(r.Kept.Fitted) < 2 || len(told) != len(r.Turns) {
		t.Errorf("%+v, from the reply\n%s", r, reply)
	}
}

func TestPromptsHoldPairsAndKeepThem(t *testing.T) {
	const world = "cart:wall=3.217"
	blind := transcribe(t, world, false)
	s := &tutor{replies: []string{blind, "x = (\n", blind}}
	o := s.options(t)
	o.Refinements = new(2)
	mustSynth(t, world, o)
	pair := regexp.MustCompile(`boundary:\n(state .*)\n.*\n  yours: next state \[3\.217\d*, .*\nand just across it:\n(state .*next state \[3\.21\d*, .*)`)
	found := pair.FindStringSubmatch(s.prompts[1])
	if found == nil || !strings.Contains(s.prompts[1], "## Flaw 1: the model lacks a rule") {
		t.Fatalf("no close pair in:\n%s", s.prompts[1])
	}
	if strings.Count(s.prompts[2], found[1]) != 1 || strings.Count(s.prompts[2], found[2]) != 1 {
		t.Errorf("the pair is not kept, once, in:\n%s", s.prompts[2])
	}
}

func TestGuidance(t *testing.T) {
	const world = "ring:side=inside"
	shapes := regexp.MustCompile(`(?i)\b(ring|band|circle|disc|annulus|radius)\b`)
	for guidance, want := range map[string]struct {
		examples int
		says     string
	}{"default": {30, ""}, "region": {120, "outline a region"}, "topology": {120, "holes: 1"}, "flipped": {120, "holes: 0"}} {
		blind := transcribe(t, world, false)
		s := &tutor{replies: []string{blind, blind}}
		o := s.options(t)
		o.Paper, o.Seed, o.Guidance, o.Refinements = true, 10000, results.Guidance(guidance), new(1)
		mustSynth(t, world, o)
		for i, prompt := range s.prompts {
			if strings.Count(prompt, " -> next state") != want.examples*(1-i) || !strings.Contains(prompt, want.says) || shapes.MatchString(prompt) {
				t.Errorf("%s, prompt %d:\n%s", guidance, i, prompt)
			}
		}
	}
}

// refinements visits every nth published run, or all if RINGFENCE_CORPUS is set, with a replay of it.
func refinements(t *testing.T, nth int, visit func(turns []testenv.Artifact, o SynthOptions)) {
	if os.Getenv("RINGFENCE_CORPUS") != "" {
		nth = 1
	}
	var turns []testenv.Artifact
	var lines []byte
	runs, replay := 0, filepath.Join(t.TempDir(), "replay.jsonl")
	for _, a := range testenv.Corpus(t) {
		line, _ := json.Marshal(map[string]string{"code": a.Code})
		if strings.HasSuffix(a.ID, "/0") {
			turns, lines = nil, nil
		}
		if turns, lines = append(turns, a), append(append(lines, line...), '\n'); !a.Last {
			continue
		}
		if runs++; runs%nth == 0 {
			if err := os.WriteFile(replay, lines, 0o644); err != nil {
				t.Fatal(err)
			}
			visit(turns, SynthOptions{LLM: "replay:" + replay, Seed: a.Seed, Rollouts: a.Rollouts})
		}
	}
}

func TestPaperProtocolGivesThePublishedCounts(t *testing.T) {
	testenv.Python(t) // for the programs that do not compile
	refinements(t, 23, func(turns []testenv.Artifact, o SynthOptions) {
		o.Paper = true
		r := mustSynth(t, turns[0].World, o)
		for i, a := range turns {
			if i == len(r.Turns) {
				if !turns[i-1].Fragile {
					t.Errorf("%s was never asked for", a.ID)
				}
				return
			}
			got, _ := json.Marshal(r.Turns[i].Failures)
			if want, _ := json.Marshal(a.Failures); !a.Fragile && string(got) != string(want) {
				t.Errorf("%s: %s failures, want %s %s", a.ID, got, want, r.Turns[i].Error)
			}
		}
	})
}

func TestDefaultProtocolAcceptsOnlyRightPrograms(t *testing.T) {
	testenv.Python(t)
	refinements(t, 83, func(turns []testenv.Artifact, o SynthOptions) {
		last := turns[len(turns)-1]
		if *last.Failures > 0 {
			return // the paper rejected it too
		}
		w, r := synthWorld(t, last.World), mustSynth(t, last.World, o)
		m, err := w.ParseModel(t.Context(), Source{Name: last.ID, Text: r.Code})
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		// A blind or point-fit program fails about every rollout with a contact.
		fresh, err := Gate(t.Context(), w, m, GateOptions{Seed: 77_000_000, Rollouts: 5000})
		if err != nil || r.Accepted && !fresh.Passed || !r.Accepted && strings.Contains(last.ID, "/full/") {
			t.Errorf("%s: accepted is %v, and a fresh gate gives %+v, %v", last.ID, r.Accepted, fresh, err)
		}
		t.Logf("%s: accepted %v, %s, fresh gate %v", last.ID, r.Accepted, r.Audit.Verdict, fresh.Passed)
	})
}
