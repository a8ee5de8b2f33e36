package syntax

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A converter turns the grammar's tree into ours, and refuses what Python refuses.
type converter struct {
	*text
	starts map[int]bool // where statements and clauses begin
	scope  *scope
	class  string // the innermost class, which mangles private names

	mentions map[string][]string // see [Module]
}

type scopeKind int

const (
	moduleScope scopeKind = iota
	classScope
	functionScope
	comprehensionScope
)

// A scope is a [Scope] under construction.
type scope struct {
	*Scope
	kind      scopeKind
	parent    *scope
	settled   map[string]bool // the names that are local or declared
	read      map[string]bool
	nonlocals []*Name  // declared here or further in, and not yet found
	mentions  []string // attributes and outer variables, used here or further in
	loops     int
	yields    bool
}

func newScope(parent *scope, kind scopeKind) *scope {
	return &scope{
		Scope: &Scope{Locals: map[string]bool{}}, kind: kind, parent: parent,
		settled: map[string]bool{}, read: map[string]bool{},
	}
}

func (s *scope) bind(name string) string {
	if !s.settled[name] {
		s.settled[name] = true
		s.Locals[name] = true
	}
	return name
}

// statements returns the nearest scope that is not a comprehension's.
func (s *scope) statements() *scope {
	for s.kind == comprehensionScope {
		s = s.parent
	}
	return s
}

// within converts something in a scope of its own.
func (c *converter) within(kind scopeKind, convert func()) *scope {
	s := newScope(c.scope, kind)
	c.scope = s
	convert()
	c.scope = s.parent
	for name := range s.read {
		if !s.Locals[name] {
			s.mentions = append(s.mentions, name)
		}
	}
	s.parent.mentions = append(s.parent.mentions, s.mentions...)
	for _, name := range s.nonlocals {
		if kind != functionScope || !s.settled[name.ID] || s.Globals[name.ID] {
			c.needNonlocal(name)
		}
	}
	return s
}

// needNonlocal asks a function around the current place to bind the name.
func (c *converter) needNonlocal(name *Name) {
	if c.scope.kind == moduleScope {
		c.fail(name.Start, "no binding for nonlocal '%s' found", name.ID)
	}
	c.scope.nonlocals = append(c.scope.nonlocals, name)
}

// declare handles "global" and "nonlocal".
func (c *converter) declare(n *node) {
	s := c.scope
	for _, kid := range n.kids {
		name := c.name(kid)
		global := n.kind == "global_statement"
		if s.Globals[name] && global {
			continue
		}
		if s.settled[name] || s.read[name] {
			c.fail(kid.start, "name '%s' is used before its %s declaration", name, n.all[0].kind)
		}
		switch {
		case global && s.Globals == nil:
			s.Globals = map[string]bool{name: true}
		case global:
			s.Globals[name] = true
		case s.kind == moduleScope:
			c.fail(n.start, "nonlocal declaration not allowed at module level")
		default:
			c.scope = s.parent
			c.needNonlocal(&Name{c.at(kid), name})
			c.scope = s
		}
		s.settled[name] = true
	}
}

func (c *converter) at(n *node) Span { return c.span(n.start, n.end) }

func (c *converter) source(n *node) string { return c.Text[n.start:min(n.end, len(c.Text))] }

// word returns an identifier as written. The grammar reads a misplaced keyword as one.
func (c *converter) word(n *node) string {
	switch word := c.source(n); word {
	case "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del", "elif", "else", "except",
		"finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal", "not", "or", "pass",
		"raise", "return", "try", "while", "with", "yield", "None", "True", "False":
		c.fail(n.start, "invalid syntax: '%s' cannot stand here", word)
	}
	return norm.NFKC.String(c.source(n))
}

// name returns the variable or attribute that an identifier means.
func (c *converter) name(n *node) string {
	name := c.word(n)
	if class := strings.TrimLeft(c.class, "_"); class != "" && strings.HasPrefix(name, "__") && !strings.HasSuffix(name, "__") {
		return "_" + class + name
	}
	return name
}

// annotation lists the variables that an annotation reads.
func (c *converter) annotation(n *node, names []string) []string {
	switch n.kind {
	case "identifier":
		return append(names, c.name(n))
	case "attribute", "member_type":
		return c.annotation(n.kids[0], names)
	case "keyword_argument":
		return c.annotation(n.last(), names)
	}
	for _, kid := range n.kids {
		names = c.annotation(kid, names)
	}
	return names
}
