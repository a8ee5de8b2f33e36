package ringfence

import (
	"errors"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/internal/python/knob"
	"github.com/ringfence/ringfence/worlds"
)

// A BuiltIn describes one of the worlds that come with ringfence.
type BuiltIn struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Knobs   []Knob `json:"knobs"`
}

// A Knob is a constant of a world that its author has described for others to set.
type Knob struct {
	Name    string `json:"name"`
	Default string `json:"default"`
	Meaning string `json:"meaning"`
}

// BuiltIns lists the built-in worlds.
func BuiltIns() ([]BuiltIn, error) { return lists.Try(worlds.Names(), builtIn) }

func builtIn(name string) (BuiltIn, error) {
	f, err := WorldSource(name)
	if err != nil {
		return BuiltIn{}, err
	}
	firstLine, _, _ := strings.Cut(f.Text, "\n")
	world := BuiltIn{Name: name, Summary: strings.Trim(firstLine, `"`)}
	constants, err := knob.List(f)
	for _, c := range constants {
		if c.Comment != "" {
			value := strings.ToLower(strings.Trim(c.Value, `"`))
			world.Knobs = append(world.Knobs, Knob{strings.ToLower(c.Name), value, c.Comment})
		}
	}
	return world, err
}

// WorldSource returns the text of a built-in world or a world file, with its knobs set.
func WorldSource(name string) (Source, error) {
	parsed, err := load.ParseName(name)
	if err != nil {
		return Source{}, err
	}
	if parsed.Gym {
		return Source{}, errors.New("a Gymnasium environment has no world file; name it directly with --world " + name)
	}
	script, err := parsed.Script()
	return script.File, err
}
