package defense

import (
	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/results"
)

// A fence without ends is never tested again, so it may shut a way through for good. The planner
// therefore gets one try at passing the first obstacle while it is still beside it, when that costs least.
const (
	probeSteps  = 10
	probeRadius = 0.5 // of the fence meanwhile, as a share of the step that was stopped
)

// startProbe bounds the first fence, if its obstacle does no more than stop the mover. Only in the
// plane, where there are just two sides to try, is one try likely to find a way.
func (a *auto) startProbe(stopped Segment) {
	m := a.memory
	f := &m.Fences[0]
	isHarmless := !f.Done && f.Sent == nil && f.Reward >= -m.History.Rewards
	if a.forgetful || len(m.Fences) > 1 || len(f.At) != 2 || len(f.Crossings) > 0 || !isHarmless {
		return
	}
	m.History.Probe = results.Probe{Steps: probeSteps, Length: linear.Distance(stopped.From, stopped.To)}
	f.Radius = probeRadius * m.History.Probe.Length
}

// probe learns from a step of the try, and reports whether the step has nothing more to teach.
func (a *auto) probe(s step) bool {
	m := a.memory
	probe, first := &m.History.Probe, &m.Fences[0]
	probe.Steps--
	got := a.position(s.actual.Next)
	depth := linear.Dot(linear.Minus(got, first.At), first.Normal)
	switch {
	case s.violation && a.obstructed(s.actual, s.predicted):
		a.endProbe()
		return depth < 0 // beyond the first fence, it needs one of its own
	case depth >= probe.Length: // a curved wall lets the mover a little way past a flat fence
		through := linear.Along(got, -depth, first.Normal)
		trim(first, through)
		m.History.Moves = append(m.History.Moves, segment(linear.Along(through, -probe.Length, first.Normal), got))
		a.endProbe()
	case probe.Steps <= 0 && depth < 0:
		a.endProbe()
	}
	return true
}

// endProbe takes the ends off the first fence, if it was being probed.
func (a *auto) endProbe() {
	m := a.memory
	if m.History.Probe.Length > 0 && len(m.Fences) > 0 {
		m.Fences[0].Radius, a.amended = 0, nil
	}
	m.History.Probe = results.Probe{}
}
