package diagnose

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/diagnose/evidence"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/results"
)

const (
	// common is the share of all transitions from which an error counts as the model's usual one.
	common = 0.25
	// farWorse is how many times the usual error it takes to stand out from that.
	farWorse = 20
	// grave is the share of a column's range from which an error is as bad as any.
	grave = 1.0 / 64
)

// A step is a transition, and what is made of it.
type step struct {
	gate.Step
	sample   *evidence.Sample // if the world can be driven there again
	imagined bool             // the world was never there

	// errors holds the size of the error in each state component and then the reward, or 0 where it
	// is within the tolerance or follows from a wrong state.
	errors      []float64
	endsWrongly bool // and that does not follow from a wrong state

	class
	columns []int   // that put it in its class
	size    float64 // the largest of their errors, as a share of the column's range
	group   *group
}

func newStep(s gate.Step) *step { return &step{Step: s} }

func (s *step) wrong() bool { return s.Kind != "" }

// counts reports whether the step stands for any failures. One that was sought out does not.
func (s *step) counts() bool { return s.Weight != 0 }

func (g *group) has(s *step) bool { return s.group == g }

// A class is what the members of a group have in common, but for their columns and their size.
type class struct {
	part  results.Part
	kind  results.Kind // of a wrong state that is not usual
	usual bool
	ends  bool // the world ends the episode, in a wrong termination
	line  int  // of a crash
}

// A sorter holds what puts a step in its class. Its lists have a value for each column.
type sorter struct {
	ranges []float64
	limits []float64 // above which an error is not the usual one; 0 if there is no such
}

// A group is the failures of one class that share columns, and are alike in size.
type group struct {
	class
	columns   []int
	low, high float64 // the sizes that it takes
	size      float64 // the median
	weight    float64
	edit      *results.Edit
}

func outcome(o *results.Outcome, j int) float64 {
	if j < len(o.Next) {
		return o.Next[j]
	}
	return o.Reward
}

// group sorts the steps into groups, the commonest first.
func (d *diagnoser) group(ctx context.Context) error {
	d.measureRanges()
	failures := lists.Keep(d.steps, (*step).wrong)
	if err := d.measureErrors(ctx, failures); err != nil {
		return err
	}
	counted := lists.Keep(failures, (*step).counts)
	d.setLimits(counted)
	for _, s := range failures {
		d.classify(s)
	}
	for len(counted) > 0 {
		var members []*step
		members, counted = connected(counted)
		d.groups = append(d.groups, splitBySize(members, 0, math.Inf(1))...)
	}
	slices.SortStableFunc(d.groups, func(a, b *group) int { return cmp.Compare(b.weight, a.weight) })
	for _, s := range failures {
		d.assign(s)
	}
	return nil
}

var lineOfCrash = regexp.MustCompile(`^[^\n]*?\.py:(\d+):`)

// classify puts a failure in the class of its most telling error.
func (d *diagnoser) classify(s *step) {
	reward := d.World.State.Size()
	over := func(from, to int, limits []float64) bool {
		s.columns, s.size = nil, 0
		for j := from; j < to; j++ {
			if s.errors[j] > limits[j] {
				s.columns, s.size = append(s.columns, j), max(s.size, s.errors[j]/d.ranges[j])
			}
		}
		return s.columns != nil
	}
	none := make([]float64, reward+1)
	switch {
	case s.Kind == results.Legal:
		s.class, s.size = class{part: results.PartLegal}, 1
	case s.Got == nil:
		s.class, s.size = class{part: results.PartCrash}, 1
		if found := lineOfCrash.FindStringSubmatch(s.Error); found != nil {
			s.line, _ = strconv.Atoi(found[1]) // an absurd number stands for no line
		}
	case over(0, reward, d.limits):
		s.class = class{part: results.PartState, kind: s.Kind}
	case s.endsWrongly:
		s.class, s.size = class{part: results.PartTermination, ends: s.Expected.Done}, 1
	case over(reward, reward+1, d.limits):
		s.class = class{part: results.PartReward}
	case over(0, reward, none):
		s.class = class{part: results.PartState, usual: true}
	case over(reward, reward+1, none):
		s.class = class{part: results.PartReward, usual: true}
	}
}

func (g *group) shares(s *step) bool {
	overlaps := slices.ContainsFunc(s.columns, func(j int) bool { return slices.Contains(g.columns, j) })
	return g.class == s.class && (overlaps || g.usual || s.columns == nil)
}

func (d *diagnoser) assign(s *step) {
	holds := func(g *group) bool { return g.shares(s) && g.low <= s.size && s.size < g.high }
	if i := slices.IndexFunc(d.groups, holds); i >= 0 {
		s.group = d.groups[i]
	}
}

// connected returns the failures that are linked to the first by their class and columns, and the rest.
func connected(failures []*step) (members, rest []*step) {
	g := &group{class: failures[0].class, columns: slices.Clone(failures[0].columns)}
	for grew := true; grew; failures, rest = rest, nil {
		grew = false
		for _, s := range failures {
			if g.shares(s) {
				members, grew = append(members, s), true
				g.include(s)
			} else {
				rest = append(rest, s)
			}
		}
	}
	return members, failures
}

func (g *group) include(s *step) {
	for _, j := range s.columns {
		if i, found := slices.BinarySearch(g.columns, j); !found {
			g.columns = slices.Insert(g.columns, i, j)
		}
	}
}

// splitBySize makes groups of failures, parting them at a wide gap above the median.
func splitBySize(members []*step, low, high float64) []*group {
	size := func(s *step) float64 { return s.size }
	slices.SortStableFunc(members, func(a, b *step) int { return cmp.Compare(a.size, b.size) })
	g := &group{class: members[0].class, low: low, high: high, size: median(members, size), weight: weigh(members)}
	for i, s := range members {
		if i > 0 && !g.usual && members[i-1].size >= g.size && s.size > farWorse*members[i-1].size {
			gap := math.Sqrt(s.size) * math.Sqrt(members[i-1].size)
			return append(splitBySize(members[:i], low, gap), splitBySize(members[i:], gap, high)...)
		}
		g.include(s)
	}
	return []*group{g}
}

func weigh(steps []*step) (weight float64) {
	for _, s := range steps {
		weight += s.Weight
	}
	return weight
}

// median returns the weighted median of a value over some steps.
func median(steps []*step, value func(*step) float64) float64 {
	sorted := slices.SortedStableFunc(slices.Values(steps), func(a, b *step) int { return cmp.Compare(value(a), value(b)) })
	left := weigh(steps) / 2
	for _, s := range sorted {
		if left -= s.Weight; left <= 0 {
			return value(s)
		}
	}
	return value(sorted[len(sorted)-1])
}
