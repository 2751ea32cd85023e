package model

import (
	"slices"
	"strings"
)

// shrink drops runs of steps, and then flags, for as long as the same promise breaks.
func (w *world) shrink(steps []step, broken *violation) ([]step, *violation) {
	try := func(shorter []step) {
		again := w.checkLast(shorter)
		if again != nil && again.promise == broken.promise {
			steps, broken = shorter, again
		}
	}
	for size := len(steps) / 2; size > 0; {
		before := len(steps)
		for end := len(steps) - 1; end > 0; end -= size {
			try(slices.Concat(steps[:max(end-size, 0)], steps[end:]))
		}
		if size > 1 || len(steps) == before {
			size /= 2
		}
	}
	for i := range steps {
		for at := len(steps[i]) - 1; at > 0; at-- {
			if strings.HasPrefix(steps[i][at], "-") {
				simpler := slices.Clone(steps)
				simpler[i] = slices.Concat(steps[i][:at], steps[i][at+1:])
				try(simpler)
			}
		}
	}
	return steps, broken
}

// checkLast checks only the last step. Checks leave no trace, so the others need none.
func (w *world) checkLast(steps []step) *violation {
	w.reset()
	last := len(steps) - 1
	for _, s := range steps[:last] {
		w.play(s)
	}
	_, broken := w.playAndCheck(steps[last])
	return broken
}
