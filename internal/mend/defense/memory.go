package defense

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/results"
)

// Version is that of the memory's file format.
const Version = 1

const maxFileSize = 256 << 20

// A Memory is a [results.Memory], with the methods that check and store it.
type Memory results.Memory

type (
	// A Fence stops imagined steps.
	Fence = results.Fence
	// A Patch lets them through.
	Patch = results.Patch
	// A Segment is a move between two positions.
	Segment = results.Segment
)

func segment(from, to vector) Segment { return Segment{From: from, To: to} }

// Read loads a memory from a file.
func Read(path string) (*Memory, error) {
	text, err := source.Head(path, maxFileSize+1)
	if err != nil {
		return nil, err
	}
	m := new(Memory)
	if len(text) > maxFileSize {
		err = fmt.Errorf("it is larger than the limit of %d MiB", maxFileSize>>20)
	} else if at := bytes.Index(text, []byte("null")); at >= 0 { // the decoder would take it for 0
		err = fmt.Errorf("line %d has a null", 1+bytes.Count(text[:at], []byte("\n")))
	} else if err = json.Unmarshal(text, m); err == nil || m.Version > Version {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: not a usable memory of a defense: %w", path, err)
	}
	return m, nil
}

// Save writes the memory to a file, atomically.
func (m *Memory) Save(path string) error { return source.WriteJSON(path, m) }

// clone shares the points, which are never changed.
func (m *Memory) clone() *Memory {
	c := *m
	c.Points, c.Edges = slices.Clone(m.Points), slices.Clone(m.Edges)
	c.Fences, c.Patches = slices.Clone(m.Fences), slices.Clone(m.Patches)
	c.History.Moves, c.History.Stops = slices.Clone(m.History.Moves), slices.Clone(m.History.Stops)
	return &c
}

// fits reports a memory that cannot stand in for the empty one.
func (m *Memory) fits(empty *Memory) error {
	switch err := m.check(); {
	case err != nil:
		return fmt.Errorf("the memory is not usable: %w", err)
	case m.Defense != empty.Defense:
		return fmt.Errorf("the memory belongs to the defense %s, not %s", m.Defense, empty.Defense)
	case m.StateSize != empty.StateSize || !slices.Equal(m.Position, empty.Position):
		return fmt.Errorf("the memory is for states of %d components with the position %v, not %d with %v",
			m.StateSize, m.Position, empty.StateSize, empty.Position)
	}
	return nil
}

func (m *Memory) check() error {
	fenced := m.Defense == Points || m.Defense == Nerve
	switch {
	case m.Version != Version:
		return fmt.Errorf("its version is %d, and this ringfence reads version %d", m.Version, Version)
	case !slices.Contains(Names, m.Defense):
		return source.Unknown("defense", m.Defense, Names)
	case len(m.Points) > 0 && !fenced, len(m.Patches) > 0 && fenced, len(m.Edges) > 0 && m.Defense != Nerve,
		(len(m.Fences) > 0 || m.Borrowed != nil) && m.Defense != Auto:
		return fmt.Errorf("it holds a kind of fence or patch that the defense %s does not use", m.Defense)
	case m.Defense == Auto && m.overfull():
		return errors.New("it has more fences and patches than auto keeps")
	case !(m.Radius >= 0), slices.ContainsFunc(m.Patches, func(p Patch) bool { return !(p.Radius >= 0) }):
		return errors.New("a radius is negative")
	}
	for i, f := range m.Fences {
		if !(f.Radius >= 0) || len(f.Keep) != m.StateSize || len(f.Crossings) > maxCrossings {
			return fmt.Errorf("fence %d must keep %d components, and have at most %d crossings and no negative radius",
				i, m.StateSize, maxCrossings)
		}
	}
	for _, point := range m.allPoints() {
		if len(point) != len(m.Position) || !linear.Finite(point) {
			return fmt.Errorf("the point %v is not %d finite numbers, one for each component of the position",
				point[:min(len(point), 8)], len(m.Position))
		}
	}
	return nil
}

func (m *Memory) allPoints() [][]float64 {
	points := slices.Concat(m.Points, m.History.Stops)
	for _, s := range slices.Concat(m.Edges, m.History.Moves) {
		points = append(points, s.From, s.To)
	}
	for _, f := range m.Fences {
		points = append(append(points, f.At, f.Normal), f.Crossings...)
		if f.Sent != nil {
			points = append(points, f.Sent)
		}
	}
	for _, p := range m.Patches {
		points = append(points, p.At)
	}
	if m.Borrowed != nil {
		points = append(points, m.Borrowed)
	}
	return points
}
