package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown returns the error for a name that is not one of those known, with the nearest that is.
func Unknown[Name ~string](what string, name Name, known []Name) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q; there are none", what, name)
	}
	typed := strings.ToLower(string(name[:min(len(name), 64)]))
	distance := func(s Name) int { return levenshtein.ComputeDistance(typed, strings.ToLower(string(s))) }
	nearest := slices.MinFunc(known, func(a, b Name) int { return distance(a) - distance(b) })
	return fmt.Errorf("unknown %s %.64q; the nearest is %q", what, name, nearest)
}
