package sim

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestLayoutTree(t *testing.T) {
	whole := Layout{Form: Scalar, Kinds: []Kind{Integer}}
	grid := Layout{Form: Array, Kinds: make([]Kind, 4), Shape: []int{2, 2}}
	pair := Join(Tuple, nil, whole, whole)
	l := Join(Dict, []string{"has key", "has_key", "m", "pos"}, whole, whole, Join(Tuple, nil, grid), pair)
	x := []float64{1, 0, 0.5, 2, 3, 4, 5e6, 6}

	if got, want := l.Format(x), `{"has key": 1, "has_key": 0, "m": ([[0.5, 2], [3, 4]],), "pos": (5000000, 6)}`; got != want {
		t.Errorf("it is written %s", got)
	}
	if got, _ := json.Marshal(l.Value(x)); string(got) != `{"has key":1,"has_key":0,"m":[[0.5,2,3,4]],"pos":[5000000,6]}` {
		t.Errorf("its JSON is %s", got)
	}
	if got := l.Subscripts(); got[4] != `["m"][0][1][0]` || got[0] != `["has key"]` {
		t.Errorf("its subscripts are %q", got)
	}
	names := []string{"has_key", "has_key_", "m_0_0_0", "m_0_0_1", "m_0_1_0", "m_0_1_1", "pos_0", "pos_1"}
	if got := l.Names(); !slices.Equal(got, names) || !slices.Equal(position(got), []int{6, 7}) {
		t.Errorf("its names are %q, and its position %v", got, position(got))
	}
	if got := Join(Tuple, nil, pair, whole).Names(); !slices.Equal(got, []string{"s0_0", "s0_1", "s1"}) {
		t.Errorf("a tuple's names are %q", got)
	}
	if l.Kinds = l.Kinds[1:]; l.check() == nil {
		t.Error("parts that do not add up are accepted")
	}
}
