// Package campaign runs a grid of commands, keeps each result under the hash of its inputs, and
// analyses them. It schedules nothing: to use many machines, give each a shard.
package campaign

import (
	"context"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
)

// MaxCells is the most cells that a campaign may have.
const MaxCells = 10_000_000

// A Campaign is a parsed campaign file.
type Campaign struct {
	File       string
	Name       string
	Grids      []Grid
	Comparison *Comparison
}

// A Grid is one command, run for every combination of its axes' values.
type Grid struct {
	Command string
	Axes    []Axis // the last varies fastest
	Plot    Plot
	line    int
}

// An Axis is one parameter: the model, the world, a knob ("knobs.gap") or a flag.
type Axis struct {
	Name   string
	Values []string // as typed on a command line; "" leaves the parameter out
	line   int
}

// A Plot says what to draw of a grid. Empty fields are chosen from the results.
type Plot struct{ X, Y string }

// The axes that are not plain flags.
const (
	modelAxis  = "model"
	knobPrefix = "knobs."
	// Every cell may read all the paths listed, so they make one value.
	readAxis      = "read"
	listSeparator = "\n"
)

// A Host runs commands. The command line is one, and this package does not depend on it.
type Host interface {
	// CheckCommand reports a command that is unknown, or that lacks a parameter it needs.
	CheckCommand(command string, parameters []string) error
	// CheckValue reports a parameter that the command does not have, or a value that it refuses.
	CheckValue(ctx context.Context, command, parameter, value string) error
	// Outputs returns the flags of a command that name files to write, each with the name to use
	// if the campaign gives none, or "".
	Outputs(command string) map[string]string
	// Run executes a command line, and returns its JSON and its exit status.
	Run(ctx context.Context, args []string) (output []byte, status int)
}

// Size returns the number of cells, or more than [MaxCells] if there are too many to count.
func (g *Grid) Size() int {
	size := 1
	for _, axis := range g.Axes {
		size = min(size*len(axis.Values), MaxCells+1)
	}
	return size
}

// Size returns the number of cells in all the grids.
func (c *Campaign) Size() int { return lists.Sum(c.Grids, func(g Grid) int { return g.Size() }) }

func (g *Grid) axis(name string) int {
	return slices.IndexFunc(g.Axes, func(a Axis) bool { return a.Name == name })
}

// A cell is one combination: a value for each axis of its grid.
type cell struct {
	grid   *Grid
	values []string
}

func (g *Grid) cell(index int) cell {
	c := cell{g, make([]string, len(g.Axes))}
	for k, axis := range slices.Backward(g.Axes) {
		c.values[k] = axis.Values[index%len(axis.Values)]
		index /= len(axis.Values)
	}
	return c
}

func (c *Campaign) cell(index int) cell {
	g := 0
	for ; index >= c.Grids[g].Size(); g++ {
		index -= c.Grids[g].Size()
	}
	return c.Grids[g].cell(index)
}

// parameters returns the cell's values by name.
func (c cell) parameters() map[string]string {
	all := map[string]string{}
	for k, axis := range c.grid.Axes {
		if c.values[k] != "" {
			all[axis.Name] = c.values[k]
		}
	}
	return all
}

// arguments returns the parameters as the command takes them, with the knobs joined to the world.
func (c cell) arguments() map[string]string {
	all := c.parameters()
	var knobs []string
	for name, value := range all {
		if knob, ok := strings.CutPrefix(name, knobPrefix); ok {
			knobs = append(knobs, knob+"="+value)
			delete(all, name)
		}
	}
	slices.Sort(knobs)
	if len(knobs) > 0 {
		separator := ":"
		if strings.Contains(all["world"], "=") { // it has knobs of its own
			separator = ","
		}
		all["world"] += separator + strings.Join(knobs, ",")
	}
	return all
}
