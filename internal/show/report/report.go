// Package report turns audits into one HTML page that works offline: the verdict, a map of where
// the model is wrong, and the evidence.
package report

import (
	"context"
	"embed"
	"fmt"
	"html/template"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/diagnose/outline"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/internal/show/web"
	"github.com/ringfence/ringfence/sim"
)

//go:embed *.html
var templates embed.FS

// maxDetailed is how many of a ranking's models get a section of their own, which bounds the page.
const maxDetailed = 6

// A Request is what a report is made from.
type Request struct {
	World  *ringfence.World
	Models map[*ringfence.AuditResult]*ringfence.Model
	Audits []*ringfence.AuditResult // best first
	Axes   Axes
	// Command is the command line that repeats the audits. Shared holds those of its flags that a
	// replay needs too.
	Command, Shared []string
}

// Render returns the page.
func Render(ctx context.Context, r Request) ([]byte, error) {
	sections := make([]*section, min(len(r.Audits), maxDetailed))
	err := work.Each(ctx, len(sections), func(i int) error {
		s := &section{AuditResult: r.Audits[i], Request: &r, Rank: i + 1, model: r.Models[r.Audits[i]], room: len(sections)}
		sections[i] = s
		return s.gather(ctx)
	})
	if err != nil {
		return nil, err
	}
	spec := r.World.Spec
	return web.Render(templates, template.FuncMap{
		"state": spec.State.Format, "action": spec.FormatAction,
		"board": spec.State.Board,
		"shell": shellescape.QuoteCommand, "add": func(a, b int) int { return a + b },
		"sentence": func(text string) string { return strings.ToUpper(text[:1]) + text[1:] },
	}, map[string]any{"Request": r, "Sections": sections, "Terms": rankingTerms(r.Audits)})
}

// A section is all that the page shows of one audit.
type section struct {
	*ringfence.AuditResult
	Request *Request
	Rank    int

	Map     *Map
	Charts  []web.Chart
	Shape   *shapeOfErrors
	Flaws   []flaw
	Cards   []card
	Parting *parting
	Sources []listing

	model *ringfence.Model
	names *outline.Outline
	room  int // how many sections share the page
	// The paths of the episode that lost most, among those that were recorded.
	episode, recorded int
	own, truth        *sim.Path
	random            []sim.Path
}

func (s *section) gather(ctx context.Context) (err error) {
	s.pickEpisode()
	w := s.Request.World.Truth()
	if s.random, err = rollout.Paths(ctx, w, s.Seed, min(s.Gate.Rollouts, ringfence.SmallGate, 1+4000/w.Horizon)); err != nil {
		return err
	}
	s.drawCharts()
	s.names = outline.Read(s.model.Source, w.Spec)
	s.listFlaws()
	if err := s.dealCards(ctx); err != nil {
		return err
	}
	s.Parting, s.Sources = s.parting(), s.listings()
	if w.Lister != nil { // the map and the sensor try every action in every state
		return nil
	}
	return work.InTurn(ctx, s.drawMap, s.senseShape)
}

// ID returns the anchor of a part of this section.
func (s *section) ID(part ...any) string {
	return fmt.Sprint("model", s.Rank, "-", fmt.Sprint(part...))
}

func (s *section) pickEpisode() {
	episodes := s.Play.PerEpisode
	loss := func(i int) float64 { return episodes[i].Truth - episodes[i].Model }
	for i := 0; i < len(episodes) && episodes[i].Paths != nil; i++ {
		s.recorded++
		if loss(i) > loss(s.episode) {
			s.episode = i
		}
	}
	paths := episodes[s.episode].Paths // in a game for two, both planners make the one path
	s.own, s.truth = &paths[0], &paths[min(1, len(paths)-1)]
}
