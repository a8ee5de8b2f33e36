// Package work spreads independent jobs over the cores, and reports their progress.
package work

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// Workers returns how many jobs run at once, which is GOMAXPROCS.
func Workers() int { return runtime.GOMAXPROCS(0) }

// Each runs job(0) to job(n−1) in parallel. After a failure it starts no more, and returns the
// error of the lowest index, so the outcome does not depend on the number of workers.
func Each(ctx context.Context, n int, job func(i int) error) error {
	return EachWith(ctx, n, func() struct{} { return struct{}{} }, func(_ struct{}, i int) error { return job(i) })
}

// EachWith is [Each] for jobs that reuse memory: every worker makes one scratch value.
func EachWith[S any](ctx context.Context, n int, newScratch func() S, job func(scratch S, i int) error) error {
	var (
		next     atomic.Int64
		mu       sync.Mutex
		failedAt = n
		failure  error
		group    sync.WaitGroup
	)
	for range min(n, Workers()) {
		group.Go(func() {
			scratch := newScratch()
			for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
				err := ctx.Err()
				if err == nil {
					err = Guard(func() error { return job(scratch, i) })
				}
				if err != nil {
					next.Store(int64(n))
					mu.Lock()
					if i < failedAt {
						failedAt, failure = i, err
					}
					mu.Unlock()
				}
			}
		})
	}
	group.Wait()
	return failure
}

// InTurn runs some stages in order, until one fails.
func InTurn(ctx context.Context, stages ...func(context.Context) error) error {
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Guard turns a panic into an error, so that a bug in one job loses no other job's work.
func Guard(job func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v (in %s)", cause, panicSite())
		}
	}()
	return job()
}

// panicSite names the innermost function outside the runtime.
func panicSite() string {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for {
		if frame, more := frames.Next(); !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", path.Base(frame.Function), frame.Line)
		}
	}
}
