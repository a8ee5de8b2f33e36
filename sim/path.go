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
	// SecondRewards are the second player's, in a game for two. Trailing zeros may be left out.
	SecondRewards []float64
	// The last step terminated the episode, or the world truncated it there.
	Done, Truncated bool
	// Forfeited means that the next action was illegal, and so was never taken.
	Forfeited bool
}

// Ended reports whether no step may follow.
func (p *Path) Ended() bool { return p.Done || p.Truncated || p.Forfeited }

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
	if second := b.SecondReward[lane]; second != 0 {
		zeros := make([]float64, len(p.Rewards)-len(p.SecondRewards))
		p.SecondRewards = append(append(p.SecondRewards, zeros...), second)
	}
	p.Rewards = append(p.Rewards, b.Reward[lane])
	p.Done, p.Truncated = b.Done[lane], b.Truncated[lane]
}

// Prefix returns the route of the first n steps, which is safe to extend.
func (p *Path) Prefix(n int) Route { return Route{p.Seed, p.Start, slices.Clip(p.Actions[:n])} }

// Batch returns the path's transitions as the lanes of a stepped batch.
func (p *Path) Batch(spec Spec) *Batch {
	b := spec.NewBatch(len(p.Actions))
	for t := range p.Actions {
		p.Put(b, t, t)
	}
	return b
}

// Put writes transition t into a lane of a new batch.
func (p *Path) Put(b *Batch, lane, t int) {
	b.SetState(lane, p.Before(t))
	b.Action.SetRow(lane, p.Actions[t])
	b.Next.SetRow(lane, p.Next[t].X)
	b.Reward[lane], b.Done[lane] = p.Rewards[t], p.Done && t == len(p.Actions)-1
	if t < len(p.SecondRewards) {
		b.SecondReward[lane] = p.SecondRewards[t]
	}
}
