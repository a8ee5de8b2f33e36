package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown returns the error for a name that is not one of those known, with the nearest that is.
func Unknown(what, name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q; there are none", what, name)
	}
	typed := strings.ToLower(name[:min(len(name), 64)])
	distance := func(s string) int { return levenshtein.ComputeDistance(typed, strings.ToLower(s)) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return fmt.Errorf("unknown %s %.64q; the nearest is %q", what, name, nearest)
}
