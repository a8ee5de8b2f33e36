package sim

import (
	"context"
	"math/bits"
)

// MaxListed is the most actions that a world with legal actions may have.
const MaxListed = 1 << 14

// A Lister says which actions are legal. It is safe for concurrent use.
type Lister interface {
	// List reads the states of b, none of which has ended, and overwrites b.Legal and b.Fault.
	// It begins with [Listing.Prepare].
	List(ctx context.Context, b *Batch) error
}

// FormatAction is [Layout.Format] for an action. One that is listed stands bare, as in its list.
func (s Signature) FormatAction(action []float64) string {
	if s.Choices == 0 {
		return s.Action.Format(action)
	}
	return Literal(s.Action.Decode(action[0]))
}

// IsContest reports whether this is a game for two.
func (s *Signature) IsContest() bool { return len(s.Players) > 1 }

// SetBits is how many actions share one number of a [Listing]: few enough for exact arithmetic.
const SetBits = 52

// A Listing holds each lane's legal actions, and who chooses among them.
type Listing struct {
	// Sets has action a as bit a%SetBits of the whole number in column a/SetBits.
	Sets Columns
	// Mover is an index into [Signature.Players], or -1 for none of them. Outside a game it is 0.
	Mover []float64
	// Stray is 1 where something was listed that is no action of the world, and elsewhere 0.
	Stray []float64
}

// Prepare makes room for n lanes of sets of so many actions. It leaves their contents undefined.
func (l *Listing) Prepare(choices, n int) {
	if words := (choices + SetBits - 1) / SetBits; len(l.Sets) != words || cap(l.Mover) < n {
		*l = Listing{NewColumns(words, n), make([]float64, n), make([]float64, n)}
	}
	l.Sets.Resize(n)
	l.Mover, l.Stray = l.Mover[:n], l.Stray[:n]
}

// Set makes these the legal actions of a lane.
func (l *Listing) Set(lane, mover int, actions ...int) {
	l.Mover[lane], l.Stray[lane] = float64(mover), 0
	for _, column := range l.Sets {
		column[lane] = 0
	}
	for _, a := range actions {
		if !l.Has(lane, a) {
			l.Sets[a/SetBits][lane] += float64(int64(1) << (a % SetBits))
		}
	}
}

func word(column []float64, lane int) uint64 { return uint64(int64(column[lane])) }

// Has reports whether an action is legal in a lane.
func (l *Listing) Has(lane, action int) bool {
	return action >= 0 && action/SetBits < len(l.Sets) && word(l.Sets[action/SetBits], lane)>>(action%SetBits)&1 != 0
}

// Count returns how many actions are legal in a lane.
func (l *Listing) Count(lane int) (n int) {
	for _, column := range l.Sets {
		n += bits.OnesCount64(word(column, lane))
	}
	return n
}

// Nth returns the legal action that has k others below it, or -1 if there is none.
func (l *Listing) Nth(lane, k int) int {
	for i, column := range l.Sets {
		set := word(column, lane)
		if n := bits.OnesCount64(set); k >= n {
			k -= n
			continue
		}
		for range k {
			set &= set - 1
		}
		return i*SetBits + bits.TrailingZeros64(set)
	}
	return -1
}

// Actions returns the legal actions of a lane, in order.
func (l *Listing) Actions(lane int) (actions []int) {
	for i, column := range l.Sets {
		for set := word(column, lane); set != 0; set &= set - 1 {
			actions = append(actions, i*SetBits+bits.TrailingZeros64(set))
		}
	}
	return actions
}

// Agrees reports whether two listings say the same of a lane.
func (l *Listing) Agrees(other *Listing, lane int) bool {
	for i, column := range l.Sets {
		if column[lane] != other.Sets[i][lane] {
			return false
		}
	}
	return l.Mover[lane] == other.Mover[lane] && l.Stray[lane] == other.Stray[lane]
}
