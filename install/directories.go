package install

import (
	"fmt"
	"slices"
	"strings"

	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/lockfile"
)

// directories finds a manifest's skills directories, and refuses those that a
// stranger's manifest must not lead to, for reading and for writing alike.
type directories struct {
	place place
	// agreed are the directories that the user named, now or in an earlier
	// command. allowed are the folders below which the user allows any.
	agreed, allowed []string
}

// A projectRecord is what this user's cache remembers of a project.
type projectRecord struct {
	Dir string `json:"dir"`
	// Targets are the directories last installed to. One outside the project is
	// here only because the user named it, so it needs no consent again.
	Targets []string `json:"targets"`
}

func recordOf(store cache.Cache, project string) projectRecord {
	record, _ := cache.Load[projectRecord](store, cache.Projects, project)
	return record
}

// directories takes the ones that a request names as agreed to.
func (p *Project) directories(named []string) directories {
	env := p.place.env
	d := directories{place: p.place, agreed: recordOf(p.cache, p.place.dir).Targets}
	for _, dir := range named {
		d.agreed = append(d.agreed, confine.Real(confine.From(p.place.workDir, env.expandHome(dir))))
	}
	for _, dir := range p.settings.user.AllowedDirs {
		d.allowed = append(d.allowed, confine.Real(confine.From(env.configDir, env.expandHome(dir))))
	}
	return d
}

// remember notes a project's directories, for pruning them once they are
// dropped, and the project itself, for pruning the cache. With only set, the
// directories noted earlier are forgotten.
func remember(store cache.Cache, project string, dirs []string, only bool) error {
	record := recordOf(store, project)
	record.Dir = project
	if only {
		record.Targets = nil
	}
	for _, dir := range dirs {
		if !slices.Contains(record.Targets, dir) {
			record.Targets = append(record.Targets, dir)
		}
	}
	return cache.Store(store, cache.Projects, project, record)
}

// choose writes the request's agents and directories into the draft. Detection
// runs only until the manifest says something of its own.
func (d directories) choose(draft *draft, request Request) error {
	agents, err := newAgents(request.Agents, draft.manifest.Agents)
	if err != nil {
		return err
	}
	if request.Adapt.Local {
		draft.personal.addAgents(agents)
		return nil
	}
	undecided := draft.manifest.Agents == nil && len(draft.manifest.Dirs)+len(request.Dirs)+len(agents) == 0
	if undecided && !request.Locked {
		agents = agent.OrUniversal(agent.Detect(d.place.env.forAgents(), d.place.dir, d.place.isGlobal()), nil)
	}
	draft.addAgents(agents)
	draft.setHostScope(request.Workspace, request.Channels)
	draft.addDirs(d.newDirs(&draft.manifest, request.Dirs))
	return nil
}

func newAgents(typed, listed []string) (ids []string, _ error) {
	for _, text := range typed {
		known, err := agent.Lookup(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(listed, known.ID) && !slices.Contains(ids, known.ID) {
			ids = append(ids, known.ID)
		}
	}
	return ids, nil
}

// newDirs leaves out the directories that the manifest leads to already: naming
// one of those only consents to it.
func (d directories) newDirs(manifest *lockfile.Manifest, typed []string) (fresh []string) {
	var known []string
	if len(typed) > 0 && len(manifest.Agents)+len(manifest.Dirs) > 0 {
		// A fault in the agents is reported when the directories are opened.
		targets, _ := d.find(manifest, nil)
		known = pathsOf(targets)
	}
	for _, text := range typed {
		dir := d.place.portablePath(text, d.place.workDir)
		if !slices.Contains(known, d.pathOf(dir)) {
			fresh, known = append(fresh, dir), append(known, d.pathOf(dir))
		}
	}
	return fresh
}

// pathOf returns the real path of a directory as the manifest gives it.
func (d directories) pathOf(dir string) string {
	return confine.Real(d.place.path(d.place.env.expandHome(dir)))
}

func pathsOf(targets []agent.Target) []string {
	paths := make([]string, len(targets))
	for i, t := range targets {
		paths[i] = t.Dir
	}
	return paths
}

func (d directories) selection(manifest *lockfile.Manifest, local *lockfile.Local) agent.Selection {
	agents := agent.OrUniversal(manifest.Agents, manifest.Dirs)
	if local != nil {
		agents = slices.Concat(agents, local.Agents)
	}
	return agent.Selection{
		Agents: agents, Workspace: manifest.Workspace, Channels: manifest.Channels,
		ProjectDir: d.place.dir, Global: d.place.isGlobal(), Env: d.place.env.forAgents(), Agreed: d.outside(),
	}
}

// outside returns the folders beyond the project that its paths may lead to.
func (d directories) outside() []string {
	folders := slices.Clone(d.allowed)
	for _, dir := range d.agreed {
		if !confine.Within(d.place.dir, dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// find returns each directory once, by its real path, whether or not it is allowed.
func (d directories) find(manifest *lockfile.Manifest, local *lockfile.Local) ([]agent.Target, error) {
	selection := d.selection(manifest, local)
	served, err := agent.Targets(selection)
	if err != nil {
		return nil, err
	}
	for _, dir := range manifest.Dirs {
		served = append(served, selection.TargetAt(d.pathOf(dir)))
	}
	var targets []agent.Target
	for _, next := range served {
		next.Dir = confine.Real(next.Dir)
		if at := slices.Index(pathsOf(targets), next.Dir); at >= 0 {
			targets[at].Agents = slices.Concat(targets[at].Agents, next.Agents)
		} else {
			targets = append(targets, next)
		}
	}
	return targets, nil
}

// listed returns the directories that the manifest and this person's choices lead to.
func (d directories) listed(manifest *lockfile.Manifest, local *lockfile.Local) ([]agent.Target, error) {
	targets, err := d.find(manifest, local)
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		if err := d.check(t.Dir, pathsOf(targets)); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

func (d directories) check(dir string, all []string) error {
	project := d.place.dir
	holds := func(other string) bool { return confine.Within(other, dir) }
	holdsManifest := dir == project || confine.Within(dir, project) && confine.Within(dir, d.place.env.home)
	switch {
	case holdsManifest:
		return fmt.Errorf("%s cannot be a skills directory, since it holds the manifest: name a folder in it, such as skills", dir)
	case confine.HasElement(dir, ".git") || confine.HasElement(dir, target.WorkFolder):
		return fmt.Errorf("%s cannot be a skills directory: it lies in a folder of git's or skillpkg's own", dir)
	case slices.ContainsFunc(all, func(other string) bool { return other != dir && holds(other) }):
		return fmt.Errorf("%s cannot be a skills directory, since it lies inside another", dir)
	case d.place.isGlobal(), holds(project), slices.Contains(d.agreed, dir), slices.ContainsFunc(d.allowed, holds):
		return nil
	}
	return &OutsideError{dir}
}

// dropped returns the further directories in which an earlier manifest may have
// had skills. The agents' are found even after the cache is lost.
func (d directories) dropped(listed []agent.Target) (dropped []agent.Target) {
	seen, selection := pathsOf(listed), d.selection(&lockfile.Manifest{}, nil)
	for _, dir := range slices.Concat(d.agreed, d.everyAgents()) {
		if dir == "" || !target.HasState(dir) {
			continue
		}
		dir = confine.Real(dir)
		if !slices.Contains(seen, dir) && d.check(dir, nil) == nil {
			seen, dropped = append(seen, dir), append(dropped, selection.TargetAt(dir))
		}
	}
	slices.SortFunc(dropped, func(a, b agent.Target) int { return strings.Compare(a.Dir, b.Dir) })
	return dropped
}

// everyAgents returns the directory of every agent that skillpkg knows.
func (d directories) everyAgents() (dirs []string) {
	if !d.place.isGlobal() {
		for _, dir := range agent.KnownProjectDirs() {
			dirs = append(dirs, d.place.path(dir))
		}
		return dirs
	}
	for _, known := range agent.Table() {
		dirs = append(dirs, known.UserDir(d.place.env.forAgents()))
	}
	return dirs
}

// Dirs returns the absolute paths of the manifest's skills directories. One
// outside the project that the user has not agreed to is an [OutsideError].
func (p *Project) Dirs() ([]string, error) {
	targets, err := p.directories(nil).listed(p.settings.manifest, p.settings.local)
	return pathsOf(targets), err
}

// An Agent is a program that skillpkg can install skills for.
type Agent struct {
	// ID is what [Request.Agents] takes.
	ID, Name string
	// ProjectDir is its skills directory, from a project's folder.
	ProjectDir string
}

// Agents lists the agents that skillpkg can serve.
func Agents() (agents []Agent) {
	for _, known := range agent.Table() {
		agents = append(agents, Agent{ID: known.ID, Name: known.Name, ProjectDir: known.ProjectDir})
	}
	return agents
}
