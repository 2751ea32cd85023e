package project

import (
	"fmt"
	"slices"
	"strings"

	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
)

// Selection returns the agents that the manifest serves, and this person's own.
func (s *State) Selection() agent.Selection {
	agents := missing(slices.Concat(agent.OrUniversal(s.Manifest.Agents, s.Manifest.Dirs), s.Local.Agents), nil)
	outside := slices.DeleteFunc(slices.Clone(s.agreedDirs), func(dir string) bool { return confine.Within(s.Dir, dir) })
	return agent.Selection{
		Agents: agents, Workspace: s.Manifest.Workspace, Channels: s.Manifest.Channels,
		ProjectDir: s.Dir, Global: s.IsGlobal(), Env: s.Env.ForAgents(), Agreed: slices.Concat(s.allowedDirs(), outside),
	}
}

// AgreedDirs returns the skills directories that need no further consent.
func (s *State) AgreedDirs() []string {
	return slices.Compact(slices.Sorted(slices.Values(s.agreedDirs)))
}

// allowedDirs are the folders below which the user allows any project its way.
func (s *State) allowedDirs() (dirs []string) {
	for _, dir := range s.User.AllowedDirs {
		if dir != "" {
			dirs = append(dirs, confine.Real(confine.From(s.Env.ConfigDir, s.Env.ExpandHome(dir))))
		}
	}
	return dirs
}

// AddDirs takes typed directories as agreed to, and lists those that the manifest
// does not lead to already.
func (d *Draft) AddDirs(typed []string) {
	if len(typed) == 0 {
		return
	}
	for _, text := range typed {
		d.agreedDirs = append(slices.Clip(d.agreedDirs), d.TypedPath(text))
	}
	var known, fresh []string
	if len(d.Manifest.Agents)+len(d.Manifest.Dirs) > 0 {
		// A fault in the agents is reported when the directories are opened.
		targets, _ := d.Shared().findTargets()
		known = PathsOf(targets)
	}
	for _, text := range typed {
		dir := d.PortablePath(text, d.WorkDir)
		if !slices.Contains(known, d.RealPath(dir)) {
			fresh, known = append(fresh, dir), append(known, d.RealPath(dir))
		}
	}
	d.Manifest.Dirs = addToList(&d.manifestFile, "dirs", d.Manifest.Dirs, fresh)
}

// RealPath returns the real path of a directory as the manifest gives it.
func (p Place) RealPath(dir string) string { return confine.Real(p.Path(p.Env.ExpandHome(dir))) }

// PathsOf returns the path of each directory.
func PathsOf(targets []agent.Target) []string {
	paths := make([]string, len(targets))
	for i, t := range targets {
		paths[i] = t.Dir
	}
	return paths
}

// findTargets returns each directory once, by its real path, whether or not it is allowed.
func (s *State) findTargets() ([]agent.Target, error) {
	selection := s.Selection()
	served, err := agent.Targets(selection)
	if err != nil {
		return nil, err
	}
	for _, dir := range s.Manifest.Dirs {
		served = append(served, selection.TargetAt(s.RealPath(dir)))
	}
	var targets []agent.Target
	for _, next := range served {
		next.Dir = confine.Real(next.Dir)
		if at := slices.Index(PathsOf(targets), next.Dir); at >= 0 {
			targets[at].Agents = slices.Concat(targets[at].Agents, next.Agents)
		} else {
			targets = append(targets, next)
		}
	}
	return targets, nil
}

// Targets returns the skills directories. It refuses those that a stranger's
// manifest must not lead to, for reading and for writing alike.
func (s *State) Targets() ([]agent.Target, error) { return s.TargetsFor(s.Locked()) }

// TargetsFor is [State.Targets] on the way from the stored lock to another.
func (s *State) TargetsFor(lock *lockfile.Lock) ([]agent.Target, error) {
	targets, err := s.findTargets()
	if err != nil {
		return nil, err
	}
	if lock.HasPlugins() || s.Locked().HasPlugins() {
		targets = s.Selection().WithPluginDir(targets)
	}
	for _, t := range targets {
		if err := s.checkDir(t.Dir, PathsOf(targets)); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// Dirs returns the absolute paths of [State.Targets].
func (s *State) Dirs() ([]string, error) {
	targets, err := s.Targets()
	return PathsOf(targets), err
}

func (s *State) checkDir(dir string, all []string) error {
	holds := func(other string) bool { return confine.Within(other, dir) }
	holdsManifest := dir == s.Dir || confine.Within(dir, s.Dir) && confine.Within(dir, s.Env.Home)
	switch {
	case holdsManifest:
		return fmt.Errorf("%s cannot be a skills directory, since it holds the manifest: name a folder in it, such as skills", dir)
	case confine.HasElement(dir, ".git") || confine.HasElement(dir, target.WorkFolder):
		return fmt.Errorf("%s cannot be a skills directory: it lies in a folder of git's or skillpkg's own", dir)
	case slices.ContainsFunc(all, func(other string) bool { return other != dir && holds(other) }):
		return fmt.Errorf("%s cannot be a skills directory, since it lies inside another", dir)
	case s.IsGlobal(), holds(s.Dir), slices.Contains(s.agreedDirs, dir), slices.ContainsFunc(s.allowedDirs(), holds):
		return nil
	}
	return report.Failure(report.Directory, "the skills directory "+dir+" is outside the project",
		report.Pass("if that is a folder for this project's skills,", "--dir", dir))
}

// DroppedTargets returns the further directories in which an earlier manifest may
// have had skills. The agents' are found even after the cache is lost.
func (s *State) DroppedTargets(listed []agent.Target) (dropped []agent.Target) {
	plain := *s.Shared()
	plain.Manifest = &lockfile.Manifest{}
	seen, selection := PathsOf(listed), plain.Selection()
	for _, dir := range slices.Concat(s.agreedDirs, s.everyAgentsDir()) {
		if dir == "" || !target.HasState(dir) {
			continue
		}
		dir = confine.Real(dir)
		if !slices.Contains(seen, dir) && s.checkDir(dir, nil) == nil {
			seen, dropped = append(seen, dir), append(dropped, selection.TargetAt(dir))
		}
	}
	slices.SortFunc(dropped, func(a, b agent.Target) int { return strings.Compare(a.Dir, b.Dir) })
	return dropped
}

func (p Place) everyAgentsDir() (dirs []string) {
	if !p.IsGlobal() {
		for _, dir := range agent.KnownProjectDirs() {
			dirs = append(dirs, p.Path(dir))
		}
		return dirs
	}
	for _, known := range agent.Table() {
		dirs = append(dirs, known.UserDir(p.Env.ForAgents()))
	}
	return dirs
}
