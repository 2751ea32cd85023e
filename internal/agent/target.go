package agent

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A Selection says whom to serve.
type Selection struct {
	Agents []string
	// Workspace is an AstrBot conversation's UMO, or a QwenPaw agent's id.
	Workspace string
	// Channels are QwenPaw's.
	Channels   []string
	ProjectDir string
	Global     bool
	Env        Env
	// Agreed are the folders outside the project that the user lets it lead to.
	Agreed []string
}

// A Target is a skills directory to write.
type Target struct {
	// Dir is absolute.
	Dir string
	// Agents are the ids of those that it serves.
	Agents []string

	host host // nil for a plain directory
	// hasCopilots is set where Copilot gets its plugins, and onlyPlugins if nothing else goes there.
	hasCopilots, onlyPlugins bool
}

// Installed is a skill in a target.
type Installed struct {
	Name skill.Name
	// Dir is the folder to read its files from.
	Dir string
	// New is true until a [Session.Commit] that lists the skill has succeeded.
	New      bool
	Upgraded bool
	// ShedsSettings is set if the keys that the host has under this name were for another source or plugin.
	ShedsSettings bool
}

// boundsFrom widens a host's bounds by the folder that holds the skill, which
// the caller has chosen and may be a stage.
func (s Installed) boundsFrom(bounds confine.Bounds) confine.Bounds {
	return bounds.And(filepath.Dir(s.Dir))
}

var errNoHome = errors.New("the home directory is not known")

// warning says why a host will not load or run a skill, and which of its settings mends that.
func warning(name skill.Name, message, fix string) report.Note {
	return report.Warning(report.Host, name, message, report.Advice(fix))
}

// An elsewhereError says that a host keeps its skills outside the project.
// A project may be a stranger's, so its files alone never lead there.
type elsewhereError struct {
	error
	// host is nil when the project does not say where.
	host host
}

func (e *elsewhereError) Unwrap() error { return e.error }

func readsElsewhere(agent, dir string, h host) error {
	message := fmt.Sprintf("%s reads skills from %s, outside this project", agent, dir)
	return &elsewhereError{report.Failure(report.Agent, message, report.Pass("in place of that agent,", "--dir", dir)), h}
}

func isNoWorkspace(message string) error {
	fix := report.Pass("", "-g").Then(" to work on the host's own workspace")
	return &elsewhereError{error: report.Failure(report.Agent, message, fix)}
}

// OrUniversal returns ids, unless neither an agent nor a directory is named.
// Then it returns the id that stands for every reader of .agents/skills.
func OrUniversal(ids, dirs []string) []string {
	if len(ids)+len(dirs) == 0 {
		return []string{universalID}
	}
	return ids
}

// Targets returns the fewest directories that serve the selected agents.
func Targets(selection Selection) ([]Target, error) {
	agents, err := selection.agents()
	if err != nil {
		return nil, err
	}
	sharers := 0
	for _, a := range agents {
		if selection.canShare(a) {
			sharers++
		}
	}
	var targets []Target
	for _, a := range agents {
		next := Target{Dir: selection.ownDir(a)}
		switch {
		case a.locate != nil:
			next.host, err = a.locate(selection)
			if err != nil {
				return nil, err
			}
			next.Dir = next.host.skillsDir()
		case sharers > 1 && selection.canShare(a):
			next.Dir = selection.sharedDir()
		case next.Dir == "":
			return nil, errNoHome
		}
		i := slices.IndexFunc(targets, func(t Target) bool { return t.Dir == next.Dir })
		if i < 0 {
			i, targets = len(targets), append(targets, next)
		}
		targets[i].Agents = append(targets[i].Agents, a.ID)
		if next.host != nil {
			targets[i].host = next.host
		}
	}
	return targets, nil
}

// agents looks up each agent once, and checks that the options suit one.
func (s Selection) agents() ([]Agent, error) {
	var agents []Agent
	has := map[string]bool{}
	for _, id := range s.Agents {
		a, err := Lookup(id)
		if err != nil {
			return nil, err
		}
		if !has[a.ID] {
			has[a.ID], agents = true, append(agents, a)
		}
	}
	switch {
	case s.Workspace != "" && !slices.ContainsFunc(agents, Agent.takesWorkspace):
		return nil, unsuited("a workspace applies", Agent.takesWorkspace)
	case len(s.Channels) > 0 && !slices.ContainsFunc(agents, Agent.takesChannels):
		return nil, unsuited("channels apply", Agent.takesChannels)
	case slices.ContainsFunc(s.Channels, func(channel string) bool { return strip(channel) == "" }):
		return nil, errors.New("a channel's name is empty")
	}
	return agents, nil
}

func (a Agent) takesWorkspace() bool { return a.hasWorkspaces }
func (a Agent) takesChannels() bool  { return a.hasChannels }

// unsuited names the agents that a setting does suit.
func unsuited(subject string, suits func(Agent) bool) error {
	var ids []string
	for _, a := range Table() {
		if suits(a) {
			ids = append(ids, a.ID)
		}
	}
	return fmt.Errorf("%s only to %s", subject, strings.Join(ids, " and "))
}

// Bounds returns where the paths of the selected scope may lead. The user's own,
// as those in the home folder are, may lead anywhere, such as to dotfiles.
func (s Selection) Bounds() confine.Bounds {
	isHome := s.Env.Home != "" && confine.Real(s.project()) == confine.Real(s.Env.Home)
	if s.Global || isHome {
		return confine.Bounds{}
	}
	return confine.To(s.project()).And(s.Agreed...)
}

// hostBounds adds the host's own folder, where a link or a setting has put that
// and its skills outside the project. Nothing is written to such a skills
// directory, or read from it, until the user has agreed to it.
func (s Selection) hostBounds(hostDir, skillsDir string) confine.Bounds {
	realSkills := confine.Real(skillsDir)
	movedTogether := confine.Within(confine.Real(hostDir), realSkills)
	if movedTogether && !confine.Within(confine.Real(s.project()), realSkills) {
		return s.Bounds().And(hostDir)
	}
	return s.Bounds()
}

func (s Selection) project() string { return absolute(s.ProjectDir) }

func (s Selection) sharedDir() string {
	return s.ownDir(Agent{ProjectDir: sharedDir, user: sharedUserDir})
}

func (s Selection) ownDir(a Agent) string {
	if s.Global {
		return s.Env.place(a.user, "")
	}
	return filepath.Join(s.project(), a.ProjectDir)
}

// ProjectPlaces returns the skills directories in the project that the selected
// agents read, whether or not they are written to.
func (s Selection) ProjectPlaces() []string {
	// A fault in the selection is reported by [Targets].
	agents, _ := s.agents()
	return s.placesOf(agents)
}

// HiddenPlaces returns those of all agents, selected or not, in the project's hidden
// folders. A plain one such as skills/ may hold an author's sources.
func (s Selection) HiddenPlaces() []string {
	hidden := s.project() + string(filepath.Separator) + "."
	return slices.DeleteFunc(s.placesOf(Table()), func(dir string) bool { return !strings.HasPrefix(dir, hidden) })
}

func (s Selection) placesOf(agents []Agent) (dirs []string) {
	for _, a := range agents {
		for _, p := range a.habits.places {
			if !s.Global && p.inProject() && !p.cancelled(s.Env) {
				dirs = append(dirs, filepath.Join(s.project(), p.path[len("./"):]))
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// canShare reports whether the agent is served by the shared directory of the
// selected scope.
func (s Selection) canShare(a Agent) bool {
	shared := s.sharedDir()
	return !a.keepsOwnDir && slices.ContainsFunc(a.habits.places, func(p place) bool {
		if p.cancelled(s.Env) || p.inProject() == s.Global {
			return false
		}
		if p.inProject() {
			return p.path[len("./"):] == sharedDir
		}
		return shared != "" && s.Env.place(p.path, "") == shared
	})
}

// checkWorkspace refuses an id whose folder would not be a plain child of the
// folder of workspaces.
func checkWorkspace(id, folder string) error {
	if _, err := skill.ParseName(folder); err != nil {
		return fmt.Errorf("%q cannot be a workspace: %w", id, err)
	}
	return nil
}

// TargetAt returns the target for a directory that is known only by its path.
// If it is a host's, the host's register is kept right.
func (s Selection) TargetAt(dir string) Target {
	t := Target{Dir: absolute(dir)}
	for _, a := range Table() {
		if a.hostAt != nil && t.host == nil {
			t.host = a.hostAt(t.Dir, s.hostBounds(filepath.Dir(t.Dir), t.Dir))
		}
	}
	return t
}

// Warnings says why the target's host will not load or run the skills. It
// gives the same answer before and after a [Session.Commit].
func (t Target) Warnings(skills []Installed) []report.Note {
	if t.host == nil || len(skills) == 0 {
		return nil
	}
	return t.host.warnings(skills)
}

func unreadable(err error) report.Note {
	return warning("", fmt.Sprintf("cannot tell whether the skills will load: %v", err), "repair that file")
}

func anyChanged(skills []Installed) bool {
	return slices.ContainsFunc(skills, func(s Installed) bool { return s.New || s.Upgraded })
}
