package load

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/python/compile"
)

func TestParseName(t *testing.T) {
	for text, want := range map[string]Name{
		"ring":                                {ID: "ring"},
		"ring:":                               {ID: "ring"},
		"ring: Gap = 0.6 , side=inside,":      {ID: "ring", Settings: []Setting{{"Gap", "0.6"}, {"side", "inside"}}},
		"runs/12:30/world.py:n=3":             {ID: "runs/12:30/world.py", Settings: []Setting{{"n", "3"}}},
		"gym:my_envs:Tank-v0":                 {Gym: true, ID: "my_envs:Tank-v0"},
		"gym:FrozenLake-v1:is_slippery=false": {Gym: true, ID: "FrozenLake-v1", Settings: []Setting{{"is_slippery", "false"}}},
		`gym:A-v0:g=[(1, 2), "]"],G={"a": 1, "b": 2},s='x,\'y',t=it's,u=isn't`: {Gym: true, ID: "A-v0", Settings: []Setting{
			{"g", `[(1, 2), "]"]`}, {"G", `{"a": 1, "b": 2}`}, {"s", `'x,\'y'`}, {"t", "it's"}, {"u", "isn't"},
		}},
	} {
		if got, err := ParseName(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
}

func FuzzWorldName(f *testing.F) {
	for _, seed := range []string{"ring:gap=0.6,channel=hidden", "shell:n=4", "cart:wall=-1e3,mode=blind", "torus:offset", "gym:A-v0:b=1", ":=,", `cart:mode="a,b",wall=[1,(2`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name, err := ParseName(text)
		if err != nil || name.Gym || !isBuiltIn(name.ID) {
			return
		}
		script, err := name.Script()
		if err != nil {
			return
		}
		// Whatever a value holds, it stays one value on its own line.
		original, _ := Name{ID: name.ID}.Script()
		if strings.Count(script.Text, "\n") != strings.Count(original.Text, "\n") {
			t.Fatalf("%q changed the number of lines", text)
		}
		if spec, _, model, err := compile.Pair(script.File, script.File); err == nil && len(model.Next) != len(spec.Start) {
			t.Fatalf("%q gives %d components for %d", text, len(model.Next), len(spec.Start))
		}
	})
}
