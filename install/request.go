package install

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/draft"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Request says what to change. The zero Request makes the directories match
// the lock, and the lock the manifest, upgrading nothing.
type Request struct {
	// Add holds references as they were typed in Options.Dir.
	Add []skill.Ref
	// All takes every skill of a source that holds several.
	All bool
	// Choose says more about which skills of a source to take.
	Choose draft.Choice
	// CarryKept names the skills whose kept files may pass to another source.
	// Those of any other are archived when its source changes.
	CarryKept []skill.Name
	Remove    []skill.Name
	// Update names the skills to move to the newest version in range, and
	// UpdateAll moves every one. Latest also moves their ranges.
	Update            []skill.Name
	UpdateAll, Latest bool
	// Adapt changes how skills are adapted.
	Adapt draft.Adaptation

	// Undo goes back to before the last change of the manifest, the lock or the patches.
	// Loosen names the namespaces whose trust rules it may loosen.
	Undo   bool
	Loosen []string

	// Exclude names skills to leave as they are, and not to add.
	Exclude []skill.Name
	// KeepGoing does all that can be done. Each skill that fails, and whatever
	// needs it, is left as it was and listed in [Plan.Skipped].
	KeepGoing bool
	// MinAge, if set, takes the place of the project's own min-age. The user's
	// and the organisation's still hold.
	MinAge *time.Duration

	// Locked fails on a missing or stale lock and on local edits, and writes
	// neither manifest nor lock. The fields below then hold for this run only.
	Locked bool
	// LockOnly leaves the skills directories alone.
	LockOnly bool
	// Force replaces local files, after saving them in an archive. If the request
	// names skills, it reaches only those and the ones whose lock entry changes.
	Force bool

	// Agents and Dirs are added to the manifest's; Workspace and Channels
	// replace the manifest's.
	Agents, Dirs []string
	Workspace    string
	Channels     []string
	// Gitignore makes the project's .gitignore name the folders that are written, from now on.
	Gitignore bool

	// AcceptSigner and AllowUnsigned consent to an artifact that no trust rule
	// matches, and write a rule for its repository. They override no rule.
	AcceptSigner, AllowUnsigned bool
	// Trust holds further rules to write into the manifest.
	Trust []lockfile.Rule
	// AcceptSources are the new namespaces that dependencies may lead to.
	AcceptSources []skill.Namespace
	// AllowFindings lets a skill pass scan rules. Each exception is recorded, and
	// holds for as long as the flagged files stay as they are now.
	AllowFindings map[skill.Name][]string
	// AllowHooks lets these skills, which are also plugins, start hooks and servers.
	// The consent is recorded, and holds until what they can run changes.
	AllowHooks []skill.Name
	// AllowFolders names sources outside the project, from Options.Dir, that its
	// manifest may copy from now on. Adding a folder names it too.
	AllowFolders []string
}

// Each phase is given only its own part of a request.

func (r Request) settings() draft.Settings {
	return draft.Settings{
		Agents: r.Agents, Dirs: r.Dirs, Workspace: r.Workspace, Channels: r.Channels, Local: r.Adapt.Local, Detect: !r.Locked && !r.LockOnly && !r.Undo,
		Trust: r.Trust, AcceptSources: r.AcceptSources, AllowFolders: r.AllowFolders, MinAge: r.MinAge, Gitignore: r.Gitignore,
	}
}

func (r Request) wish() draft.Wish {
	return draft.Wish{Add: r.Add, All: r.All, Choose: r.Choose, Exclude: r.Exclude, Remove: r.Remove, Update: r.Update, UpdateAll: r.UpdateAll, Adapt: r.Adapt}
}

func (r Request) consent() check.Consent {
	return check.Consent{AcceptSigner: r.AcceptSigner, AllowUnsigned: r.AllowUnsigned, Findings: r.AllowFindings, Hooks: r.AllowHooks}
}

func (r Request) updates() bool { return r.UpdateAll || len(r.Update) > 0 }

func (r Request) asksForMoreThanUndo() bool {
	return len(r.Add)+len(r.Remove)+len(r.Adapt.Named()) > 0 || r.updates() || r.Locked || r.KeepGoing
}

// tends returns the skills of a request that brings nothing new: it only removes or adapts them.
func (r Request) tends() []skill.Name {
	if len(r.Add) > 0 || r.updates() {
		return nil
	}
	return slices.Concat(r.Remove, r.Adapt.Named())
}

// check refuses a request that cannot apply to a project.
func (r Request) check(state *project.State) error {
	if !state.Exists() && !r.Undo && (len(r.Add) == 0 || r.Locked) {
		return project.ErrNoManifest
	}
	if !r.Locked {
		_, err := state.OtherSide()
		return err
	}
	switch {
	case len(r.Remove) > 0 || r.updates():
		return errors.New("a locked request cannot remove or update skills")
	case len(r.Adapt.Named())+len(r.Adapt.For) > 0 || r.Adapt.Local:
		return errors.New("a locked request cannot change how skills are adapted")
	case !slices.Equal(state.Manifest.Channels, state.Stored.Manifest.Channels):
		// A host would keep these after the run, with nothing in the manifest to say why.
		return project.NotInManifest(fmt.Sprintf("the channels %q", r.Channels))
	case !state.HasLock():
		return project.ErrNoLock
	}
	return resolve.Fits(state)
}
