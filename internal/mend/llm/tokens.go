package llm

import (
	"math/bits"
	"regexp"
	"sync"

	"github.com/ringfence/ringfence/results"
)

var piece = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\pL+|\d{1,3}|[^\s\pL\d]+`) })

// pieces counts words, runs of signs and groups of three digits. Common tokenizers cut at least
// about as often; those that take a digit at a time give up to twice as many for our prompts.
func pieces(text string) int { return len(piece().FindAllStringIndex(text, -1)) }

// Tokens estimates the size of a prompt.
func (p Prompt) Tokens() int { return pieces(p.System) + pieces(p.User) }

// Estimate returns the usage of an exchange that nobody counted.
func Estimate(p Prompt, reply string) results.Tokens {
	return results.Tokens{Prompt: p.Tokens(), Reply: pieces(reply), Estimated: true}
}

// Clipped reports whether the server seems to have read only part of the prompt, as Ollama does
// without a word when its window is too small: it counted too few tokens, or just a window's worth.
func (p Prompt) Clipped(u results.Tokens) bool {
	if u.Estimated {
		return false
	}
	size := len(p.System) + len(p.User)
	window := 1 << (bits.Len(uint(u.Prompt+2)) - 1)
	// Ollama cuts to half its window, and half of the first tokens that it always keeps: usually 4 or 5.
	// A count a little further up is suspect only if it is also too low.
	slack := 3
	if u.Prompt < p.Tokens() {
		slack = 16
	}
	full := window >= 2048 && u.Prompt <= window+slack && u.Prompt < size
	return full || u.Prompt < min(p.Tokens()*3/4, size/5)
}
