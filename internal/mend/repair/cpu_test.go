package repair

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
	"slices"
	"strings"
	"testing"
)

// exact lists the functions of package math whose results IEEE 754 fixes.
var exact = strings.Fields(`Abs Ceil Copysign Float64bits Floor Inf IsInf IsNaN Ldexp NaN Remainder Round RoundToEven Sqrt`)

// TestNoArithmeticDependsOnTheCPU reads the source of all that a repair computes with. It must use
// no numerical library, no inexact function of package math, and no product that Go may fuse.
func TestNoArithmeticDependsOnTheCPU(t *testing.T) {
	const format = `{{.ImportPath}}|{{.Export}}|{{if not .DepOnly}}{{.Dir}}|{{join .GoFiles "|"}}{{end}}`
	out, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", format,
		"./...", "../../base/linear", "../../measure/search", "../../measure/cells").Output()
	if err != nil {
		t.Fatal(err)
	}
	exports, fset, products := map[string]string{}, token.NewFileSet(), 0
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
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
		if _, err := config.Check(fields[0], fset, files, info); err != nil {
			t.Fatal(err)
		}
		for name, object := range info.Uses {
			if f, ok := object.(*types.Func); ok && f.Pkg() != nil && dependsOnCPU(f) {
				t.Errorf("%s: %s may differ between CPUs", fset.Position(name.Pos()), f.FullName())
			}
		}
		for _, file := range files {
			ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
				if isProduct(info, node) {
					if products++; !isRounded(info, stack) {
						t.Errorf("%s: wrap this product in float64()", fset.Position(node.Pos()))
					}
				}
				return true
			})
		}
	}
	if products < 20 {
		t.Errorf("only %d products were looked at", products)
	}
}

func dependsOnCPU(f *types.Func) bool {
	path := f.Pkg().Path()
	return path == "math" && !slices.Contains(exact, f.Name()) || strings.HasPrefix(path, "gonum.org/") ||
		path == "math/rand/v2" && (f.Name() == "NormFloat64" || f.Name() == "ExpFloat64")
}

func isProduct(info *types.Info, node ast.Node) bool {
	isFloat := func(e ast.Expr) bool { return info.Types[e].Value == nil && info.TypeOf(e) == types.Typ[types.Float64] }
	if assign, ok := node.(*ast.AssignStmt); ok {
		return assign.Tok == token.MUL_ASSIGN && isFloat(assign.Lhs[0])
	}
	binary, ok := node.(*ast.BinaryExpr)
	return ok && binary.Op == token.MUL && isFloat(binary)
}

// isRounded reports whether a product goes straight into something that is no sum. Go fuses across
// assignments and inlined calls too.
func isRounded(info *types.Info, stack []ast.Node) bool {
	for _, parent := range slices.Backward(stack) {
		switch parent := parent.(type) {
		case *ast.ParenExpr, *ast.UnaryExpr:
			continue
		case *ast.BinaryExpr:
			return parent.Op != token.ADD && parent.Op != token.SUB
		case *ast.CallExpr:
			name := types.ExprString(parent.Fun)
			return info.Types[parent.Fun].IsType() || name == "min" || name == "max" || strings.HasPrefix(name, "math.")
		}
		break
	}
	return false
}
