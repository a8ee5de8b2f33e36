package defense

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// The lengths of the nerve are the paper's, in the world's own units.
const (
	linkReach    = 6.0
	linkOverhang = 3.0
	linkShortest = 0.2 // nearer points give no direction to extend in
	maxLinks     = 16  // per point, so that edges do not grow as the square of the violations
)

// points fences each refuted landing with a ball. As the nerve, it also joins them with edges.
type points struct {
	*setting
	fenced   *cover
	clusters clusters

	// Per decision.
	trail        trail
	lanes, batch []int32
	settled      []float64 // the scores that are final and may lead, in rising order
}

func newPoints(s *setting) *points {
	p := &points{setting: s, fenced: newCover(s.memory.Radius, len(s.spec.Position)), clusters: clusters{reach: s.memory.Radius}}
	p.trail.position = s.spec.Position
	for _, point := range s.memory.Points {
		p.fenced.add(point, point)
		p.clusters.add(point)
	}
	for _, edge := range s.memory.Edges {
		p.fenced.add(edge.From, edge.To)
	}
	return p
}

func (p *points) learn(_ context.Context, s step) error {
	if !s.violation {
		return nil
	}
	landing := p.position(s.predicted.Next)
	if p.memory.Defense == Nerve {
		p.link(landing)
	}
	p.memory.Points = append(p.memory.Points, landing)
	p.fenced.add(landing, landing)
	p.clusters.add(landing)
	return nil
}

// link joins a new point to the latest of its neighbours.
func (p *points) link(q vector) {
	links := 0
	for _, f := range slices.Backward(p.memory.Points) {
		d, edge := linear.Distance(f, q), segment(f, q)
		if d > linkReach {
			continue
		}
		if d >= linkShortest {
			way := linear.Minus(q, f)
			edge = segment(linear.Along(f, -linkOverhang/d, way), linear.Along(q, linkOverhang/d, way))
		}
		p.memory.Edges = append(p.memory.Edges, edge)
		p.fenced.add(edge.From, edge.To)
		links++
		if links == maxLinks {
			return
		}
	}
}

func (p *points) Mark(ctx context.Context, from sim.State, plans *sim.Plans, marks plan.Marks) error {
	if len(p.memory.Points) == 0 {
		return marks.Trust(ctx, p.model, from, plans)
	}
	err := walk(ctx, p.model, from, plans, marks.Score, p.trail.record)
	if err == nil {
		p.cut(marks.Score)
		p.breakTies(marks)
	}
	return err
}

// leaders returns how many of the best of n candidates the planner may look at.
func (p *points) leaders(n int) int {
	switch p.planner {
	case results.Shooting:
		return 1
	case results.CEM:
		if p.spec.Truncates { // its candidates may come a few at a time
			return n
		}
		return 2 + n/8 // its elite
	}
	return n
}

// bar returns the least of the k best scores that are settled.
func (p *points) bar(k int) float64 {
	if len(p.settled) < k {
		return math.Inf(-1)
	}
	return p.settled[len(p.settled)-k]
}

// cut ends each score at the step that meets a fence. It takes the most promising candidates first,
// and leaves those that cannot be leaders, cut or not.
func (p *points) cut(scores []float64) {
	peak, leaders := p.trail.peak, p.leaders(len(scores))
	top, above := min(slices.Max(peak), math.MaxFloat64), math.NaN()
	if leaders >= len(scores) {
		top = 0 // all at once
	}
	p.settled = p.settled[:0]
	for _, share := range []float64{1, 0.95, 0.85, 0.7, 0.5, 0.25, 0} { // cheaper than a sort; no peak is below 0
		bar := p.bar(leaders)
		level := max(bar, share*top)
		p.lanes = p.lanes[:0]
		for i, score := range peak {
			if score >= level && !(score >= above) {
				p.lanes = append(p.lanes, int32(i))
			}
		}
		p.batch = append(p.batch[:0], p.lanes...)
		p.trail.cut(p.fenced, p.batch, scores)
		for _, i := range p.lanes {
			if scores[i] >= bar {
				p.settled = append(p.settled, scores[i])
			}
		}
		slices.Sort(p.settled)
		above = level
		if level == bar || level == 0 {
			return
		}
	}
}

// breakTies prefers, among leaders with equal scores, the one that ends farthest from every point.
func (p *points) breakTies(marks plan.Marks) {
	if p.planner == results.MPPI { // it weighs by score alone
		return
	}
	leaders := p.leaders(len(marks.Score))
	end, before, bar := make(vector, len(p.spec.Position)), vector(nil), p.bar(leaders)
	var distance, toBeat float64
	for i, score := range marks.Score {
		if !(score >= bar) {
			continue
		}
		if at, _ := slices.BinarySearch(p.settled, score); at+1 == len(p.settled) || p.settled[at+1] != score {
			continue
		}
		if p.trail.end(end, i); !slices.Equal(end, before) {
			before, distance = append(before[:0], end...), p.clusters.nearest(end, toBeat)
		}
		marks.Tiebreak[i] = distance
		if leaders == 1 {
			toBeat = max(toBeat, distance)
		}
	}
}
