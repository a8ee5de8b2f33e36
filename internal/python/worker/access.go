package worker

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/confine"
)

// policy returns what a confined worker may read.
func (c *Config) policy(in interpreter) (confine.Policy, error) {
	installation, folders := in.places()
	p := confine.Policy{Whole: installation, Folders: folders}
	if c.folder != "" {
		p.Folders = append(p.Folders, c.folder)
	}
	for _, given := range c.Read {
		path, err := filepath.Abs(given)
		if _, missing := os.Stat(given); cmp.Or(err, missing) != nil {
			return p, fmt.Errorf("--read: %w", cmp.Or(err, missing))
		}
		p.Whole = append(p.Whole, path)
	}
	return p, nil
}

// bySuffix is the kind of access that stands for all the user's files with one suffix.
const bySuffix = "suffix"

// notify passes on the accesses that a worker reports.
func (p *Pool) notify(ctx context.Context, accesses []source.Access) {
	var suffixes []string
	for _, a := range accesses {
		if a.Kind == bySuffix {
			suffixes = append(suffixes, a.Path)
		} else if p.isPlausible(a) {
			source.Notify(ctx, a)
		}
	}
	if len(suffixes) == 0 {
		return
	}
	_, folders := p.interpreter.places()
	for _, folder := range slices.Concat(folders, p.config.Read, []string{p.config.folder}) {
		for _, path := range confine.Files(folder) {
			a := source.Access{Kind: source.Opened, Path: path}
			if slices.Contains(suffixes, strings.ToLower(filepath.Ext(path))) && p.isPlausible(a) {
				source.Notify(ctx, a)
			}
		}
	}
}

// isPlausible drops what a confined worker tried and was denied, so that not even the hash of a
// secret reaches a result.
func (p *Pool) isPlausible(a source.Access) bool {
	switch a.Kind {
	case source.Opened, source.Probed:
		_, missing := os.Stat(a.Path)
		return p.cage == nil || missing != nil || p.cage.Allows(a.Path)
	case source.Listed:
		return p.cage == nil || p.cage.Lists(a.Path)
	}
	return a.Kind == source.Written && p.cage == nil
}
