package query

import (
	"context"
	"slices"

	"skillpkg/install/internal/check"
	"skillpkg/internal/needs"
	"skillpkg/internal/report"
)

// Needs returns what a copy's skill needs, using no network. With an error the
// list has only what the copy's own files tell.
func (v *View) Needs(ctx context.Context, c Copy) ([]needs.Need, error) {
	if c.SplitOff {
		// What such an agent lacks of the plugin is told of the plugin as a whole.
		isOther := func(need needs.Need) bool { return need.Kind != report.Package }
		return slices.DeleteFunc(needs.Of(c.Files(), nil), isOther), nil
	}
	return v.store.Needs(ctx, v.Locked().Skills[c.Name], c.Files)
}

// Lacks tells which paths and parts of that list are not there for the copy.
func (v *View) Lacks(c Copy, list []needs.Need) []report.Note {
	return check.Lacking{State: v.State, Lock: v.Locked(), Entry: v.Locked().Skills[c.Name]}.Notes(list, []string{c.Dir})
}
