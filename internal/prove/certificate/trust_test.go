package certificate

import (
	"bytes"
	"go/build"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
)

// countLines adds the size of a package of this module, and of each that it needs, to lines.
func countLines(t *testing.T, folder string, lines map[string]int) {
	t.Helper()
	name := strings.TrimPrefix(folder, "internal/")
	if lines[name] > 0 {
		return
	}
	pkg, err := build.ImportDir(filepath.Join(testenv.Root(t), folder), 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range slices.Concat(pkg.GoFiles, pkg.CgoFiles) {
		text, err := os.ReadFile(filepath.Join(pkg.Dir, file))
		if err != nil {
			t.Fatal(err)
		}
		lines[name] += bytes.Count(text, []byte("\n"))
	}
	for _, path := range pkg.Imports {
		if _, inner, ours := strings.Cut(path, "/ringfence/"); ours {
			countLines(t, inner, lines)
		}
	}
}

// So a check that came to import the invariant search or the loader would fail here.
func TestTheManualListsWhatAProofTrusts(t *testing.T) {
	unlisted := map[string]int{}
	countLines(t, "internal/prove/certificate", unlisted)
	manual, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "proofs.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(manual), "### What a proof trusts")
	section, _, _ = strings.Cut(section, "\n#")
	total := 0
	for _, row := range regexp.MustCompile(`(?m)^\| ([^|]+) \|.*\| ([\d,]+) \|$`).FindAllStringSubmatch(section, -1) {
		lines := 0
		for folder := range strings.SplitSeq(strings.ReplaceAll(row[1], "`", ""), ", ") {
			for name, count := range unlisted {
				if strings.HasPrefix(name+"/", folder+"/") {
					lines += count
					delete(unlisted, name)
				}
			}
		}
		total += lines
		if row[1] == "all" {
			lines = total
		}
		stated, err := strconv.ParseFloat(strings.ReplaceAll(row[2], ",", ""), 64)
		if err != nil || math.Abs(stated-float64(lines)) > max(500, 0.1*float64(lines)) {
			t.Errorf("docs/proofs.md gives %s lines for %s, and there are %d", row[2], row[1], lines)
		}
	}
	if len(unlisted) > 0 {
		t.Errorf("a proof also trusts %v", unlisted)
	}
}
