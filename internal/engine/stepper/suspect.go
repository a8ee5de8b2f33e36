package stepper

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A listing may have a raise for each of its hundreds of moves, such as the KeyError of a table of
// pieces, each under a long path. Nearly all need some square to hold a value that the source never
// names. Testing for that alone is far cheaper, and holds in no ordinary state.

// suspect returns a condition that holds wherever one of the raises does, and seldom elsewhere.
func suspect(b *graph.Builder, raises []graph.Raise) *graph.Node {
	var whens []*graph.Node
	for _, raise := range raises {
		whens = append(whens, raise.When)
	}
	s := suspects{b: b, only: map[*graph.Node]*graph.Node{}, named: map[*graph.Node][]float64{}}
	s.read(graph.Sorted(whens...))
	anywhere, seen := b.Bool(false), map[*graph.Node]bool{}
	for _, when := range whens {
		if when = s.widened(when); !seen[when] {
			anywhere, seen[when] = b.Apply(graph.Or, anywhere, when), true
		}
	}
	return anywhere
}

type suspects struct {
	b       *graph.Builder
	only    map[*graph.Node]*graph.Node // for a node that reads one input alone, that input
	named   map[*graph.Node][]float64   // for an input, the constants in the equalities that read it alone
	strange map[*graph.Node]bool        // whether a condition on one input fails at all of those
}

func (s *suspects) read(nodes []*graph.Node) {
	s.strange = map[*graph.Node]bool{}
	for _, n := range nodes {
		if n.Op == graph.Input {
			s.only[n] = n
		}
		args := slices.DeleteFunc(slices.Clone(n.Args), (*graph.Node).IsConst)
		if len(args) == 0 || slices.ContainsFunc(args, func(arg *graph.Node) bool { return s.only[arg] != s.only[args[0]] }) {
			continue
		}
		input := s.only[args[0]]
		s.only[n] = input
		if input != nil && n.Op == graph.Equal && len(args) == 1 && !slices.Contains(s.named[input], n.Args[1].Value) {
			s.named[input] = append(s.named[input], n.Args[1].Value)
		}
	}
}

// widened returns those terms of a conjunction that make one input strange, or else all of it.
func (s *suspects) widened(when *graph.Node) *graph.Node {
	terms, seen := map[*graph.Node][]*graph.Node{}, map[*graph.Node]bool{}
	var inputs []*graph.Node
	for pending := []*graph.Node{when}; len(pending) > 0; pending = pending[1:] {
		switch n, input := pending[0], s.only[pending[0]]; {
		case seen[n]:
		case input != nil:
			if terms[input] == nil {
				inputs = append(inputs, input)
			}
			terms[input] = append(terms[input], n)
		case n.Op == graph.And:
			pending = append(pending, n.Args...)
		}
		seen[pending[0]] = true
	}
	for _, input := range inputs {
		slices.SortFunc(terms[input], func(x, y *graph.Node) int { return x.ID - y.ID })
		all := s.b.Bool(true)
		for _, term := range terms[input] {
			all = s.b.Apply(graph.And, all, term)
		}
		if s.isStrange(all, input) {
			return all
		}
	}
	return when
}

func (s *suspects) isStrange(cond, input *graph.Node) bool {
	if _, known := s.strange[cond]; !known {
		point := make([]float64, int(input.Value)+1)
		s.strange[cond] = len(s.named[input]) > 1 && !slices.ContainsFunc(s.named[input], func(x float64) bool {
			point[len(point)-1] = x
			return graph.Eval([]*graph.Node{cond}, point)[0] != 0
		})
	}
	return s.strange[cond]
}
