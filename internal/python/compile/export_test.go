package compile

import (
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// ProgramAsInGames is [Program] with lists handled as they are in a game.
func ProgramAsInGames(f source.File, sig sim.Signature) (program *graph.Program, err error) {
	err = load(f, func(m *machine) {
		t := m.newTransition(sig, false)
		m.listing, m.boards = true, true
		program = t.model(nil)
	})
	return program, err
}

// Work returns the steps that [Program] counts.
func Work(f source.File, sig sim.Signature) (steps int, err error) {
	err = load(f, func(m *machine) {
		steps = m.steps
		m.newTransition(sig, false).model(nil)
		steps += m.steps
	})
	return steps, err
}
