package install

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/agent"
	"skillpkg/internal/cache"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// universalAgent stands for every agent that reads .agents/skills.
const universalAgent = "universal"

// A target is a skills directory, and what is to happen in it.
type target struct {
	agent.Target
	// dropped is set if the manifest no longer leads here.
	dropped bool
	owner   string

	state     state
	stateData []byte
	steps     []*step
}

func (t *target) lockPath() string { return filepath.Join(workDirOf(t.Dir), "lock") }

// A projectRecord is what this user's cache remembers of a project.
type projectRecord struct {
	Dir string `json:"dir"`
	// Targets are the directories last installed to. One outside the project is
	// here only because the user named it, so it needs no consent again.
	Targets []string `json:"targets"`
}

// chooseAgents writes the request's agents and directories into the draft.
// Detection runs only until the manifest says something of its own.
func (r *run) chooseAgents() error {
	request := r.request
	agents, err := r.newAgents()
	if err != nil {
		return err
	}
	var dirs []string
	for _, dir := range request.Dirs {
		dirs = append(dirs, r.portablePath(dir, r.options.Dir))
	}
	undecided := r.draft.Agents == nil && len(r.draft.Dirs)+len(dirs)+len(agents) == 0
	if undecided && !request.Locked {
		if agents = agent.Detect(r.agentEnv(), r.dir, r.isGlobal()); len(agents) == 0 {
			agents = []string{universalAgent}
		}
	}
	if len(agents)+len(dirs)+len(request.Channels) == 0 && request.Workspace == "" {
		return nil
	}
	if len(agents) > 0 {
		if err := r.edit(func(e *lockfile.Editor) { e.AddToList("agents", agents...) }); err != nil {
			return err
		}
	}
	return r.edit(func(e *lockfile.Editor) {
		if request.Workspace != "" && request.Workspace != r.draft.Workspace {
			e.SetText("workspace", request.Workspace)
		}
		if len(request.Channels) > 0 && !slices.Equal(request.Channels, r.draft.Channels) {
			e.SetList("channels", request.Channels)
		}
		if dirs = r.newDirs(dirs); len(dirs) > 0 {
			e.AddToList("dirs", dirs...)
		}
	})
}

func (r *run) newAgents() (ids []string, _ error) {
	for _, typed := range r.request.Agents {
		known, err := agent.Lookup(typed)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(r.draft.Agents, known.ID) && !slices.Contains(ids, known.ID) {
			ids = append(ids, known.ID)
		}
	}
	return ids, nil
}

// newDirs leaves out the directories that the draft leads to already: naming
// one of those only consents to it.
func (r *run) newDirs(dirs []string) (fresh []string) {
	var listed []*target
	if len(r.draft.Agents)+len(r.draft.Dirs) > 0 {
		// A fault in the agents is reported when the targets are opened.
		listed, _ = r.listedTargets()
	}
	for _, dir := range dirs {
		if findTarget(listed, r.targetPath(dir)) == nil {
			fresh, listed = append(fresh, dir), append(listed, &target{Target: agent.Target{Dir: r.targetPath(dir)}})
		}
	}
	return fresh
}

func (p *Project) targetPath(dir string) string {
	return realPath(pathFrom(p.dir, p.env.expandHome(dir)))
}

func findTarget(targets []*target, dir string) *target {
	if at := slices.IndexFunc(targets, func(t *target) bool { return t.Dir == dir }); at >= 0 {
		return targets[at]
	}
	return nil
}

func (p *Project) selection(manifest *lockfile.Manifest) agent.Selection {
	selection := agent.Selection{
		Agents: manifest.Agents, Workspace: manifest.Workspace, Channels: manifest.Channels,
		ProjectDir: p.dir, Global: p.isGlobal(), Env: p.agentEnv(),
	}
	if len(manifest.Agents)+len(manifest.Dirs) == 0 {
		selection.Agents = []string{universalAgent}
	}
	return selection
}

// listedTargets returns the draft's directories, each once by its real path.
func (r *run) listedTargets() ([]*target, error) {
	served, err := agent.Targets(r.selection(r.draft))
	if err != nil {
		return nil, err
	}
	for _, dir := range r.draft.Dirs {
		served = append(served, agent.TargetAt(r.targetPath(dir)))
	}
	var targets []*target
	for _, next := range served {
		if next.Dir = realPath(next.Dir); findTarget(targets, next.Dir) == nil {
			targets = append(targets, &target{Target: next})
		}
	}
	return targets, nil
}

// openTargets reads the state of the draft's directories, and of those that it
// has dropped. They are sorted, which is the order in which they are locked.
func (r *run) openTargets() ([]*target, error) {
	targets, err := r.listedTargets()
	if err != nil {
		return nil, err
	}
	remembered, _ := cache.Load[projectRecord](r.cache, cache.Projects, r.dir)
	for _, t := range targets {
		if err := r.checkTarget(t.Dir, targets, remembered.Targets); err != nil {
			return nil, err
		}
	}
	for _, dir := range r.formerDirs(remembered.Targets) {
		if findTarget(targets, dir) == nil {
			targets = append(targets, &target{Target: agent.TargetAt(dir), dropped: true})
		}
	}
	for _, t := range targets {
		t.owner = t.ownerFor(r.ManifestPath())
		if err := t.readState(); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(targets, func(a, b *target) int { return strings.Compare(a.Dir, b.Dir) })
	return targets, nil
}

// formerDirs returns the directories with a state in which an earlier manifest
// may have had skills. The agents' are found even after the cache is lost.
func (r *run) formerDirs(remembered []string) (dirs []string) {
	candidates := slices.Clone(remembered)
	if r.isGlobal() {
		for _, known := range agent.Table() {
			candidates = append(candidates, known.UserDir(r.agentEnv()))
		}
	} else {
		for _, dir := range agent.KnownProjectDirs() {
			candidates = append(candidates, pathFrom(r.dir, dir))
		}
	}
	slices.Sort(candidates)
	for _, dir := range slices.Compact(candidates) {
		if dir == "" || !exists(filepath.Join(workDirOf(dir), stateFile)) {
			continue
		}
		if dir = realPath(dir); r.isGlobal() || within(r.dir, dir) && dir != r.dir || slices.Contains(remembered, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// checkTarget refuses where a stranger's manifest must not make us write.
func (r *run) checkTarget(dir string, all []*target, remembered []string) error {
	elements := strings.Split(strings.ToLower(filepath.ToSlash(dir)), "/")
	switch {
	case within(dir, r.dir) && (dir == r.dir || within(dir, r.env.home)):
		return fmt.Errorf("%s cannot be a skills directory, since it holds the manifest: name a folder in it, such as skills", dir)
	case slices.Contains(elements, ".git") || slices.Contains(elements, workFolder):
		return fmt.Errorf("%s cannot be a skills directory: it lies in a folder of git's or skillpkg's own", dir)
	case slices.ContainsFunc(all, func(other *target) bool { return other.Dir != dir && within(other.Dir, dir) }):
		return fmt.Errorf("%s cannot be a skills directory, since it lies inside another", dir)
	case r.isGlobal(), within(r.dir, dir), slices.Contains(remembered, dir):
		return nil
	case slices.ContainsFunc(r.request.Dirs, func(named string) bool { return realPath(pathFrom(r.options.Dir, r.env.expandHome(named))) == dir }):
		return nil
	case slices.ContainsFunc(r.user.AllowedDirs, func(allowed string) bool {
		return within(realPath(pathFrom(r.env.configDir, r.env.expandHome(allowed))), dir)
	}):
		return nil
	}
	return &OutsideError{dir}
}

// checkOverlap refuses a source folder that installing would itself change.
func (r *run) checkOverlap(entry lockfile.Entry, targets []*target) error {
	if entry.Source.Kind() != skill.Path {
		return nil
	}
	source := realPath(pathFrom(r.dir, entry.Source.Location()))
	for _, t := range targets {
		switch {
		case t.dropped:
		case within(t.Dir, source):
			return fmt.Errorf("its source %s lies inside the skills directory %s: move it elsewhere", entry.Source, r.shown(t.Dir))
		case within(source, t.Dir):
			return fmt.Errorf("its source %s holds the skills directory %s: install it from another folder, or with -g", entry.Source, r.shown(t.Dir))
		}
	}
	return nil
}
