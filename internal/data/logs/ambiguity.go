package logs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// checkWhole refuses a log that, now that all of it has been seen, may mean something else.
// To name the layout settles that.
func (l *Log) checkWhole() error {
	k := l.linker
	if k.packed == k.lastRows {
		return noTransitions(l.path)
	}
	if l.options.Layout != "" {
		return nil
	}
	for _, r := range []role{action, reward} {
		if k.inFinalRow[r] && !k.inFirstRow[r] && !k.inFirstRow[reward] {
			return fmt.Errorf("%s: %s is 0 in the first row of every episode and not in the last, so it may be stored "+
				"with the state that it led to; give --layout %s if not, dreamer if actions and rewards are, "+
				"or dreamerv3 if only rewards are",
				l.path, l.schema.label(r), l.schema.layout.name)
		}
	}
	if k.breaks > k.packed-k.lastRows {
		return fmt.Errorf("%s: by %s most rows are out of order, and there are no next states; "+
			"sort the rows, or give --columns step=", l.path, l.schema.label(step))
	}
	return nil
}

// Excuse returns an error if the failures of a gate may be the log's fault, and not the model's.
// To name the layout settles that.
func (l *Log) Excuse(r results.Gate, reading results.Log) error {
	s := l.schema
	wrongStates := r.Failures - r.Kinds[results.Reward] - r.Kinds[results.Termination] - r.Kinds[results.Crash]
	mostlyWrong := 2*wrongStates > r.Transitions
	mayScale := s.mayScale && (s.layout != plain || l.traits.envs > 0 && !l.seen.beyondUnit)
	if w := l.options.World; w != nil {
		mayScale = mayScale && slices.ContainsFunc(w.Actions, func(r sim.Range) bool { return r != sim.Range{Low: -1, High: 1} })
	}
	var cause error
	switch {
	case r.Passed || l.options.Layout != "":
		return nil
	case reading.Resets == r.Failures:
		cause = fmt.Errorf("every failure looks like an automatic reset that was logged as a next state, first at %s %d; "+
			"log the real final observation or drop such rows", reading.Unit, reading.ResetLines[0])
	case l.linker.blankRows > 1 && !l.traits.text:
		cause = fmt.Errorf("the last %d rows are all zero, like the unwritten part of a buffer; cut them off", l.linker.blankRows)
	case mostlyWrong && mayScale && l.seen.fractions[action] && !l.encoding.scaled:
		cause = errors.New("most states are wrong, and a log like this may hold actions scaled to [-1, 1]; " +
			"give --action-bounds=LOW,HIGH")
	case mostlyWrong && s.unsortedKeys && (l.traits.shaped || !l.traits.text):
		cause = errors.New("most states are wrong, and their keys were taken in the file's order, while Gymnasium sorts them; " +
			"give --columns state=A+B,next_state=C+D")
	default:
		return nil
	}
	return fmt.Errorf("%s: %w, or give --layout %s to take the log as it is", l.path, cause, s.layout.name)
}
