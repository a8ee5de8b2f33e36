package graph

import "fmt"

// A Program is one transition of a model. Its inputs are the state's components, then the action's.
type Program struct {
	StateSize, ActionSize int

	Next   []*Node
	Reward *Node
	Done   *Node   // a condition
	Raises []Raise // in the order of execution: the first that holds is the outcome
	// Branches are the source's own tests that depend on the input, in the order of execution.
	Branches []Branch
	// NextIsInt marks the components of Next that are a Python int on every path.
	NextIsInt []bool
}

// A Raise is a way for a transition to fail. As an error, it is the fault of that transition.
type Raise struct {
	When    *Node // a condition, which includes having got this far in the source
	File    string
	Line    int
	Message string // such as "ZeroDivisionError: float division by zero"
	// Escape marks a place where Python goes on and the graph cannot follow, such as an integer
	// past 2^53. It says nothing about the model: that transition has to be run in CPython.
	Escape bool
}

func (r *Raise) Error() string { return fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Message) }

// A Branch ties a condition to the test that it came from.
type Branch struct {
	Cond *Node // the test alone
	Path *Node // holds when the test is executed
	Line int
}

// Of returns the program behind a model, or nil when it has none to show.
func Of(model any) *Program {
	if compiled, ok := model.(interface{ Program() *Program }); ok {
		return compiled.Program()
	}
	return nil
}
