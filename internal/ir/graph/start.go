package graph

// A Start is how a world begins an episode, as a function of random draws. Input i is draw i.
// Every real start is given by some draws within their ranges, or raises.
type Start struct {
	Draws         []Draw // in the order of execution
	State, Hidden []*Node
	Raises        []Raise
}

// A Draw is one random number. Its conditions and arguments read only earlier draws.
type Draw struct {
	Law       Law
	Low, High float64 // both included
	When      *Node   // holds when the draw is made; elsewhere nothing reads it
	Count     *Node   // of a whole draw, which lies below it; for any other, the constant 0
	Stream    int     // tells apart the generators, each of which starts from the episode's seed
}

// A Law says how a draw comes from NumPy's default generator.
type Law int

// The laws. The last three give whole numbers.
const (
	Unit       Law = iota // as "random"
	Other                 // in a way that only Python can repeat
	OtherWhole            // likewise
	Below                 // as "integers"
	Masked                // as "shuffle"
)

// IsWhole reports whether the draw is a whole number.
func (d Draw) IsWhole() bool { return d.Law >= OtherWhole }
