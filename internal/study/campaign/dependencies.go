package campaign

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/worker"
)

// dependencies are what a cell used as it ran, each with a fingerprint. Its result is current while
// they all stay the same. Many cells have the same ones, so they are stored apart, under their hash.
type dependencies struct {
	Version int               `json:"version"`
	Build   string            `json:"build"`   // of ringfence
	Files   map[string]string `json:"files"`   // "" for one that was looked for, and absent
	Folders map[string]string `json:"folders"` // that were listed
	Pythons map[string]string `json:"pythons"` // by the --python that selected each
}

// unsettled is the fingerprint of what changed while a cell ran. It matches no content.
const unsettled = "changed during the run"

// An accessLog gathers the accesses of one cell.
type accessLog struct {
	started time.Time
	mu      sync.Mutex
	seen    map[source.Access]bool
}

func (l *accessLog) add(a source.Access) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seen[a] = true
}

// dependencies takes the fingerprints of what a cell has just used.
func (r *runner) dependencies(ctx context.Context, in Inputs, log *accessLog) *dependencies {
	d := &dependencies{formatVersion, r.build, map[string]string{}, map[string]string{}, map[string]string{}}
	fingerprint := func(path, sum string) string {
		if changed := changeTime(path); changed.After(log.started) && changed.Before(time.Now()) {
			return unsettled
		}
		return sum
	}
	for path, sum := range in.Files {
		if r.hashFile(path) != sum {
			d.Files[path] = unsettled
		} else if sum := r.fileFingerprint(path); sum != in.Files[path] {
			d.Files[path] = sum
		}
	}
	for a := range log.seen {
		path := r.portable(a.Path)
		switch {
		case a.Kind == source.Started:
			d.Pythons[a.Path] = r.pythonFingerprint(ctx, a.Path)
		case a.Kind == source.Listed:
			d.Folders[path] = fingerprint(path, folderFingerprint(path))
		case log.seen[source.Access{Kind: source.Written, Path: a.Path}]: // the cell's own scratch file or log
		case d.Files[path] != unsettled:
			if d.Files[path] = r.fileFingerprint(path); d.Files[path] != isFolder {
				d.Files[path] = fingerprint(path, d.Files[path])
			}
		}
	}
	return d
}

// isCurrent reports whether running a cell again would meet all that its record met.
func (r *runner) isCurrent(ctx context.Context, record *Record) bool {
	if record == nil || !hashName.MatchString(record.Dependencies) {
		return false
	}
	return r.current.get(record.Dependencies, func() bool {
		var d dependencies
		found, _ := readVersioned(r.dependenciesPath(record.Dependencies), &d) // a damaged one is written again
		python := func(name string) string { return r.pythonFingerprint(ctx, name) }
		return found && d.Build == r.build &&
			unchanged(d.Pythons, python) && unchanged(d.Folders, folderFingerprint) && unchanged(d.Files, r.fileFingerprint)
	})
}

func unchanged(recorded map[string]string, fingerprint func(string) string) bool {
	for name, was := range recorded {
		if fingerprint(name) != was {
			return false
		}
	}
	return true
}

const isFolder = "a folder"

// fileFingerprint includes where a link leads, since a model imports from the folder of its target.
func (r *runner) fileFingerprint(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	if info.IsDir() {
		return isFolder
	}
	if target, err := filepath.EvalSymlinks(path); err == nil && target != filepath.Clean(path) {
		return r.hashFile(path) + " at " + r.portable(target)
	}
	return r.hashFile(path)
}

func folderFingerprint(path string) string {
	entries, _ := os.ReadDir(path) // what cannot be listed has no names
	return digest(lists.Map(entries, os.DirEntry.Name))
}

func (r *runner) pythonFingerprint(ctx context.Context, python string) string {
	identity, _ := worker.Identify(ctx, python) // without a Python, it matches none that ran
	lines := strings.Split(identity, "\n")
	for i, line := range lines {
		if strings.HasPrefix(line+"/", r.base+"/") {
			lines[i] = r.portable(line)
		}
	}
	return digest(lines)
}

// portable spells the user's paths from the campaign's folder, so that a copy of a project is judged
// by its own files and not by the original's.
func (r *runner) portable(path string) string {
	if rest, ok := strings.CutPrefix(path, r.base+"/"); ok {
		return rest
	}
	top, _, _ := strings.Cut(r.base[1:], "/")
	relative, err := filepath.Rel(r.base, path)
	if err == nil && strings.HasPrefix(path, "/"+top+"/") && !worker.IsInstalled(path) {
		return relative
	}
	return path
}

// changeTime is when a file last changed in any way. Unlike its modification time, it cannot be set back.
func changeTime(path string) time.Time {
	var stat unix.Stat_t
	_ = unix.Stat(path, &stat) // an absent file has never changed
	return time.Unix(stat.Ctim.Unix())
}
