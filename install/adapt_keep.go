package install

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install/internal/target"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/ignore"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// keepPatterns returns patterns for the edits that look like one machine's own
// files: those that were added, and changed ones that are neither prose nor scripts.
// None covers a file that git tracks.
func keepPatterns(edits []Edit, shipped []skill.Entry, tracked []string) (patterns []string) {
	unkeepable, _ := target.Unkeepable([]string{"*"}, shipped)
	shipped = slices.Clone(shipped)
	isTracked := map[string]bool{}
	for _, file := range tracked {
		isTracked[file] = true
		shipped = append(shipped, skill.Entry{Path: file})
	}
	shippedFolders := map[string]bool{}
	for _, file := range shipped {
		for folder := path.Dir(file.Path); folder != "."; folder = path.Dir(folder) {
			shippedFolders[folder] = true
		}
	}
	seen := map[string]bool{}
	for _, edit := range edits {
		isSetting := edit.Kind == EditModified && len(shipped) > 0 && path.Ext(edit.Path) != ".md" && !slices.Contains(unkeepable, edit.Path)
		if edit.Kind != EditAdded && !isSetting || isTracked[edit.Path] || ignore.IsBytecode(edit.Path) {
			continue
		}
		// A folder that the skill has made will get more files, so it is named whole.
		kept := edit.Path
		for folder := path.Dir(kept); len(shipped) > 0 && folder != "." && !shippedFolders[folder]; folder = path.Dir(folder) {
			kept = folder + "/"
		}
		if !seen[kept] {
			seen[kept] = true
			patterns = append(patterns, patternFor(kept, shipped))
		}
	}
	return patterns
}

// KeepPatterns returns patterns for [Adaptation.Keep] that cover those of the
// copy's edits which look like one machine's own files.
func (c Copy) KeepPatterns() []string {
	var shipped []skill.Entry
	if c.shipped != nil {
		if tree := c.shipped(); tree != nil {
			shipped = tree.Entries()
		}
	}
	return keepPatterns(c.Edits, shipped, trackedIn(c.Dir, nil))
}

// offerWaysOut says what else than Force would lift a refusal over local edits.
func (d decider) offerWaysOut(occupied *OccupiedError) {
	old, wasLocked := d.old.Skills[occupied.Name]
	_, stays := d.lock.Skills[occupied.Name]
	if !wasLocked || !stays {
		return
	}
	folder := confine.From(d.place.workDir, occupied.Dir)
	beingPatched := slices.Contains(d.request.Adapt.Patch, occupied.Name) && !d.request.Adapt.Quote
	patchWouldFail := old.Editable || beingPatched || len(occupied.Tracked) > 0 || !fitsPatch(folder, occupied.Edits)
	// In a fresh clone, a committed folder with edits is not yet recorded as ours.
	mayBeCloned := occupied.Owner == "" && d.disables(occupied.Name)
	occupied.Patchable = (occupied.Ours || mayBeCloned) && !patchWouldFail
	if occupied.Ours {
		shipped, _ := d.trees.Entries(cmp.Or(old.InstalledTree(), d.editable[old.Name]))
		occupied.Keep = keepPatterns(occupied.Edits, shipped, trackedIn(folder, d.environ))
	}
}

// Tracked returns the edited files that would be kept if git did not track them.
func (c Copy) Tracked() []string {
	if len(c.Edits) == 0 {
		return nil
	}
	return c.found.Tracked()
}

// FitsPatch reports whether a patch can hold the copy's edits.
func (c Copy) FitsPatch() bool { return len(c.Tracked()) == 0 && fitsPatch(c.Dir, c.Edits) }

// fitsPatch is false for a lost SKILL.md, a person's secrets, bytecode, and what is no regular file.
func fitsPatch(folder string, edits []Edit) bool {
	return !slices.ContainsFunc(edits, func(edit Edit) bool {
		switch edit.Kind {
		case EditReplaced:
			return true
		case EditDeleted:
			return edit.Path == skill.MainFile
		}
		info, err := os.Lstat(filepath.Join(folder, filepath.FromSlash(edit.Path)))
		isIrregular := err == nil && !info.Mode().IsRegular()
		return isIrregular || edit.Kind == EditAdded && (isPersonal(folder, edit.Path) || ignore.IsBytecode(edit.Path))
	})
}

// trackedIn returns the files that git tracks in a skill's folder. It serves only
// advice, so a failure is left for the advised command to report.
func trackedIn(folder string, environ []string) []string {
	inspector, err := target.NewInspector(context.Background(), filepath.Dir(folder), nil, environ)
	if err != nil {
		return nil
	}
	tracked, _ := inspector.Tracked(skill.Name(filepath.Base(folder)), []string{"*"})
	return tracked
}

// patternFor anchors a path only where it would otherwise mean more, or something else.
func patternFor(file string, shipped []skill.Entry) string {
	pattern := git.EscapeGlob(file)
	parsed, err := ignore.Parse("", []byte(pattern))
	coversOther := func(other skill.Entry) bool { return other.Path != file && parsed.Covers(other.Path, false) }
	if err != nil || strings.ContainsAny(pattern[:1], "#!- ") || slices.ContainsFunc(shipped, coversOther) {
		return "/" + pattern
	}
	return pattern
}

// checkKeep refuses new patterns for files that would not be kept.
func (c *call) checkKeep(ctx context.Context, out *outcome) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(c.request.Adapt.Keep)) {
		if !out.held[name] {
			errs = append(errs, about(name, c.checkKeepOf(ctx, out, out.lock.Skills[name])))
		}
	}
	return errors.Join(errs...)
}

func (c *call) checkKeepOf(ctx context.Context, out *outcome, entry lockfile.Entry) error {
	if entry.Collection {
		return errors.New("a collection has no files to keep, but each of its members has")
	}
	tree, err := c.installedTree(ctx, entry)
	if err != nil {
		return err
	}
	patterns := c.request.Adapt.Keep[entry.Name]
	shipped, err := target.Unkeepable(patterns, tree.Entries())
	if err != nil {
		return err
	}
	if len(shipped) > 0 {
		return &KeepError{Name: entry.Name, Paths: shipped}
	}
	for _, dir := range out.listed {
		inspector, err := target.NewInspector(ctx, dir.Dir, c.trees, c.project.options.Environ)
		if err != nil {
			return err
		}
		tracked, err := inspector.Tracked(entry.Name, patterns)
		if err != nil {
			return err
		}
		if len(tracked) > 0 {
			return &KeepError{Name: entry.Name, Paths: tracked, TrackedIn: c.project.place.shown(filepath.Join(dir.Dir, string(entry.Name)))}
		}
	}
	return nil
}
