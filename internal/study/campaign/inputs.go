package campaign

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/load"
)

// Inputs are all that a cell's result depends on, but for the version of ringfence.
type Inputs struct {
	Command   string            `json:"command"`
	Arguments map[string]string `json:"arguments"`
	Files     map[string]string `json:"files"` // the SHA-256 of each file that an argument names
}

func digest(value any) string {
	data, _ := json.Marshal(value) // plain data, with its keys sorted
	return source.File{Text: string(data)}.Hash()
}

// hash names a cell's result.
func (in Inputs) hash() string { return digest([]any{ringfence.Version, in})[:32] }

// A hasher works out inputs, reading each file once.
type hasher struct {
	host  Host
	files sync.Map
}

func (h *hasher) inputs(c cell) Inputs {
	in := Inputs{Command: c.grid.Command, Arguments: c.arguments(), Files: map[string]string{}}
	outputs := h.host.Outputs(in.Command)
	for parameter, value := range in.Arguments {
		if _, isOutput := outputs[parameter]; isOutput {
			continue
		}
		// A file may be the whole value, or part of one such as "replay:FILE" or "cmd:python FILE".
		names := append(strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(`: "'`, r) }), value)
		if _, rest, ok := strings.Cut(value, ":"); ok {
			names = append(names, rest)
		}
		if world, err := load.ParseName(value); parameter == "world" && err == nil {
			names = append(names, world.ID, strings.Split(world.ID, ":")[0]+".py")
		}
		for _, name := range names {
			if sum := h.file(name); sum != "" {
				in.Files[name] = sum
			}
		}
	}
	return in
}

// file returns the hash of a file, or "" if the name is not that of a readable one.
func (h *hasher) file(name string) string {
	if sum, known := h.files.Load(name); known {
		return sum.(string)
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return ""
	}
	known, _ := h.files.LoadOrStore(name, hex.EncodeToString(sum.Sum(nil)))
	return known.(string)
}
