package inventory

import (
	"context"

	"skillpkg/cmd/skillpkg/internal/script"
	"skillpkg/install/query"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Standing is a locked skill, and what has become of it on this machine.
type Standing struct {
	lockfile.Entry
	// Description and StatedVersion are empty if the skill's files are neither
	// installed nor in the cache.
	Description   string `json:"description"`
	StatedVersion string `json:"stated_version,omitempty"`
	// Agents is set if the skill is for those agents only.
	Agents []string `json:"agents,omitempty"`

	Patched  bool `json:"patched"`
	Disabled bool `json:"disabled"`
	// These are set if they hold for any of its folders.
	Edited   bool `json:"edited"`
	Missing  bool `json:"missing"`
	Outdated bool `json:"outdated"`
	Migrated bool `json:"migrated,omitempty"`
	// These say what was known when the source was last asked.
	Yanked     bool `json:"yanked"`
	Deprecated bool `json:"deprecated"`
}

// Standings returns every skill of the lock, by name. An error says that the
// folders could not all be looked at, and the rest is still returned. The
// project must have been opened offline.
func (inv *Inventory) Standings(ctx context.Context, lock *lockfile.Lock) ([]Standing, error) {
	copies, copiesErr := inv.Project.Copies(ctx)
	copiesOf := map[skill.Name][]query.Copy{}
	for _, c := range copies {
		copiesOf[c.Name] = append(copiesOf[c.Name], c)
	}
	var standings []Standing
	for _, entry := range lock.Sorted() {
		options := inv.Project.Options(entry.Name)
		s := Standing{
			Entry: entry, Agents: options.Agents, Patched: entry.Patch != "", Disabled: options.Disabled(),
		}
		for _, note := range inv.Project.Recalled(ctx, entry) {
			s.Yanked = s.Yanked || note.Kind == report.Yanked
			s.Deprecated = s.Deprecated || note.Kind == report.Deprecated
		}
		for _, c := range copiesOf[entry.Name] {
			s.Edited = s.Edited || c.State == query.CopyEdited
			s.Missing = s.Missing || c.State == query.CopyMissing
			s.Outdated = s.Outdated || c.State == query.CopyOutdated
			s.Migrated = s.Migrated || c.State == query.CopyMigrated
		}
		if front := inv.frontMatterOf(ctx, entry, copiesOf[entry.Name]); front != nil {
			s.Description, s.StatedVersion = front.Description(), front.StatedVersion()
		}
		standings = append(standings, s)
	}
	return standings, copiesErr
}

// frontMatterOf takes a folder that matches the lock, or else the locked files,
// or else whatever is installed.
func (inv *Inventory) frontMatterOf(ctx context.Context, entry lockfile.Entry, copies []query.Copy) *skill.FrontMatter {
	if entry.Collection {
		return nil
	}
	for _, c := range copies {
		if c.State == query.CopyOK && !entry.Plugin {
			return script.FrontMatter(c.Dir)
		}
	}
	if tree, err := inv.Project.Tree(ctx, entry.Name); err == nil {
		front, _ := tree.Head()
		return front
	}
	for _, c := range copies {
		if c.State == query.CopyEdited && inv.checkBounds(inv.Project, c.Dir) == nil {
			return script.FrontMatter(c.Dir)
		}
	}
	return nil
}

// Disabled fails if the project has disabled the skill.
func Disabled(project *query.View, name skill.Name) error {
	if !project.Options(name).Disabled() {
		return nil
	}
	enable := report.Run("run", "enable", name)
	enable.Global = project.IsGlobal()
	if project.Local.Options[name].Disabled() {
		enable = enable.With("--local")
	}
	return report.Failure(report.NeedsDisabled, string(name)+" is disabled", enable)
}
