package graph

import "slices"

// A Listing is the legal actions of a state, as [sim.Listing] has them. It reads no action and no draw.
type Listing struct {
	Allowed []*Node // a condition for each action
	Stray   *Node   // a condition
	Mover   *Node
	Raises  []Raise
}

// AllRaises returns the raises of a transition, and then those of its listing.
func (p *Program) AllRaises() []Raise {
	if p.Legal == nil {
		return p.Raises
	}
	return slices.Concat(p.Raises, p.Legal.Raises)
}

// Outputs returns the conditions of the actions, the stray, the mover, and the condition of each raise.
func (l *Listing) Outputs() []*Node {
	if l == nil {
		return nil
	}
	outputs := append(slices.Clone(l.Allowed), l.Stray, l.Mover)
	for _, raise := range l.Raises {
		outputs = append(outputs, raise.When)
	}
	return outputs
}

// With returns a copy that has these outputs.
func (l *Listing) With(outputs []*Node) *Listing {
	if l == nil {
		return nil
	}
	n := len(l.Allowed)
	made := &Listing{outputs[:n:n], outputs[n], outputs[n+1], slices.Clone(l.Raises)}
	for i, when := range outputs[n+2:] {
		made.Raises[i].When = when
	}
	return made
}
