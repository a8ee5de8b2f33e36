package load

import (
	"os"
	"regexp"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
)

var (
	convention = regexp.MustCompile(`(?m)^(def +(step|transition|apply_action)|class +Environment)\b` +
		`|^(step|transition) *=|import +\*`)
	gymImport   = regexp.MustCompile(`(?m)^[ \t]*(import|from) +gym(nasium)?\b`)
	subclass    = regexp.MustCompile(`(?m)^class +\w+ *\(\s*\w`)
	classSuffix = regexp.MustCompile(`\.py(:[\pL_][\pL\pN_]*)$`)
)

// File returns the path that an id holds, without any ":Class".
func (n Name) File() string {
	if match := classSuffix.FindStringSubmatch(n.ID); match != nil {
		return strings.TrimSuffix(n.ID, match[1])
	}
	return n.ID
}

// isEnvFile reports whether a path names a file that holds a Gymnasium environment, as opposed to a
// world file. Its text decides, since a world file may be opened where there is no Python.
func isEnvFile(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !strings.HasSuffix(path, ".py") {
		return false
	}
	f, _ := source.Read(path) // opening the world reports any failure
	if !convention.MatchString(f.Text) {
		return gymImport.MatchString(f.Text) || subclass.MatchString(f.Text)
	}
	hasConstants := strings.Contains(f.Text, "HORIZON") && strings.Contains(f.Text, "START")
	return gymImport.MatchString(f.Text) && subclass.MatchString(f.Text) && !hasConstants
}
