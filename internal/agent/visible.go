package agent

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"skillpkg/internal/confine"
)

// A View is one agent's situation. Its Selection names exactly one agent; a
// workspace or channels that the agent has no use for are ignored.
type View struct {
	Selection
	// StartDir is the folder in which the agent is started. Empty means the
	// project's own.
	StartDir string
	// Only is a persona's list of skills. OnlySet tells an empty list from none.
	Only    []string
	OnlySet bool
	// Channel is the channel that a message arrives on, or "" for any.
	Channel string
}

// A State says whether an agent offers a skill to its model.
type State string

// The states of a skill.
const (
	Active      State = "active"
	Manual      State = "manual"      // only the user can invoke it
	Conditional State = "conditional" // offered once certain files are touched
	Shadowed    State = "shadowed"    // another of its name wins
	Disabled    State = "disabled"    // switched off, or the agent cannot load it
	Filtered    State = "filtered"    // left out by the persona or the channel
	Unknown     State = "unknown"
)

// A Cause sorts the reasons for a state by who can change them.
type Cause int

// The causes of every state but [Active].
const (
	ByDesign    Cause = iota + 1 // the skill's author or the user wants it so
	SwitchedOff                  // by the agent's settings
	Unloadable                   // the agent refuses the skill, or does not look there
	Duplicate                    // another skill has its name
	Unreadable                   // a file that decides it cannot be read
)

// Seen is a skill that an agent finds, with the name and description that the
// agent reads.
type Seen struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Dir is empty for a skill that exists only in a host's sandbox, where File
	// is the path inside the sandbox.
	Dir  string `json:"dir"`
	File string `json:"file"`
	// Origin is "project", "user", "workspace", "local", "plugin:NAME" or "sandbox".
	Origin string `json:"origin"`
	State  State  `json:"state"`
	// Reason explains every state but Active.
	Reason string `json:"reason,omitempty"`
	Cause  Cause  `json:"-"`
	// Err is set if the cause is [Unreadable].
	Err error `json:"-"`
	// Rival is the folder of the skill that has taken this one's name. It is
	// empty if that is built into the agent.
	Rival string `json:"-"`
	// Configured says, for each variable in the host's settings for the skill, whether it gets a value.
	Configured map[string]bool `json:"-"`

	// misread is set if the agent loads the skill, but without its description.
	misread bool
}

// A Sight is all that can be told of what an agent finds.
type Sight struct {
	Agent Agent
	// Skills are sorted by name, and then by precedence.
	Skills []Seen
	// Notes say what the list cannot show.
	Notes []string

	// personaExempts is an origin that a persona's list leaves alone, unless the
	// list is empty.
	personaExempts string
}

const (
	projectOrigin   = "project"
	userOrigin      = "user"
	workspaceOrigin = "workspace"
)

func found(dir, file, origin string) Seen {
	return Seen{Name: filepath.Base(dir), Dir: dir, File: filepath.Join(dir, file), Origin: origin, State: Active}
}

// unread stands for a folder that was not looked into. Its Dir is empty, so
// that no caller looks either.
func unread(path, origin string, err error) Seen {
	return Seen{Name: filepath.Base(path), File: path, Origin: origin, State: Unknown, Reason: err.Error(), Cause: Unreadable, Err: err}
}

// exclude keeps the first reason that a skill is given.
func (s *Seen) exclude(state State, cause Cause, reason string) {
	if s.State == Active {
		s.State, s.Cause, s.Reason = state, cause, reason
	}
}

// doubt withdraws the claim that a skill is active, if err is not nil.
func (s *Seen) doubt(err error) {
	if err != nil && s.State == Active {
		s.exclude(Unknown, Unreadable, err.Error())
		s.Err = err
	}
}

// checkBounds keeps callers from following a link that leads out of the bounds.
func (s *Seen) checkBounds(bounds confine.Bounds) {
	_, dirErr := bounds.Resolve(s.Dir)
	_, fileErr := bounds.Resolve(s.File)
	if err := cmp.Or(dirErr, fileErr); err != nil {
		s.doubt(err)
		s.Dir = ""
	}
}

func (s *Seen) loseTo(winner Seen) {
	s.State, s.Cause, s.Rival = Shadowed, Duplicate, winner.Dir
	s.Reason = fmt.Sprintf("shadowed by %s (%s)", winner.Dir, winner.Origin)
}

// Visible tells what an agent finds.
func Visible(view View) (Sight, error) {
	if len(view.Agents) != 1 {
		return Sight{}, errors.New("name exactly one agent to see its skills")
	}
	a, err := Lookup(view.Agents[0])
	if err != nil {
		return Sight{}, err
	}
	if view.Channel != "" && !a.hasChannels {
		return Sight{}, unsuited("channels apply", Agent.takesChannels)
	}
	var sight Sight
	if a.locate == nil {
		sight = look(a, view, nil)
	} else {
		sight, err = view.ofHost(a)
	}
	if err != nil {
		return Sight{}, err
	}
	sight.Agent = a
	for i, s := range sight.Skills {
		exempt := s.Origin == sight.personaExempts && len(view.Only) > 0
		if view.OnlySet && !exempt && !slices.Contains(view.Only, s.Name) {
			sight.Skills[i].exclude(Filtered, ByDesign, "not in the persona's list")
		}
	}
	slices.SortStableFunc(sight.Skills, func(a, b Seen) int { return cmp.Compare(a.Name, b.Name) })
	return sight, nil
}

func (v View) ofHost(a Agent) (Sight, error) {
	h, err := a.locate(v.Selection)
	if elsewhere, ok := errors.AsType[*elsewhereError](err); ok {
		h, err = elsewhere.host, nil
		// A project that is no part of the host gets the user's own installation.
		if h == nil {
			v.Global = true
			h, err = a.locate(v.Selection)
		}
	}
	if err != nil {
		return Sight{}, err
	}
	if _, err := v.Bounds().Resolve(h.skillsDir()); err != nil {
		return Sight{}, err
	}
	sight, err := h.visible(v)
	a.habits.settleDuplicates(sight.Skills)
	return sight, err
}
