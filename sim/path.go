package sim

import "slices"

// A Route is a start and the actions to take from it. The start's [Noise] decides every draw on the way.
type Route struct {
	Seed    uint64 // the seed that draws Start
	Start   State
	Actions [][]float64
}

// A Path is a route with what happened along it.
type Path struct {
	Route
	Next    []State // after each action
	Rewards []float64
	// The last step terminated the episode, or the world truncated it there.
	Done, Truncated bool
}

// Ended reports whether no step may follow.
func (p *Path) Ended() bool { return p.Done || p.Truncated }

// Before returns the state in which action t was taken; at the path's length, its last state.
func (p *Path) Before(t int) State {
	if t == 0 {
		return p.Start
	}
	return p.Next[t-1]
}

// Return is the sum of the rewards.
func (p *Path) Return() (sum float64) {
	for _, reward := range p.Rewards {
		sum += reward
	}
	return sum
}

// Record appends the transition in one lane of b.
func (p *Path) Record(b *Batch, lane int) {
	p.Actions = append(p.Actions, b.Action.Row(lane))
	p.Next = append(p.Next, b.NextState(lane))
	p.Rewards = append(p.Rewards, b.Reward[lane])
	p.Done, p.Truncated = b.Done[lane], b.Truncated[lane]
}

// Prefix returns the route of the first n steps, which is safe to extend.
func (p *Path) Prefix(n int) Route { return Route{p.Seed, p.Start, slices.Clip(p.Actions[:n])} }

// Batch returns the path's transitions as the lanes of a stepped batch.
func (p *Path) Batch(spec Spec) *Batch {
	b := spec.NewBatch(len(p.Actions))
	for t, action := range p.Actions {
		b.SetState(t, p.Before(t))
		b.Action.SetRow(t, action)
		b.Next.SetRow(t, p.Next[t].X)
		b.Reward[t], b.Done[t] = p.Rewards[t], p.Done && t == b.N-1
	}
	return b
}
