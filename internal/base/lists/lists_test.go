package lists_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/ringfence/ringfence/internal/base/lists"
)

func TestEachLeavesItsInput(t *testing.T) {
	items, isOdd := []int{3, 4, 3, 1}, func(n int) bool { return n%2 == 1 }
	for want, got := range map[string]any{
		`["3" "4" "3" "1"]`:         fmt.Sprintf("%q", lists.Map(items, strconv.Itoa)),
		"[3 3 1]":                   lists.Keep(items, isOdd),
		"3":                         lists.Count(items, isOdd),
		"[0 2 3]":                   lists.Where(items, isOdd),
		"[3 4 1]":                   lists.Distinct(items),
		"[-1 0 1]":                  lists.Range(-1, 3),
		"[[3 3] [3 1] [4 3] [4 1]]": lists.Product([][]int{items[:2], items[2:]}),
		"[false true]":              lists.Make(2, isOdd),
		"11":                        lists.Sum(items, func(n int) int { return n }),
		"[3 4] <nil>":               fmt.Sprint(lists.Try([]string{"3", "4"}, strconv.Atoi)),
		`[] strconv.Atoi: parsing "x": invalid syntax`: fmt.Sprint(lists.Try([]string{"3", "x", "y"}, strconv.Atoi)),
		"[3 4 3 1]": items,
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestTheLowestMemberNamesASet(t *testing.T) {
	p := lists.Apart(3)
	last := p.Add()
	joined := []bool{p.Join(last, 2), p.Join(2, 1), p.Join(1, last)}
	names := lists.Make(4, func(i int) int32 { return p.Find(int32(i)) })
	if got := fmt.Sprint(joined, names); got != "[true true false] [0 1 1 1]" {
		t.Errorf("got %s", got)
	}
}
