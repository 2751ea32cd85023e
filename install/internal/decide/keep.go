package decide

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/ignore"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// checkKeep refuses new patterns for files that would not be kept.
func (d decider) checkKeep(ctx context.Context, item check.Item) error {
	patterns := d.Keep[item.Name]
	switch {
	case patterns == nil:
		return nil
	case item.Entry.Collection:
		return errors.New("a collection has no files to keep, but each of its members has")
	}
	tree, err := d.store.Installed(ctx, item.Entry)
	if err != nil {
		return err
	}
	shipped := target.Unkeepable(patterns, tree.Entries())
	if len(shipped) > 0 {
		return report.Failure(report.Keep, report.List("SKILL.md and the scripts that a skill ships cannot be kept", shipped),
			report.Advice("write a pattern that leaves them out; a change to them belongs in a patch"))
	}
	var errs []error
	for _, dir := range d.Listed {
		errs = append(errs, d.checkUntracked(ctx, dir, item.Name, patterns))
		if !item.Entry.Plugin || !dir.SplitsPlugins() {
			continue
		}
		locked := d.splitOfLock(ctx)
		for _, name := range locked.ofPlugin[item.Name] {
			errs = append(errs, d.checkUntracked(ctx, dir, name, ignore.KeepBelow(locked.skills[name].folder, patterns)))
		}
	}
	return cmp.Or(errs...)
}

func (d decider) checkUntracked(ctx context.Context, dir agent.Target, name skill.Name, patterns []string) error {
	inspector, err := d.inspector(ctx, dir.Dir)
	if err != nil {
		return err
	}
	tracked, err := inspector.Tracked(name, patterns)
	if err != nil || len(tracked) == 0 {
		return err
	}
	return target.TrackedError(d.state.Shown(filepath.Join(dir.Dir, string(name))), tracked)
}
