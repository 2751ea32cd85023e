package install

import (
	"slices"
	"time"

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
	Choose Choice
	Remove []skill.Name
	// Update names the skills to move to the newest version in range, and
	// UpdateAll moves every one. Latest also moves their ranges.
	Update            []skill.Name
	UpdateAll, Latest bool
	// Adapt changes how skills are adapted.
	Adapt Adaptation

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

func (r Request) updates(name skill.Name) bool { return r.UpdateAll || slices.Contains(r.Update, name) }

func (r Request) changesSkills() bool {
	return len(r.Add)+len(r.Remove)+len(r.Update) > 0 || r.UpdateAll
}

// givesConsent reports whether the request lets pass what the manifest does not.
func (r Request) givesConsent() bool {
	return r.AcceptSigner || r.AllowUnsigned || len(r.AllowFindings)+len(r.AllowHooks) > 0
}

// names is a set of skills.
type names map[skill.Name]bool

func namesOf(list []skill.Name) names {
	set := make(names, len(list))
	for _, name := range list {
		set[name] = true
	}
	return set
}
