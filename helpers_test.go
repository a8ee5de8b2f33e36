package ringfence_test

import (
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
)

// must unwraps a result inside a test: must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func openPair(t testing.TB, world, model string) (*ringfence.World, *ringfence.Model) {
	t.Helper()
	w := must(ringfence.OpenWorld(t.Context(), world, ringfence.LoadOptions{}))(t)
	return w, must(w.OpenModel(t.Context(), model))(t)
}

// edited returns a world, and as its model the world's own text with one piece replaced.
func edited(t testing.TB, world, old, replacement string) (*ringfence.World, *ringfence.Model) {
	t.Helper()
	w, _ := openPair(t, world, "truth")
	if !strings.Contains(w.Source.Text, old) {
		t.Fatalf("%s does not contain %q", world, old)
	}
	text := strings.Replace(w.Source.Text, old, replacement, 1)
	return w, must(w.ParseModel(t.Context(), ringfence.Source{Name: "edited.py", Text: text}))(t)
}
