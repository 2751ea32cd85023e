package draft

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skillpkg/install/internal/project"
	"skillpkg/internal/discovery"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// recordEntry notes the marketplace's entry that led to a root. One whose former
// reference the user has replaced with their own no longer follows any.
func (d *drafter) recordEntry(found origin.Found, former skill.Ref) {
	name := found.Name()
	switch {
	case found.Entry.Source != "":
		d.changeOptions(name, func(options *lockfile.Options) { options.Marketplace = found.Entry.Target() })
	case d.draft.Manifest.Options[name].Marketplace != "" && d.draft.Roots[name].Target() != former.Target():
		d.changeOptions(name, func(options *lockfile.Options) { options.Marketplace = "" })
	}
}

// followEntries takes each plugin that is updated to where its marketplace now points.
func (d *drafter) followEntries(ctx context.Context) {
	for _, name := range slices.Sorted(maps.Keys(d.draft.Roots)) {
		isUpdated := d.wish.UpdateAll || slices.Contains(d.wish.Update, name)
		if isUpdated && d.draft.Manifest.Options[name].Marketplace != "" && !slices.Contains(d.wish.Exclude, name) {
			d.fail(name, d.followEntry(ctx, name))
		}
	}
}

func (d *drafter) followEntry(ctx context.Context, name skill.Name) error {
	entry, err := skill.ParseRef(d.draft.Manifest.Options[name].Marketplace)
	if err != nil {
		return err
	}
	entry.Plugin = true
	found, err := d.ask(ctx, entry, d.query())
	if _, isGone := errors.AsType[*discovery.NoSuchPluginError](err); isGone || err == nil && len(found.Skills) == 0 {
		return report.Failure(report.Gone, "its marketplace no longer lists it, at "+entry.Target(),
			report.Advice(fmt.Sprintf("to keep it as it is, delete the line `marketplace` under [options.%s] in %s", name, lockfile.ManifestName)),
			report.Run("or else run", "remove", name))
	}
	if err != nil {
		return err
	}
	own, listed := found.Skills[0], d.draft.Roots[name]
	if own.Err != nil {
		return own.Err
	}
	if own.Ref.Source != listed.Source {
		return project.SourceMoved(name, listed.Source, own.Ref.Source, replaceFromEntry(entry, name, own.Name()))
	}
	if old := d.draft.UpstreamRef(name); own.Ref.String() != old.String() || own.Ref.Definition != old.Definition || own.Ref.Plugin != old.Plugin {
		ref := own.Ref
		ref.Name = name
		d.replaceRoot(ref, own.Ref.Name)
	}
	for _, dependency := range found.Skills[1:] {
		if !d.lists(dependency.Name()) {
			d.add(dependency)
		}
	}
	return nil
}

func replaceFromEntry(entry skill.Ref, name, upstream skill.Name) report.Fix {
	market := entry
	market.Skill = ""
	fix := report.Run("to follow its marketplace there, run", "install", market.Target()).With("--plugin", entry.Skill, "--replace")
	if name != upstream {
		return fix.With("--as", string(name))
	}
	return fix
}
