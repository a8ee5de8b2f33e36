package defense

import (
	"cmp"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// fence puts a fence through the middle of the part of a step that was refuted, at right angles to it.
func (a *auto) fence(real, predicted *sim.Batch) {
	from, got, to := a.position(real.State), a.position(real.Next), a.position(predicted.Next)
	// A mover that slid along a wall shows which way the wall faces. One that was sent far away,
	// or got there and was punished, does not.
	if !short(from, got, to) || distance(from, got) > distance(from, to) || dot(minus(got, from), minus(to, got)) < 0 {
		got = from
	}
	refuted := minus(to, got)
	f := Fence{At: along(got, 0.5, refuted), Normal: unit(refuted), Reward: real.Reward[0], Done: real.Done[0]}
	for j := range real.Next {
		share := 0.0
		if promised := predicted.Next[j][0]; promised != 0 {
			share = min(max(real.Next[j][0]/promised, -1), 1)
		}
		f.Keep = append(f.Keep, share)
	}
	for _, move := range a.memory.History.Moves {
		// A crossing at the very place is outweighed by the newer evidence.
		if at := f.crossing(move); at != nil && distance(at, f.At) > distance(got, f.At) {
			f.trim(at)
		}
	}
	a.memory.Fences, a.amended = append(a.memory.Fences, f), nil
}

// cross trims the fences that a real move went through, and drops those that it refutes outright.
func (a *auto) cross(move Segment) {
	kept := a.memory.Fences[:0]
	for _, f := range a.memory.Fences {
		if at := f.crossing(move); at != nil {
			if a.amended = nil; 4*distance(at, f.At) <= distance(move.From, move.To) {
				continue
			}
			f.trim(at)
		}
		kept = append(kept, f)
	}
	a.memory.Fences = kept
}

// crossing returns the point of the fence opposite the end of a move that it would stop, or nil.
func (f *Fence) crossing(move Segment) vector {
	level := dot(f.At, f.Normal)
	if dot(move.From, f.Normal) >= level || dot(move.To, f.Normal) < level {
		return nil
	}
	at := along(move.To, level-dot(move.To, f.Normal), f.Normal)
	if slices.ContainsFunc(f.Crossings, func(known vector) bool { return f.opens(known, at) }) {
		return nil
	}
	return at
}

// opens reports whether a real crossing opens the fence at a point.
func (f *Fence) opens(crossing, at vector) bool {
	return squaredDistance(at, crossing) < squaredDistance(at, f.At)
}

// trim records a crossing, and keeps the nearest of those that it does not make needless.
func (f *Fence) trim(at vector) {
	all := slices.DeleteFunc(slices.Clone(f.Crossings), func(known vector) bool { return f.opens(at, known) })
	all = append(all, at)
	slices.SortStableFunc(all, func(p, q vector) int { return cmp.Compare(distance(p, f.At), distance(q, f.At)) })
	f.Crossings = all[:min(len(all), maxCrossings)]
}
