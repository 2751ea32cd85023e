package query

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/decide"
	"skillpkg/install/internal/target"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Copy is a locked skill's folder in one skills directory.
type Copy struct {
	Name skill.Name `json:"name"`
	// Dir is the absolute path of the folder.
	Dir string `json:"dir"`
	// State is one of the constants that start with Copy.
	State string        `json:"state"`
	Edits []target.Edit `json:"edits,omitempty"`
	// Regenerated lists what running the skill has left, which is no edit.
	Regenerated []string `json:"regenerated,omitempty"`
	// Kept lists the files that belong to this machine, and were not looked at.
	Kept []string `json:"kept,omitempty"`
	// SplitOff is set for one skill of the named plugin, in the directory of an agent that loads no plugins.
	SplitOff bool `json:"split_off,omitempty"`

	found target.Copy
	// shipped returns the locked files, or nil if the cache has lost them.
	shipped func() *skill.Tree
}

// The states of a [Copy].
const (
	CopyOK      = string(target.OK)
	CopyMissing = string(target.Missing)
	CopyEdited  = string(target.Edited)
	// CopyOutdated is another version than the lock's, or a folder that the next install takes away.
	CopyOutdated = string(target.Outdated)
	// CopyMigrated is the lock's version as another tool installs it, until the next install.
	CopyMigrated = string(target.Migrated)
	CopyDisabled = string(target.Disabled)
	// CopyUnlocked is a skill that the lock does not hold, where the policy "exclusive" forbids that.
	CopyUnlocked = "unlocked"
)

// IsPresent reports whether the copy has a folder that could be read.
func (c Copy) IsPresent() bool {
	return c.State == CopyOK || c.State == CopyOutdated || c.State == CopyMigrated || c.State == CopyEdited
}

// Shipped returns the files that the folder should hold, or nil if the cache has lost them.
func (c Copy) Shipped() *skill.Tree { return c.shipped() }

// Files returns what the folder holds now. A kept file is never read: the
// version that the skill ships, if any, stands in for it.
func (c Copy) Files() []skill.File {
	var shipped *skill.Tree
	if len(c.Kept) > 0 {
		shipped = c.shipped()
	}
	files, _ := c.found.Files(shipped)
	return files
}

// Copies hashes the folders of the named skills, and compares them with the lock. With no
// name it takes every skill that is locked or has a folder. It uses no network.
func (v *View) Copies(ctx context.Context, names ...skill.Name) ([]Copy, error) {
	if _, err := v.ProjectLock(); err != nil {
		return nil, err
	}
	dirs, err := v.dirs()
	if err != nil {
		return nil, err
	}
	items, err := v.pick(ctx, dirs, names)
	if err != nil {
		return nil, err
	}
	perSkill, errs := parallel.Map(items, runtime.GOMAXPROCS(0), func(item check.Item) (copies []Copy, _ error) {
		folders, err := dirs.Copies(ctx, item)
		shipped := func() *skill.Tree {
			sum, _ := v.store.InstalledSum(ctx, item.Entry)
			tree, _ := v.store.Tree(sum)
			return tree
		}
		splitOff, splitErr := dirs.SplitCopies(ctx, item)
		for i, found := range slices.Concat(folders, splitOff) {
			isSplitOff := i >= len(folders)
			if isSplitOff {
				shipped = func() *skill.Tree { return dirs.SplitTree(ctx, found.Path) }
			}
			copies = append(copies, Copy{
				Name: item.Name, Dir: found.Path, State: string(found.State), Edits: found.Edits,
				Regenerated: found.Litter, Kept: found.Kept, SplitOff: isSplitOff, found: found, shipped: shipped,
			})
		}
		return copies, report.About(item.Name, errors.Join(err, splitErr))
	})
	return slices.Concat(perSkill...), errors.Join(errs...)
}

// PluginWith returns the locked plugin of which a skill has a folder by this name.
func (v *View) PluginWith(ctx context.Context, folder skill.Name) (_ lockfile.Entry, found bool) {
	dirs, err := v.dirs()
	if err != nil {
		return lockfile.Entry{}, false
	}
	plugin := dirs.PluginWith(ctx, folder)
	return plugin, plugin.Name != ""
}

func (v *View) pick(ctx context.Context, dirs *decide.Directories, names []skill.Name) (items []check.Item, _ error) {
	if len(names) == 0 {
		unlocked, err := dirs.Unlocked(ctx)
		return append(check.Items(v.State, v.Locked()), unlocked...), err
	}
	for _, name := range names {
		if _, err := v.Entry(name); err != nil {
			return nil, err
		}
		items = append(items, v.items()[name])
	}
	return items, nil
}

// Drift returns a refusal if the copy is not what the lock pins, with the ways to mend that.
func (v *View) Drift(ctx context.Context, c Copy) error {
	relation, differs := map[string]string{
		CopyMissing:  "is missing from",
		CopyOutdated: "is not the locked version in",
		CopyMigrated: "is still another tool's copy in",
		CopyEdited:   "differs from the lock in",
	}[c.State]
	if !differs {
		return nil
	}
	if _, locked := v.Locked().Skills[c.Name]; !locked {
		relation = "is not in the lock, and is still in"
	}
	note := report.Note{Skill: c.Name, Kind: report.Drift, Message: report.List(fmt.Sprintf("%s %s %s", c.Name, relation, c.Dir), c.Edits), Refuses: true}
	install := report.Run[string]("run", "install")
	switch {
	case c.State != CopyEdited:
		note.Fixes = []report.Fix{install}
	case target.OnlyLineEnds(c.Edits):
		note.Fixes = []report.Fix{decide.LineEndsFix}
	default:
		install.Why = "archive and replace them with"
		if _, locked := v.Locked().Skills[c.Name]; locked {
			note.Fixes, install.Why = append([]report.Fix{decide.SeeFix(c.Name)}, v.WaysToKeep(ctx, c)...), "or "+install.Why
		}
		note.Fixes = append(note.Fixes, install.With("--force"))
	}
	if v.IsGlobal() {
		note.Fixes = report.Globally(note.Fixes...)
	}
	return &note
}

// WaysToKeep returns the commands that would make a copy's edits last.
func (v *View) WaysToKeep(ctx context.Context, c Copy) []report.Fix {
	dirs, err := v.dirs()
	if err != nil || len(c.Edits) == 0 {
		return nil
	}
	item := v.items()[c.Name]
	item.Installed, _ = v.store.InstalledSum(ctx, item.Entry)
	return dirs.WaysToKeep(ctx, item, decide.EditedFolder{Path: c.Dir, Edits: c.Edits, Tracked: c.found.Tracked(), InGit: c.found.InGit()})
}
