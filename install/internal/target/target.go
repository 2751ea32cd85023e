// Package target keeps skills directories in line with what is wanted in them.
// It knows which folders skillpkg wrote, and is handed checked trees: it uses
// no network, and knows nothing of sources or trust. A package may also own a
// file or a key elsewhere: see [Placement].
//
// A change takes three steps. [Look] reads the directories and says which trees
// it needs. [Survey.Decide] settles what happens to each folder, or refuses.
// [Plan.Apply] makes the change in one transaction. [Inspector] only compares.
package target

import (
	"context"

	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A Request says what a manifest wants in its skills directories.
type Request struct {
	Dirs []Dir
	// Manifest is the absolute path of the manifest that owns the folders.
	Manifest string
	// Previous holds the tree that each skill had in the lock before this
	// command. A folder with exactly that tree may be replaced or removed.
	Previous map[skill.Name]skill.Sum
	// Force reports whether a skill's edits may be archived and displaced.
	// Nil means that no skill's may.
	Force func(skill.Name) bool
	// EditsFail refuses edits even to the wanted version of a skill.
	EditsFail bool
	Trees     Trees
	// Bounds are where placements may lie, and a link in a skill's place is followed to.
	Bounds confine.Bounds
	// Environ is the environment for git, which is asked what it tracks.
	Environ []string
	// Shown words a path for a message. Nil leaves it as it is.
	Shown func(path string) string
}

// A Dir is one skills directory.
type Dir struct {
	// Path is absolute, and leads through no link.
	Path string
	// Host is nil if no program keeps a register of the directory's skills.
	Host Host
	// Dropped is set if the manifest no longer leads here. Only the folders
	// that skillpkg recorded are then removed.
	Dropped bool
	Wants   map[skill.Name]Want
	// Placements are wanted with this directory, whose state records them.
	// FormerPlacements are the old lock's, which may be replaced or removed.
	Placements, FormerPlacements []Placement
}

// A Want is what one directory should hold under a skill's name. The zero
// value wants nothing there.
type Want struct {
	Tree skill.Sum
	// Keep are patterns, in the syntax of .gitignore, for the files that belong
	// to this machine. They are never hashed, and stay through updates.
	Keep []string
	// Source is where the tree comes from, and FormerSource where the old lock had
	// the skill from. The packages in a folder do not pass from one source to another.
	Source, FormerSource skill.Source
	// Plugin is set if the tree is one of its skills. Nor do they pass from one plugin to another.
	Plugin skill.Name
	// TakesKept lets the kept files pass to another source. Otherwise they are archived.
	TakesKept bool
	// Absorbed holds the [Copy.Sum] of each folder whose edits have become part
	// of Tree, so that it may be replaced. [Commit.Journal] must then be set.
	Absorbed []skill.Sum
	// Disabled takes the folder out of the directory. Its edits and kept files
	// wait beside the directory until the skill is wanted again.
	Disabled bool
	// Evicts goes with Disabled, and refuses a folder that skillpkg did not write.
	// Otherwise such a folder is the user's own, and stays.
	Evicts bool
	// InPlace says that the folder is the skill's own source. It is never
	// changed, and no longer counts as written by skillpkg.
	InPlace bool
	// Skipped leaves the folder and its record exactly as they are.
	Skipped bool
}

// Trees gives checked trees by their hash. It must be safe for concurrent use.
type Trees interface {
	Tree(sum skill.Sum) (*skill.Tree, bool)
	// Entries describes a tree's files, which may be cheaper than loading them.
	Entries(sum skill.Sum) ([]skill.Entry, bool)
}

// A Host is the program that loads a directory's skills, and may keep a register
// of them. An [agent.Target] is one.
type Host interface {
	// Pending reports whether [agent.Session.Commit] would write, or gives the error
	// that Begin would. It takes no lock and writes nothing.
	Pending(present []agent.Installed) (bool, error)
	// Begin keeps the host from looking at its skills. It calls waiting first
	// if it has to wait for the host.
	Begin(ctx context.Context, waiting func()) (agent.Session, error)
	// WarningsAfter says which of the skills just written the host will not load, and what it needs now.
	WarningsAfter(written []agent.Installed, removed []skill.Name) []report.Note
}

func (r *Request) shown(path string) string {
	if r.Shown == nil {
		return path
	}
	return r.Shown(path)
}

func (r *Request) forces(name skill.Name) bool { return r.Force != nil && r.Force(name) }
