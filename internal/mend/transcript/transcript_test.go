package transcript

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/mend/llm"
)

var first, second = llm.Prompt{System: "s", User: "first"}, llm.Prompt{System: "s", User: "second"}

func write(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "t.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func sample(t testing.TB) string {
	data, err := os.ReadFile("testdata/v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// resume opens a transcript, recalls two prompts and records some replies to the second.
func resume(t *testing.T, path string, run Run, replies ...string) string {
	t.Helper()
	tr, err := Open(path, run)
	if err != nil {
		t.Fatal(err)
	}
	defer tr.Close()
	one, _ := tr.Recall(first)
	two, _ := tr.Recall(second)
	if _, again := tr.Recall(first); again {
		t.Error("a reply was recalled twice")
	}
	for _, text := range replies {
		if err := tr.Record(Exchange{Prompt: second, Reply: llm.Reply{Text: text}}); err != nil {
			t.Fatal(err)
		}
	}
	return one.Text + "," + two.Text
}

func TestResume(t *testing.T) {
	same := Run{LLM: "openai:m"}
	torn := write(t, strings.TrimSuffix(sample(t), "true}}}\n"))
	for i, c := range []struct{ got, want string }{
		{resume(t, write(t, sample(t)), same), "one,two"},
		{resume(t, write(t, sample(t)), Run{LLM: "openai:other"}), ","},
		{resume(t, torn, same, "again"), "one,"},
		{resume(t, torn, same), "one,again"},
		{resume(t, torn, Run{LLM: "openai:m", Fresh: true}, "anew"), ","},
		{resume(t, torn, same), ",anew"},
	} {
		if c.got != c.want {
			t.Errorf("run %d recalled %q, want %q", i, c.got, c.want)
		}
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		"my notes": "is not a transcript",
		strings.Replace(sample(t), `"version":1`, `"version":2`, 1): ":1: the transcript has version 2",
		strings.Replace(sample(t), `"one"`, `one`, 1):               ":3: the transcript is damaged",
	} {
		path := write(t, text)
		_, err := Open(path, Run{})
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func replies(t testing.TB, text string) ([]string, error) {
	r, err := Replay(write(t, text))
	var texts []string
	for err == nil {
		var reply llm.Reply
		if reply, err = r.Ask(t.Context(), llm.Prompt{User: "new"}); errors.Is(err, ErrExhausted) {
			return texts, nil
		}
		texts = append(texts, reply.Text)
	}
	return nil, err
}

var handMade = []string{
	"```json\n// a note\n\"one\"\n# another\n\"two\"\n```",
	"\"one\"\n\"two\"\n",
	"\ufeff[\r\n \"one\",\r\n {\"content\": \"two\"}\r\n]",
	`{"id": 1, "code": "one"}` + "\n\n" + `{"prompt": "x", "reply": "two"}`,
	`{"replies": ["one", "two"]}`,
	`{"choices": [{"message": {"role": "assistant", "content": "one"}}]} [{"role": "user", "content": "x"}, {"text": "two"}]`,
}

func TestReplayForms(t *testing.T) {
	for _, text := range handMade {
		if got, err := replies(t, text); err != nil || !slices.Equal(got, []string{"one", "two"}) {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
	const python = "\"\"\"A model.\"\"\"\ndef step(s, a): return s\n"
	for text, want := range map[string][]string{sample(t): {"", "one", "two"}, python: {python}} {
		if got, err := replies(t, text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{" ": "no replies", "\"a\"\n{\"b\": 1}": ":2: a reply must be", "\"a\"\n\n\"b": ":3: unexpected EOF"} {
		if _, err := replies(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzReplay(f *testing.F) {
	for _, text := range append(handMade, sample(f)) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := replies(t, text); err == nil && len(got) == 0 || err != nil && !strings.Contains(err.Error(), "t.jsonl") {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
