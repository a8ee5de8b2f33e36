package logs

import (
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// A Block holds true transitions as a batch, with what the log says of each lane.
type Block struct {
	*sim.Batch
	Rows []Row
}

// A Row says where a transition is from, and what the log leaves open about it.
type Row struct {
	Episode, Step int
	Line          int  // of text; or the index of a row, from 1
	NoNext        bool // it is the last of its episode, and its next state was not logged
	Undecided     bool // the log does not say whether it terminated
	Reset         bool // the next state may be a new episode's start, put there by a wrapper
}

// A packer turns rows into the lanes of blocks.
type packer struct {
	*schema
	log *Log

	lanes  int
	blocks []*Block // the last is being filled
	given  int      // blocks that the caller holds
	spare  []*Block

	packed, lastRows int // lanes, and those among them with no next state
	undecided        int // endings that may be time limits
	// shortestUndecided is the length of the shortest episode that was the longest when it ended.
	shortestUndecided int
}

func newPacker(l *Log) packer {
	lanes := min(max(1<<16/l.schema.width(), 1), 2048)
	return packer{schema: l.schema, log: l, lanes: lanes, shortestUndecided: math.MaxInt}
}

// pack adds a lane for a row and its next state, which may be nil.
func (k *packer) pack(row, after []float64, line int, in *run) error {
	if err := k.checkFinite(row, after, line); err != nil {
		return err
	}
	lane := k.packed % k.lanes
	if lane == 0 {
		k.blocks = append(k.blocks, k.newBlock())
	}
	k.packed++
	b := k.blocks[len(k.blocks)-1]
	about := Row{Episode: in.number, Step: in.steps, Line: line, NoNext: after == nil}
	in.steps++
	if about.NoNext {
		after = k.of(row, state)
		k.lastRows++
	}
	k.log.decode(b.State, lane, state, k.of(row, state))
	k.log.decode(b.Action, lane, action, k.of(row, action))
	k.log.decode(b.Next, lane, state, after)
	b.Reward[lane] = 0
	if k.has(reward) {
		b.Reward[lane] = k.of(row, reward)[0]
	}
	b.Done[lane], about.Undecided = k.terminates(row, in)
	b.Rows[lane] = about
	return nil
}

func (k *packer) checkFinite(row, after []float64, line int) error {
	infinite := func(v float64) bool { return math.IsNaN(v - v) }
	if at := slices.IndexFunc(row, infinite); at >= 0 {
		f := k.fields[slices.IndexFunc(k.fields, func(f field) bool { return at < f.offset+f.size })]
		return fmt.Errorf("%s: %.40q is missing or not finite", k.log.place(line), k.names[f.column])
	}
	if !k.has(next) && slices.ContainsFunc(after, infinite) {
		return fmt.Errorf("%s: the state after this row is not finite", k.log.place(line))
	}
	if hot := k.log.encoding.oneHot; hot != [2]bool{} {
		for r, values := range [...][]float64{state: k.of(row, state), action: k.of(row, action), next: after} {
			if of := role(r) % next; hot[of] && values != nil && !slices.Contains(values, 1) {
				return fmt.Errorf("%s: %s is one-hot in other rows, and all zero here; "+
					"give --layout plain to read it as a vector", k.log.place(line), k.label(of))
			}
		}
	}
	return nil
}

func (k *packer) ends(row []float64) bool {
	return k.flag(row, done) || k.flag(row, terminated) || k.flag(row, truncated)
}

// terminates says whether a step terminated its episode, or that the log leaves it open.
func (k *packer) terminates(row []float64, in *run) (yes, undecided bool) {
	switch {
	case k.has(terminated):
		yes = k.flag(row, terminated)
		return yes, k.layout.exclusive && (k.flag(row, truncated) || k.flag(row, done) && !yes)
	case !k.flag(row, done):
		return false, !k.has(done)
	case k.log.encoding.timeLimits:
		return true, k.flag(row, truncated)
	case k.layout.replayBuffer:
		// No episode outlasts the time limit, so one that is shorter than another has terminated.
		longest := &k.log.seen.longest
		if in.fromStart && in.steps < *longest {
			return true, false
		}
		*longest = max(*longest, in.steps)
		if in.fromStart {
			k.shortestUndecided = min(k.shortestUndecided, in.steps)
		}
	}
	k.undecided++
	return true, true
}

func (k *packer) markReset(transition int) {
	if back := (k.packed-1)/k.lanes - transition/k.lanes; back < len(k.blocks) {
		k.blocks[len(k.blocks)-1-back].Rows[transition%k.lanes].Reset = true
	}
}

func (k *packer) newBlock() *Block {
	if n := len(k.spare) - 1; n >= 0 {
		b := k.spare[n]
		k.spare = k.spare[:n]
		return b
	}
	return &Block{k.log.Signature.NewBatch(k.lanes), make([]Row, k.lanes)}
}

// take hands out blocks. Until the end the last two stay, since a later row may yet show that one
// of theirs was a reset.
func (k *packer) take(all bool) []*Block {
	k.given = max(len(k.blocks)-2, 0)
	if all && k.packed > 0 {
		k.given = len(k.blocks)
		k.blocks[k.given-1].Resize((k.packed-1)%k.lanes + 1)
	}
	return k.blocks[:k.given]
}

// recycle takes back the blocks that were handed out.
func (k *packer) recycle() {
	k.spare = append(k.spare, k.blocks[:k.given]...)
	k.blocks = slices.Delete(k.blocks, 0, k.given)
}
