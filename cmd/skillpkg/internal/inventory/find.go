package inventory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/install/query"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Place is the folder of an installed skill.
type Place struct {
	Dir string
	// Tree is empty unless a lock pins the skill's files. Drift, if not nil, says
	// how the folder differs from what should be there.
	Tree  skill.Sum
	Drift error
	// IsUsers is set for a skill of the user's own manifest, found from a project.
	IsUsers bool
	// kept are the files and folders in it that belong to this machine.
	kept []string
}

// CheckNotKept fails for the real path of a kept file, which may hold the user's keys. It
// compares files and not names, which may differ in case.
func (p Place) CheckNotKept(path string) error {
	top := confine.Real(p.Dir)
	for _, name := range p.kept {
		kept, err := os.Stat(filepath.Join(top, name))
		if err != nil {
			continue
		}
		for above := path; above != top && confine.Within(top, above); above = filepath.Dir(above) {
			if info, err := os.Stat(above); err == nil && os.SameFile(info, kept) {
				return report.Failure(report.Keep, path+" is a kept file, which belongs to this machine and not to the skill",
					report.Advice("skillpkg neither prints nor runs such a file: use that path yourself"))
			}
		}
	}
	return nil
}

// AgreeFixes say how to agree to skills that a link or a setting of the project has
// put outside it. There are none for another error.
func AgreeFixes(err error) []report.Fix {
	outside, ok := errors.AsType[*confine.OutsideError](err)
	if !ok {
		return nil
	}
	return []report.Fix{report.Advice(fmt.Sprintf("if that is yours, list %q under allowed-dirs in your own %s, the one that -g works on", outside.Real, lockfile.ManifestName))}
}

// Unagreed gives an error about a skill's folder those fixes, if it has any.
func Unagreed(err error) error {
	if fixes := AgreeFixes(err); fixes != nil {
		return report.Wrap(report.Directory, err, fixes...)
	}
	return err
}

// Find returns the folder of the project's skill, or else of the user's, or
// else of one that the project's agents see.
func (inv *Inventory) Find(ctx context.Context, name skill.Name) (Place, error) {
	for _, project := range []*query.View{inv.Project, inv.User} {
		place, err := findIn(ctx, project, name)
		if err != nil {
			return Place{}, err
		}
		if place.Dir != "" {
			place.IsUsers = project.IsGlobal() && !inv.Project.IsGlobal()
			return place, inv.checkBounds(project, place.Dir)
		}
	}
	for _, id := range inv.Selection().Agents {
		sight, err := inv.VisibleTo(id)
		if err != nil {
			return Place{}, err
		}
		for _, s := range sight.Skills {
			if s.Name == string(name) && s.Dir != "" {
				return Place{Dir: s.Dir}, nil
			}
			if s.Name == string(name) && s.Err != nil {
				return Place{}, Unagreed(s.Err)
			}
		}
	}
	if !inv.Project.Exists() {
		return Place{}, report.About(name, report.Failure(report.NotInstalled, "no skill of that name is installed", report.Run("look for one with", "search", name)))
	}
	return Place{}, query.NotInstalled(name)
}

func (inv *Inventory) checkBounds(project *query.View, dir string) error {
	if project.IsGlobal() {
		return nil
	}
	_, err := inv.Selection().Bounds().Resolve(dir)
	return Unagreed(err)
}

// findIn returns the zero Place if the project has no such skill.
func findIn(ctx context.Context, project *query.View, name skill.Name) (Place, error) {
	lock, err := project.Lock()
	if err != nil {
		return Place{}, err
	}
	entry, locked := lock.Skills[name]
	if !locked || entry.Collection {
		return findUnlocked(ctx, project, name)
	}
	if err := Disabled(project, name); err != nil {
		return Place{}, err
	}
	copies, err := project.Copies(ctx, name)
	if err != nil {
		return Place{}, err
	}
	copies = slices.DeleteFunc(copies, func(c query.Copy) bool { return c.SplitOff })
	if entry.Plugin && len(copies) == 0 {
		addAgent := report.Fix{Why: "for all of it, run", Command: []string{"install"}, Global: project.IsGlobal()}.With("--agent", "claude-code")
		if only := project.Options(name).Agents; only != nil {
			addAgent.Command = append(addAgent.Command, string(name))
			addAgent.Flags = []string{"--for", strings.Join(append(slices.Clone(only), "claude-code"), ",")}
		}
		return Place{}, report.Failure(report.Plugin, "no agent here gets the folder of the plugin "+string(name),
			report.Advice("its skills have folders of their own, and go by their own names"), addAgent)
	}
	copies = slices.DeleteFunc(copies, func(c query.Copy) bool { return !c.IsPresent() })
	if len(copies) == 0 {
		restore := report.Fix{Why: "run", Command: []string{"install"}, Global: project.IsGlobal()}
		return Place{}, report.Failure(report.Drift, string(name)+" is locked, but its folder is missing", restore)
	}
	return placeAmong(ctx, project, entry, copies), nil
}

// placeAmong prefers a folder that matches the lock.
func placeAmong(ctx context.Context, project *query.View, entry lockfile.Entry, copies []query.Copy) Place {
	for _, c := range copies {
		if c.State == query.CopyOK {
			return Place{Dir: c.Dir, Tree: entry.InstalledTree(), kept: c.Kept}
		}
	}
	return Place{Dir: copies[0].Dir, Tree: entry.InstalledTree(), Drift: project.Drift(ctx, copies[0]), kept: copies[0].Kept}
}

// findUnlocked also finds a plugin's skill, which is held to the plugin's entry.
func findUnlocked(ctx context.Context, project *query.View, name skill.Name) (Place, error) {
	if plugin, isSplitOff := project.PluginWith(ctx, name); isSplitOff && !project.Options(plugin.Name).Disabled() {
		copies, err := project.Copies(ctx, plugin.Name)
		if err != nil {
			return Place{}, err
		}
		copies = slices.DeleteFunc(copies, func(c query.Copy) bool {
			return !c.SplitOff || !c.IsPresent() || filepath.Base(c.Dir) != string(name)
		})
		if len(copies) > 0 {
			return placeAmong(ctx, project, plugin, copies), nil
		}
	}
	dirs, err := project.Dirs()
	if err != nil {
		return Place{}, err
	}
	for _, dir := range dirs {
		folder := filepath.Join(dir, string(name))
		if confine.IsDir(folder) {
			return Place{Dir: folder}, nil
		}
	}
	return Place{}, nil
}
