package syntax

import (
	"slices"
	"sort"
	"sync"

	sitter "github.com/tree-sitter/go-tree-sitter"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
)

// A node is a copy of one of the grammar's nodes, so that converting it makes no calls into C.
type node struct {
	kind       string
	start, end int
	kids       []*node // the named children
	all        []*node // with keywords and punctuation
}

func (n *node) last() *node { return n.kids[len(n.kids)-1] }

func (n *node) find(kind string) *node {
	if i := slices.IndexFunc(n.all, func(kid *node) bool { return kid.kind == kind }); i >= 0 {
		return n.all[i]
	}
	return nil
}

type symbol struct {
	name  string
	named bool
}

var grammar = sync.OnceValues(func() (*sitter.Language, []symbol) {
	language := sitter.NewLanguage(python.Language())
	symbols := make([]symbol, language.NodeKindCount())
	for id := range symbols {
		symbols[id] = symbol{language.NodeKindForId(uint16(id)), language.NodeKindIsNamed(uint16(id))}
	}
	return language, symbols
})

const (
	chunkSize = 4096 // the binding copies each chunk that it reads
	// Recovering from errors can take quadratic time, so the parser gets only so many reports of
	// progress, each a hundred of its steps, after it has met one.
	patience = 200
)

// A reader takes the grammar's tree of a part of a text, to which bytes were added.
type reader struct {
	*scanner
	from    int
	added   []int
	symbols []symbol
}

// offset returns the place in the file of a place in what the grammar read.
func (r reader) offset(at uint) int { return r.from + int(at) - sort.SearchInts(r.added, int(at)) }

// parse reads some whole lines as a module, which stands at a depth in the file's tree.
func (s *scanner) parse(from, to, depth int) *node {
	language, symbols := grammar()
	plain, added := s.terminated(from, to)
	r := reader{s, from, added, symbols}
	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(language); err != nil {
		panic(err)
	}
	var firstError, reports int
	options := &sitter.ParseOptions{ProgressCallback: func(state sitter.ParseState) bool {
		if state.HasError && reports == 0 {
			firstError = r.offset(uint(state.CurrentByteOffset))
		}
		if state.HasError || reports > 0 {
			reports++
		}
		return reports > patience
	}}
	tree := parser.ParseWithOptions(func(offset int, _ sitter.Point) []byte {
		return plain[min(offset, len(plain)):min(offset+chunkSize, len(plain))]
	}, nil, options)
	options.ProgressCallback = nil // the binding never lets go of the options, and the callback holds the whole text
	if tree == nil {
		s.fail(firstError, "invalid syntax at or shortly before this place")
	}
	defer tree.Close()
	cursor := tree.Walk()
	defer cursor.Close()
	if tree.RootNode().HasError() {
		r.failAtError(cursor)
	}
	root, _ := r.copyTree(cursor, depth)
	return root
}

// failAtError reports the innermost node on the way to the first error.
func (r reader) failAtError(cursor *sitter.TreeCursor) {
	at := cursor.Node()
	for more := cursor.GotoFirstChild(); more; {
		if n := cursor.Node(); n.HasError() {
			at, more = n, cursor.GotoFirstChild()
		} else {
			more = cursor.GotoNextSibling()
		}
	}
	if at.IsMissing() && !at.IsNamed() {
		r.fail(r.offset(at.StartByte()), "invalid syntax: expected '%s'", at.Kind())
	}
	r.fail(r.offset(at.StartByte()), "invalid syntax")
}

func (r reader) copyTree(cursor *sitter.TreeCursor, depth int) (n *node, named bool) {
	original := cursor.Node()
	symbol := r.symbols[original.KindId()]
	n = &node{kind: symbol.name, start: r.offset(original.StartByte())}
	if depth > MaxDepth {
		r.fail(n.start, "the code is nested deeper than the limit of %d", MaxDepth)
	}
	if !symbol.named {
		n.end = n.start + len(n.kind)
		return n, false
	}
	n.end = r.offset(original.EndByte())
	if n.kind == "identifier" || !cursor.GotoFirstChild() {
		return n, true
	}
	for more := true; more; more = cursor.GotoNextSibling() {
		kid, named := r.copyTree(cursor, depth+1)
		n.all = append(n.all, kid)
		if named {
			n.kids = append(n.kids, kid)
		} else if numbers := r.skipped[kid.start]; kid.kind == "," {
			n.all, n.kids = append(n.all, numbers...), append(n.kids, numbers...)
		}
	}
	cursor.GotoParent()
	return hoist(n), true
}

// hoist mends the grammar's readings "(*a).b" and "(x := a) if b else c", where there are no brackets.
func hoist(n *node) *node {
	switch n.kind {
	case "attribute", "subscript", "call", "binary_operator", "comparison_operator", "boolean_operator", "conditional_expression":
		if prefix := n.all[0]; prefix.kind == "list_splat" || prefix.kind == "named_expression" {
			operand := prefix.last()
			n.all[0], n.kids[0], n.start = operand, operand, operand.start
			prefix.all[len(prefix.all)-1], prefix.kids[len(prefix.kids)-1], prefix.end = n, n, n.end
			return prefix
		}
	}
	return n
}
