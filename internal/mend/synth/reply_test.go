package synth

import (
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/mend/llm"
)

const (
	right = "def step(s, a):\n    return s\n"
	draft = "def step(s, a):\n    return a\n"
)

func fenced(code string) string { return "```python\n" + code + "```\n" }

func TestExtract(t *testing.T) {
	const documented = "def step(s, a):\n    '''\n    ```\n    step(1, 2)\n    ```\n    '''\n    return s  # ```\n"
	for name, c := range map[string]struct{ text, finish, want string }{
		"bare":            {right, "", right},
		"terminal":        {"\x1b[?25l\x1b[1m " + right + "\x1b[0m", "", right},
		"prose around":    {"Here:\n" + fenced(right) + "Done.", "stop", right},
		"last model":      {fenced(draft) + "Better:\n" + fenced(right) + "Use:\n" + fenced("print(step(1, 2))\n"), "", right},
		"reasoning":       {"<think>" + fenced(draft) + "</think>" + fenced(right), "", right},
		"no opening tag":  {"so ```python\n" + draft + "</think>\n" + right, "", right},
		"CRLF and tildes": {strings.ReplaceAll("~~~\n"+right+"~~~", "\n", "\r\n"), "", right},
		"in a list":       {"1. Code:\n   ```py\n   def step(s, a):\n       return s\n   ```", "", right},
		"fences in lines": {"Use `step`: ```python\ndef step(s, a):\n    return s```", "", right},
		"fence in code":   {fenced(documented), "", documented},
		"no last fence":   {"```python\n" + right, "stop", right},
		"no model":        {"I cannot.", "stop", "I cannot.\n"},
	} {
		if got, err := extract(llm.Reply{Text: c.text, Finish: c.finish}); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestProviderFailures(t *testing.T) {
	for reply, want := range map[llm.Reply]string{
		{Text: " \n"}: "empty",
		{Text: "<think>" + fenced(right) + "</think>"}: "empty",
		{Text: fenced("")}:                          "empty",
		{Text: fenced(right), Finish: "length"}:     "cut off (length)",
		{Text: "<think>" + fenced(right)}:           "cut off in its reasoning",
		{Text: fenced(draft) + "```python\ndef st"}: "cut off in a block",
	} {
		if got, err := extract(reply); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %q, %v", reply, got, err)
		}
	}
}

func FuzzExtract(f *testing.F) {
	f.Add("<think>a</think>\n  " + fenced(right) + "~~~")
	f.Fuzz(func(t *testing.T, text string) {
		if code, err := extract(llm.Reply{Text: text}); err == nil && (strings.TrimSpace(code) == "" || len(code) > len(text)+1) {
			t.Fatalf("got %q", code)
		}
	})
}
