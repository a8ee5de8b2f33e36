package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A listing is a source file, or the part of it round its marks.
type listing struct {
	Title   string
	IsModel bool
	Lines   []line
	Omitted int
}

type line struct {
	Number     int
	Text, Mark string
}

// The most source that a page shows, in bytes, counting each line's markup.
const (
	sourceRoom = 120_000
	lineMarkup = 10
)

func (s *section) listings() (listings []listing) {
	w := s.Request.World
	modelMarks, worldMarks := map[int]string{}, map[int]string{}
	for _, flaw := range slices.Backward(s.Diagnosis) {
		if flaw.Line != nil {
			modelMarks[*flaw.Line] = mark(flaw)
		}
	}
	for _, card := range s.Cards {
		c := &card.Case
		// One step shows where the two part, and not what edit would be right in all the others.
		if line := decisive(graph.Of(s.model.Sim), c, &c.Expected, s.Gate.Tolerance); line > 0 {
			modelMarks[line] = cmp.Or(modelMarks[line], "in a step shown here, this test goes the wrong way")
		} else if line := decisive(graph.Of(w.Sim), c, c.Got, s.Gate.Tolerance); line > 0 {
			worldMarks[line] = "in a step shown here, the model lacks this branch"
		}
	}
	if s.model.Source.Text != "" {
		listings = append(listings, list("The model: "+s.model.Source.Name, s.model.Source.Text, modelMarks, sourceRoom/s.room))
		listings[0].IsModel = true
	}
	if len(worldMarks) > 0 {
		listings = slices.Insert(listings, 0, list("The world: "+w.Source.Name, w.Source.Text, worldMarks, 500))
	}
	return listings
}

// mark says beside a line what is wrong there, and names an edit only if that was tried.
func mark(f results.Flaw) string {
	text := f.What
	if f.Condition != results.Always {
		text += ", when " + f.Condition
	}
	if f.Edit != nil {
		text += ". Tried: " + f.Edit.What + ", which mends every such failure examined"
	}
	return text
}

// maxBranchWork bounds the nodes evaluated in looking for one decisive branch.
const maxBranchWork = 50_000

// decisive returns the line of the last executed test whose other outcome would make a program give
// the wanted result, or 0.
func decisive(p *graph.Program, c *ringfence.Case, wanted *results.Outcome, tolerance sim.Tolerance) int {
	if p == nil || len(p.Hidden)+len(p.Draws) > 0 || wanted == nil || wanted.Next == nil { // a case has neither
		return 0
	}
	inputs, outputs := slices.Concat(c.State, c.Action), append(slices.Clone(p.Next), p.Reward, p.Done)
	tries := maxBranchWork / len(graph.Sorted(outputs...))
	for _, branch := range slices.Backward(p.Branches) {
		if tries--; tries < 0 {
			break
		}
		now := graph.Eval([]*graph.Node{branch.Path, branch.Cond}, inputs)
		if now[0] == 0 {
			continue
		}
		// The builder turns a select on "not x" round, so the test inside is the one to force.
		test, holds := branch.Cond, now[1] != 0
		if test.Op == graph.Not {
			test, holds = test.Args[0], !holds
		}
		var b graph.Builder
		got := graph.Eval(b.Rebuild(outputs, func(n *graph.Node) *graph.Node {
			if n == test {
				return b.Bool(!holds)
			}
			return nil
		}), inputs)
		matches := (got[len(got)-1] != 0) == wanted.Done
		for j, want := range append(slices.Clone(wanted.Next), wanted.Reward) {
			matches = matches && tolerance.Accepts(j, want, got[j])
		}
		if matches {
			return branch.Line
		}
	}
	return 0
}

// list keeps the marked lines and as much round them as fits; with no marks, the top of the file.
func list(title, text string, marks map[int]string, room int) listing {
	const longest = 400
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	distances, order := make([]int, len(lines)), make([]int, len(lines))
	for i := range lines {
		order[i], distances[i] = i, i
		if len(marks) > 0 {
			distances[i] = len(lines)
		}
		for marked := range marks {
			distances[i] = min(distances[i], max(marked-i-1, i+1-marked))
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return distances[a] - distances[b] })
	l := listing{Title: title}
	for _, i := range order {
		shown := lines[i]
		if len(shown) > longest {
			shown = strings.ToValidUTF8(shown[:longest], "") + " …"
		}
		if room -= len(shown) + lineMarkup; room < 0 && marks[i+1] == "" {
			break
		}
		l.Lines = append(l.Lines, line{i + 1, shown, marks[i+1]})
	}
	slices.SortFunc(l.Lines, func(a, b line) int { return a.Number - b.Number })
	l.Omitted = len(lines) - len(l.Lines)
	return l
}
