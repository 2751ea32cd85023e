// Package agent knows where each agent looks for skills, and what the hosts
// AstrBot, Neo-MoFox and QwenPaw need beyond a folder.
//
// It never writes an agent's settings, and only says which a plugin needs. The only file of a host's that it writes
// is a register, the list without which a host loads no skill.
package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"skillpkg/internal/confine"
	"skillpkg/internal/nearest"
	"skillpkg/internal/report"
)

// An Agent is a program that loads skills.
type Agent struct {
	ID   string
	Name string
	// ProjectDir is its skills directory in a project, with forward slashes.
	ProjectDir string
	// Tested is the version that was run against these rules. It is empty for an
	// agent that has never been run, of which only the folders are known.
	Tested string

	// These are lists separated by spaces. Paths are as [Env.place] reads them.
	aliases string
	user    string
	signs   string

	habits habits
	// keepsOwnDir is set if its own directory is written even where a shared one
	// would do, since projects have committed that folder.
	keepsOwnDir bool

	// Only hosts have these. isRoot recognises a root or a workspace.
	isRoot func(dir string) bool
	locate func(Selection) (host, error)
	// hostAt recognises a host with a register by its skills directory, or
	// returns nil.
	hostAt                     func(dir string, bounds confine.Bounds) host
	hasWorkspaces, hasChannels bool
}

// A host is one installation of a program that has rules of its own.
type host interface {
	skillsDir() string
	warnings(skills []Installed) []report.Note
	// visible lists the skills, best first among those of one name.
	visible(view View) (Sight, error)
}

// UserDir returns the directory that -g writes for this agent alone, or "" if
// there is none.
func (a Agent) UserDir(env Env) string {
	if a.locate == nil {
		return env.place(a.user, "")
	}
	h, err := a.locate(Selection{Global: true, Env: env})
	if err != nil {
		return ""
	}
	return h.skillsDir()
}

// Room returns how many characters of descriptions the agent sends to its
// model, or zero if that is not known.
func (a Agent) Room() int { return a.habits.room }

// IsForeseen reports whether [Foresee] speaks of this agent.
func (a Agent) IsForeseen() bool { return a.habits.parser != nil }

// Present reports whether the project or the machine shows a sign of the
// agent. With an empty projectDir, only the machine counts.
func (a Agent) Present(env Env, projectDir string) bool {
	return a.owns(projectDir) || env.showsAny(strings.Fields(a.signs), projectDir)
}

func (a Agent) owns(projectDir string) bool {
	return a.isRoot != nil && projectDir != "" && a.isRoot(absolute(projectDir))
}

// Detect returns the ids of the agents to serve when none is named. A project
// that is a host's root or workspace gives that host alone, and a host
// elsewhere counts only when global.
func Detect(env Env, projectDir string, global bool) []string {
	if global {
		projectDir = ""
	}
	var ids []string
	for _, a := range Table() {
		if a.owns(projectDir) {
			return []string{a.ID}
		}
		signs := strings.Fields(a.signs)
		if a.locate != nil && !global {
			signs = slices.DeleteFunc(signs, func(sign string) bool { return !strings.HasPrefix(sign, "./") })
		}
		if env.showsAny(signs, projectDir) {
			ids = append(ids, a.ID)
		}
	}
	return ids
}

// KnownProjectDirs returns each ProjectDir of the table once, sorted.
func KnownProjectDirs() []string {
	var dirs []string
	for _, a := range Table() {
		dirs = append(dirs, a.ProjectDir)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// Lookup finds an agent by id, name or alias, ignoring case and punctuation.
func Lookup(id string) (Agent, error) {
	table := sharedTable()
	if i := slices.IndexFunc(table, func(a Agent) bool { return a.ID == id }); i >= 0 {
		return table[i], nil
	}
	wanted := lettersAndDigits(id)
	idOf := map[string]string{}
	for _, a := range table {
		for _, spelling := range append(strings.Fields(a.aliases), a.ID, a.Name) {
			spelling = lettersAndDigits(spelling)
			if spelling == wanted {
				return a, nil
			}
			idOf[spelling] = a.ID
		}
	}
	var near []string
	for _, spelling := range nearest.To(wanted, slices.Collect(maps.Keys(idOf))) {
		if !slices.Contains(near, idOf[spelling]) {
			near = append(near, idOf[spelling])
		}
	}
	message := fmt.Sprintf("unknown agent %q", id)
	if len(near) > 0 {
		message += "; did you mean " + strings.Join(near, " or ") + "?"
	}
	return Agent{}, report.Failure(report.Agent, message, report.Run[string]("", "agents").Then(" lists them all"))
}

func lettersAndDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
