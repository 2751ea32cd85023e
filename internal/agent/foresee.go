package agent

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"skillpkg/internal/confine"
	"skillpkg/internal/ignore"
	"skillpkg/skill"
)

// Planned is a skill in one skills directory.
type Planned struct {
	Name skill.Name
	// Dir is the absolute path of its folder.
	Dir string
	// Tree is what is about to be written there. Nil stands for what is there now.
	Tree *skill.Tree
	// Kept are the files and folders in it that belong to this machine.
	Kept []string
}

// A ConcernKind is a way in which an agent departs from the lock.
type ConcernKind string

// The kinds of concern.
const (
	Dropped   ConcernKind = "dropped"   // the agent cannot load the skill
	Off       ConcernKind = "off"       // the agent's settings switch it off
	Misread   ConcernKind = "misread"   // the agent loads it without its description
	Nested    ConcernKind = "nested"    // the agent loads a further skill from inside it
	Outranked ConcernKind = "outranked" // the agent prefers a different copy
	Uncertain ConcernKind = "uncertain" // a file that decides it cannot be read
)

// A Concern says that a coding agent will not load a skill as it is locked.
type Concern struct {
	Kind ConcernKind
	// Agent is an id, and AgentName the name for people.
	Agent     string
	AgentName string
	Skill     skill.Name
	Dir       string
	Reason    string
	// Other is the folder of the nested skill, or of the preferred copy. It is
	// empty where the preferred one is built into the agent.
	Other string
	// OtherName is the name under which a nested skill is offered.
	OtherName string
	// Unsteady is set if the agent's preference can change from run to run.
	Unsteady bool
	// Mendable is set if the agent would load what [Quoted] makes of the
	// SKILL.md. QuotedLines are the lines that it would then have.
	Mendable    bool
	QuotedLines []string
}

// Foresee says how the selected coding agents will depart from the planned
// skills. It is silent on an agent that has never been run, and on the hosts,
// for which there is [Target.Warnings]. It writes nothing.
func Foresee(selection Selection, planned []Planned) (concerns []Concern) {
	if len(planned) == 0 {
		return nil
	}
	byDir := make(map[string]Planned, len(planned))
	for _, p := range planned {
		byDir[inRealDir(p.Dir)] = p
	}
	// A fault in the selection has been reported when its targets were found.
	agents, _ := selection.agents()
	for _, a := range agents {
		if !a.IsForeseen() {
			continue
		}
		f := forecast{a, byDir}
		for _, s := range look(a, View{Selection: selection}, planned).Skills {
			if concern, ok := f.concernFor(s); ok {
				concerns = append(concerns, concern)
			}
		}
	}
	return concerns
}

// inRealDir follows the links above a skill's folder, which may itself be a
// link that is about to be replaced.
func inRealDir(dir string) string {
	return filepath.Join(confine.Real(filepath.Dir(dir)), filepath.Base(dir))
}

type forecast struct {
	Agent
	planned map[string]Planned
}

func (f forecast) concernFor(s Seen) (Concern, bool) {
	if s.Dir == "" {
		return Concern{}, false
	}
	dir := inRealDir(s.Dir)
	own, isPlanned := f.planned[dir]
	if !isPlanned {
		return f.nestedConcern(s, dir)
	}
	concern := Concern{Agent: f.ID, AgentName: f.Name, Skill: own.Name, Dir: own.Dir, Reason: s.Reason}
	switch {
	case s.Cause == Duplicate && !f.isCopyOf(own, s.Rival):
		concern.Kind, concern.Other = Outranked, s.Rival
		concern.Unsteady = f.habits.duplicates == firstUsuallyWins
	case s.Cause == Unloadable:
		concern.Kind = Dropped
		concern.QuotedLines, concern.Mendable = f.mend(own)
	case s.Cause == SwitchedOff:
		concern.Kind = Off
	case s.Cause == Unreadable:
		concern.Kind = Uncertain
	case s.State == Active && s.misread:
		concern.Kind = Misread
		concern.QuotedLines, concern.Mendable = f.mend(own)
	}
	return concern, concern.Kind != ""
}

func (f forecast) nestedConcern(s Seen, dir string) (Concern, bool) {
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if own, isPlanned := f.planned[above]; isPlanned {
			concern := Concern{Agent: f.ID, AgentName: f.Name, Skill: own.Name, Dir: own.Dir}
			// A plugin's skills are meant to be loaded.
			if own.read(skillFile) == nil {
				concern.Kind, concern.Reason = Off, s.Reason
				return concern, s.Cause == SwitchedOff
			}
			concern.Kind, concern.Other, concern.OtherName = Nested, dir, s.Name
			return concern, s.State == Active
		}
	}
	return Concern{}, false
}

// isCopyOf reports whether the agent loses nothing by preferring another folder.
func (f forecast) isCopyOf(own Planned, dir string) bool {
	if dir == "" {
		return false
	}
	if other, isPlanned := f.planned[inRealDir(dir)]; isPlanned {
		return other.Name == own.Name
	}
	if own.Tree == nil {
		return HoldsFilesOf(dir, own.Dir, own.Kept...)
	}
	for _, file := range own.Tree.Files() {
		if !holds(dir, file.Path, file.Data) {
			return false
		}
	}
	return true
}

func holds(dir, name string, want []byte) bool {
	data, err := readSkillFile(confine.To(dir), filepath.Join(dir, name))
	return err == nil && bytes.Equal(data, want)
}

// HoldsFilesOf reports whether dir has each file of the skill in another
// folder, with the same bytes. Litter and the excepted paths do not count.
func HoldsFilesOf(dir, other string, except ...string) bool {
	err := fs.WalkDir(os.DirFS(other), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		skipped := ignore.IsLitter(entry.Name(), entry.IsDir()) || slices.Contains(except, name)
		if skipped && entry.IsDir() {
			return fs.SkipDir
		}
		if skipped || entry.IsDir() {
			return nil
		}
		data, err := readSkillFile(confine.To(other), filepath.Join(other, name))
		if err == nil && !holds(dir, name, data) {
			return errors.New("the files differ")
		}
		return err
	})
	return err == nil
}

// mend reports whether quoting lets the agent read the skill, and with which lines.
func (f forecast) mend(own Planned) (lines []string, ok bool) {
	mended, lines := quoteValues(string(own.read(skillFile)))
	r, err := f.habits.parser.read([]byte(mended), filepath.Base(own.Dir))
	if err != nil || r.misread {
		return nil, false
	}
	return lines, true
}

// read returns a file of the skill by its slash path, or nil.
func (p Planned) read(name string) []byte {
	if p.Tree != nil {
		file, _ := p.Tree.File(name)
		return file.Data
	}
	data, _ := readSkillFile(confine.To(p.Dir), filepath.Join(p.Dir, name))
	return data
}
