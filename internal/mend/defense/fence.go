package defense

import (
	"cmp"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/sim"
)

// fence puts a fence through the middle of the part of a step that was refuted, at right angles to it.
func (a *auto) fence(actual, predicted *sim.Batch) {
	from, got, to := a.position(actual.State), a.position(actual.Next), a.position(predicted.Next)
	moved, promised := linear.Distance(from, got), linear.Distance(from, to)
	fellShort := short(from, got, to)
	f := Fence{Reward: actual.Reward[0], Done: actual.Done[0]}
	if fellShort && moved > 2*promised {
		f.Sent = got
	}
	// A mover that slid along a wall shows which way the wall faces. One that was sent far away,
	// or got there and was punished, does not.
	if !fellShort || moved > promised || linear.Dot(linear.Minus(got, from), linear.Minus(to, got)) < 0 {
		got = from
	}
	refuted := linear.Minus(to, got)
	f.At, f.Normal = linear.Along(got, 0.5, refuted), linear.Unit(refuted)
	for j := range actual.Next {
		share := 0.0
		if promised := predicted.Next[j][0]; promised != 0 {
			share = min(max(actual.Next[j][0]/promised, -1), 1)
		}
		f.Keep = append(f.Keep, share)
	}
	for _, move := range a.memory.History.Moves {
		// A crossing at the very place is outweighed by the newer evidence.
		if at := crossing(&f, move); at != nil && linear.Distance(at, f.At) > linear.Distance(got, f.At) {
			trim(&f, at)
		}
	}
	a.memory.Fences, a.amended = append(a.memory.Fences, f), nil
}

// noteMove records a real move. It trims the fences that it went through, and drops those that it refutes outright.
func (a *auto) noteMove(move Segment) {
	a.memory.History.Moves = latest(a.memory.History.Moves, maxHistory/len(move.From), move)
	kept := a.memory.Fences[:0]
	for _, f := range a.memory.Fences {
		if at := crossing(&f, move); at != nil {
			a.amended = nil
			if 4*linear.Distance(at, f.At) <= linear.Distance(move.From, move.To) {
				continue
			}
			trim(&f, at)
		}
		kept = append(kept, f)
	}
	a.memory.Fences = kept
}

// crossing returns the point of the fence opposite the end of a move that it would stop, or nil.
func crossing(f *Fence, move Segment) vector {
	level := linear.Dot(f.At, f.Normal)
	if linear.Dot(move.From, f.Normal) >= level || linear.Dot(move.To, f.Normal) < level {
		return nil
	}
	at := linear.Along(move.To, level-linear.Dot(move.To, f.Normal), f.Normal)
	opened := slices.ContainsFunc(f.Crossings, func(known vector) bool { return opens(f, known, at) })
	if opened || f.Radius > 0 && linear.Distance(at, f.At) > f.Radius {
		return nil
	}
	return at
}

// opens reports whether a real crossing opens the fence at a point.
func opens(f *Fence, crossing, at vector) bool {
	return linear.SquaredDistance(at, crossing) < linear.SquaredDistance(at, f.At)
}

// trim records a crossing, and keeps the nearest of those that it does not make needless.
func trim(f *Fence, at vector) {
	all := slices.DeleteFunc(slices.Clone(f.Crossings), func(known vector) bool { return opens(f, at, known) })
	all = append(all, at)
	slices.SortStableFunc(all, func(p, q vector) int { return cmp.Compare(linear.Distance(p, f.At), linear.Distance(q, f.At)) })
	f.Crossings = all[:min(len(all), maxCrossings)]
}
