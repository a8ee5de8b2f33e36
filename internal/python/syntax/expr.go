package syntax

import (
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
)

var collections = map[string]Collection{
	"tuple": Tuple, "expression_list": Tuple, "pattern_list": Tuple, "tuple_pattern": Tuple, "list": List, "list_pattern": List,
	"set": Set, "dictionary": Dict, "list_comprehension": List, "set_comprehension": Set,
	"dictionary_comprehension": Dict, "generator_expression": Generator,
}

func (c *converter) expr(n *node) Expr {
	at := c.at(n)
	switch n.kind {
	case "identifier":
		name := c.name(n)
		c.scope.read[name] = true
		return &Name{at, name}
	case "integer", "float":
		return c.number(n)
	case "true", "false":
		return &Literal{at, n.kind == "true"}
	case "none":
		return &Literal{at, nil}
	case "ellipsis":
		return &Literal{at, Ellipsis{}}
	case "string":
		return c.strings(at, []*node{n})
	case "concatenated_string":
		return c.strings(at, n.kids)
	case "parenthesized_expression":
		return c.expr(n.kids[0])
	case "unary_operator", "not_operator":
		return &Unary{at, n.all[0].kind, c.expr(n.kids[0])}
	case "binary_operator", "boolean_operator":
		return c.binary(n)
	case "comparison_operator":
		return c.comparison(n)
	case "conditional_expression":
		return &Conditional{Span: at, Then: c.expr(n.kids[0]), Test: c.expr(n.kids[1]), Else: c.expr(n.kids[2])}
	case "named_expression":
		if name := c.name(n.kids[0]); c.scope.kind == comprehensionScope && c.scope.Locals[name] {
			c.fail(n.start, "':=' cannot rebind the comprehension's variable '%s'", name)
		}
		return &Walrus{at, c.scope.statements().bind(c.name(n.kids[0])), c.expr(n.kids[1])}
	case "attribute":
		attribute := &Attribute{at, c.expr(n.kids[0]), c.name(n.kids[1])}
		c.scope.mentions = append(c.scope.mentions, attribute.Name)
		return attribute
	case "subscript":
		return &Index{at, c.expr(n.kids[0]), c.several(n, n.kids[1:], c.item)}
	case "slice":
		return c.slice(n)
	case "call":
		return c.call(at, c.expr(n.kids[0]), n.kids[1])
	case "lambda":
		return c.function(n, "<lambda>", n.find("lambda_parameters"), func() []Stmt {
			return []Stmt{&Return{at, c.expr(n.last())}}
		})
	case "tuple", "list", "set", "dictionary", "expression_list", "pattern_list":
		if n.kind == "tuple" && len(n.kids) == 1 && n.find(",") == nil {
			return c.expr(n.kids[0])
		}
		return &Display{at, collections[n.kind], lists.Map(n.kids, c.item)}
	case "pair":
		return &Display{at, Tuple, lists.Map(n.kids, c.expr)}
	case "list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression":
		return c.comprehension(n)
	case "yield", "await":
		if c.scope.statements().kind != functionScope {
			c.fail(n.start, "'%s' outside function", n.kind)
		}
		if n.kind == "await" {
			lists.Map(n.kids, c.expr)
			return &Other{at, n.kind}
		} else if c.scope.kind == comprehensionScope {
			c.scope.statements().yields = true // it may stand in the first "in", and nowhere else
			return &Other{at, "'yield' in a comprehension"}
		}
		c.scope.yields = true
		return &Yield{at, c.optional(n, 0), n.find("from") != nil}
	case "list_splat", "list_splat_pattern":
		c.fail(n.start, "a starred expression cannot stand here")
	}
	c.fail(n.start, "invalid syntax")
	return nil
}

// several converts the children of n: to a tuple if there is a comma.
func (c *converter) several(n *node, kids []*node, convert func(*node) Expr) Expr {
	if n.find(",") == nil && kids[0].kind != "list_splat" {
		return convert(kids[0])
	}
	return &Display{c.span(kids[0].start, kids[len(kids)-1].end), Tuple, lists.Map(kids, convert)}
}

// item converts an expression in a place that allows a star.
func (c *converter) item(n *node) Expr {
	if n.kind == "list_splat" || n.kind == "list_splat_pattern" || n.kind == "dictionary_splat" {
		return &Star{c.at(n), c.expr(n.kids[0])}
	}
	return c.expr(n)
}

func (c *converter) binary(n *node) Expr {
	op := n.all[1].kind
	if op != "&" && op != "^" {
		return &Binary{c.at(n), op, c.expr(n.kids[0]), c.expr(n.kids[1])}
	}
	// The grammar binds ^ tighter than &, and Python does the opposite.
	var terms []Expr
	join := func(op string, x, y Expr) Expr { return &Binary{c.span(x.Place().Start, y.Place().End), op, x, y} }
	var flatten func(n *node, before string)
	flatten = func(n *node, before string) {
		switch {
		case n.kind == "binary_operator" && (n.all[1].kind == "&" || n.all[1].kind == "^"):
			flatten(n.kids[0], before)
			flatten(n.kids[1], n.all[1].kind)
		case before == "&":
			terms[len(terms)-1] = join("&", terms[len(terms)-1], c.expr(n))
		default:
			terms = append(terms, c.expr(n))
		}
	}
	flatten(n, "")
	x := terms[0]
	for _, y := range terms[1:] {
		x = join("^", x, y)
	}
	x.(*Binary).Span = c.at(n)
	return x
}

func (c *converter) comparison(n *node) Expr {
	chain := &Compare{Span: c.at(n), Operands: lists.Map(n.kids, c.expr)}
	for i := 1; i < len(n.all); i += 2 {
		if n.all[i].kind == "<>" {
			c.fail(n.all[i].start, "'<>' is Python 2; write '!='")
		}
		chain.Ops = append(chain.Ops, n.all[i].kind)
	}
	return chain
}

func (c *converter) slice(n *node) Expr {
	s, part := &Slice{Span: c.at(n)}, 0
	for _, kid := range n.all {
		if kid.kind == ":" {
			part++
		} else {
			s.Parts[part] = c.expr(c.parenthesized(kid))
		}
	}
	return s
}

func (c *converter) call(at Span, callee Expr, args *node) *Call {
	call := &Call{Span: at, Func: callee}
	if args.kind == "generator_expression" {
		call.Args = []Expr{c.expr(args)}
		return call
	}
	if len(args.kids) == 0 && args.find(",") != nil {
		c.fail(args.start, "invalid syntax")
	}
	seen := map[string]bool{}
	for _, arg := range args.kids {
		switch {
		case arg.kind == "keyword_argument":
			name := c.word(arg.kids[0])
			if seen[name] {
				c.fail(arg.start, "keyword argument repeated: %s", name)
			}
			seen[name] = true
			call.Keywords = append(call.Keywords, Keyword{name, c.expr(arg.kids[1])})
		case arg.kind == "dictionary_splat":
			call.Keywords, seen[""] = append(call.Keywords, Keyword{"", c.expr(arg.kids[0])}), true
		case seen[""]:
			c.fail(arg.start, "positional argument follows keyword argument unpacking")
		case len(call.Keywords) > 0 && arg.kind != "list_splat":
			c.fail(arg.start, "positional argument follows keyword argument")
		default:
			call.Args = append(call.Args, c.item(arg))
		}
	}
	return call
}

func (c *converter) comprehension(n *node) Expr {
	out := &Comprehension{Span: c.at(n), Kind: collections[n.kind]}
	out.Scope = c.within(comprehensionScope, func() {
		for _, clause := range n.kids[1:] {
			if comma := clause.find(","); comma != nil {
				c.fail(comma.start, "invalid syntax: a tuple or a generator needs its own parentheses here")
			}
			converted := Clause{X: c.expr(clause.last())}
			if clause.kind == "for_in_clause" {
				converted.Target = c.target(clause.kids[0])
			}
			out.Clauses = append(out.Clauses, converted)
		}
		out.Item = c.expr(n.kids[0])
	}).Scope
	return out
}

// target converts what is assigned to, and binds its names.
func (c *converter) target(n *node) Expr {
	switch n.kind {
	case "identifier":
		return &Name{c.at(n), c.scope.bind(c.name(n))}
	case "attribute", "subscript":
		return c.expr(n)
	case "parenthesized_expression", "as_pattern_target":
		if len(n.kids) == 0 {
			return &Name{c.at(n), c.scope.bind(c.name(n))}
		}
		return c.target(n.kids[0])
	case "pattern_list", "tuple_pattern", "list_pattern", "expression_list", "tuple", "list":
		if collections[n.kind] == Tuple && len(n.kids) == 1 && n.find(",") == nil {
			return c.target(n.kids[0])
		}
		starred := false
		return &Display{c.at(n), Tuple, lists.Map(n.kids, func(kid *node) Expr {
			if kid.kind != "list_splat_pattern" && kid.kind != "list_splat" {
				return c.target(kid)
			}
			if starred {
				c.fail(kid.start, "multiple starred expressions in assignment")
			}
			starred = true
			return &Star{c.at(kid), c.target(kid.kids[0])}
		})}
	}
	c.fail(n.start, "cannot assign to this expression")
	return nil
}

// function converts a "def" or a lambda. Defaults and annotations belong to the scope around it.
func (c *converter) function(n *node, name string, params *node, body func() []Stmt) *Func {
	f := &Func{Span: c.at(n), Name: name}
	var names []*node
	if params != nil {
		names = c.parameters(f, params)
	}
	s := c.within(functionScope, func() {
		for _, param := range names {
			if c.scope.settled[c.name(param)] {
				c.fail(param.start, "duplicate argument '%s' in function definition", c.name(param))
			}
			c.scope.bind(c.name(param))
		}
		f.Body = body()
	})
	c.mentions[name] = append(c.mentions[name], s.mentions...)
	f.Scope, f.Yields = s.Scope, s.yields
	if n.all[0].kind == "async" {
		f.Body, f.Yields = []Stmt{&Other{f.Span, "a coroutine"}}, false
	}
	return f
}

// parameters fills in the parameters of f, and returns their identifiers.
func (c *converter) parameters(f *Func, params *node) (names []*node) {
	keywordOnly := false
	for i, n := range params.kids {
		var value Expr
		if f.Keywords != "" {
			c.fail(n.start, "no parameter can follow **%s", f.Keywords)
		}
		if annotation := n.find("type"); annotation != nil {
			f.Annotations = c.annotation(annotation, f.Annotations)
		}
		if n.find("=") != nil {
			value = c.expr(n.last())
		}
		if value != nil || n.kind == "typed_parameter" {
			n = n.kids[0]
		}
		switch n.kind {
		case "identifier":
			if value == nil && !keywordOnly && len(f.Params) > 0 && f.Params[len(f.Params)-1].Default != nil {
				c.fail(n.start, "parameter without a default follows parameter with a default")
			}
			f.Params = append(f.Params, Param{Name: c.name(n), Default: value, KeywordOnly: keywordOnly})
			names = append(names, n)
		case "positional_separator":
			if keywordOnly || len(f.Params) == 0 || f.Params[0].PositionOnly {
				c.fail(n.start, "invalid syntax: '/' cannot stand here")
			}
			for j := range f.Params {
				f.Params[j].PositionOnly = true
			}
		case "keyword_separator":
			if keywordOnly || i+1 == len(params.kids) || strings.HasPrefix(c.source(params.kids[i+1]), "**") {
				c.fail(n.start, "invalid syntax: a bare '*' must stand once, before named parameters")
			}
			keywordOnly = true
		case "list_splat_pattern":
			if keywordOnly {
				c.fail(n.start, "invalid syntax: '*' may appear only once among parameters")
			}
			f.Rest, keywordOnly, names = c.name(n.kids[0]), true, append(names, n.kids[0])
		case "dictionary_splat_pattern":
			f.Keywords, names = c.name(n.kids[0]), append(names, n.kids[0])
		default:
			c.fail(n.start, "a tuple as a parameter is Python 2; unpack it in the body")
		}
	}
	return names
}
