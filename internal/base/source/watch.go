package source

import "context"

// An Access is one use of a path by the user's code, or by ringfence on its behalf.
type Access struct {
	Kind AccessKind `json:"kind"`
	Path string     `json:"path"`
}

// An AccessKind says how a path was used.
type AccessKind string

// The kinds of access. The path need not exist.
const (
	Opened  AccessKind = "opened"  // for reading, or looked for by an import
	Probed  AccessKind = "probed"  // only asked about, as by os.path.exists
	Listed  AccessKind = "listed"  // it is a folder
	Written AccessKind = "written" // created or appended to
	// Started means that Python was run. The path is the interpreter as it was asked for, or "".
	Started AccessKind = "started"
)

type watcherKey struct{}

// Watch returns a context under which accesses go to watcher, from many goroutines, as well as to
// any earlier watcher.
func Watch(ctx context.Context, watcher func(Access)) context.Context {
	return context.WithValue(ctx, watcherKey{}, func(a Access) {
		watcher(a)
		Notify(ctx, a)
	})
}

// Watched reports whether accesses are wanted.
func Watched(ctx context.Context) bool { return ctx.Value(watcherKey{}) != nil }

// Notify tells the watchers of an access.
func Notify(ctx context.Context, a Access) {
	if watcher, ok := ctx.Value(watcherKey{}).(func(Access)); ok {
		watcher(a)
	}
}
