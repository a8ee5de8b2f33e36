package campaign

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ringfence/ringfence/internal/base/source"
)

// A Design is a comparison with the very cells that it compares. The first one that a results
// folder sees is frozen there.
type Design struct {
	Version    int         `json:"version"`
	Hash       string      `json:"hash"` // of the comparison and of every cell's inputs
	Comparison *Comparison `json:"comparison"`
	Pairs      [][2]string `json:"pairs"`
	// Late means that some of its cells already had results, so it is no pre-registration.
	Late bool `json:"late"`
}

func (r *runner) design(ctx context.Context) (*Design, error) {
	d := &Design{Version: formatVersion, Comparison: r.Comparison, Hash: digest(r.Comparison)}
	for index := 0; index < r.Size() && ctx.Err() == nil; index++ {
		first := r.cell(index)
		second := cell{first.grid, slices.Clone(first.values)}
		if k := first.grid.axis(r.Comparison.Over); k >= 0 {
			second.values[k] = first.grid.Axes[k].Values[1]
			if first.values[k] == second.values[k] {
				continue
			}
		}
		a, b := r.inputs(first), r.inputs(second)
		d.Hash = digest([]any{d.Hash, a, b})
		d.Pairs = append(d.Pairs, [2]string{a.hash(), b.hash()})
	}
	// Grids may overlap, and a pair is evidence only once.
	slices.SortFunc(d.Pairs, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	d.Pairs = slices.Compact(d.Pairs)
	return d, ctx.Err()
}

// register returns the campaign's design and the folder's frozen one; either may be nil.
func (r *runner) register(ctx context.Context) (design, registered *Design, err error) {
	if r.Comparison != nil {
		if design, err = r.design(ctx); err != nil {
			return nil, nil, err
		}
		// This comes before looking for the frozen design: any result of a shard running beside this
		// one is then sure to come with that shard's registration.
		design.Late = slices.ContainsFunc(design.Pairs, func(pair [2]string) bool { return r.has(pair[0]) || r.has(pair[1]) })
	}
	path, frozen := filepath.Join(r.dir, "registration.json"), &Design{}
	err = locked(ctx, path, func() error {
		found, err := readVersioned(path, frozen)
		switch {
		case found && !frozen.isWhole():
			return fmt.Errorf("%s: %w", path, errDamaged)
		case found:
			registered = frozen
		case err == nil && design != nil:
			registered = design
			return source.WriteJSON(path, design)
		}
		return err
	})
	return design, registered, err
}

// has reports whether a cell has ever had a result.
func (s store) has(hash string) bool {
	_, current := os.Stat(s.cellPath(hash))
	_, superseded := os.Stat(s.supersededFolder(hash, 1))
	return current == nil || superseded == nil
}

var hashName = regexp.MustCompile(`^[0-9a-f]{32}$`)

func (d *Design) isWhole() bool {
	return d.Comparison != nil && d.Comparison.Outcome != nil && !slices.ContainsFunc(d.Pairs, func(pair [2]string) bool {
		return !hashName.MatchString(pair[0]) || !hashName.MatchString(pair[1])
	})
}
