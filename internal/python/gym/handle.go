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
	since    int      // the steps from the snapshot to here
	ended    bool     // the episode terminated or was truncated here
	ahead    *outcome // of one step from here, if that is already known
}

// An outcome is a worker's answer to one step.
type outcome struct {
	record    []byte
	faults    []string
	truncated bool
	next      *handle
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

// A history is a seed and the moves since. A move is an action, and then the [worker.Key] of its noise.
// The states that branch from one share it.
type history struct {
	before *history
	last   []byte // the move that led here, or the seed of the reset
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

// appendLast appends the last n actions in order. Before the first comes the seed.
func (h *history) appendLast(body []byte, n int) []byte {
	if n == 0 {
		return body
	}
	return append(h.before.appendLast(body, n-1), h.last...)
}

// sampled reports whether so many steps from here are to be checked by replay. A check costs a reset
// and the whole history, so the odds fall with its length, to add about a tenth to the work. The
// choice depends on nothing but the history and the actions.
func (h *history) sampled(actions []byte, steps int) bool {
	const resetSteps, share = 8, 10
	return h.then(actions).hash%uint64(share*(h.steps+steps+resetSteps)) < uint64(steps)
}
