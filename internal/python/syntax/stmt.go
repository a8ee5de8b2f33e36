package syntax

import (
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
)

func (c *converter) block(n *node) (body []Stmt) {
	for i, kid := range n.kids {
		c.starts[kid.start] = true
		if kid.kind == "future_import_statement" && (n.kind != "module" || !mayPrecedeFuture(n.kids, i)) {
			c.fail(kid.start, "an import from __future__ must come at the beginning of the file")
		}
		switch kid.kind {
		case "pass_statement":
		case "global_statement", "nonlocal_statement":
			c.declare(kid)
		case "import_statement", "import_from_statement", "future_import_statement":
			body = append(body, c.imports(kid)...)
		default:
			body = append(body, c.stmt(kid))
		}
	}
	return body
}

// mayPrecedeFuture reports whether the statement before number i is absent, a docstring or a future import.
func mayPrecedeFuture(statements []*node, i int) bool {
	if i == 0 || statements[i-1].kind == "future_import_statement" {
		return true
	}
	return i == 1 && statements[0].kind == "expression_statement"
}

// suite converts the block of a statement or clause, which may be absent.
func (c *converter) suite(n *node) []Stmt {
	if n == nil {
		return nil
	}
	c.starts[n.start] = true
	return c.block(n.find("block"))
}

func (c *converter) stmt(n *node) Stmt {
	at := c.at(n)
	switch n.kind {
	case "expression_statement":
		return c.expressionStatement(n)
	case "return_statement":
		if c.scope.kind != functionScope {
			c.fail(n.start, "'return' outside function")
		}
		return &Return{at, c.optional(n, 0)}
	case "break_statement", "continue_statement":
		if c.scope.loops == 0 {
			c.fail(n.start, "'%s' outside loop", c.source(n))
		}
		return &Jump{at, n.kind == "break_statement"}
	case "raise_statement":
		if n.find("expression_list") != nil {
			c.fail(n.start, "'raise Error, message' is Python 2; write 'raise Error(message)'")
		} else if n.find("from") != nil && len(n.kids) < 2 {
			c.fail(n.start, "invalid syntax: nothing is raised before 'from'")
		}
		return &Raise{at, c.optional(n, 0), c.optional(n, 1)}
	case "assert_statement":
		if len(n.kids) > 2 {
			c.fail(n.kids[2].start, "invalid syntax")
		}
		return &Assert{at, c.expr(n.kids[0]), c.optional(n, 1)}
	case "delete_statement":
		return &Delete{at, lists.Map(n.kids, c.target)}
	case "if_statement":
		return c.conditional(n)
	case "for_statement", "while_statement":
		return c.loop(n)
	case "try_statement":
		return c.try(n)
	case "with_statement":
		return c.with(n)
	case "match_statement":
		return c.match(n)
	case "function_definition", "class_definition":
		return c.define(n, nil)
	case "decorated_definition":
		return c.define(n.last(), n.kids[:len(n.kids)-1])
	case "type_alias_statement":
		if name := n.kids[0].kids[0]; name.kind == "identifier" {
			return &Alias{at, c.scope.bind(c.name(name))}
		}
	case "print_statement", "exec_statement":
		if n.find("chevron") == nil {
			c.fail(n.start, "'%s' without parentheses is Python 2", n.all[0].kind)
		}
	}
	return &Other{at, "this statement"}
}

func (c *converter) optional(n *node, i int) Expr {
	if i >= len(n.kids) {
		return nil
	}
	return c.expr(n.kids[i])
}

func (c *converter) expressionStatement(statement *node) Stmt {
	at, n := c.at(statement), statement.kids[0]
	switch n.kind {
	case "list_splat":
		if statement.find(",") == nil {
			c.fail(n.start, "a starred expression cannot stand here")
		}
	case "augmented_assignment":
		target := c.target(n.kids[0])
		if _, ok := target.(*Display); ok {
			c.fail(n.start, "a tuple cannot be the target of '%s'", n.all[1].kind)
		}
		return &Update{at, strings.TrimSuffix(n.all[1].kind, "="), target, c.expr(n.kids[1])}
	case "assignment":
		assign := &Assign{Span: at}
		for ; n.kind == "assignment"; n = n.last() {
			assign.Targets = append(assign.Targets, c.target(n.kids[0]))
			if annotation := n.find("type"); annotation != nil {
				assign.Annotated, assign.Annotations = true, c.annotation(annotation, nil)
			}
		}
		if _, several := assign.Targets[0].(*Display); assign.Annotated && (several || len(assign.Targets) > 1) {
			c.fail(at.Start, "only a single target can be annotated")
		}
		if n.kind != "type" {
			assign.Value = c.expr(c.parenthesized(n))
			assign.ValueSpan = c.at(n)
		}
		return assign
	}
	return c.several(statement, statement.kids, func(n *node) Expr { return c.item(c.parenthesized(n)) })
}

// parenthesized refuses a bare ":=" in a place where Python wants brackets around it.
func (c *converter) parenthesized(n *node) *node {
	if n.kind == "named_expression" {
		c.fail(n.start, "invalid syntax: ':=' needs parentheses here")
	}
	return n
}

func (c *converter) conditional(n *node) Stmt {
	first := &If{Span: c.at(n), Test: c.expr(n.kids[0]), Body: c.suite(n)}
	last := first
	for _, clause := range n.kids[2:] {
		if clause.kind == "else_clause" {
			last.Else = c.suite(clause)
			break
		}
		next := &If{Span: c.at(clause), Test: c.expr(clause.kids[0]), Body: c.suite(clause)}
		last.Else, last = []Stmt{next}, next
	}
	return first
}

func (c *converter) loop(n *node) Stmt {
	loop := &Loop{Span: c.at(n)}
	if n.kind == "for_statement" {
		loop.Target, loop.X = c.target(n.kids[0]), c.expr(n.kids[1])
	} else {
		loop.X = c.expr(n.kids[0])
	}
	c.scope.loops++
	loop.Body = c.suite(n)
	c.scope.loops--
	loop.Else = c.suite(n.find("else_clause"))
	return loop
}

func (c *converter) try(n *node) Stmt {
	try := &Try{Span: c.at(n), Body: c.suite(n)}
	for _, clause := range n.kids {
		if clause.kind != "except_clause" && clause.kind != "except_group_clause" {
			continue
		}
		if len(try.Handlers) > 0 && try.Handlers[len(try.Handlers)-1].Type == nil {
			c.fail(clause.start, "a bare 'except:' must be last")
		}
		try.Handlers = append(try.Handlers, c.handler(clause))
	}
	try.Else, try.Finally = c.suite(n.find("else_clause")), c.suite(n.find("finally_clause"))
	if len(try.Handlers) == 0 && (n.find("finally_clause") == nil || n.find("else_clause") != nil) {
		c.fail(n.start, "invalid syntax: this 'try' needs an 'except'")
	}
	if n.find("except_group_clause") != nil {
		return &Other{try.Span, "'except*'"}
	}
	return try
}

func (c *converter) handler(n *node) (h Handler) {
	if comma := n.find(","); comma != nil {
		c.fail(comma.start, "several exception types need parentheses; to name the exception, write 'as'")
	}
	parts := n.kids[:len(n.kids)-1]
	if len(parts) == 1 && parts[0].kind == "as_pattern" {
		parts = parts[0].kids
	}
	if len(parts) > 0 {
		h.Type = c.expr(parts[0])
	}
	if len(parts) > 1 {
		name, ok := c.target(parts[1]).(*Name)
		if !ok {
			c.fail(parts[1].start, "invalid syntax: expected a name")
		}
		h.Name = name.ID
	}
	h.Body = c.suite(n)
	return h
}

func (c *converter) with(n *node) Stmt {
	with := &With{Span: c.at(n)}
	for _, item := range n.kids[0].kids {
		context := item.kids[0]
		for (context.kind == "parenthesized_expression" || context.kind == "tuple") && len(context.kids) == 1 {
			context = context.kids[0]
		}
		if context.kind == "as_pattern" {
			c.target(context.kids[1])
			with.Contexts = append(with.Contexts, &Other{with.Span, "'with ... as'"})
		} else {
			with.Contexts = append(with.Contexts, c.expr(context))
		}
	}
	with.Body = c.suite(n)
	return with
}

func (c *converter) define(n *node, decorators []*node) Stmt {
	d := &Define{Span: c.at(n), Name: c.scope.bind(c.name(n.kids[0]))}
	d.Decorators = lists.Map(decorators, func(decorator *node) Expr {
		c.starts[decorator.start] = true
		return c.expr(decorator.kids[0])
	})
	if n.kind == "class_definition" {
		d.Value = c.classValue(n)
	} else {
		f := c.function(n, d.Name, n.find("parameters"), func() []Stmt { return c.suite(n) })
		if result := n.find("type"); result != nil {
			f.Annotations = c.annotation(result, f.Annotations)
		}
		d.Value = f
	}
	if n.find("type_parameter") != nil {
		d.Value = &Other{d.Span, "a type parameter"}
	}
	return d
}

func (c *converter) classValue(n *node) Expr {
	class, outer := &Class{Span: c.at(n), Name: c.word(n.kids[0])}, c.class
	var options []Keyword
	if args := n.find("argument_list"); args != nil {
		call := c.call(class.Span, nil, args)
		class.Bases, options = call.Args, call.Keywords
	}
	c.class = class.Name
	class.Scope = c.within(classScope, func() { class.Body = c.suite(n) }).Scope
	c.class = outer
	if len(options) > 0 {
		return &Other{class.Span, "a class with keyword arguments"}
	}
	return class
}

func (c *converter) imports(n *node) (out []Stmt) {
	dotted := func(n *node) string { return strings.Join(strings.Fields(c.source(n)), "") }
	from, names := "", n.kids
	switch n.kind {
	case "future_import_statement":
		from = "__future__"
	case "import_from_statement":
		from, names = dotted(names[0]), names[1:]
	}
	if end := n.all[len(n.all)-1]; end.kind == "," {
		c.fail(end.start, "a trailing comma in an import needs parentheses")
	}
	for _, name := range names {
		imp := &Import{Span: c.at(n), Module: dotted(name)}
		imp.As, _, imp.Root = strings.Cut(imp.Module, ".")
		if name.kind == "aliased_import" {
			imp.Module, imp.As, imp.Root = dotted(name.kids[0]), c.name(name.kids[1]), false
		}
		if from != "" {
			imp.Module, imp.Member = from, imp.Module
		}
		if strings.Contains(imp.Member, ".") {
			c.fail(name.start, "invalid syntax: a dotted name cannot be imported from a module")
		} else if imp.As == "*" && c.scope.kind != moduleScope {
			c.fail(name.start, "import * is only allowed at module level")
		}
		c.scope.bind(imp.As)
		out = append(out, imp)
	}
	return out
}

func (c *converter) match(n *node) Stmt {
	match := &Match{Span: c.at(n), Subject: c.several(n, n.kids[:len(n.kids)-1], c.item)}
	for _, clause := range n.last().kids {
		patterns := lists.Keep(clause.kids, func(n *node) bool { return n.kind == "case_pattern" })
		converted := Case{Pattern: c.several(clause, patterns, c.pattern)}
		if guard := clause.find("if_clause"); guard != nil {
			converted.Guard = c.expr(guard.kids[0])
		}
		if _, always := converted.Pattern.(*Name); always && converted.Guard == nil && clause != n.last().last() {
			c.fail(clause.start, "this case always matches, so the later ones cannot be reached")
		}
		converted.Body = c.suite(clause)
		match.Cases = append(match.Cases, converted)
	}
	return match
}

func (c *converter) pattern(n *node) Expr {
	at := c.at(n)
	switch n.kind {
	case "_":
		return &Name{at, "_"}
	case "identifier":
		return c.target(n)
	case "case_pattern", "union_pattern":
		return c.alternatives(n)
	case "as_pattern":
		return &Walrus{at, c.scope.bind(c.name(n.last())), c.pattern(n.kids[0])}
	case "dotted_name":
		if len(n.kids) == 1 {
			return c.target(n.kids[0])
		}
		value := c.expr(n.kids[0])
		for _, kid := range n.kids[1:] {
			value = &Attribute{at, value, c.name(kid)}
		}
		return value
	case "list_pattern", "tuple_pattern":
		if n.kind == "tuple_pattern" && len(n.kids) == 1 && n.find(",") == nil {
			return c.pattern(n.kids[0])
		}
		return &Display{at, Tuple, lists.Map(n.kids, c.pattern)}
	case "class_pattern", "keyword_pattern":
		lists.Map(n.kids[1:], c.pattern) // for the names that they bind
	case "dict_pattern", "splat_pattern", "complex_pattern":
		lists.Map(n.kids, c.pattern)
	default:
		return c.expr(n)
	}
	return &Other{at, "this pattern"}
}

// alternatives converts patterns that are joined by "|". The grammar leaves a minus beside its number.
func (c *converter) alternatives(n *node) (out Expr) {
	if len(n.all) > MaxDepth {
		c.fail(n.start, "the pattern is longer than the limit of %d", MaxDepth)
	}
	for i, kid := range n.all {
		if kid.kind == "|" || kid.kind == "-" {
			continue
		}
		next := c.pattern(kid)
		if i > 0 && n.all[i-1].kind == "-" {
			next = &Unary{c.span(n.all[i-1].start, kid.end), "-", next}
		}
		if out != nil {
			next = &Binary{c.at(n), "|", out, next}
		}
		out = next
	}
	return out
}
