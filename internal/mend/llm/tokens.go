package llm

import (
	"math/bits"
	"regexp"
	"sync"
)

// Usage counts tokens.
type Usage struct {
	Prompt int `json:"prompt"`
	Reply  int `json:"reply"`
	// Estimated means that some were counted here, because the provider gave no count.
	Estimated bool `json:"estimated,omitempty"`
}

// Total returns all the tokens.
func (u Usage) Total() int { return u.Prompt + u.Reply }

// Add counts other too.
func (u *Usage) Add(other Usage) {
	u.Prompt, u.Reply, u.Estimated = u.Prompt+other.Prompt, u.Reply+other.Reply, u.Estimated || other.Estimated
}

var piece = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\pL+|\d{1,3}|[^\s\pL\d]+`) })

// pieces counts words, runs of signs and groups of three digits. Common tokenizers cut at least
// about as often; those that take a digit at a time give up to twice as many for our prompts.
func pieces(text string) int { return len(piece().FindAllStringIndex(text, -1)) }

// Tokens estimates the size of a prompt.
func (p Prompt) Tokens() int { return pieces(p.System) + pieces(p.User) }

// Estimate returns the usage of an exchange that nobody counted.
func Estimate(p Prompt, reply string) Usage {
	return Usage{Prompt: p.Tokens(), Reply: pieces(reply), Estimated: true}
}

// Clipped reports whether the server seems to have read only part of the prompt, as Ollama does
// without a word when its window is too small: it counted too few tokens, or just a window's worth.
func (p Prompt) Clipped(u Usage) bool {
	if u.Estimated {
		return false
	}
	size := len(p.System) + len(p.User)
	window := 1 << (bits.Len(uint(u.Prompt+2)) - 1)
	full := window >= 2048 && u.Prompt <= window+2 && u.Prompt < size
	return full || u.Prompt < min(p.Tokens()*3/4, size/5)
}
