package cli

import (
	"bytes"
	"html"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

var (
	cardPattern = regexp.MustCompile(`(?s)<div class="card" id="model\d+-case\d+">.*?</table>`)
	rowPattern  = regexp.MustCompile(`(?s)<th>(state|action|expected|got|replay)</th><td><code[^>]*>(.*?)</code>`)
	linkPattern = regexp.MustCompile(`href="#([^"]*)"`)
)

// checkPage demands that a page's links lead somewhere, and that the shell command of each of its
// cards prints that card's case, and no other.
func checkPage(ts *testscript.TestScript, _ bool, args []string) {
	page := ts.ReadFile(args[0])
	for _, link := range linkPattern.FindAllStringSubmatch(page, -1) {
		if n := strings.Count(page, ` id="`+link[1]+`"`); n != 1 {
			ts.Fatalf("the link to %s has %d targets", link[1], n)
		}
	}
	cards := cardPattern.FindAllString(page, -1)
	if len(cards) == 0 {
		ts.Fatalf("the page has no card")
	}
	for _, card := range cards {
		var want bytes.Buffer
		var command string
		for _, row := range rowPattern.FindAllStringSubmatch(card, -1) {
			text := html.UnescapeString(strings.NewReplacer("<mark>", "", "</mark>", "").Replace(row[2]))
			if row[1] == "replay" {
				command = text
			} else {
				want.WriteString(" " + row[1] + " " + text)
			}
		}
		if command == "" || !strings.Contains(card, "<mark>") {
			ts.Fatalf("this card has no replay, or marks no difference:\n%s", card)
		}
		ts.Check(ts.Exec("sh", "-c", command+"; test $? = 1"))
		_, printed, _ := strings.Cut(ts.ReadFile("stdout"), "\n")
		if strings.Join(strings.Fields(printed), " ") != strings.Join(strings.Fields(want.String()), " ") {
			ts.Fatalf("%s\nprints\n%s\nand its card shows\n%s", command, printed, &want)
		}
	}
}
