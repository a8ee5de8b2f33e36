// Package worlds embeds the built-in worlds. They are ordinary world files: each stands alone,
// runs as it is under CPython, and gets no treatment that a user's own file does not.
package worlds

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.py
var files embed.FS

// Names lists the built-in worlds.
func Names() []string {
	names, _ := fs.Glob(files, "*.py") // the pattern is well formed
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".py")
	}
	return names
}

// Source returns the text of a built-in world, and whether there is one by that name.
func Source(name string) (string, bool) {
	text, err := files.ReadFile(name + ".py")
	return string(text), err == nil
}
