package logs

import (
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/sim"
)

// A block holds true transitions as a batch, with what the log says of each lane.
type block struct {
	*sim.Batch
	notes []note
}

type note struct {
	gate.Place // the line of an NPZ row is its index, from 1
	// undecided means that the row is done at a time limit, which leaves open whether it terminated.
	undecided bool
	// reset means that the next state may be a new episode's start, put there by a wrapper.
	reset bool
}

// A run counts the steps of an episode. Episodes are numbered from 0, in order of appearance.
type run struct {
	number, steps int
	// jumbled means that its rows came out of order. One that came in order to its end is
	// complete, so its name is free: logs that were joined often use the same names.
	jumbled, complete bool
}

// A linker strings rows into episodes, and packs them into blocks.
type linker struct {
	*schema
	log      *Log
	stride   int // rows between two steps of one environment
	rows     int
	episodes int
	threads  recent[*thread] // by environment
	ids      recent[*run]    // by the name of the episode
	finished bool

	lanes  int
	blocks []*block // the last is being filled
	given  int      // blocks that the caller holds
	spare  []*block
	packed int
}

// A thread is the latest row of one environment.
type thread struct {
	row     []float64
	line    int
	episode *run
	packed  int // the number of its transition
}

func newLinker(l *Log) *linker {
	k := &linker{schema: l.schema, log: l, stride: 1, lanes: min(max(1<<16/l.schema.width(), 1), 2048)}
	if k.has(next) && !k.has(env) && len(l.pages) > 0 {
		k.stride = k.findStride(l.pages[0].values)
	}
	return k
}

// findStride counts the environments of a vector environment, whose rows come in turn: it is the
// distance at which states follow next states.
func (k *linker) findStride(values []float64) int {
	const mostEnvironments, sampled = 1024, 256
	width, best, bestLinks := k.width(), 1, 0
	rows := len(values) / width
	for stride := 1; stride <= min(rows/2, mostEnvironments); stride++ {
		links, pairs := 0, min(rows-stride, sampled)
		for i := range pairs {
			if slices.Equal(k.of(values[i*width:], next), k.of(values[(i+stride)*width:], state)) {
				links++
			}
		}
		if links > bestLinks && 2*links > pairs {
			best, bestLinks = stride, links
		}
	}
	return best
}

// link takes a round of pages, or none at the end, and returns the blocks that are complete.
func (k *linker) link(pages []page) ([]*block, error) {
	k.spare = append(k.spare, k.blocks[:k.given]...)
	k.blocks = slices.Delete(k.blocks, 0, k.given)
	for _, p := range pages {
		for i, line := range p.lines {
			if err := k.add(p.values[i*k.width():(i+1)*k.width()], line); err != nil {
				return nil, err
			}
		}
	}
	// The last two stay, since a later row may yet show that one of theirs was a reset.
	k.given = max(len(k.blocks)-2, 0)
	if k.finished = len(pages) == 0; k.finished {
		if k.packed == 0 {
			return nil, noTransitions(k.log.path)
		}
		k.given = len(k.blocks)
		k.blocks[k.given-1].Resize((k.packed-1)%k.lanes + 1)
	}
	return k.blocks[:k.given], nil
}

func (k *linker) add(row []float64, line int) error {
	key := [2]float64{float64(k.rows % k.stride)}
	if k.rows++; k.has(env) {
		key[0] = k.of(row, env)[0]
	}
	if k.has(episode) && !k.has(next) { // episodes may be interleaved in any way
		key[1] = k.of(row, episode)[0]
	}
	last, known := k.threads.get(key)
	if !known {
		last = &thread{row: make([]float64, len(row))}
		k.threads.put(key, last)
	}
	over := known && (k.ends(last.row) || k.flag(row, first))
	var err error
	if k.has(next) {
		err = k.addTransition(row, line, last, known && k.close(k.of(last.row, next), k.of(row, state)), over)
	} else {
		err = k.addState(row, last, known && !over && !math.IsNaN(k.of(last.row, action)[0]))
	}
	last.line = line
	copy(last.row, row)
	return err
}

// addTransition packs a row that has its own next state. It is chained if it starts where the
// last row arrived, and over says that a flag ended the episode between them.
func (k *linker) addTransition(row []float64, line int, last *thread, chained, over bool) error {
	in := k.episodeOf(row, last, chained, over)
	in.jumbled = in.jumbled || in.steps > 0 && !chained
	in.complete = !in.jumbled && in.steps > 0 && k.ends(row)
	if err := k.pack(row, k.of(row, next), line, in); err != nil {
		return err
	}
	// A wrapper that resets at once logs the new start as the last next state. One that resets a
	// step later logs a row without reward, from the last state to the new start.
	if chained && (over || in != last.episode) {
		k.markReset(last.packed)
	}
	if chained && over && !k.flag(row, reward) {
		k.markReset(k.packed - 1)
	}
	last.episode, last.packed = in, k.packed-1
	return nil
}

// addState completes the last row with this row's state, if the episode continues.
func (k *linker) addState(row []float64, last *thread, continues bool) error {
	if !continues {
		last.episode = nil // an episode counts once it has a transition
		return nil
	}
	if last.episode == nil {
		last.episode = k.newEpisode()
	}
	return k.pack(last.row, k.of(row, state), last.line, last.episode)
}

func (k *linker) ends(row []float64) bool {
	return k.flag(row, done) || k.flag(row, terminated) || k.flag(row, truncated)
}

// close reports whether two states are the same but for rounding, as by a spreadsheet.
func (k *linker) close(a, b []float64) bool {
	for j := range a {
		if a[j] != b[j] && !k.log.Tolerance.Accepts(j, a[j], b[j]) {
			return false
		}
	}
	return true
}

func (k *linker) episodeOf(row []float64, last *thread, chained, over bool) *run {
	if !k.has(episode) && chained && !over {
		return last.episode
	} else if !k.has(episode) {
		return k.newEpisode()
	}
	id := [2]float64{k.of(row, episode)[0]}
	if k.has(env) {
		id[1] = k.of(row, env)[0]
	}
	in, known := k.ids.get(id)
	if !known || in.complete && (!chained || in != last.episode) {
		in = k.newEpisode()
		k.ids.put(id, in)
	}
	return in
}

func (k *linker) newEpisode() *run {
	k.episodes++
	return &run{number: k.episodes - 1}
}

func (k *linker) markReset(transition int) {
	if back := (k.packed-1)/k.lanes - transition/k.lanes; back < len(k.blocks) {
		k.blocks[len(k.blocks)-1-back].notes[transition%k.lanes].reset = true
	}
}

func (k *linker) pack(row, after []float64, line int, in *run) error {
	for r, values := range [...][]float64{state: k.of(row, state), action: k.of(row, action), next: after, reward: k.of(row, reward)} {
		for _, v := range values {
			if math.IsNaN(v - v) {
				if role(r) == next && !k.has(next) {
					return fmt.Errorf("%s: the state after this row is not finite", k.log.place(line))
				}
				return fmt.Errorf("%s: %s is missing or not finite", k.log.place(line), k.label(role(r)))
			}
		}
	}
	lane := k.packed % k.lanes
	if k.packed++; lane == 0 {
		k.blocks = append(k.blocks, k.newBlock())
	}
	b := k.blocks[len(k.blocks)-1]
	b.State.SetRow(lane, k.of(row, state))
	b.Action.SetRow(lane, k.of(row, action))
	b.Next.SetRow(lane, after)
	if k.has(reward) {
		b.Reward[lane] = k.of(row, reward)[0]
	}
	b.Done[lane] = k.flag(row, terminated) || !k.has(terminated) && k.flag(row, done)
	b.notes[lane] = note{
		Place:     gate.Place{Episode: in.number, Step: in.steps, Line: line},
		undecided: !k.has(terminated) && k.flag(row, done) && k.flag(row, truncated),
	}
	in.steps++
	return nil
}

func (k *linker) newBlock() *block {
	if n := len(k.spare) - 1; n >= 0 {
		b := k.spare[n]
		k.spare = k.spare[:n]
		return b
	}
	return &block{k.log.Signature.NewBatch(k.lanes), make([]note, k.lanes)}
}

// A recent is a map that forgets what has not been used for the last 65,536 keys or more.
type recent[V any] struct {
	young, old map[[2]float64]V
	key        [2]float64 // the latest, with its value
	value      V
}

func (m *recent[V]) get(key [2]float64) (V, bool) {
	if key == m.key && m.young != nil {
		return m.value, true
	}
	value, ok := m.young[key]
	if ok {
		m.key, m.value = key, value
	} else if value, ok = m.old[key]; ok {
		m.put(key, value)
	}
	return value, ok
}

func (m *recent[V]) put(key [2]float64, value V) {
	if m.young == nil || len(m.young) == 1<<16 {
		m.old, m.young = m.young, map[[2]float64]V{}
	}
	m.young[key], m.key, m.value = value, key, value
}
