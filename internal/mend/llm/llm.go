// Package llm asks a language model for text, over HTTP or through a command.
//
// Keys are read from the environment, and are blanked out of every reply and every error.
// Nothing is promised of what a reply says.
package llm

import (
	"context"
	"time"

	"github.com/ringfence/ringfence/results"
)

// A Provider answers one prompt at a time.
type Provider interface {
	Ask(ctx context.Context, p Prompt) (Reply, error)
}

// A Prompt is a conversation of one message.
type Prompt struct {
	System string `json:"system"`
	User   string `json:"user"`
}

// A Reply is an answer as it was given, with what it cost.
type Reply struct {
	Text string `json:"text"`
	// Finish is the server's reason to stop, such as "stop" or "length", if it gave one.
	Finish string         `json:"finish,omitempty"`
	Usage  results.Tokens `json:"usage"`
}

// Refused is the Finish of a reply whose Text says why the language model would not answer.
const Refused = "refusal"

// Options tune a provider.
type Options = results.LLMOptions

// DefaultTimeout leaves a reasoning model, or one on a laptop, time to finish.
const DefaultTimeout = 30 * time.Minute

// maxReply is the most bytes that a reply may have.
const maxReply = 8 << 20
