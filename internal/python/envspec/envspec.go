// Package envspec describes a Gymnasium environment as plain data: the source of its code and the
// values of its attributes, before the first reset. It is all that the compiler needs, and names
// nothing on the machine that made it.
package envspec

import "github.com/ringfence/ringfence/sim"

// An Env is an environment, and the rules of an episode in it.
type Env struct {
	Signature sim.Signature `json:"signature"`
	Actions   []sim.Range   `json:"actions"`
	Horizon   int           `json:"horizon"`
	Truncates bool          `json:"truncates"`

	NumPy int `json:"numpy"` // its major version
	// ActionTypes holds the type of each component of an action, such as "numpy.int64".
	ActionTypes []string `json:"action_types"`
	// Objects refer to one another by their places here. The first is the environment.
	Objects []Object `json:"objects"`
}

// An Object is one Python value. One with no Type is opaque: it exists, and Text may say what it is.
type Object struct {
	// Type is the name of a type of number, or else one of the constants.
	Type  string `json:"type,omitempty"`
	Text  string `json:"text,omitempty"`
	Items []int  `json:"items,omitempty"`
	// Attributes has -1 for one that is not described.
	Attributes map[string]int `json:"attributes,omitempty"`

	Kind   string   `json:"kind,omitempty"`
	Shape  []int    `json:"shape,omitempty"`
	Names  []string `json:"names,omitempty"`
	Line   int      `json:"line,omitempty"`
	Frozen bool     `json:"frozen,omitempty"`
}

// The types of object, with the fields that each uses. A number has its digits in Text.
const (
	None      = "none"
	String    = "str"   // Text
	Bytes     = "bytes" // Text, a character to a byte
	Tuple     = "tuple" // Items
	List      = "list"
	Set       = "set"
	FrozenSet = "frozenset"
	Range     = "range"
	Slice     = "slice"
	Deque     = "deque"   // Items, and in Text the most that it holds, or -1
	Dict      = "dict"    // Items, as keys and values in turn; in Text, the factory of a defaultdict
	Array     = "array"   // Kind, Shape, the numbers in Text; Frozen if another shares its memory
	Labels    = "labels"  // an array of strings: Shape and Items
	Dtype     = "dtype"   // Kind
	Library   = "library" // a module or member of Python's or NumPy's, by its full name in Text
	Generator = "generator"
	Module    = "module" // the file in Text, and Attributes
	// Function has its source in Text, from Line on, and the class around it in Kind. Its Items are
	// its module and then each parameter's default, or -1. Its Attributes are its free variables.
	Function = "function"
	Method   = "method" // Items: the instance and the function
	// Dispatcher is a function under singledispatch, named in Text. Its Items are classes and functions in turn.
	Dispatcher = "dispatcher"
	Property   = "property" // Kind, which may also be "staticmethod" or "classmethod", and Items
	// Class has its name in Text, Attributes, and in Items the rest of its method resolution order.
	// Kind is "", "dataclass", "namedtuple", "exception", "enum" or "int enum". Names are its fields or members.
	Class    = "class"
	Instance = "instance" // Items: its class; Attributes
	Record   = "record"   // of a named tuple; Items: its class, and then its fields
	Member   = "member"   // of an enum, named in Text; Items: its class and its value
	Unbound  = "unbound"  // only in a [Form]: the attribute does not exist
	Same     = "same"     // only in a [Form]: the very object whose place is Items[0]
)

// A Place is where an environment keeps some of its state: an attribute of an object or a module,
// or the contents of a container if Attribute is empty.
type Place struct {
	Object    int    `json:"object"`
	Attribute string `json:"attribute"`
	Shape     Shape  `json:"shape"`
}

// A Shape says how a value follows from the inputs of a compiled step. One with no forms is not followed.
type Shape struct {
	Forms []Form `json:"forms"`
	// Number is the input that holds a number of any form, or -1.
	Number int  `json:"number"`
	Set    bool `json:"set"` // it is the contents of a set
}

// Unordered returns the inputs that hold the items of sets, whose order means nothing.
func (s Shape) Unordered(inSet bool) (inputs []int) {
	for _, f := range s.Forms {
		if inSet {
			inputs = append(inputs, s.Number, f.Flag)
		}
		for _, part := range f.Parts {
			inputs = append(inputs, part.Unordered(inSet || s.Set)...)
		}
	}
	return inputs
}

// A Form is one thing that a place may hold.
type Form struct {
	// Example is a constant, or gives the type of a number or a container.
	Example Object `json:"example"`
	// Flag is the input that is 1 when the place has this form, or -1 if the program need not ask.
	Flag int `json:"flag"`
	// Parts are the items of a tuple. Any other container has one, its contents: a tuple of its items,
	// or of its keys or attributes, each paired with its value, which in a set is None.
	Parts []Shape `json:"parts"`
}
