package synth

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ringfence/ringfence/internal/mend/llm"
)

var patterns = sync.OnceValue(func() (p struct{ colour, thought, thinking, fence, model *regexp.Regexp }) {
	p.colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|\x{feff}`) // a command may write as if to a terminal
	p.thought = regexp.MustCompile(`(?is)^.*(</(think|thinking|thought|reasoning)>|\[/think\])`)
	p.thinking = regexp.MustCompile(`(?i)^\s*(<(think|thinking|thought|reasoning)>|\[think\])`)
	p.fence = regexp.MustCompile("^(?:([ \t]*)|.*[^`~])(`{3,}|~{3,})[ \t]*([^`~\\s]*)[^`~]*$")
	p.model = regexp.MustCompile(`(?m)^(def[ \t]+(step|transition|apply_action)\b` +
		`|(step|transition)[ \t]*=|class[ \t]+Environment\b)`)
	return p
})

// extract returns the program in a reply: the last block of code that defines a model. An error
// is the provider's failure. Text that is no model is returned too, and fails like a wrong one.
func extract(reply llm.Reply) (string, error) {
	switch reply.Finish {
	case llm.Refused:
		return "", fmt.Errorf("the language model refused: %s", shorten(reply.Text))
	case "length", "max_tokens", "content_filter", "error", "abort":
		return "", fmt.Errorf("the reply was cut off (%s)", reply.Finish)
	}
	p := patterns()
	text := p.thought.ReplaceAllString(strings.ReplaceAll(p.colour.ReplaceAllString(reply.Text, ""), "\r\n", "\n"), "")
	if p.thinking.MatchString(text) {
		return "", errors.New("the reply was cut off in its reasoning")
	}
	blocks, open := codeBlocks(text)
	// A server that says it stopped by itself is believed over a missing fence.
	if open && reply.Finish != "stop" {
		return "", errors.New("the reply was cut off in a block of code")
	}
	candidates := append([]string{strings.TrimSpace(text)}, blocks...)
	code := candidates[len(blocks)]
	for _, candidate := range slices.Backward(candidates) {
		if p.model.MatchString(candidate) {
			code = candidate
			break
		}
	}
	if strings.TrimSpace(code) == "" {
		return "", errors.New("the reply is empty")
	}
	return strings.Trim(code, "\n") + "\n", nil
}

// codeBlocks returns the fenced blocks of Markdown, and whether the last was left open. Language
// models put fences at the end of a line of prose or code too.
func codeBlocks(text string) (blocks []string, open bool) {
	var block strings.Builder
	var indent, fence string
	for line := range strings.Lines(text) {
		bare := strings.TrimRight(line, " \t\n")
		switch {
		case !open:
			if parts := patterns().fence.FindStringSubmatch(bare); parts != nil {
				open, indent, fence = true, parts[1], parts[2]
				block.Reset()
			}
		case strings.HasSuffix(bare, fence) && !quotesFence(bare, indent, fence):
			block.WriteString(strings.TrimPrefix(strings.TrimRight(bare, fence[:1]), indent))
			blocks, open = append(blocks, strings.TrimRight(block.String(), " \t")), false
		default:
			block.WriteString(strings.TrimPrefix(line, indent))
		}
	}
	if open {
		blocks = append(blocks, block.String())
	}
	return blocks, open
}

// quotesFence reports whether the fence at the end of a line belongs to the code: it is in a
// comment, or indented like the inside of a docstring.
func quotesFence(line, indent, fence string) bool {
	return strings.Contains(line, "#") || strings.TrimSpace(line) == fence && len(line) >= len(indent)+4+len(fence)
}
