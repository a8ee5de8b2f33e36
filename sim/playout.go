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

// A Playout is random play: each move is the [Listing.Nth] that the dice choose. It stops at the end
// of the game, or where no move is legal.
type Playout struct {
	Dice Dice
	Left int // the most moves to make

	Returns [2]float64 // each player's rewards, summed from 0 in order
	Moves   int
	Failed  bool // the game crashed, and the rest means nothing
}

// A Finisher plays games out faster than by listing and stepping, and to the same results.
type Finisher interface {
	// Finish plays playouts[lane] from the state of each lane of b, and leaves b alone.
	Finish(ctx context.Context, b *Batch, playouts []Playout) error
}
