package campaign

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// maxWorldsChecked is how many values of one knob are tried, evenly spread, since each loads a world.
const maxWorldsChecked = 200

// Check reports the first mistake that the host can see without running a cell.
func (c *Campaign) Check(ctx context.Context, host Host) error {
	for i := range c.Grids {
		g := &c.Grids[i]
		if err := host.CheckCommand(g.Command, g.names()); err != nil {
			return at(c.File, g.line, err)
		}
		for k, axis := range g.Axes {
			if err := g.checkAxis(ctx, host, k); err != nil {
				return at(c.File, axis.line, fmt.Errorf("%s: %w", axis.Name, err))
			}
		}
	}
	return nil
}

func (g *Grid) checkAxis(ctx context.Context, host Host, k int) error {
	axis := g.Axes[k]
	if strings.HasPrefix(axis.Name, knobPrefix) {
		return g.checkKnob(ctx, host, k)
	}
	_, isOutput := host.Outputs(g.Command)[axis.Name]
	values := axis.Values
	if axis.Name == readAxis {
		values = strings.Split(values[0], listSeparator)
	}
	for _, value := range values {
		if value == "" {
			continue
		}
		if isOutput && (value != filepath.Base(value) || !filepath.IsLocal(value)) {
			return errors.New("give a plain file name; each cell writes it in a folder of its own")
		}
		if err := host.CheckValue(ctx, g.Command, axis.Name, value); err != nil {
			return err
		}
	}
	return nil
}

// checkKnob tries a knob's values on every world. One that fails alone may still be valid with
// the other knobs, such as an inner radius that needs the outer one moved.
func (g *Grid) checkKnob(ctx context.Context, host Host, k int) error {
	world := g.axis("world")
	if world < 0 {
		return errors.New("a knob needs a world")
	}
	values := g.Axes[k].Values
	for _, name := range g.Axes[world].Values {
		if err := host.CheckValue(ctx, g.Command, "world", name); err != nil {
			return nil //nolint:nilerr // it is reported on the world's own line
		}
	values:
		for chunk := range slices.Chunk(values, 1+len(values)/maxWorldsChecked) {
			var errs []error
			for _, c := range []cell{{g, make([]string, len(g.Axes))}, g.cell(0), g.cell(g.Size() - 1)} {
				c.values[world], c.values[k] = name, chunk[len(chunk)-1]
				err := host.CheckValue(ctx, g.Command, "world", c.arguments()["world"])
				if err == nil {
					continue values
				}
				errs = append(errs, err)
			}
			return errs[0]
		}
	}
	return nil
}
