package probe

import (
	"math"
	"slices"
)

// A survey is the layout of the contacts so far, with the trajectories traced through it.
type survey struct {
	layout
	explored  box
	trails    []trail // by node
	visited   []bool  // by chamber
	crossings []crossing
}

// A trail is what matters of the way to a node.
type trail struct {
	chamber int32
	// home is the chamber in whose core it last was, or astray if a contact has moved it since.
	// That keeps a region that merely slows the mover from passing for an opening.
	home    int32
	entered int32 // the node at which it came into its chamber
	away    int32 // the steps since it was in that core
}

const astray = -1

// A crossing is a trajectory from the core of one chamber to that of another.
type crossing struct {
	between [2]int32
	at      point // on the border
	node    int32 // where it ends
	steps   int32 // from core to core
	pass    int   // the gap that it took, or −1 if there is none to be seen
}

func (s *search) survey() *survey {
	v := &survey{}
	for i := range s.nodes {
		v.explored.add(s.nodes[i].at)
	}
	moves := s.someMoves()
	unit := units(moves)
	v.grid = newGrid(s.dim, s.contactBox(v.explored, unit), unit, cellsAcross(s.dim, s.spent))
	v.squares = slices.Repeat([]int32{far}, v.cells)
	for _, c := range s.contacts {
		if cell := v.cell(&c); cell >= 0 {
			v.squares[cell] = 0
		}
	}
	v.step = v.long(moves)
	v.spread(v.squares)
	started := make([]bool, v.cells)
	for _, n := range s.nodes[:starts] {
		if cell := v.cell(&n.at); cell >= 0 {
			started[cell] = true
		}
	}
	v.divide(started)
	v.visited, v.trails = make([]bool, len(v.chambers)), make([]trail, 0, len(s.nodes))
	for range s.nodes {
		v.trace(s.nodes)
	}
	return v
}

// units returns the mean move along each axis. Axes whose moves are alike are taken to share a unit.
func units(moves [][2]point) (unit point) {
	for _, m := range moves {
		for j := range unit {
			unit[j] += math.Abs(m[1][j]-m[0][j]) / float64(len(moves))
		}
	}
	longest := slices.Max(unit[:])
	for j := range unit {
		if longest == 0 {
			unit[j] = 1
		} else if unit[j] == 0 || unit[j] > longest/4 {
			unit[j] = longest
		}
	}
	return unit
}

// long returns the length that nineteen in twenty of some moves stay within.
func (g *grid) long(moves [][2]point) float64 {
	lengths := []float64{0}
	for _, m := range moves {
		lengths = append(lengths, g.local(m[0]).distance(g.local(m[1])))
	}
	slices.Sort(lengths)
	return lengths[len(lengths)*19/20]
}

// someMoves returns a few thousand of the tree's moves, evenly spaced.
func (s *search) someMoves() (moves [][2]point) {
	for i := starts; i < len(s.nodes); i += 1 + len(s.nodes)/4096 {
		moves = append(moves, [2]point{s.nodes[s.nodes[i].parent].at, s.nodes[i].at})
	}
	return moves
}

// contactBox bounds the contacts, but for wild predictions, which would make the grid useless.
func (s *search) contactBox(explored box, unit point) (b box) {
	for _, c := range s.contacts {
		tame := true
		for j := range s.dim {
			room := explored.high[j] - explored.low[j] + float64(4*unit[j])
			tame = tame && c[j] >= explored.low[j]-room && c[j] <= explored.high[j]+room
		}
		if tame {
			b.add(c)
		}
	}
	return b
}

// follow extends a trail by a move to a spot. If that completes a crossing, left is the chamber
// that it came from, and otherwise astray.
func (v *survey) follow(t trail, to spot, pushed bool) (next trail, left int32) {
	t.chamber, t.away, left = to.chamber, t.away+1, astray
	enough := v.chambers[to.chamber].core()
	moving := t.home != astray && t.home != to.chamber
	if moving {
		enough = min(enough, v.chambers[t.home].clear())
	}
	if pushed {
		t.home = astray
	} else if to.clearance >= enough {
		if moving {
			left = t.home
		}
		t.home, t.away = to.chamber, 0
	}
	return t, left
}

// trace follows the first node that has no trail yet.
func (v *survey) trace(nodes []node) {
	i := int32(len(v.trails))
	n := &nodes[i]
	to := v.spot(v.cell(&n.at))
	before := trail{chamber: to.chamber, home: astray, away: -1}
	if n.parent >= 0 {
		before = v.trails[n.parent]
	} else if to.clearance >= 2 { // a start need not be in a core
		before.home = to.chamber
	}
	t, left := v.follow(before, to, n.pushed)
	if t.chamber != before.chamber {
		t.entered = i
	}
	v.trails = append(v.trails, t)
	if t.home != astray {
		v.visited[t.home] = true
	}
	if left != astray {
		entry := &nodes[t.entered]
		at := v.border(nodes[entry.parent].at, entry.at, t.chamber)
		between := [2]int32{min(left, t.home), max(left, t.home)}
		v.crossings = append(v.crossings, crossing{between, at, i, before.away + 1, v.passAt(at, t.home)})
	}
}

// border returns the local point at which a move comes into a chamber.
func (v *survey) border(from, to point, chamber int32) point {
	for range 16 {
		if middle := from.towards(to, 0.5); v.spot(v.cell(&middle)).chamber == chamber {
			to = middle
		} else {
			from = middle
		}
	}
	return v.local(to)
}

// narrowest is the clearance below which a pass is no more than the grain of the grid.
const narrowest = 1.5

// passAt returns the widest pass whose gap takes in a point of a chamber's border, or −1.
func (v *survey) passAt(at point, chamber int32) int {
	return slices.IndexFunc(v.passes, func(p pass) bool {
		return p.clearance >= narrowest && slices.Contains(p.between[:], chamber) && p.near(at, 2*p.clearance+float64(v.step/2))
	})
}
