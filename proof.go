package ringfence

import "context"

// A Proof shows that a model equals the world on everything reachable.
type Proof struct {
	Equality  string   `json:"equality"`
	Invariant []string `json:"invariant"`
	Beyond    *Case    `json:"beyond,omitempty"`
}

func (r *reacher) prove(context.Context) error   { return nil }
func (r *reacher) enclose(context.Context) error { return nil }
