// Translate writes the functions of package maths again as methods that build vector code.
//
// Usage: translate MATHS-FOLDER OUTPUT-FILE
//
// Numbers, bits and conditions all become a Value. It panics on Go that it cannot follow.
package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	code, err := translate(os.Args[1])
	if err == nil {
		err = os.WriteFile(os.Args[2], code, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// primitives are the calls that the builder has a method for, or that cost nothing.
var primitives = map[string]string{
	"mul": "vec.mul(%s)", "pick": "vec.pick(%s)", "math.FMA": "vec.fma(%s)", "math.Sqrt": "vec.sqrt(%s)",
	"math.Abs": "vec.abs(%s)", "math.Copysign": "vec.copysign(%s)", "math.Floor": "vec.floor(%s)",
	"math.Float64bits": "%s", "math.Float64frombits": "%s",
}

// There is no *, which Go might fuse with a sum.
var floatOperators = map[token.Token]string{
	token.ADD: "vec.add(%s, %s)", token.SUB: "vec.sub(%s, %s)", token.QUO: "vec.div(%s, %s)",
	token.EQL: "vec.equal(%s, %s)", token.NEQ: "vec.not(vec.equal(%s, %s))",
	token.LSS: "vec.less(%s, %s)", token.GTR: "vec.less(%[2]s, %[1]s)", token.LEQ: "vec.lessEq(%s, %s)",
}

var bitOperators = map[token.Token]string{
	token.ADD: "vec.intAdd(%s, %s)", token.SUB: "vec.intSub(%s, %s)",
	token.EQL: "vec.intEqual(%s, %s)", token.NEQ: "vec.not(vec.intEqual(%s, %s))",
	token.AND: "vec.and(%s, %s)", token.OR: "vec.or(%s, %s)", token.XOR: "vec.xor(%s, %s)",
	token.LAND: "vec.and(%s, %s)", token.LOR: "vec.or(%s, %s)",
	token.SHL: "vec.shiftLeft(%s, %s)", token.SHR: "vec.shiftRight(%s, %s)",
}

type translator struct {
	files  *token.FileSet
	info   types.Info
	tables map[string]*ast.CompositeLit
}

func translate(dir string) ([]byte, error) {
	t := translator{token.NewFileSet(), types.Info{Types: map[ast.Expr]types.TypeAndValue{}}, map[string]*ast.CompositeLit{}}
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
		file, err := parser.ParseFile(t.files, path, nil, 0)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	if _, err := (&types.Config{Importer: importer.Default()}).Check("maths", t.files, files, &t.info); err != nil {
		return nil, err
	}
	out := "// Code generated from package maths by ./translate. DO NOT EDIT.\n\npackage vector\n\nimport \"math\"\n"
	for _, f := range t.collect(files) {
		out += fmt.Sprintf("\nfunc (vec *builder) %s(%s) (%s) {\n%s}\n",
			method(f.Name.Name), fields(f.Type.Params), fields(f.Type.Results), t.block(f.Body.List))
	}
	return format.Source([]byte(out))
}

// collect notes the tables, and returns the functions to translate.
func (t *translator) collect(files []*ast.File) (functions []*ast.FuncDecl) {
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.FuncDecl:
				// Hypot and Hypots are only ways into norm.
				if name := n.Name.Name; primitives[name] == "" && !strings.HasPrefix(name, "Hypot") && !t.isRare(n) {
					functions = append(functions, n)
				}
			case *ast.ValueSpec:
				if len(n.Values) == 1 {
					t.tables[n.Names[0].Name], _ = n.Values[0].(*ast.CompositeLit)
				}
			}
		}
	}
	return functions
}

func (t *translator) isRare(n ast.Node) bool {
	return filepath.Base(t.files.Position(n.Pos()).Filename) == "rare.go"
}

func method(name string) string { return "maths" + strings.ToUpper(name[:1]) + name[1:] }

func join[T any](items []T, f func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = f(item)
	}
	return strings.Join(parts, ", ")
}

func fields(list *ast.FieldList) string {
	return join(list.List, func(f *ast.Field) string {
		names := join(f.Names, (*ast.Ident).String)
		if _, ok := f.Type.(*ast.ArrayType); ok {
			return names + " []Value"
		}
		return names + " Value"
	})
}

func (t *translator) block(statements []ast.Stmt) (out string) {
	for i, statement := range statements {
		switch s := statement.(type) {
		case *ast.DeclStmt: // constants, whose values are written where they are used
		case *ast.AssignStmt:
			t.require(s.Tok == token.ASSIGN || s.Tok == token.DEFINE, s)
			out += fmt.Sprintln(join(s.Lhs, types.ExprString), s.Tok, join(s.Rhs, t.expr))
		case *ast.ReturnStmt:
			out += fmt.Sprintln("return", join(s.Results, t.expr))
		case *ast.RangeStmt:
			out += fmt.Sprintf("for _, %s := range %s {\n%s}\n", s.Value, t.expr(s.X), t.block(s.Body.List))
		case *ast.IfStmt:
			result, ok := s.Body.List[0].(*ast.ReturnStmt)
			t.require(ok && s.Init == nil && s.Else == nil, s)
			if !strings.HasPrefix(types.ExprString(result.Results[0]), "rare") {
				const branch = "return vec.branch(%s, func() Value {\n%s}, func() Value {\n%s})\n"
				return out + fmt.Sprintf(branch, t.expr(s.Cond), t.block(s.Body.List), t.block(statements[i+1:]))
			}
			out += fmt.Sprintf("vec.bailOut(%s)\n", t.expr(s.Cond))
		default:
			t.require(false, s)
		}
	}
	return out
}

func (t *translator) expr(expr ast.Expr) string {
	if known := t.info.Types[expr].Value; known != nil && t.isFloat(expr) {
		x, _ := constant.Float64Val(known)
		return fmt.Sprintf("vec.number(%#v)", x)
	} else if known != nil {
		return fmt.Sprintf("vec.bits(%#x)", constant.Val(known))
	}
	switch e := expr.(type) {
	case *ast.Ident:
		if table := t.tables[e.Name]; table != nil {
			return "[]Value{" + join(table.Elts, t.expr) + "}"
		}
		return e.Name
	case *ast.IndexExpr, *ast.SliceExpr:
		return types.ExprString(e)
	case *ast.ParenExpr:
		return t.expr(e.X)
	case *ast.UnaryExpr:
		t.require(e.Op == token.NOT || e.Op == token.SUB && t.isFloat(e), e)
		return fmt.Sprintf(map[token.Token]string{token.NOT: "vec.not(%s)", token.SUB: "vec.neg(%s)"}[e.Op], t.expr(e.X))
	case *ast.BinaryExpr:
		return t.binary(e)
	}
	return t.call(expr.(*ast.CallExpr))
}

func (t *translator) binary(e *ast.BinaryExpr) string {
	form := bitOperators[e.Op]
	if t.isFloat(e.X) {
		form = floatOperators[e.Op]
	}
	t.require(form != "", e)
	if e.Op == token.SHL || e.Op == token.SHR {
		return fmt.Sprintf(form, t.expr(e.X), t.info.Types[e.Y].Value)
	}
	return fmt.Sprintf(form, t.expr(e.X), t.expr(e.Y))
}

func (t *translator) call(e *ast.CallExpr) string {
	switch name := types.ExprString(e.Fun); {
	case name == "math.Inf" || name == "math.NaN":
		return "vec.number(" + types.ExprString(e) + ")"
	case primitives[name] != "":
		return fmt.Sprintf(primitives[name], join(e.Args, t.expr))
	default:
		return fmt.Sprintf("vec.%s(%s)", method(name), join(e.Args, t.expr))
	}
}

func (t *translator) isFloat(e ast.Expr) bool { return t.info.TypeOf(e) == types.Typ[types.Float64] }

func (t *translator) require(ok bool, n ast.Node) {
	if !ok {
		log.Panicf("%s: cannot translate this", t.files.Position(n.Pos()))
	}
}
