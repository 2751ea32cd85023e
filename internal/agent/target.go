package agent

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
}

// A Target is a skills directory to write.
type Target struct {
	// Dir is absolute.
	Dir string
	// Agents are the ids of those that it serves.
	Agents []string

	host host // nil for a plain directory
}

// Installed is a skill in a target.
type Installed struct {
	Name skill.Name
	// Dir is the folder to read its files from.
	Dir string
	// New is true until a [Session.Commit] that lists the skill has succeeded.
	New      bool
	Upgraded bool
}

// A Warning says why a host will not load or run a skill.
type Warning struct {
	// Skill is empty when all the target's skills are concerned.
	Skill   skill.Name `json:"skill,omitempty"`
	Message string     `json:"message"`
	Fix     string     `json:"fix,omitempty"`
}

var errNoHome = errors.New("the home directory is not known")

// An ElsewhereError says that a host keeps its skills outside the project.
// A project may be a stranger's, so its files alone never lead there.
type ElsewhereError struct {
	Agent string
	// Dir is empty when the project does not say where.
	Dir string

	host host // the one at Dir
}

func (e *ElsewhereError) Error() string {
	if e.Dir == "" {
		return fmt.Sprintf("this folder is not a %s workspace: use -g to install into its own", e.Agent)
	}
	return fmt.Sprintf("%s reads skills from %s, outside this project: name that folder with --dir in place of the agent", e.Agent, e.Dir)
}

// Targets returns the fewest directories that serve the selected agents.
func Targets(selection Selection) ([]Target, error) {
	agents, err := selection.agents()
	if err != nil {
		return nil, err
	}
	shared := selection.sharedDir()
	sharers := 0
	for _, a := range agents {
		if slices.Contains(selection.reads(a), shared) {
			sharers++
		}
	}
	var targets []Target
	for _, a := range agents {
		next := Target{Dir: selection.ownDir(a)}
		switch {
		case a.locate != nil:
			if next.host, err = a.locate(selection); err != nil {
				return nil, err
			}
			next.Dir = next.host.skillsDir()
		case sharers > 1 && slices.Contains(selection.reads(a), shared):
			next.Dir = shared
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
	case s.Workspace != "" && !has[astrBotID] && !has[qwenPawID]:
		return nil, errors.New("a workspace applies only to the agents astrbot and qwenpaw")
	case len(s.Channels) > 0 && !has[qwenPawID]:
		return nil, errChannelsUnsuited
	case slices.ContainsFunc(s.Channels, func(channel string) bool { return strip(channel) == "" }):
		return nil, errors.New("a channel's name is empty")
	}
	return agents, nil
}

var errChannelsUnsuited = errors.New("channels apply only to the agent qwenpaw")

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

// reads returns the directories that an agent reads in the selected scope,
// best first.
func (s Selection) reads(a Agent) []string {
	var dirs []string
	switch {
	case !s.Global:
		for dir := range strings.FieldsSeq(a.projectReads) {
			dirs = append(dirs, filepath.Join(s.project(), dir))
		}
	case a.isolatedBy == "" || s.Env.get(a.isolatedBy) == "":
		dirs = s.Env.places(a.userReads, "")
	}
	if own := s.ownDir(a); own != "" && !slices.Contains(dirs, own) {
		return slices.Insert(dirs, 0, own)
	}
	return dirs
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
// If it is a QwenPaw workspace's, the workspace's skill.json is kept right.
func TargetAt(dir string) Target {
	t := Target{Dir: absolute(dir)}
	// Of skills/ and skill/, only the one that the host reads counts, so two
	// targets never want the same lock.
	if name := filepath.Base(t.Dir); name == "skills" || name == "skill" {
		if q := (qwenPaw{workspace: filepath.Dir(t.Dir)}); isQwenPawWorkspace(q.workspace) && q.skillsDir() == t.Dir {
			t.host = q
		}
	}
	return t
}

// Warnings says why the target's host will not load or run the skills. It
// gives the same answer before and after a [Session.Commit].
func (t Target) Warnings(skills []Installed) []Warning {
	if t.host == nil || len(skills) == 0 {
		return nil
	}
	return t.host.warnings(skills)
}

func unreadable(err error) Warning {
	return Warning{Message: fmt.Sprintf("cannot tell whether the skills will load: %v", err), Fix: "repair that file"}
}

func anyChanged(skills []Installed) bool {
	return slices.ContainsFunc(skills, func(s Installed) bool { return s.New || s.Upgraded })
}
