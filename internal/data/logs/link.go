package logs

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A run counts the steps of an episode. Episodes are numbered from 0, in order of appearance.
type run struct {
	number, steps int
	fromStart     bool // its first step is in the log, so its length is known
	// shuffled means that its rows came out of order. One that came in order to its end is
	// complete, so its name is free: logs that were joined often use the same names.
	shuffled, complete bool
}

// A thread is the latest row of one environment or, in a log without next states, of one episode.
type thread struct {
	row       []float64
	line, seq int // its place in the file, and among the rows
	episode   *run
	packed    int  // the number of its transition
	pending   bool // it waits for its next state
	afterEnd  bool // it follows the end of an episode, or begins a log that starts with one
}

// A linker strings rows into episodes.
type linker struct {
	packer
	stride   int // rows between two steps of one environment
	rows     int
	episodes int
	threads  recent[*thread]
	ids      recent[*run] // by the name of the episode
	finished bool
	counts   bool // the step column goes up by 1

	// Signs that the log means something else; see [Log.checkWhole] and [Log.Excuse].
	inFirstRow, inFinalRow [reward + 1]bool // whether a role is ever nonzero there
	breaks                 int              // rows whose step is out of turn
	blankRows              int              // at the end
}

func newLinker(l *Log) *linker {
	k := &linker{packer: newPacker(l), stride: 1}
	if k.layout.replayBuffer && l.traits.envs > 0 {
		k.stride = l.traits.envs
	} else if k.has(next) && !k.has(env) && len(l.pages) > 0 {
		k.stride = k.findStride(l.pages[0].values)
	}
	return k
}

// findStride counts the environments of a vector environment, whose rows come in turn: it is the
// distance at which states follow next states.
func (k *linker) findStride(values []float64) int {
	const mostEnvironments, sampled = 1024, 256
	width := k.width()
	rows := len(values) / width
	best, bestLinks := 1, 0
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
func (k *linker) link(pages []page) ([]*Block, error) {
	k.recycle()
	width := k.width()
	for _, p := range pages {
		starts := p.starts
		for i, line := range p.lines {
			fresh := false
			for len(starts) > 0 && starts[0] == i {
				fresh, starts = true, starts[1:]
			}
			if err := k.add(p.values[i*width:(i+1)*width], line, fresh); err != nil {
				return nil, err
			}
		}
	}
	k.finished = len(pages) == 0
	for half := 0; k.finished && half < 2; half++ {
		if err := k.closeThreads(k.threads.age(true)); err != nil {
			return nil, err
		}
	}
	return k.take(k.finished), nil
}

// add takes a row. A fresh one begins a list of steps, or a file.
func (k *linker) add(row []float64, line int, fresh bool) error {
	key := [2]float64{float64(k.rows % k.stride)}
	k.rows++
	if k.has(valid) && k.of(row, valid)[0] == 0 {
		return nil
	}
	k.blankRows++
	if slices.ContainsFunc(row, nonzero) {
		k.blankRows = 0
	}
	if k.has(env) {
		key[0] = k.of(row, env)[0]
	}
	if k.has(episode) && !k.has(next) { // episodes may be interleaved in any way
		key[1] = k.of(row, episode)[0]
	}
	if math.IsNaN(key[0] + key[1]) {
		key = k.threads.key // a final observation, which follows its episode
	}
	last, known := k.threads.get(key)
	if !known {
		if err := k.closeThreads(k.threads.age(false)); err != nil {
			return err
		}
		last = &thread{row: make([]float64, len(row)), afterEnd: k.log.traits.fromStart}
		k.threads.put(key, last)
	}
	var err error
	if k.has(next) {
		err = k.addTransition(row, line, last, known)
	} else {
		err = k.addState(row, last, fresh && !k.has(episode))
	}
	last.line, last.seq = line, k.rows
	copy(last.row, row)
	return err
}

// addTransition packs a row that has its own next state.
func (k *linker) addTransition(row []float64, line int, last *thread, known bool) error {
	chained := known && k.same(k.of(last.row, next), k.of(row, state))
	over := known && (k.ends(last.row) || k.flag(row, first))
	if known {
		last.afterEnd = over
	}
	in := k.episodeOf(row, last, chained, over)
	in.shuffled = in.shuffled || in.steps > 0 && !chained
	in.complete = !in.shuffled && in.steps > 0 && k.ends(row)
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
func (k *linker) addState(row []float64, last *thread, fresh bool) error {
	final := !slices.Contains(k.layout.arrival, action) && math.IsNaN(k.of(row, action)[0]) ||
		k.layout.finalRow && k.ends(row)
	continues := last.pending && !fresh && !k.flag(row, first) && (final || !k.ends(last.row)) && k.inTurn(last.row, row)
	if !continues {
		k.noteFilled(&k.inFirstRow, row)
		err := k.closeThread(last)
		if last.seq > 0 {
			last.afterEnd = k.ends(last.row)
		}
		last.episode, last.pending = nil, !final
		return err
	}
	for _, r := range k.layout.arrival {
		copy(k.of(last.row, r), k.of(row, r))
	}
	if final {
		k.noteFilled(&k.inFinalRow, row)
		for _, r := range []role{done, terminated, truncated} {
			if k.flag(row, r) {
				k.of(last.row, r)[0] = 1
			}
		}
	}
	last.pending = !final
	return k.packThread(last, k.of(row, state))
}

func (k *linker) noteFilled(filled *[reward + 1]bool, row []float64) {
	for _, r := range []role{action, reward} {
		filled[r] = filled[r] || slices.ContainsFunc(k.of(row, r), nonzero)
	}
}

// inTurn reports whether the step column lets one row follow another.
func (k *linker) inTurn(before, row []float64) bool {
	if !k.has(step) {
		return true
	}
	rise := k.of(row, step)[0] - k.of(before, step)[0]
	k.counts = k.counts || rise == 1 && !hasFraction(k.of(row, step))
	if rise < 0 || k.counts && nonzero(rise-1) {
		k.breaks++
		return false
	}
	return true
}

// closeThread packs a row whose next state never came, for the sake of its reward and its ending.
func (k *linker) closeThread(t *thread) error {
	if !t.pending {
		return nil
	}
	if k.layout.finalRow {
		k.noteFilled(&k.inFinalRow, t.row)
		return nil
	}
	// A final observation is often padded with zeros, which are no step.
	padded := !k.ends(t.row) && !k.flag(t.row, reward) && !slices.ContainsFunc(k.of(t.row, action), nonzero)
	if padded || !k.has(reward) && !k.has(done) && !k.has(terminated) {
		return nil
	}
	return k.packThread(t, nil)
}

func (k *linker) closeThreads(threads map[[2]float64]*thread) error {
	if len(threads) == 0 || k.has(next) {
		return nil
	}
	for _, t := range slices.SortedFunc(maps.Values(threads), func(a, b *thread) int { return cmp.Compare(a.seq, b.seq) }) {
		if err := k.closeThread(t); err != nil {
			return err
		}
	}
	return nil
}

func (k *linker) packThread(t *thread, after []float64) error {
	if t.episode == nil { // an episode counts once it has a step
		t.episode = k.newEpisode(t)
	}
	return k.pack(t.row, after, t.line, t.episode)
}

// same reports whether two states are equal but for rounding, as by a spreadsheet.
func (k *linker) same(a, b []float64) bool {
	for j := range a {
		if a[j] != b[j] && !k.log.Tolerance.Accepts(j, a[j], b[j]) {
			return false
		}
	}
	return true
}

// episodeOf places a row that has a next state. It is chained if it starts where the last row
// arrived, and over says that a flag ended the episode between them.
func (k *linker) episodeOf(row []float64, last *thread, chained, over bool) *run {
	if !k.has(episode) {
		if chained && !over {
			return last.episode
		}
		return k.newEpisode(last)
	}
	id := [2]float64{k.of(row, episode)[0]}
	if k.has(env) {
		id[1] = k.of(row, env)[0]
	}
	in, known := k.ids.get(id)
	if !known || in.complete && (!chained || in != last.episode) {
		in = k.newEpisode(last)
		k.ids.age(false)
		k.ids.put(id, in)
	}
	return in
}

func (k *linker) newEpisode(t *thread) *run {
	k.episodes++
	return &run{number: k.episodes - 1, fromStart: t.afterEnd}
}
