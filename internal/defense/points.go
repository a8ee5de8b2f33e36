package defense

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/plan"
	"github.com/ringfence/ringfence/sim"
)

// The lengths of the nerve are the paper's, in the world's own units.
const (
	linkReach    = 6.0
	linkOverhang = 3.0
	linkShortest = 0.2 // nearer points give no direction to extend in
	maxLinks     = 32  // per point, so that edges do not grow as the square of the violations
)

// points fences each refuted landing with a ball. As the nerve, it also joins them with edges.
type points struct {
	*setting
	fenced *cover
	cut    []bool
	last   sim.Columns // each candidate's last state
	over   []bool
}

func newPoints(s *setting) *points {
	p := &points{setting: s, fenced: newCover(s.memory.Radius)}
	for _, point := range s.memory.Points {
		p.fenced.add(point, point)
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
	return nil
}

// link joins a new point to the latest of its neighbours.
func (p *points) link(q vector) {
	links := 0
	for _, f := range slices.Backward(p.memory.Points) {
		d, edge := distance(f, q), Segment{f, q}
		if d > linkReach {
			continue
		}
		if d >= linkShortest {
			edge = Segment{along(f, -linkOverhang/d, minus(q, f)), along(q, linkOverhang/d, minus(q, f))}
		}
		p.memory.Edges = append(p.memory.Edges, edge)
		p.fenced.add(edge.From, edge.To)
		if links++; links == maxLinks {
			return
		}
	}
}

func (p *points) Mark(ctx context.Context, from sim.State, plans *sim.Plans, marks plan.Marks) error {
	if len(p.fenced.shapes) == 0 {
		return sim.Score(ctx, p.model, from, plans, marks.Score)
	}
	p.cut, p.over, p.last = make([]bool, plans.N), make([]bool, plans.N), sim.NewColumns(len(from.X), plans.N)
	if err := sim.Score(ctx, p, from, plans, marks.Score); err != nil {
		return err
	}
	end := make(vector, len(p.spec.Position))
	for i := range plans.N {
		p.positionIn(end, p.last, i)
		nearest := math.Inf(1)
		for _, f := range p.memory.Points {
			nearest = min(nearest, squaredDistance(end, f))
		}
		marks.Tiebreak[i] = math.Sqrt(nearest)
	}
	return nil
}

func (p *points) Step(ctx context.Context, b *sim.Batch) error {
	if err := p.model.Step(ctx, b); err != nil {
		return err
	}
	from, to := make(vector, len(p.spec.Position)), make(vector, len(p.spec.Position))
	for i := range b.N {
		if p.over[i] = p.over[i] || b.Crash(i) != nil; p.over[i] {
			continue
		}
		p.cut[i] = p.cut[i] || p.fenced.touches(p.positionIn(from, b.State, i), p.positionIn(to, b.Next, i))
		if p.cut[i] {
			b.Reward[i] = 0
		}
		for _, j := range p.spec.Position {
			p.last[j][i] = b.Next[j][i]
		}
		p.over[i] = b.Done[i]
	}
	return nil
}
