// Package load turns what a user names, a built-in, a file or a Gymnasium environment, into
// something that runs: compiled where it can be, and in CPython otherwise.
package load

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/knob"
	"github.com/ringfence/ringfence/worlds"
)

// A Name is a parsed WORLD argument.
type Name struct {
	Gym      bool   // a Gymnasium environment: registered, a class, or in a file
	ID       string // a built-in, a path or a Gymnasium id
	Settings []Setting
}

// A Setting is one knob=value.
type Setting struct{ Knob, Value string }

// A path or a Gymnasium id may hold a colon too, so the knobs begin at the first ":word=".
var settingsStart = regexp.MustCompile(`:\s*[\pL_][\pL\pN_]*\s*=`)

// ParseName reads NAME[:knob=value,...].
func ParseName(text string) (Name, error) {
	var n Name
	n.ID, n.Gym = strings.CutPrefix(text, "gym:")
	if !n.Gym && (exists(text) || isEnvFile(n.File())) {
		n.Gym = isEnvFile(n.File())
		return n, nil
	}
	id, settings := n.ID, ""
	if at := settingsStart.FindStringIndex(id); at != nil {
		id, settings = id[:at[0]], id[at[0]+1:]
	} else if head, tail, _ := strings.Cut(id, ":"); !n.Gym && (isBuiltIn(head) || exists(head)) {
		id, settings = head, tail
	}
	if id == "" {
		builtIns := strings.Join(worlds.Names(), ", ")
		return n, fmt.Errorf("no world is named in %.64q; try one of %s, a file or gym:ID", text, builtIns)
	}
	n.ID = id
	n.Gym = n.Gym || isEnvFile(n.File())
	var err error
	if n.Settings, err = parseSettings(settings, n.Gym); err != nil {
		return n, fmt.Errorf("%s: %w", id, err)
	}
	return n, nil
}

// parseSettings reads knob=value,... Only Python's keyword arguments tell g from G.
func parseSettings(text string, caseSensitive bool) (settings []Setting, err error) {
	items, err := splitAtCommas(text)
	for _, item := range items {
		name, value, ok := strings.Cut(item, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		isSame := func(s Setting) bool { return s.Knob == name || !caseSensitive && strings.EqualFold(s.Knob, name) }
		switch {
		case name == "" && !ok:
			continue
		case name == "" || value == "":
			return nil, fmt.Errorf("write each knob as name=value, not %.64q", item)
		case slices.ContainsFunc(settings, isSame):
			return nil, fmt.Errorf("the knob %.64q is set twice", name)
		}
		settings = append(settings, Setting{name, value})
	}
	return settings, err
}

// A token is a quoted text, a word with any apostrophe that follows it, or else one character.
var token = regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|^\w+['"]?|^.`)

// splitAtCommas splits text at the commas outside brackets and quotes.
func splitAtCommas(text string) (items []string, err error) {
	start, depth := 0, 0
	for at := 0; at < len(text); {
		next := token.FindString(text[at:])
		switch next {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth = max(0, depth-1)
		case ",":
			if depth == 0 {
				items = append(items, text[start:at])
				start = at + 1
			}
		}
		at += len(next)
	}
	if depth > 0 {
		return nil, fmt.Errorf("a bracket is not closed in %.64q", text[start:])
	}
	return append(items, text[start:]), nil
}

// text returns the value without the quotes that may protect its commas.
func (s Setting) text() string {
	if len(s.Value) > 1 && strings.ContainsAny(s.Value[:1], `"'`) && token.FindString(s.Value) == s.Value {
		return s.Value[1 : len(s.Value)-1]
	}
	return s.Value
}

func exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isBuiltIn(name string) bool {
	_, ok := worlds.Source(name)
	return ok
}

// A Script is Python source, and the folder that it may read and import from, if any.
type Script struct {
	source.File
	Dir string
}

// ReadScript loads a Python file.
func ReadScript(path string) (Script, error) {
	f, err := source.Read(path)
	if err != nil {
		return Script{}, err
	}
	// A pipe or a device has no folder of its own, and must not open up /dev.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return Script{File: f}, err
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return Script{}, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	return Script{f, dir}, err
}

// Script returns the world's source with its knobs set.
func (n Name) Script() (s Script, err error) {
	if text, ok := worlds.Source(n.ID); ok {
		s.File = source.File{Name: n.ID + ".py", Text: text}
	} else if s, err = ReadScript(n.ID); errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(n.ID, "./") {
		err = source.Unknown("world", n.ID, worlds.Names())
	}
	for i := 0; err == nil && i < len(n.Settings); i++ {
		s.File, err = knob.Set(s.File, n.Settings[i].Knob, n.Settings[i].text())
	}
	return s, err
}
