package ringfence_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/ringfence/ringfence"

// flow lists the folders in the order of docs/architecture.md. Each may import those before it.
var flow = []string{
	"sim", "results", "worlds", "internal/base", "rips", "internal/ir", "internal/python", "internal/engine", "internal/prove",
	"internal/data", "internal/measure", "internal/mend", ".", "internal/show", "internal/study", "internal/cli", "cmd", "bench",
}

// stage returns the place of a package's folder in the flow, or −1.
func stage(folder string) int {
	return slices.IndexFunc(flow, func(f string) bool { return folder == f || strings.HasPrefix(folder, f+"/") })
}

// sources parses every Go file that is not a test, by folder.
func sources(t *testing.T) map[string][]*ast.File {
	t.Helper()
	files := map[string][]*ast.File{}
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata/") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.FromSlash(name), nil, 0)
		files[path.Dir(name)] = append(files[path.Dir(name)], file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// imports returns the folders of this module that some files import.
func imports(files ...*ast.File) (folders []string) {
	for _, file := range files {
		for _, spec := range file.Imports {
			if rest, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
				folders = append(folders, path.Join(".", rest))
			}
		}
	}
	return folders
}

func TestImportsFollowTheFlow(t *testing.T) {
	for folder, files := range sources(t) {
		if stage(folder) < 0 {
			t.Errorf("%s has no place in the flow", folder)
		}
		for _, imported := range imports(files...) {
			if stage(imported) > stage(folder) {
				t.Errorf("%s imports %s, which comes after it", folder, imported)
			}
		}
	}
}

func TestACertificateIsCheckedWithoutSearchOrPython(t *testing.T) {
	files := sources(t)
	for trusted := []string{"internal/prove/certificate", "internal/prove/check"}; len(trusted) > 0; {
		folder := trusted[0]
		if files[folder] == nil {
			t.Fatalf("there is no package %s", folder)
		}
		if slices.Contains([]string{"invariant", "load", "cpython", "worker", "gym"}, path.Base(folder)) {
			t.Fatalf("checking a proof depends on %s", folder)
		}
		trusted = append(trusted[1:], imports(files[folder]...)...)
	}
}

func TestThePublicAPINamesNoInternalType(t *testing.T) {
	all := sources(t)
	for _, folder := range []string{".", "sim", "results", "rips", "worlds"} {
		for _, file := range all[folder] {
			internal := map[string]bool{}
			for _, imported := range imports(file) {
				internal[path.Base(imported)] = strings.HasPrefix(imported, "internal/")
			}
			ast.FileExports(file)
			ast.Inspect(file, func(n ast.Node) bool {
				switch n := n.(type) {
				case *ast.FuncDecl:
					n.Body = nil
					return n.Recv == nil || isExported(n.Recv.List[0].Type)
				case *ast.SelectorExpr:
					if pkg, ok := n.X.(*ast.Ident); ok && internal[pkg.Name] {
						t.Errorf("package %s shows %s.%s", file.Name, pkg, n.Sel)
					}
				}
				return true
			})
		}
	}
}

func isExported(receiver ast.Expr) bool {
	if pointer, ok := receiver.(*ast.StarExpr); ok {
		receiver = pointer.X
	}
	name, ok := receiver.(*ast.Ident)
	return ok && name.IsExported()
}

func TestTheManualListsEveryPackage(t *testing.T) {
	manual, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for folder := range sources(t) {
		if parts := strings.Split(folder, "/"); len(parts) == 3 && parts[0] == "internal" {
			_, rest, _ := strings.Cut(string(manual), "\n| `"+parts[1]+"` |")
			if row, _, _ := strings.Cut(rest, "\n"); !strings.Contains(row, "`"+parts[2]+"`") {
				t.Errorf("docs/architecture.md does not list %s", folder)
			}
		}
	}
}
