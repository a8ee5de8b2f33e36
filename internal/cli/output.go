package cli

import (
	"fmt"
	"os"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/load"
)

// checkOutput refuses, before any work is done, a path that cannot be written, or whose writing
// would destroy the world's file or another input.
func (t *target) checkOutput(path string, inputs ...string) error {
	world, _ := load.ParseName(t.world) // opening the world reports a bad name
	if existing, err := os.Stat(path); err == nil && existing.Mode().IsRegular() {
		for _, input := range append([]string{world.ID}, inputs...) {
			if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) {
				return fmt.Errorf("cannot write %s: it is an input of this command", path)
			}
		}
	}
	return source.CheckWritable(path)
}
