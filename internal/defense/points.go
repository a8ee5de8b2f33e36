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
	maxLinks     = 16  // per point, so that edges do not grow as the square of the violations
)

// points fences each refuted landing with a ball. As the nerve, it also joins them with edges.
type points struct {
	*setting
	fenced *cover
	crowd  crowd

	// Per decision.
	uncut  []int32     // lanes
	earned []float64   // by each candidate that was cut, or else NaN
	end    sim.Columns // each candidate's last position
	ranked []float64
	lost   bool // a candidate crashed
}

func newPoints(s *setting) *points {
	p := &points{setting: s, fenced: newCover(s.memory.Radius, s.spec.Position), crowd: crowd{reach: s.memory.Radius}}
	for _, point := range s.memory.Points {
		p.fenced.add(point, point)
		p.crowd.add(point)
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
	p.crowd.add(landing)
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
	if len(p.memory.Points) == 0 {
		return sim.Score(ctx, p.model, from, plans, marks.Score)
	}
	var err error
	fast, ok := p.model.(walker)
	if ok {
		err = p.imagine(ctx, fast, from, plans, marks.Score)
	}
	if !ok || err == nil && p.lost {
		err = p.imagine(ctx, stepping{p.model}, from, plans, marks.Score)
	}
	p.breakTies(marks)
	return err
}

// imagine scores the candidates, each up to the step that is cut, and finds where they end.
func (p *points) imagine(ctx context.Context, w walker, from sim.State, plans *sim.Plans, scores []float64) error {
	if len(p.earned) != plans.N {
		p.earned, p.end = make([]float64, plans.N), sim.NewColumns(len(p.spec.Position), plans.N)
	}
	p.uncut = p.uncut[:0]
	for i := range plans.N {
		p.uncut, p.earned[i] = append(p.uncut, int32(i)), math.NaN()
	}
	left := plans.Steps()
	err := w.Walk(ctx, from, plans, scores, func(before, after moment) {
		p.uncut = p.fenced.crossed(p.uncut, before.State, after.State, left == plans.Steps(), func(i int32) {
			if before.Over[i] == 0 && !math.IsNaN(after.Score[i]) {
				p.earned[i] = before.Score[i]
			}
		})
		left--
		for i, over := range after.Over {
			if (over != 0 || left == 0) && before.Over[i] == 0 {
				for k, j := range p.spec.Position {
					p.end[k][i] = after.State[j][i]
				}
			}
		}
	})
	p.lost = crashed(scores)
	for i, earned := range p.earned {
		if !math.IsNaN(earned) && !math.IsInf(earned, 0) {
			scores[i] = earned
		}
	}
	return err
}

// breakTies prefers, among equal scores, the candidate that ends farthest from every point.
// No planner looks at the order of those below the best quarter.
func (p *points) breakTies(marks plan.Marks) {
	p.ranked = append(p.ranked[:0], marks.Score...)
	slices.Sort(p.ranked)
	top := p.ranked[max(0, len(p.ranked)-2-len(p.ranked)/4):]
	end, before, distance := make(vector, len(p.end)), vector(nil), 0.0
	for i, score := range marks.Score {
		if !(score >= top[0]) && !math.IsNaN(top[0]) {
			continue
		}
		if at, _ := slices.BinarySearch(p.ranked, score); at+1 == len(p.ranked) || p.ranked[at+1] != score {
			continue
		}
		for k := range end {
			end[k] = p.end[k][i]
		}
		if !slices.Equal(end, before) {
			before, distance = append(before[:0], end...), p.crowd.nearest(end)
		}
		marks.Tiebreak[i] = distance
	}
}
