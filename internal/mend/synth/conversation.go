package synth

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/mend/llm"
	"github.com/ringfence/ringfence/internal/mend/transcript"
)

// A Conversation gets programs out of a provider, within a budget and on the record.
type Conversation struct {
	Provider   llm.Provider
	Transcript *transcript.Transcript // optional
	Redactor   *strings.Replacer
	Budget     int // tokens
	Spent
}

// Spent says what a conversation has used. Reused replies count as they did at first, so a
// resumed run stops where an unbroken one would.
type Spent struct {
	Tokens   llm.Usage `json:"tokens"`
	Requests int       `json:"requests"` // made in this run
	Reused   int       `json:"reused"`   // replies taken from the transcript
	Unusable int       `json:"unusable"` // replies that were empty or cut off
	Clipped  int       `json:"clipped"`  // prompts that the server seems to have cut short
}

var errBudget = errors.New("the budget of tokens is spent")

// attempts is how often one prompt is sent before an empty or cut-off reply ends the run.
const attempts = 3

func (c *Conversation) program(ctx context.Context, p llm.Prompt) (string, error) {
	p.User = c.Redactor.Replace(p.User)
	var failure error
	for range attempts {
		reply, reused, err := c.ask(ctx, p)
		if failure != nil && (errors.Is(err, transcript.ErrExhausted) || errors.Is(err, errBudget)) {
			break
		} else if err != nil {
			return "", err
		}
		reply.Text = c.Redactor.Replace(reply.Text)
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
	if need := p.Tokens(); c.Tokens.Total()+need > c.Budget {
		return reply, false, fmt.Errorf("%w: the next prompt takes about %d, and %d are left", errBudget, need, max(c.Budget-c.Tokens.Total(), 0))
	}
	defer countSeconds(ctx, "seconds waited for the language model")()
	if reply, err = c.Provider.Ask(ctx, p); err == nil {
		c.Requests++
	}
	return reply, false, err
}

// countSeconds reports the passing of time as progress, until it is stopped.
func countSeconds(ctx context.Context, task string) (stop func()) {
	advance := work.Track(ctx, task, 0)
	ctx, cancel := context.WithCancel(ctx)
	var counting sync.WaitGroup
	counting.Go(func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ticks:
				advance(1)
			case <-ctx.Done():
				return
			}
		}
	})
	return func() { cancel(); counting.Wait() }
}
