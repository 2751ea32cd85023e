package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An UnlockedError reports a skill in a skills directory that the lock does not
// hold, where exclusive forbids that. It is wrapped in a [PolicyError].
type UnlockedError struct {
	// Path is the skill's folder, as the user would type it.
	Path string
	// Lockable is set if the policy would let it be locked as an editable skill.
	Lockable bool
}

func (e *UnlockedError) Error() string { return e.Path + " is a skill that the lock does not hold" }

func isExclusive(layer lockfile.Policy) bool { return layer.Exclusive }

// checkExclusive refuses each skill that the lock does not hold, and that a plan
// with these outcomes would not remove. It also looks in the project's other
// directories that its agents read, or a choice of agents would get round the policy.
func (c *call) checkExclusive(manifest *lockfile.Manifest, planned []target.Outcome) error {
	if !c.verifier.Policy.Demands(isExclusive) {
		return nil
	}
	directories := c.project.directories(c.request.Dirs)
	targets, err := directories.listed(manifest, c.settings.local)
	if err != nil {
		return err
	}
	dirs := pathsOf(targets)
	accounted := c.accountedFor(manifest, targets, planned)
	for _, dir := range directories.selection(manifest, c.settings.local).ProjectPlaces() {
		if !slices.Contains(dirs, confine.Real(dir)) {
			dirs = append(dirs, dir)
		}
	}
	var errs []error
	for _, dir := range dirs {
		errs = append(errs, c.refuseUnlocked(dir, accounted))
	}
	return errors.Join(errs...)
}

// accountedFor returns the folders that are locked skills, their sources, or about to go.
// A skill's name accounts for nothing where the skill is not wanted, or is disabled.
func (c *call) accountedFor(manifest *lockfile.Manifest, dirs []agent.Target, planned []target.Outcome) map[string]bool {
	chosen := newChoices(manifest, c.settings.local, c.old.lock)
	accounted := map[string]bool{}
	for _, outcome := range planned {
		accounted[filepath.Join(outcome.Dir, string(outcome.Name))] = outcome.Removed
	}
	for name, entry := range c.old.lock.Skills {
		if entry.Collection {
			continue
		}
		for _, dir := range dirs {
			if want, wanted := wantIn(c.project.place, dir, entry, chosen.of(name), ""); wanted && !want.Disabled {
				accounted[filepath.Join(dir.Dir, string(name))] = true
			}
		}
		if traitsOf(entry.Source).InPlace {
			accounted[sourceFolder(c.project.place, entry)] = true
		}
	}
	return accounted
}

func (c *call) refuseUnlocked(dir string, accounted map[string]bool) error {
	here, policy := c.project.place, c.verifier.Policy
	folders, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var errs []error
	for _, folder := range folders {
		path := filepath.Join(dir, folder.Name())
		if accounted[path] || !mayHoldSkill(path, folder) {
			continue
		}
		allowed := policy.AllowSource(here.rebased(skill.PathSource(path), here.dir)) == nil
		_, nameIsTaken := c.old.lock.Skills[skill.Name(folder.Name())]
		unlocked := &UnlockedError{Path: here.shown(path), Lockable: allowed && !nameIsTaken && exists(filepath.Join(path, skill.MainFile))}
		errs = append(errs, policy.Refuse("exclusive", isExclusive, unlocked))
	}
	return errors.Join(errs...)
}

// mayHoldSkill looks at any depth, since several agents do. A link or a folder
// that cannot be read counts, since it is not known to hold none.
func mayHoldSkill(path string, entry fs.DirEntry) bool {
	if entry.Type().IsRegular() {
		return skill.IsMainFile(entry.Name())
	}
	children, err := os.ReadDir(path)
	if err != nil || !entry.IsDir() {
		return true
	}
	for _, child := range children {
		if mayHoldSkill(filepath.Join(path, child.Name()), child) {
			return true
		}
	}
	return false
}
