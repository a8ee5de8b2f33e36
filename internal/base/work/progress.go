package work

import (
	"context"
	"sync/atomic"
)

// An Observer hears how far a task has got. It is called from many goroutines.
// A total of 0 is unknown.
type Observer func(task string, done, total int)

type observerKey struct{}

// Observe returns a context whose tasks report to observer; nil silences them.
func Observe(ctx context.Context, observer Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, observer)
}

// Track starts a task, and returns the function that counts finished units of it.
func Track(ctx context.Context, task string, total int) (advance func(units int)) {
	observer, _ := ctx.Value(observerKey{}).(Observer)
	if observer == nil {
		return func(int) {}
	}
	var done atomic.Int64
	observer(task, 0, total)
	return func(units int) { observer(task, int(done.Add(int64(units))), total) }
}
