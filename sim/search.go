package sim

import "context"

// Dice choose the moves of a playout. They are drand48, which Python can roll as cheaply as Go can.
type Dice uint64

const diceBits = 48

// DiceOf returns the dice of a key.
func DiceOf(key Noise) Dice { return Dice(key.Bits(0) >> (64 - diceBits)) }

// Below returns a number from 0 to n-1, for n up to [MaxListed].
func (d *Dice) Below(n int) int {
	*d = (*d*0x5DEECE66D + 11) % (1 << diceBits)
	return int(*d * Dice(n) >> diceBits)
}

// A Search is one decision of tree search in a game.
type Search struct {
	Depth int    // the most moves from the root
	Dice  []Dice // by simulation

	Action int  // the most visited, or -1 where none is legal
	Moves  int  // that were simulated
	Failed bool // the game crashed, and the rest means nothing
}

// A Searcher is a game in another process, which runs a whole search there, since a question for each
// move would cost more than the move. It gives the results of the planner mcts.
type Searcher interface {
	// Search searches from a state. Its urges are sqrt(ln N), by N.
	Search(ctx context.Context, from State, urges []float64, s *Search) error
}
