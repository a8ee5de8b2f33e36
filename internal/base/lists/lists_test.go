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
		"[3 4 3 1]":                 items,
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
