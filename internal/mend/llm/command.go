package llm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Command returns a provider that runs a shell command for each prompt: the prompt is its input,
// and the reply its output. The command is the user's own, and keeps the environment.
func Command(line string, o Options) (Provider, error) {
	if o.Temperature != nil || o.MaxTokens != 0 || o.BaseURL != "" {
		return nil, errors.New("a command takes no temperature, token limit or base URL; put them in the command")
	}
	return command{line, cmp.Or(o.Timeout, DefaultTimeout), Redactor(o)}, nil
}

type command struct {
	line     string
	timeout  time.Duration
	redactor *strings.Replacer
}

func (c command) Ask(ctx context.Context, p Prompt) (Reply, error) {
	running, stop := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("the command gave no reply in %v", c.timeout))
	defer stop()
	running, abort := context.WithCancelCause(running)
	defer abort(nil)
	output, complaints := &capped{abort: abort}, &capped{abort: func(error) {}}
	cmd := exec.CommandContext(running, "/bin/sh", "-c", c.line)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(p.System+"\n\n"+p.User+"\n"), output, complaints
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // a server that the command started may hold its output open
	err := cmd.Run()
	if running.Err() != nil {
		return Reply{}, context.Cause(running)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return Reply{}, quote(c.redactor, fmt.Sprintf("the command failed (%v) %s", err, complaints.text.String()))
	}
	text := c.redactor.Replace(strings.ToValidUTF8(output.text.String(), "\uFFFD"))
	return Reply{Text: text, Usage: Estimate(p, text)}, nil
}

// A capped buffer drops what comes after maxReply bytes.
type capped struct {
	text  bytes.Buffer
	abort func(error)
}

func (c *capped) Write(p []byte) (int, error) {
	if c.text.Len()+len(p) > maxReply {
		c.abort(fmt.Errorf("the reply is larger than the limit of %d MiB", maxReply>>20))
		return len(p), nil
	}
	return c.text.Write(p)
}
