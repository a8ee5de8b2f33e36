package ringfence_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
)

// exact lists the functions of package math whose results IEEE 754 fixes.
var exact = strings.Fields(`Abs Ceil Copysign FMA Float32bits Float32frombits Float64bits Float64frombits Floor Frexp Ilogb
	Inf IsInf IsNaN Ldexp Max Min Mod Modf NaN Nextafter Nextafter32 Pow10 Remainder Round RoundToEven Signbit Sqrt Trunc`)

// excused matches the files that decide no result, and those that take only what is exact from a function: the special
// cases of Pow and Atan2, and whether a sum is finite.
var excused = regexp.MustCompile(`^(bench|internal/show|.*test)/|/maths/rare.go|/rollout/draw.go`)

// Go also fuses products with sums on some processors, which .ci/arm64 asks the compiler about.
func TestNoFunctionDependsOnTheCPU(t *testing.T) {
	const format = `{{.ImportPath}}|{{.Export}}|{{if and .GoFiles (not .DepOnly)}}{{.Dir}}|{{join .GoFiles "|"}}{{end}}`
	out, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", format, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	root, exports, fset, seen := testenv.Root(t), map[string]string{}, token.NewFileSet(), 0
	config := types.Config{Importer: importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})}
	for line := range strings.Lines(string(out)) { // dependencies come first
		fields := strings.Split(strings.TrimSpace(line), "|")
		exports[fields[0]] = fields[1]
		var files []*ast.File
		for _, name := range fields[3:] {
			file, err := parser.ParseFile(fset, filepath.Join(fields[2], name), nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
		info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
		if _, err := config.Check(fields[0], fset, files, info); err != nil {
			t.Fatal(err)
		}
		for name, object := range info.Uses {
			if f, ok := object.(*types.Func); ok && f.Pkg() != nil && dependsOnCPU(f) {
				seen++
				if at := fset.Position(name.Pos()); !excused.MatchString(strings.TrimPrefix(at.Filename, root+"/")) {
					t.Errorf("%s: %s may differ between CPUs", at, f.FullName())
				}
			}
		}
	}
	if seen == 0 {
		t.Error("not even the excused uses were found")
	}
}

func dependsOnCPU(f *types.Func) bool {
	path := f.Pkg().Path()
	return path == "math" && !slices.Contains(exact, f.Name()) ||
		strings.HasPrefix(path, "gonum.org/") && f.Name() != "Add" ||
		path == "math/rand/v2" && (f.Name() == "NormFloat64" || f.Name() == "ExpFloat64")
}
