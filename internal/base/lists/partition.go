package lists

// A Partition is a union-find, in which the lowest member names its set.
type Partition []int32

// Apart returns n sets of one member.
func Apart(n int) Partition { return Make(n, func(i int) int32 { return int32(i) }) }

// Add returns a new member, in a set of its own.
func (p *Partition) Add() int32 {
	*p = append(*p, int32(len(*p)))
	return int32(len(*p) - 1)
}

// Find returns the name of a member's set.
func (p Partition) Find(a int32) int32 {
	for p[a] != a {
		p[a] = p[p[a]]
		a = p[a]
	}
	return a
}

// Join reports whether two members were in different sets, and makes those one.
func (p Partition) Join(a, b int32) bool {
	a, b = p.Find(a), p.Find(b)
	p[max(a, b)] = min(a, b)
	return a != b
}
