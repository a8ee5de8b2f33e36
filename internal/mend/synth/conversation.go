package synth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/mend/llm"
	"github.com/ringfence/ringfence/internal/mend/transcript"
	"github.com/ringfence/ringfence/results"
)

// A Conversation gets programs out of a provider, within a budget and on the record.
type Conversation struct {
	// Run names the provider for transcripts and results.
	Run        transcript.Run
	Transcript *transcript.Transcript // optional
	provider   llm.Provider
	redactor   *strings.Replacer
	budget     int // tokens
	results.Spent
}

// NewConversation opens the provider that is named as KIND:REST.
func NewConversation(name string, o llm.Options, budget int) (c *Conversation, err error) {
	if t := o.Temperature; t != nil && !(*t >= 0 && *t <= 100) || o.MaxTokens < 0 || o.Timeout < 0 {
		return nil, errors.New("the temperature must be from 0 to 100, and neither a token limit nor a timeout may be negative")
	}
	c = &Conversation{Run: transcript.Run{LLM: name}, redactor: llm.Redactor(o), budget: budget}
	if o.Temperature != nil {
		c.Run.LLM = fmt.Sprintf("%s at temperature %v", name, *o.Temperature)
	}
	kind, rest, _ := strings.Cut(name, ":")
	switch named := strings.TrimSpace(rest) != ""; {
	case named && kind == "openai":
		c.provider, err = llm.OpenAI(rest, o)
	case named && kind == "azure":
		c.provider, err = llm.Azure(rest, o)
	case named && kind == "cmd":
		c.Run.LLM = fmt.Sprintf("cmd:%.6x", sha256.Sum256([]byte(rest))) // it may spell out a key
		c.provider, err = llm.Command(rest, o)
	case named && kind == "replay":
		c.Run.Free = true // and its file may have changed
		c.provider, err = transcript.Replay(rest)
	default:
		err = errors.New("name the language model as openai:MODEL (with a base URL for any compatible server), " +
			"azure:DEPLOYMENT, cmd:COMMAND or replay:FILE")
	}
	return c, err
}

var errBudget = errors.New("the budget of tokens is spent")

// attempts is how often one prompt is sent before an empty or cut-off reply ends the run.
const attempts = 3

func (c *Conversation) program(ctx context.Context, p llm.Prompt) (string, error) {
	p.User = c.redactor.Replace(p.User)
	var failure error
	for range attempts {
		reply, reused, err := c.ask(ctx, p)
		if failure != nil && (errors.Is(err, transcript.ErrExhausted) || errors.Is(err, errBudget)) {
			break
		} else if err != nil {
			return "", err
		}
		reply.Text = c.redactor.Replace(reply.Text)
		c.Tokens.Add(reply.Usage)
		if p.Clipped(reply.Usage) {
			c.Clipped++
		}
		var code string
		exchange := transcript.Exchange{Prompt: p, Reply: reply}
		if code, failure = extract(reply); failure != nil {
			c.Unusable++
			exchange.Failure = failure.Error()
		}
		if c.Transcript != nil && !reused {
			if err := c.Transcript.Record(exchange); err != nil {
				return "", err
			}
		}
		if failure == nil {
			return code, nil
		}
	}
	return "", fmt.Errorf("the provider gave no usable reply: %w", failure)
}

func (c *Conversation) ask(ctx context.Context, p llm.Prompt) (reply llm.Reply, reused bool, err error) {
	if c.Transcript != nil {
		if reply, reused = c.Transcript.Recall(p); reused {
			c.Reused++
			return reply, true, nil
		}
	}
	if need, left := p.Tokens(), c.budget-c.Tokens.Total(); need > left {
		return reply, false, fmt.Errorf("%w: the next prompt takes about %d, and %d are left", errBudget, need, max(left, 0))
	}
	defer countSeconds(ctx, "seconds waited for the language model")()
	if reply, err = c.provider.Ask(ctx, p); err == nil {
		c.Requests++
	}
	return reply, false, err
}

// countSeconds reports the passing of time as progress, until it is stopped.
func countSeconds(ctx context.Context, task string) (stop func()) {
	advance := work.Track(ctx, task, 0)
	ticks, stopped := time.Tick(time.Second), make(chan bool)
	go func() {
		for {
			select {
			case <-ticks:
				advance(1)
			case <-stopped:
				return
			}
		}
	}()
	return func() { stopped <- true }
}
