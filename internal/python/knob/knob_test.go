package knob_test

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/knob"
)

var world = source.File{Name: "w.py", Text: `import math
MODE = "#true"  # true or blind
GAP: float = -0.5
N, SECOND = 3, False  # two at once
ANGLE = (math.pi /  # half
         2)
LOW, HIGH = divmod(7, 2)
A = B = 1.0
START = [0.0] * N
DERIVED = GAP * 2 + N + B + HIGH
`}

func TestList(t *testing.T) {
	knobs, err := knob.List(world)
	want := []knob.Knob{{"MODE", `"#true"`, "true or blind"}, {"GAP", "-0.5", ""}, {"N", "3", "two at once"}, {"SECOND", "False", "two at once"}}
	if err != nil || len(knobs) != 10 || !reflect.DeepEqual(knobs[:4], want) {
		t.Errorf("got %v, %v", knobs, err)
	}
}

func TestSet(t *testing.T) {
	for _, tc := range []struct {
		name, value, read string
		want              any
	}{
		{"mode", "1", "MODE", "1"},
		{"gap", "2", "GAP", 2.0},
		{"Gap", "2", "DERIVED", 9.0},
		{"n", "02", "START", []any{0.0, 0.0}},
		{"second", "TRUE", "SECOND", true},
		{"angle", "1e21", "ANGLE", 1e21},
		{"high", "0.5", "DERIVED", 3.5},
		{"low", "9", "HIGH", int64(1)},
		{"a", "5", "B", 1.0},
		{"b", "5", "B", 5.0},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			f, err := knob.Set(source.File{Text: strings.ReplaceAll(world.Text, "\n", newline)}, tc.name, tc.value)
			if err != nil {
				t.Fatal(err)
			}
			got, err := compile.Constants(f, tc.read)
			if err != nil || !reflect.DeepEqual(got[tc.read], tc.want) || strings.Count(f.Text, "\n") != strings.Count(world.Text, "\n") {
				t.Errorf("%+v: got %v, %v from\n%s", tc, got, err, f.Text)
			}
		}
	}
}

func TestBadSettings(t *testing.T) {
	for setting, want := range map[string]string{
		"gapp=1": `the nearest is "gap"`, "start=1": "unknown knob", "gap=1;import os": "is not a number", "gap=nan": "is not a number",
		"second=maybe": "is not true or false",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if _, err := knob.Set(world, name, value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", setting, err, want)
		}
	}
}

func FuzzStringsStayData(f *testing.F) {
	for _, value := range []string{"", `"; N = 9; "`, "a\nN = 9", `\`, "é\u2028\x00😀", `"""`} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		set, err := knob.Set(world, "mode", value)
		if err != nil {
			t.Fatal(err)
		}
		got, err := compile.Constants(set, "MODE", "N")
		if err != nil || got["N"] != int64(3) || utf8.ValidString(value) && got["MODE"] != value {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
