package campaign

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/load"
)

// Inputs are what is known of a cell before it runs. See also [dependencies].
type Inputs struct {
	Command   string            `json:"command"`
	Arguments map[string]string `json:"arguments"`
	Files     map[string]string `json:"files"` // the SHA-256 of each file that an argument names
}

func digest(value any) string {
	data, _ := json.Marshal(value) // plain data, with its keys sorted
	return source.File{Text: string(data)}.Hash()
}

// nameSalt is part of the format. A cell keeps its name from release to release, so that a new result supersedes
// the old and a frozen design still knows it. Its [dependencies] tell one build from another.
const nameSalt = "0.1.0"

// hash names a cell.
func (in Inputs) hash() string { return digest([]any{nameSalt, in})[:32] }

// Paths returns whatever in a parameter's value could be the path of a file to read. That may be
// the whole value, or part of one such as "replay:FILE" or "cmd:python FILE".
func Paths(parameter, value string) []string {
	paths := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(`: "'`, r) })
	paths = append(paths, strings.Split(value, listSeparator)...)
	if _, rest, ok := strings.Cut(value, ":"); ok {
		paths = append(paths, rest)
	}
	switch parameter {
	case "world":
		world, _ := load.ParseName(value) // opening the world reports a bad name
		module, _, _ := strings.Cut(world.ID, ":")
		paths = append(paths, world.ID, module+".py")
		for _, setting := range world.Settings {
			paths = append(paths, strings.Trim(setting.Value, `"'`))
		}
	case "planner":
		paths = append(paths, strings.Split(value, ",")...)
	case "log": // a dataset may be a folder
		_ = fs.WalkDir(os.DirFS(value), ".", func(path string, _ fs.DirEntry, _ error) error {
			paths = append(paths, filepath.Join(value, path))
			return nil
		})
	}
	return paths
}

// inputs gives a cell the same name throughout a run, even if one of its files is edited meanwhile.
func (r *runner) inputs(c cell) Inputs {
	in := Inputs{Command: c.grid.Command, Arguments: c.arguments(), Files: map[string]string{}}
	outputs := r.host.Outputs(in.Command)
	for parameter, value := range in.Arguments {
		if _, isOutput := outputs[parameter]; isOutput {
			continue
		}
		for _, path := range Paths(parameter, value) {
			if sum := r.named.get(path, func() string { return r.hashFile(path) }); sum != "" {
				in.Files[path] = sum
			}
		}
	}
	return in
}

// hashFile returns the SHA-256 of a file, or "" if the path is not that of a readable one.
func (r *runner) hashFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return r.hashes.get(path+" "+changeTime(path).String(), func() string {
		f, err := os.Open(path)
		if err != nil {
			return ""
		}
		defer f.Close()
		sum := sha256.New()
		if _, err := io.Copy(sum, f); err != nil {
			return ""
		}
		return hex.EncodeToString(sum.Sum(nil))
	})
}

// A memo computes each value once. It is safe for concurrent use.
type memo[V any] struct{ values sync.Map }

func (m *memo[V]) get(key string, compute func() V) V {
	once, known := m.values.Load(key)
	if !known {
		once, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() V)()
}
