package decide

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// Unlisted refuses, under the policy "exclusive", each skill that the items do not account for
// and that a plan with these outcomes would not remove. It also looks in the project's other
// directories that agents read, or a choice of agents would get round the policy.
// A refusal's subject is the folder's absolute path.
func (d *Directories) Unlisted(ctx context.Context, items []check.Item, planned []target.Outcome) (refusals []error) {
	if !d.state.Policy.IsExclusive() {
		return nil
	}
	dirs := project.PathsOf(d.Listed)
	selection := d.state.Selection()
	for _, dir := range slices.Concat(selection.ProjectPlaces(), selection.HiddenPlaces()) {
		if !slices.Contains(dirs, dir) && !slices.Contains(dirs, confine.Real(dir)) {
			dirs = append(dirs, dir)
		}
	}
	accounted := d.accountedFor(items, planned)
	locked := d.splitOfLock(ctx)
	for _, dir := range d.Listed {
		for name := range locked.skills {
			if want, wanted := locked.wantIn(dir, name); wanted && !want.Disabled {
				accounted[filepath.Join(dir.Dir, string(name))] = true
			}
		}
	}
	for _, dir := range dirs {
		folders, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			refusals = append(refusals, err)
		}
		for _, folder := range folders {
			if path := filepath.Join(dir, folder.Name()); !accounted[path] && mayHoldSkill(path, folder) && d.state.Policy.For(skill.PathSource(path)).IsExclusive() {
				refusals = append(refusals, d.refuseUnlisted(path))
			}
		}
	}
	return refusals
}

// accountedFor returns the folders that are locked skills, their sources, or about to go.
// A skill's name accounts for nothing where the skill is not wanted, or is disabled.
func (d *Directories) accountedFor(items []check.Item, planned []target.Outcome) map[string]bool {
	accounted := map[string]bool{}
	for _, outcome := range planned {
		accounted[filepath.Join(outcome.Dir, string(outcome.Name))] = outcome.Removed
	}
	for _, item := range items {
		for _, dir := range d.Listed {
			if want, wanted := d.wantIn(dir, item); wanted && !want.Disabled {
				accounted[filepath.Join(dir.Dir, string(item.Name))] = true
			}
		}
		if origin.TraitsOf(item.Entry.Source).InPlace {
			accounted[d.state.SourceFolder(item.Entry)] = true
		}
	}
	return accounted
}

func (d *Directories) refuseUnlisted(path string) error {
	state, shown := d.state, d.state.Shown(path)
	fix := report.Advice("move that folder away")
	isAllowed := state.Policy.AllowSource(state.Rebased(skill.PathSource(path), state.Dir)) == nil
	_, nameIsTaken := state.Locked().Skills[skill.Name(filepath.Base(path))]
	if isAllowed && !nameIsTaken && confine.Exists(filepath.Join(path, skill.MainFile)) {
		fix = report.Run("move that folder away, or lock it with", "install", skill.PathSource(shown)).With("--editable")
	}
	refusal := report.Of(state.Policy.For(skill.PathSource(path)).RefuseUnlisted(errors.New(shown + " is a skill that the lock does not hold")))
	refusal.Kind, refusal.Subject, refusal.Fixes = report.Policy, path, []report.Fix{fix}
	return &refusal
}

// mayHoldSkill looks at any depth, since several agents do. A link or a folder
// that cannot be read counts, since it is not known to hold none.
func mayHoldSkill(path string, entry fs.DirEntry) bool {
	if entry.Type().IsRegular() {
		return skill.IsMainFile(entry.Name()) || strings.HasSuffix(filepath.ToSlash(path), skill.PluginFile)
	}
	children, err := os.ReadDir(path)
	if err != nil || !entry.IsDir() {
		return true
	}
	return slices.ContainsFunc(children, func(child fs.DirEntry) bool { return mayHoldSkill(filepath.Join(path, child.Name()), child) })
}
