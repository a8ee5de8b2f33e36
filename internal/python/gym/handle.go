package gym

import (
	"encoding/binary"
	"hash/fnv"
)

// A handle restores one state. Its snapshot is apart from its trail, so that the descendants of
// a state keep only the trail alive.
type handle struct {
	*trail
	snapshot []byte
	ended    bool // the episode terminated or was truncated here
}

// A trail is a state's history, shared with the states that branch from it.
type trail struct {
	before *trail
	last   []byte // the action that led here, or the seed of the reset
	steps  int
	root   uint64 // a hash of the seed
	hash   uint64 // of the whole history
}

func begin(seed uint64) *trail {
	t := (&trail{steps: -1}).then(binary.NativeEndian.AppendUint64(nil, seed))
	t.before, t.root = nil, t.hash
	return t
}

func (t *trail) then(last []byte) *trail {
	h := fnv.New64a()
	h.Write(binary.NativeEndian.AppendUint64(nil, t.hash))
	h.Write(last)
	sum := h.Sum64()
	return &trail{before: t, last: last, steps: t.steps + 1, root: t.root, hash: sum ^ sum>>32}
}

// bytes returns the seed, then every action in order.
func (t *trail) bytes() []byte {
	size := 0
	for at := t; at != nil; at = at.before {
		size += len(at.last)
	}
	all := make([]byte, size)
	for at := t; at != nil; at = at.before {
		size -= len(at.last)
		copy(all[size:], at.last)
	}
	return all
}

// sampled reports whether the last step is one to check by replay. A check costs a reset and the
// whole trail, so the odds fall with its length, to add about a tenth to the work. The choice
// depends on nothing but the history.
func (t *trail) sampled() bool {
	const resetSteps, share = 8, 10
	return t.hash%uint64(share*(t.steps+resetSteps)) == 0
}
