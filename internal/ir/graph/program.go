package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// A Program is one transition, as [sim.Batch] has it. Its inputs are the components of the
// observation, then of the action, then of the hidden state, and then the draws.
type Program struct {
	StateSize, ActionSize int

	Next   []*Node
	Hidden []*Node // the next hidden state, which only a world has
	Reward *Node
	Done   *Node   // a condition
	Raises []Raise // in the order of execution: the first that holds is the outcome
	// Truncated, if not nil, holds where a world cuts the episode short before its time limit.
	Truncated *Node
	// SecondReward, if not nil, is the second player's.
	SecondReward *Node
	// Legal, if not nil, says which actions are legal in the state that it steps from.
	Legal *Listing
	// Draws are the random numbers that the outcome may read, in the order of execution. They are
	// independent, and each is Unit, Normal, or Below with a constant count.
	Draws []Draw
	// Start, if not nil, is how a world draws its own starts.
	Start *Start
	// Observation, if not nil, gives each component of the observation in terms of the inputs of hidden
	// state, at every start and after every step. It has nil for a component that they do not determine.
	Observation []*Node
	// Branches are the source's own tests that depend on the input, in the order of execution.
	Branches []Branch
	// NextIsInt marks the components of Next that are a Python int on every path.
	NextIsInt []bool
	// Forgets, if it is not empty, names state that the source keeps and that the program starts afresh
	// in each transition. The program is then not the whole model, and proves nothing about it.
	Forgets string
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
	// Overflow marks an OverflowError.
	Overflow bool
}

func (r *Raise) Error() string { return fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Message) }

// A Branch ties a condition to the test that it came from.
type Branch struct {
	Cond *Node // the test alone
	Path *Node // holds when the test is executed
	Line int
}

// Of returns the program behind a model, or nil when it has none to show.
func Of(model sim.Model) *Program {
	p, _ := sim.TraitsOf(model).Graph.(*Program)
	return p
}

// Inputs returns how many inputs the program has.
func (p *Program) Inputs() int { return p.FirstDraw() + len(p.Draws) }

// FirstDraw returns the number of the input that is the first draw.
func (p *Program) FirstDraw() int { return p.StateSize + p.ActionSize + len(p.Hidden) }

// Operations implements [sim.Graph].
func (p *Program) Operations() int {
	return len(Sorted(slices.Concat(p.Next, p.Hidden, []*Node{p.Reward, p.Done}, p.Legal.Outputs())...))
}

// Outputs returns every node that the outcome of a transition depends on.
func (p *Program) Outputs() []*Node {
	outputs := slices.Concat(p.Next, p.Hidden, []*Node{p.Reward, p.Done})
	if p.Truncated != nil {
		outputs = append(outputs, p.Truncated)
	}
	for _, raise := range p.Raises {
		outputs = append(outputs, raise.When)
	}
	if p.SecondReward != nil {
		outputs = append(outputs, p.SecondReward)
	}
	return append(outputs, p.Legal.Outputs()...)
}

// Inline makes p again in b, with these nodes as its inputs, or with b's own if they are nil.
// The copy has no Branches, Start or Observation.
func (b *Builder) Inline(p *Program, inputs []*Node) *Program {
	bare := *p
	bare.Branches = nil
	return b.Substitute(&bare, func(n *Node) *Node {
		if n.Op == Input && inputs != nil {
			return inputs[int(n.Value)]
		}
		return nil
	})
}

// Calm is [Builder.Inline] with b's own inputs, and with each draw fixed at its median.
func (b *Builder) Calm(p *Program) *Program {
	inputs := make([]*Node, p.FirstDraw())
	for i := range inputs {
		inputs[i] = b.Input(i)
	}
	for _, d := range p.Draws {
		median := (d.Low + d.High) / 2
		if d.IsWhole() {
			median = math.Floor(median)
		}
		inputs = append(inputs, b.Const(median))
	}
	calm := b.Inline(p, inputs)
	calm.Draws = nil
	return calm
}

// Substitute is [Builder.Rebuild] for a program. The copy has no Start or Observation.
func (b *Builder) Substitute(p *Program, replace func(*Node) *Node) *Program {
	roots := p.Outputs()
	for _, branch := range p.Branches {
		roots = append(roots, branch.Cond, branch.Path)
	}
	for _, d := range p.Draws {
		roots = append(roots, d.When)
	}
	outputs := b.Rebuild(roots, replace)
	take := func(n int) []*Node {
		taken := outputs[:n:n]
		outputs = outputs[n:]
		return taken
	}
	inlined := *p
	inlined.Branches, inlined.Start, inlined.Observation = nil, nil, nil
	inlined.Next = take(len(p.Next))
	inlined.Hidden = take(len(p.Hidden))
	inlined.Reward = take(1)[0]
	inlined.Done = take(1)[0]
	if p.Truncated != nil {
		inlined.Truncated = take(1)[0]
	}
	inlined.Raises = slices.Clone(p.Raises)
	for i, when := range take(len(p.Raises)) {
		inlined.Raises[i].When = when
	}
	if p.SecondReward != nil {
		inlined.SecondReward = take(1)[0]
	}
	inlined.Legal = p.Legal.With(take(len(p.Legal.Outputs())))
	for _, branch := range p.Branches {
		if nodes := take(2); !nodes[0].IsConst() {
			inlined.Branches = append(inlined.Branches, Branch{nodes[0], nodes[1], branch.Line})
		}
	}
	inlined.Draws = slices.Clone(p.Draws)
	for i, when := range take(len(p.Draws)) {
		inlined.Draws[i].When = when
	}
	return &inlined
}
