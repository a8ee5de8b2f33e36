package compile_test

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/compile/compiletest"
)

var (
	programs  = flag.Int("programs", 200, "the number of random programs")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first random program, and of the inputs")
)

const caseSize = 48 // as in testdata/harness.txt

// A testCase is a paragraph of a file in testdata: the body of a function of the floats x and y and
// the int n. A paragraph that starts with ">" is a case per line, each an expression. A comment may
// say "escapes", "exact" (to the last bit) or "float32" (to its precision).
type testCase struct {
	body string
	source.File
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// readCases takes the first paragraph for the top level of every case.
func readCases(t testing.TB, name string) (cases []testCase) {
	t.Helper()
	paragraphs, harness := strings.Split(strings.TrimSpace(readFile(t, name)), "\n\n"), readFile(t, "harness.txt")
	for _, paragraph := range paragraphs[1:] {
		bodies := []string{paragraph}
		if paragraph[0] == '>' {
			bodies = strings.Split(strings.ReplaceAll("\n"+paragraph, "\n> ", "\nreturn ")[1:], "\n")
		}
		for _, body := range bodies {
			text := paragraphs[0] + "\ndef case(x, y, n):\n    " + strings.ReplaceAll(body, "\n", "\n    ") + "\n" + harness
			cases = append(cases, testCase{body, source.File{Name: name, Text: text}})
		}
	}
	return cases
}

func TestPythonCases(t *testing.T)  { checkCases(t, "python.txt") }
func TestClassCases(t *testing.T)   { checkCases(t, "classes.txt") }
func TestLibraryCases(t *testing.T) { checkCases(t, "library.txt") }
func TestNumpyCases(t *testing.T)   { checkCases(t, "numpy.txt", "numpy") }
func TestLongCases(t *testing.T)    { checkCases(t, "long.txt", "numpy") }
func TestTableCases(t *testing.T)   { checkCases(t, "tables.txt", "numpy") }
func TestSumCases(t *testing.T)     { checkCases(t, "sum.txt", "numpy") }

func checkCases(t *testing.T, name string, modules ...string) {
	cases := readCases(t, name)
	var files []source.File
	for _, c := range cases {
		files = append(files, c.File)
	}
	inputs := compiletest.Inputs(*firstSeed, 2, 150)
	want := compiletest.CPython(t, files, inputs, modules...)
	for i, row := range inputs {
		inputs[i] = append(append(row[:2:2], make([]float64, caseSize-2)...), row[2])
	}
	for i, c := range cases {
		p, err := compile.Program(c.File, compiletest.Signature(caseSize))
		if err != nil {
			t.Errorf("%s\n%v", c.body, err)
			continue
		}
		tolerance := 1e-13
		if strings.Contains(c.body, "# exact") {
			tolerance = 0
		} else if strings.Contains(c.body, "# float32") {
			tolerance = 1e-6
		}
		escapes, err := compiletest.Compare(p, inputs, want[i], tolerance)
		if err != nil {
			t.Errorf("%s\n%v", c.body, strings.ReplaceAll(err.Error(), " 0 0 0 0", ""))
		} else if escapes > 0 && !strings.Contains(c.body, "escapes") || escapes > len(inputs)*3/4 {
			t.Errorf("%s\n%d of %d inputs escape", c.body, escapes, len(inputs))
		}
	}
}

func TestRandomPrograms(t *testing.T) {
	var files []source.File
	for i := range *programs {
		files = append(files, compiletest.Random(*firstSeed+uint64(i)))
	}
	inputs := compiletest.Inputs(*firstSeed, compiletest.StateSize, 45)
	refused, escaped := 0, 0
	for i, want := range compiletest.CPython(t, files, inputs) {
		p, err := compile.Program(files[i], compiletest.Signature(compiletest.StateSize))
		escapes := 0
		if errors.As(err, new(*compile.Unsupported)) {
			t.Log(err)
			refused++
			continue
		} else if err == nil {
			escapes, err = compiletest.Compare(p, inputs, want, 1e-14)
		}
		if escaped += escapes; err != nil {
			t.Fatalf("%s\n%s\n%v", files[i].Name, files[i].Text, err)
		}
	}
	t.Logf("%d programs: %d refused, and %d transitions escaped", len(files), refused, escaped)
	if refused > len(files)/20 || escaped > len(files)*len(inputs)/20 {
		t.Error("more than a twentieth was left to CPython")
	}
}
