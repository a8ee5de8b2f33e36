package syntax

// A Span is the place of a node in the file's text.
type Span struct {
	Start, End int // byte offsets
	Line       int // of Start, from 1
}

// Place returns the span itself, so that every node has this method.
func (s Span) Place() Span { return s }

// An Expr is an expression, an assignment target or a pattern.
type Expr interface{ Place() Span }

// A Stmt is a statement. An expression stands for the statement that evaluates it.
type Stmt interface{ Place() Span }

// A Module is a parsed file.
type Module struct {
	Body     []Stmt
	Comments []Span
	// Mentions lists the attributes and outer variables that the functions of each name use.
	Mentions map[string][]string
}

// A Scope says how the names that a function, class or comprehension mentions are bound.
type Scope struct {
	Locals  map[string]bool
	Globals map[string]bool // declared with "global"
}

// Other is valid Python that this tree does not describe. It matters only if it is executed.
type Other struct {
	Span
	What string
}

// The expressions.
type (
	// A Name is a variable. Private names in a class are already mangled.
	Name struct {
		Span
		ID string
	}
	// A Literal holds nil, a bool, an int64, a float64, a complex128, a string, [Bytes] or an [Ellipsis].
	Literal struct {
		Span
		Value any
	}
	// Ellipsis is the value of "...".
	Ellipsis struct{}
	// Bytes is the value of a bytes literal, a character to a byte.
	Bytes string
	// An FString joins literals and fields.
	FString struct {
		Span
		Parts []Expr
	}
	// A Field is "{X!Conversion:Spec}". Spec may be nil.
	Field struct {
		Span
		X, Spec    Expr
		Conversion string
	}
	// A Unary is "+", "-", "~" or "not".
	Unary struct {
		Span
		Op string
		X  Expr
	}
	// A Binary is arithmetic, "and" or "or".
	Binary struct {
		Span
		Op   string
		X, Y Expr
	}
	// A Compare is a chain, with one more operand than operators.
	Compare struct {
		Span
		Ops      []string
		Operands []Expr
	}
	// A Conditional is "Then if Test else Else".
	Conditional struct {
		Span
		Test, Then, Else Expr
	}
	// A Call has a [Star] for "*x" among Args, and a keyword with no name for "**x".
	Call struct {
		Span
		Func     Expr
		Args     []Expr
		Keywords []Keyword
	}
	// A Keyword is a named argument.
	Keyword struct {
		Name  string
		Value Expr
	}
	// An Attribute is "X.Name".
	Attribute struct {
		Span
		X    Expr
		Name string
	}
	// An Index is "X[Key]".
	Index struct {
		Span
		X, Key Expr
	}
	// A Slice has a start, a stop and a step, each of which may be nil.
	Slice struct {
		Span
		Parts [3]Expr
	}
	// A Display lists the items of a collection. Those of a dict are pairs, or a [Star] for "**x".
	Display struct {
		Span
		Kind  Collection
		Items []Expr
	}
	// A Comprehension computes the items of a collection. The Item of a dict is a pair.
	Comprehension struct {
		Span
		Kind    Collection
		Item    Expr
		Clauses []Clause
		Scope   *Scope
	}
	// A Clause is "for Target in X", or "if X" when Target is nil.
	Clause struct{ Target, X Expr }
	// A Walrus is "Name := Value". In a pattern it is "Value as Name".
	Walrus struct {
		Span
		Name  string
		Value Expr
	}
	// A Yield may have no Value.
	Yield struct {
		Span
		Value Expr
		From  bool
	}
	// A Star is "*X".
	Star struct {
		Span
		X Expr
	}
	// A Func is a lambda, or the value that a "def" binds.
	Func struct {
		Span
		Name           string
		Params         []Param
		Rest, Keywords string // the names of "*args" and "**kwargs", if any
		Body           []Stmt
		Scope          *Scope
		Annotations    []string // the variables that its annotations read
		Yields         bool     // it is a generator function
	}
	// A Param is a named parameter. Default may be nil.
	Param struct {
		Name                      string
		Default                   Expr
		PositionOnly, KeywordOnly bool
	}
	// A Class is the value that a "class" statement binds.
	Class struct {
		Span
		Name  string
		Bases []Expr
		Body  []Stmt
		Scope *Scope
	}
)

// A Collection is what a display or a comprehension makes.
type Collection int

// The collections.
const (
	Tuple Collection = iota
	List
	Set
	Dict
	Generator
)

// The statements.
type (
	// An Assign is "Targets[0] = Targets[1] = Value". A bare annotation has no Value.
	Assign struct {
		Span
		Targets     []Expr
		Value       Expr
		ValueSpan   Span // with any parentheses around it
		Annotated   bool
		Annotations []string // the variables that the annotation reads
	}
	// An Update is "Target Op= Value".
	Update struct {
		Span
		Op            string
		Target, Value Expr
	}
	// A Define binds a [Func] or a [Class], after passing it through the decorators.
	Define struct {
		Span
		Name       string
		Value      Expr
		Decorators []Expr
	}
	// An Alias is "type Name = ...", whose value Python does not evaluate.
	Alias struct {
		Span
		Name string
	}
	// An If holds any "elif" in Else.
	If struct {
		Span
		Test       Expr
		Body, Else []Stmt
	}
	// A Loop is "for Target in X", or "while X" when Target is nil.
	Loop struct {
		Span
		Target, X  Expr
		Body, Else []Stmt
	}
	// A Jump is "break" or "continue".
	Jump struct {
		Span
		Break bool
	}
	// A Return may have no Value.
	Return struct {
		Span
		Value Expr
	}
	// A Raise with no Value raises the current exception again. Cause may be nil.
	Raise struct {
		Span
		Value, Cause Expr
	}
	// An Assert may have no Message.
	Assert struct {
		Span
		Test, Message Expr
	}
	// A Delete is "del Targets".
	Delete struct {
		Span
		Targets []Expr
	}
	// An Import binds one variable, As, to a module or to a Member of it, which may be "*".
	Import struct {
		Span
		Module, Member, As string
		Root               bool // "import a.b" binds a
	}
	// A Try has handlers, a Finally, or both.
	Try struct {
		Span
		Body, Else, Finally []Stmt
		Handlers            []Handler
	}
	// A Handler is "except Type as Name"; both are optional.
	Handler struct {
		Type Expr
		Name string
		Body []Stmt
	}
	// A With enters contexts without naming them.
	With struct {
		Span
		Contexts []Expr
		Body     []Stmt
	}
	// A Match tries its cases in order.
	Match struct {
		Span
		Subject Expr
		Cases   []Case
	}
	// A Case has an optional Guard. In its Pattern a [Name] captures, a [Binary] offers
	// alternatives, a [Display] matches a sequence, and anything else is a value to compare with.
	Case struct {
		Pattern, Guard Expr
		Body           []Stmt
	}
)
