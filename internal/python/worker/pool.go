// Package worker runs Python code in a pool of processes, confined unless trusted.
//
// It finds the interpreter, frames messages, enforces time limits and leaves no process behind.
// What the messages mean is up to the Python modules that the caller supplies. Replies are
// untrusted: they are bounded in size and time here, and must be checked for sense by the caller.
package worker

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/python/confine"
)

// Defaults for a [Config].
const (
	DefaultTimeout = 10 * time.Second
	DefaultMemory  = 2 << 30
	loadTimeout    = 30 * time.Second // importing PyTorch from a cold disk takes a while
)

// A Module is Python source. The last of a worker's modules has a function handle(header, body),
// and the others run when it imports them.
type Module struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Modules returns the Python files of a folder. The one that serves comes last.
func Modules(folder embed.FS, server string) (modules []Module) {
	files, _ := folder.ReadDir(".") // neither can fail on embedded files
	for _, file := range files {
		text, _ := folder.ReadFile(file.Name())
		modules = append(modules, Module{strings.TrimSuffix(file.Name(), ".py"), string(text)})
	}
	i := slices.IndexFunc(modules, func(m Module) bool { return m.Name == server })
	modules[i], modules[len(modules)-1] = modules[len(modules)-1], modules[i]
	return modules
}

// A Config says what workers run, and within what limits.
type Config struct {
	Name    string // what messages call the code
	Python  string
	Trust   bool
	Timeout time.Duration
	Memory  int64    // in bytes; by default, trusted code has no cap
	Folder  string   // importable and current; see [confine.Policy] for what is readable there
	Read    []string // further files and folders that confined code may read
	Modules []Module
	// SlowStart starts a second worker beside the first, for code that is long in loading.
	SlowStart bool
	// Load prepares a new worker, and should take no longer than the timeout that it is given.
	Load func(ctx context.Context, p *Process, timeout time.Duration) error

	folder string // absolute
}

// A Pool has up to [work.Workers] processes, each started when it is first needed.
// It is safe for concurrent use.
type Pool struct {
	config      Config
	interpreter interpreter
	cage        *confine.Cage // nil for trusted code
	loadTimeout time.Duration
	// A slot holds its process, or nil for none yet, whenever nobody is using it.
	slots  []chan *Process
	turn   atomic.Uint32
	closed context.Context
	close  context.CancelFunc
}

var errClosed = errors.New("the Python workers have been closed")

// Open starts a pool with its first worker loaded.
func Open(ctx context.Context, c Config) (*Pool, error) {
	if c.Timeout < 0 || c.Memory < 0 {
		return nil, errors.New("the time and memory limits cannot be negative")
	}
	p := &Pool{loadTimeout: cmp.Or(c.Timeout, loadTimeout), slots: make([]chan *Process, work.Workers())}
	var err error
	if p.interpreter, err = find(ctx, c.Python); err != nil {
		return nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	if c.Folder != "" {
		if c.folder, err = filepath.Abs(c.Folder); err != nil {
			return nil, err
		}
	}
	source.Notify(ctx, source.Access{Kind: source.Started, Path: c.Python})
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	if !c.Trust {
		c.Memory = cmp.Or(c.Memory, DefaultMemory)
		policy, err := c.policy(p.interpreter)
		if err != nil {
			return nil, err
		}
		if p.cage, err = confine.New(policy); err != nil {
			return nil, refusal(c.Name, err)
		}
	}
	p.config = c
	p.closed, p.close = context.WithCancel(context.Background())
	for i := range p.slots {
		p.slots[i] = make(chan *Process, 1)
		p.slots[i] <- nil
	}
	first := 1
	if c.SlowStart {
		first = min(2, len(p.slots))
	}
	start := func(i int) error { return p.On(ctx, i, func(context.Context, *Process) error { return nil }) }
	if err := Together(first, start); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Size returns the most workers that the pool will have.
func (p *Pool) Size() int { return len(p.slots) }

// LoadTimeout returns the time that running a file is allowed.
func (p *Pool) LoadTimeout() time.Duration { return p.loadTimeout }

// Close kills every worker, and returns when they are gone.
func (p *Pool) Close() error {
	p.close()
	for _, slot := range p.slots {
		if process := <-slot; process != nil {
			process.stop()
		}
		slot <- nil
	}
	if p.cage != nil {
		p.cage.Ruleset.Close()
	}
	return nil
}

// On runs job with worker i, once that is free.
func (p *Pool) On(ctx context.Context, i int, job func(context.Context, *Process) error) error {
	select {
	case process := <-p.slots[i]:
		return p.use(ctx, i, process, job)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Borrow waits for any worker, and lends it until giveBack is called. One that failed is replaced.
func (p *Pool) Borrow(ctx context.Context) (process *Process, giveBack func(failure error), err error) {
	lent, back, done := make(chan *Process), make(chan error), make(chan error, 1)
	go func() {
		done <- p.Spread(ctx, 1, 1, func(_ context.Context, process *Process, _, _ int) error {
			lent <- process
			return <-back
		})
	}()
	select {
	case process = <-lent:
		return process, func(failure error) { back <- failure; <-done }, nil
	case err := <-done:
		return nil, nil, err
	}
}

// Spread shares n items among the idle workers, at least grain items to each, or waits for one
// worker if none is idle. It returns the error of the earliest share that failed.
func (p *Pool) Spread(ctx context.Context, n, grain int, job func(ctx context.Context, p *Process, from, to int) error) error {
	var idle []int
	var processes []*Process
	for i := 0; i < len(p.slots) && len(idle) < max(1, n/grain); i++ {
		select {
		case process := <-p.slots[i]:
			idle, processes = append(idle, i), append(processes, process)
		default:
		}
	}
	shares := max(1, len(idle))
	share := func(k int) func(context.Context, *Process) error {
		return func(ctx context.Context, process *Process) error {
			return job(ctx, process, k*n/shares, (k+1)*n/shares)
		}
	}
	if len(idle) == 0 {
		return p.On(ctx, int(p.turn.Add(1)%uint32(len(p.slots))), share(0))
	}
	return Together(shares, func(k int) error { return p.use(ctx, idle[k], processes[k], share(k)) })
}

// Together runs all of n jobs at once, and returns the error of the lowest index.
func Together(n int, job func(k int) error) error {
	errs := make([]error, n)
	var group sync.WaitGroup
	for k := 1; k < n; k++ {
		group.Go(func() { errs[k] = job(k) })
	}
	errs[0] = job(0)
	group.Wait()
	return cmp.Or(errs...)
}

// use runs job with the process taken from slot i, and puts it back. A process that failed is
// replaced, since nothing is known of its state.
func (p *Pool) use(ctx context.Context, i int, process *Process, job func(context.Context, *Process) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.closed, cancel)()
	defer func() {
		if err = cmp.Or(err, ctx.Err()); err != nil && process != nil {
			process.stop()
			process = nil
		}
		p.slots[i] <- process
	}()
	if p.closed.Err() != nil {
		return errClosed
	}
	if process == nil {
		if process, err = p.start(ctx); err != nil {
			return err
		}
		if err := p.config.Load(ctx, process, p.loadTimeout); err != nil {
			return err
		}
	}
	return job(ctx, process)
}
