package worker

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/confine"
	"github.com/ringfence/ringfence/sim"
)

var (
	//go:embed ringfence_boot.py
	bootScript string
	//go:embed ringfence_wire.py
	wireScript string
	//go:embed ringfence_chance.py
	chanceScript string
	//go:embed ringfence_watch.py
	watchScript string
)

const (
	startTimeout = time.Minute            // for the interpreter alone, before any of the user's code
	lastWords    = 500 * time.Millisecond // for a stuck worker to say where it is
	beats        = 8                      // signs of life in one timeout
	rulesetFD    = 5                      // after the standard streams and the two pipes
)

// A Process is one running worker.
type Process struct {
	pool              *Pool
	cmd               *exec.Cmd
	kill              func() error
	requests, replies *os.File
	reader            *bufio.Reader
	stderr            tail
}

// start launches a worker, and returns once it is confined and waiting for requests.
func (pool *Pool) start(ctx context.Context) (*Process, error) {
	c, in, cage := &pool.config, pool.interpreter, pool.cage
	p := &Process{pool: pool, cmd: exec.Command(in.Executable, "-S", "-B", "-c", bootScript)}
	p.cmd.Env = in.environment(c.Trust)
	p.cmd.Stderr = &p.stderr
	if cage != nil {
		p.cmd.Dir = "/"
		p.cmd.ExtraFiles = []*os.File{cage.Ruleset}
	}
	if err := p.launch(); err != nil {
		return nil, fmt.Errorf("cannot run Python: %w", err)
	}
	orders := map[string]any{
		"path": in.Path, "folder": c.folder, "given_folder": c.Folder, "watched": source.Watched(ctx),
		"memory": c.Memory, "name": c.Name, "beat": (c.Timeout / beats).Seconds(),
		"modules": append([]Module{
			{"ringfence_wire", wireScript}, {"ringfence_watch", watchScript}, {"ringfence_chance", chanceScript},
		}, c.Modules...),
	}
	if cage != nil {
		orders["cage"], orders["cage_script"] = cage.Orders(p.cmd.Process.Pid, rulesetFD), confine.Script
	}
	var ready struct{ Unconfined string }
	_, err := p.Call(ctx, Request{Header: orders, Timeout: startTimeout}, &ready)
	if err == nil && ready.Unconfined != "" {
		err = refusal(c.Name, fmt.Errorf("%w: %s", confine.ErrUnavailable, Clean(ready.Unconfined)))
	}
	if err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

// Load has the worker run a file's text, as if that lay in the pool's folder. It completes the header.
func (p *Process) Load(ctx context.Context, f source.File, header map[string]any, timeout time.Duration) error {
	path, err := filepath.Abs(filepath.Join(p.pool.config.folder, filepath.Base(f.Name)))
	if err != nil {
		return err
	}
	header["op"], header["path"] = "load", path
	_, err = p.Call(ctx, Request{Header: header, Body: []byte(f.Text), Timeout: timeout}, nil)
	return err
}

func refusal(name string, err error) error {
	if errors.Is(err, confine.ErrUnavailable) {
		return fmt.Errorf("%s: %w; give --trust to run it unconfined", name, err)
	}
	return err
}

// launch starts the command with two pipes of its own, out of the way of anything it prints.
func (p *Process) launch() error {
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return errors.Join(err, requests.Close())
	}
	defer theirReplies.Close()
	p.cmd.ExtraFiles = slices.Insert(p.cmd.ExtraFiles, 0, theirRequests, theirReplies)
	if p.kill, err = confine.Start(p.cmd); err != nil {
		return errors.Join(err, requests.Close(), replies.Close())
	}
	p.requests, p.replies, p.reader = requests, replies, bufio.NewReaderSize(replies, 64<<10)
	return nil
}

// stop ends the worker, and any call that is waiting for it.
func (p *Process) stop() {
	_ = p.kill()
	p.requests.Close()
	p.replies.Close()
}

// Call sends a request, decodes the header of the reply into header, and returns its body.
// After an error the process is of no further use.
func (p *Process) Call(ctx context.Context, r Request, header any) ([]byte, error) {
	defer context.AfterFunc(ctx, p.stop)()
	if r.Timeout == 0 {
		r.Timeout = p.pool.config.Timeout
	}
	head, body, err := p.exchange(r)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if failed, ok := errors.AsType[unanswered](err); ok {
		return nil, failed.error
	}
	if err != nil {
		return nil, p.explain(err, r.Timeout)
	}
	var common struct {
		Error    *string
		Accesses []source.Access
	}
	if json.Unmarshal(head, &common) != nil || header != nil && json.Unmarshal(head, header) != nil {
		return nil, p.Garbled()
	}
	p.pool.notify(ctx, common.Accesses)
	if common.Error != nil {
		return nil, errors.New(Clean(*common.Error))
	}
	return body, ctx.Err() // a watcher may have cancelled it
}

// exchange allows the timeout afresh at every sign of life, of which there can be one per unit
// of work. So a long batch is not mistaken for a hang, and no worker can stall for ever.
func (p *Process) exchange(r Request) (head, body []byte, err error) {
	_ = p.requests.SetDeadline(time.Now().Add(startTimeout)) // fails only once closed, as the write will
	if err := writeFrame(p.requests, r.Header, r.Body); err != nil {
		return nil, nil, err
	}
	if r.Answer != nil {
		return p.converse(r)
	}
	for range r.Units + 1 {
		_ = p.replies.SetDeadline(time.Now().Add(r.Timeout + r.Timeout/beats))
		if head, body, err = readFrame(p.reader, maxHeader+r.Limit); err != nil || len(head) > 0 {
			return head, body, err
		}
	}
	return nil, nil, errGarbled
}

// unanswered wraps an error of [Request.Answer], which is no fault of the worker's.
type unanswered struct{ error }

// converse answers questions until the reply comes. They earn no more time, so a loop of them times out too.
func (p *Process) converse(r Request) (head, body []byte, err error) {
	for deadline := time.Now().Add(r.Timeout); ; {
		_ = p.replies.SetDeadline(deadline)
		if head, body, err = readFrame(p.reader, maxHeader+r.Limit); err != nil || len(head) > 0 {
			return head, body, err
		}
		asked := time.Now()
		header, answer, err := r.Answer(body)
		if err != nil {
			return nil, nil, unanswered{err}
		}
		now := time.Now()
		deadline = deadline.Add(now.Sub(asked))
		_ = p.requests.SetDeadline(now.Add(startTimeout))
		if err := writeFrame(p.requests, header, answer); err != nil {
			return nil, nil, err
		}
	}
}

// Garbled returns the error for a reply that makes no sense.
func (p *Process) Garbled() error { return fmt.Errorf("%s: %w", p.pool.config.Name, errGarbled) }

func (p *Process) explain(err error, timeout time.Duration) error {
	switch {
	case errors.Is(err, errGarbled):
		return p.Garbled()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("%s: %w after %v and was stopped; if it is only slow, raise --timeout",
			p.whereStuck(), sim.ErrTimeout, timeout)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.EPIPE):
		how := "exit status 0"
		if status := p.kill(); status != nil {
			how = status.Error()
		}
		if words := p.stderr.lastLine(); len(words) > 0 {
			how += ", after printing: " + Clean(string(words))
		}
		return fmt.Errorf("%s: Python ended without an answer (%s)", p.pool.config.Name, how)
	}
	return fmt.Errorf("%s: %w", p.pool.config.Name, err)
}

// whereStuck asks the worker for the line that it is running. Inside C code it cannot answer.
func (p *Process) whereStuck() string {
	_ = p.cmd.Process.Signal(syscall.SIGUSR1)
	_ = p.replies.SetDeadline(time.Now().Add(lastWords))
	var reply struct{ Stuck string }
	head, _, err := readFrame(p.reader, maxHeader)
	if err == nil && len(head) == 0 { // a question or a sign of life was already on its way
		head, _, err = readFrame(p.reader, maxHeader)
	}
	if err != nil || json.Unmarshal(head, &reply) != nil || reply.Stuck == "" {
		return p.pool.config.Name
	}
	return Clean(reply.Stuck)
}
