package probe

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/cells"
)

// A frontier keeps the earliest arrival at each site, to push on from. Sites are the smaller the
// nearer they are to a contact, so that any advance along a narrow way counts as new.
type frontier struct {
	*survey
	coarse  point  // the size of a site far from the contacts
	targets []pass // the widest gaps that nothing has crossed
	ways    []pass // the gaps that something has crossed
	touched []bool // by cell: it holds a contact
	horizon int32

	sites  cells.Archive[int32] // of nodes, by their time
	queues [queues][]int32
}

// The queues share the effort equally, however long each is.
const (
	anywhere  = iota
	byContact // near the contacts, to map them
	byGap     // near a target
	byWay     // near an opening, to map its sides
	halfway   // over a border, but not yet in the core beyond
	queues
)

const maxTargets = 12

func (s *search) newFrontier(v *survey) *frontier {
	a := &frontier{survey: v, touched: make([]bool, v.cells), horizon: int32(s.World.Horizon)}
	for j := range s.dim {
		a.coarse[j] = max(v.explored.high[j]-v.explored.low[j], v.side[j]) / [...]float64{1: 128, 2: 24, 3: 10}[s.dim]
	}
	crossed := make([]bool, len(v.passes)+1)
	for _, c := range v.crossings {
		crossed[c.pass+1] = true
	}
	for i, p := range v.passes {
		if !crossed[i+1] && len(a.targets) < maxTargets && (v.visited[p.between[0]] || v.visited[p.between[1]]) {
			a.targets = append(a.targets, p)
		}
	}
	a.ways = lists.Map(v.openings(s.nodes), v.gap)
	s.contacts = slices.DeleteFunc(s.contacts, func(c point) bool { return !a.touch(c) })
	for i := range s.nodes {
		if n := &s.nodes[i]; n.state >= 0 {
			from, home := &n.at, v.trails[i].home
			if n.parent >= 0 {
				from, home = &s.nodes[n.parent].at, v.trails[n.parent].home
			}
			key := a.key(from, &n.at, v.spot(v.cell(&n.at)).clearance, home)
			if a.improves(key, n.time) {
				a.admit(key, int32(i), n)
			}
		}
	}
	return a
}

// touch marks the cell of a contact, and reports whether the contact tells anything new.
func (a *frontier) touch(contact point) bool {
	cell := a.cell(&contact)
	if cell < 0 {
		return true
	}
	first := !a.touched[cell]
	a.touched[cell] = true
	return first
}

// key names the site of a move's end. It tells apart directions of travel, and the chambers that
// trajectories come from, so that a short way round does not hide a way through.
func (a *frontier) key(from, to *point, clearance float64, home int32) cells.Key {
	level := max(1, bits.Len(uint(min(clearance, 1<<20)))-1)
	size := float64(int(1) << level)
	if size*a.side[0] > a.coarse[0] && clearance > a.step {
		level = 0
	}
	key := cells.Key(home+1)<<8 | cells.Key(level)
	for j := range a.dim {
		side := size * a.side[j]
		if level == 0 {
			side = a.coarse[j]
		}
		word := math.Float64bits(math.Floor((to[j] - a.origin[j]) / side))
		if to[j] > from[j] {
			word ^= 1
		} else if to[j] < from[j] {
			word ^= 2
		}
		key = key.Mix(word)
	}
	return key
}

// improves counts a visit to a site, and reports whether it is the earliest.
func (a *frontier) improves(key cells.Key, time int32) bool {
	site := a.sites.Find(key)
	if site == nil {
		return time < a.horizon
	}
	site.Visits++
	return float64(time) < site.Cost
}

// admit makes a node that has been traced the one to push on from at its site.
func (a *frontier) admit(key cells.Key, index int32, n *node) {
	i, isNew := a.sites.Put(key, index, float64(n.time))
	if !isNew {
		return
	}
	t, local := a.trails[index], a.local(n.at)
	clearance := a.spot(a.cell(&n.at)).clearance
	near := func(p pass) bool { return p.near(local, p.clearance+a.step+2) }
	for q, belongs := range [queues]bool{
		anywhere:  clearance > a.step+2,
		byContact: clearance <= a.step+2,
		byGap:     slices.ContainsFunc(a.targets, near),
		byWay:     slices.ContainsFunc(a.ways, near),
		halfway:   t.home != astray && t.home != t.chamber,
	} {
		if belongs {
			a.queues[q] = append(a.queues[q], int32(i))
		}
	}
}

// pick returns a node to push on from: the least visited of a few from one queue.
func (a *frontier) pick(stream *random.Stream) int32 {
	queue := a.queues[stream.Below(queues)]
	for len(queue) == 0 { // every site is in one of the first two
		queue = a.queues[stream.Below(queues)]
	}
	best := &a.sites.Cells[queue[stream.Below(len(queue))]]
	for range stream.Below(8) {
		if s := &a.sites.Cells[queue[stream.Below(len(queue))]]; s.Visits < best.Visits {
			best = s
		}
	}
	best.Visits++
	return best.Best
}
