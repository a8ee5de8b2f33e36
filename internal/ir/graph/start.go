package graph

import "slices"

// A Start is how a world begins an episode, as a function of random draws. Input i is draw i.
// Every real start is given by some draws within their ranges, or raises.
type Start struct {
	Draws         []Draw // in the order of execution
	State, Hidden []*Node
	Raises        []Raise
}

// Outputs returns the observation, the hidden state, and the condition of each raise.
func (s *Start) Outputs() []*Node {
	outputs := slices.Concat(s.State, s.Hidden)
	for _, raise := range s.Raises {
		outputs = append(outputs, raise.When)
	}
	return outputs
}

// Over returns a copy in a builder of its own, in which these nodes have become the inputs.
func (s *Start) Over(inputs []*Node) *Start {
	var b Builder
	roots, index := s.Outputs(), map[*Node]int{}
	for i, d := range s.Draws {
		roots, index[inputs[i]] = append(roots, d.When, d.Count), i
	}
	nodes := b.Rebuild(roots, func(n *Node) *Node {
		if i, ok := index[n]; ok {
			return b.Input(i)
		}
		return nil
	})
	size := len(s.State) + len(s.Hidden)
	over := &Start{slices.Clone(s.Draws), nodes[:len(s.State)], nodes[len(s.State):size], slices.Clone(s.Raises)}
	for i := range over.Raises {
		over.Raises[i].When = nodes[size+i]
	}
	nodes = nodes[size+len(s.Raises):]
	for i := range over.Draws {
		over.Draws[i].When, over.Draws[i].Count = nodes[2*i], nodes[2*i+1]
	}
	return over
}

// A Draw is one random number. Its conditions and arguments read only earlier draws.
type Draw struct {
	Law       Law
	Low, High float64 // both included
	When      *Node   // holds when the draw is made; elsewhere nothing reads it
	Count     *Node   // in a start: of a whole draw, which lies below it; for any other, the constant 0
	Line      int
	Stream    int // in a start: tells apart the generators, each of which starts from the episode's seed
}

// A Law says how a draw comes from NumPy's default generator.
type Law int

// The laws. The last three give whole numbers.
const (
	Unit       Law = iota // as "random"
	Normal                // as "standard_normal", whose range is a formality; only a step has it
	Other                 // in a way that only Python can repeat
	OtherWhole            // likewise
	Below                 // as "integers"
	Masked                // as "shuffle"
)

// IsWhole reports whether the draw is a whole number.
func (d Draw) IsWhole() bool { return d.Law >= OtherWhole }
