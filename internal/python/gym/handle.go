package gym

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
)

// A handle restores one state. Its snapshot is apart from its history, so that the descendants of
// a state keep only the history alive.
type handle struct {
	*history
	snapshot []byte
	ended    bool // the episode terminated or was truncated here
}

// resumable returns the handle of a state that can be stepped from.
func resumable(state any) (*handle, error) {
	h, ok := state.(*handle)
	switch {
	case !ok:
		return nil, errors.New("a simulator can only step from a state that it has been in")
	case h.ended:
		return nil, errors.New("a simulator cannot step on from the end of an episode")
	}
	return h, nil
}

// A history is a seed and the actions since. The states that branch from one share it.
type history struct {
	before *history
	last   []byte // the action that led here, or the seed of the reset
	steps  int
	root   uint64 // a hash of the seed
	hash   uint64 // of the whole history
}

func begin(seed uint64) *history {
	h := (&history{steps: -1}).then(binary.NativeEndian.AppendUint64(nil, seed))
	h.before, h.root = nil, h.hash
	return h
}

func (h *history) then(last []byte) *history {
	hasher := fnv.New64a()
	hasher.Write(binary.NativeEndian.AppendUint64(nil, h.hash))
	hasher.Write(last)
	sum := hasher.Sum64()
	return &history{before: h, last: last, steps: h.steps + 1, root: h.root, hash: sum ^ sum>>32}
}

// appendTo appends the seed, then every action in order.
func (h *history) appendTo(body []byte) []byte {
	if h == nil {
		return body
	}
	return append(h.before.appendTo(body), h.last...)
}

// sampled reports whether the last step is one to check by replay. A check costs a reset and the
// whole history, so the odds fall with its length, to add about a tenth to the work. The choice
// depends on nothing but the history.
func (h *history) sampled() bool {
	const resetSteps, share = 8, 10
	return h.hash%uint64(share*(h.steps+resetSteps)) == 0
}
