package agent

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"skillpkg/skill"
)

// A View is one agent's situation. Its Selection names exactly one agent; a
// workspace or channels that the agent has no use for are ignored.
type View struct {
	Selection
	// Only is a persona's list of skills. OnlySet tells an empty list from none.
	Only    []string
	OnlySet bool
	// Channel is the QwenPaw channel that a message arrives on, or "" for any.
	Channel string
}

// A State says whether an agent offers a skill to its model.
type State string

// The states of a skill.
const (
	Active   State = "active"
	Shadowed State = "shadowed" // another of its name wins
	Disabled State = "disabled" // switched off, or the agent cannot load it
	Filtered State = "filtered" // left out by the persona or the channel
)

// Seen is a skill that an agent finds, with the name and description that the
// agent reads.
type Seen struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Dir is empty for a skill that exists only in AstrBot's sandbox, where
	// File is the path inside the sandbox.
	Dir  string `json:"dir"`
	File string `json:"file"`
	// Origin is "project", "user", "workspace", "local", "plugin:NAME" or "sandbox".
	Origin string `json:"origin"`
	State  State  `json:"state"`
	// Reason explains every state but Active.
	Reason string `json:"reason,omitempty"`
}

const workspaceOrigin = "workspace"

func found(dir, file, origin string) Seen {
	return Seen{Name: filepath.Base(dir), Dir: dir, File: filepath.Join(dir, file), Origin: origin, State: Active}
}

// exclude keeps the first reason that a skill is given.
func (s *Seen) exclude(state State, reason string) {
	if s.State == Active {
		s.State, s.Reason = state, reason
	}
}

// Visible lists what an agent finds, by name and then by precedence.
func Visible(view View) ([]Seen, error) {
	if len(view.Agents) != 1 {
		return nil, errors.New("name exactly one agent to see its skills")
	}
	a, err := Lookup(view.Agents[0])
	if err != nil {
		return nil, err
	}
	if view.Channel != "" && a.ID != qwenPawID {
		return nil, errChannelsUnsuited
	}
	seen, err := view.find(a)
	if err != nil {
		return nil, err
	}
	shadow(seen)
	for i, s := range seen {
		exempt := a.ID == astrBotID && s.Origin == workspaceOrigin && len(view.Only) > 0
		if view.OnlySet && !exempt && !slices.Contains(view.Only, s.Name) {
			seen[i].exclude(Filtered, "not in the persona's list")
		}
	}
	slices.SortStableFunc(seen, func(a, b Seen) int { return cmp.Compare(a.Name, b.Name) })
	return seen, nil
}

func (v View) find(a Agent) ([]Seen, error) {
	if a.locate == nil {
		return v.findPlain(a)
	}
	h, err := a.locate(v.Selection)
	// Looking, unlike writing, may leave the project.
	if elsewhere, ok := errors.AsType[*ElsewhereError](err); ok {
		if h, err = elsewhere.host, nil; h == nil {
			v.Global = true
			h, err = a.locate(v.Selection)
		}
	}
	if err != nil {
		return nil, err
	}
	return h.visible(v)
}

// shadow leaves one skill of each name active: the first.
func shadow(seen []Seen) {
	winners := map[string]Seen{}
	for i, s := range seen {
		if winner, taken := winners[s.Name]; taken {
			seen[i].exclude(Shadowed, fmt.Sprintf("shadowed by %s (%s)", winner.Dir, winner.Origin))
		} else if s.State == Active {
			winners[s.Name] = s
		}
	}
}

// findPlain lists the project's skills and then the user's.
func (v View) findPlain(a Agent) ([]Seen, error) {
	scopes := []string{"project", "user"}
	if v.Global {
		scopes = scopes[1:]
	}
	var seen []Seen
	// A project may be the home directory, or link one directory to another.
	visited := map[string]bool{}
	for _, scope := range scopes {
		v.Global = scope == "user"
		for _, dir := range v.reads(a) {
			resolved, _ := filepath.EvalSymlinks(dir)
			if resolved = cmp.Or(resolved, dir); visited[resolved] {
				continue
			}
			visited[resolved] = true
			folders, err := skillFolders(dir)
			if err != nil {
				return nil, err
			}
			for _, folder := range folders {
				seen = append(seen, readPlain(folder, scope))
			}
		}
	}
	return seen, nil
}

func readPlain(dir, origin string) Seen {
	s := found(dir, skillFile, origin)
	data, err := os.ReadFile(s.File)
	if err != nil {
		s.exclude(Disabled, err.Error())
		return s
	}
	front, problems := skill.ParseFrontMatter(data)
	if front == nil {
		s.exclude(Disabled, problems[len(problems)-1].Message)
		return s
	}
	if name, err := front.Name(); err == nil {
		s.Name = string(name)
	}
	if s.Description = front.Description(); s.Description == "" {
		s.exclude(Disabled, "it has no description")
	}
	return s
}
