package report

// A Kind says what a [Note] is about. Programs match it in JSON, so a kind keeps its text.
type Kind string

// The kinds about a skill's content and its source, with their subjects.
const (
	Finding       Kind = "finding"        // the scan's; the rule
	Validation    Kind = "validation"     // a problem of its format
	Hooks         Kind = "hooks"          // hooks or servers to which nobody has agreed
	Plugin        Kind = "plugin"         // a skill that is also a plugin, or that lacks a part of its own
	Sibling       Kind = "sibling"        // a link to a skill that is not required
	Outside       Kind = "outside"        // what it needs, and does not travel with it
	Source        Kind = "source"         // what a source left out, or lacks
	SourceChanged Kind = "source-changed" // a folder that is no longer what was locked
	NewSource     Kind = "new-source"     // a namespace or folder that the user has not named
	Gone          Kind = "gone"           // a locked skill that its source no longer has
	PassedOver    Kind = "passed-over"    // skills that must be named; the reference
	Submodule     Kind = "submodule"      // submodules that were not followed; the first one's namespace
	Renamed       Kind = "renamed"        // a name that could not be kept; upstream's
	Unverified    Kind = "unverified"     // a signature that no rule checks; the source
	Signer        Kind = "signer"         // another signer than the lock names
	Private       Kind = "local-registry" // a source that no other machine has
	Recall        Kind = "recall"         // yanked, deprecated, or a status that does not count
	Yanked        Kind = "yanked"         // an audit's, as are the next four
	Deprecated    Kind = "deprecated"
	Status        Kind = "status"    // a status document that does not count
	TooYoung      Kind = "too-young" // a release that min-age rules out
	Adapted       Kind = "adapted"   // a skill that is not installed as its publisher made it
	Policy        Kind = "policy"    // what a key of a policy forbids
)

// The kinds about the manifest and the lock.
const (
	NoProject    Kind = "no-project"
	NotInstalled Kind = "not-installed"
	Stale        Kind = "stale"         // a lock that does not fit the manifest
	Conflict     Kind = "conflict"      // requirements that no versions meet
	Moved        Kind = "moved"         // a skill that would change its source or release unasked
	HeldBack     Kind = "held-back"     // a release that min-age passed over
	FixedBySet   Kind = "fixed-by-set"  // an update that cannot move by itself; the collection
	NeedsSkipped Kind = "needs-skipped" // a skill that is left out because another is; that one
	Skipped      Kind = "skipped"       // a failure that did not stop a command about other skills
	WholeProject Kind = "whole-project" // a setting that also moves earlier skills
	Undo         Kind = "undo"          // a change that cannot be undone, or not without consent
	Gained       Kind = "gained"        // skills that a repository has come to offer; the reference
	Home         Kind = "home"          // a project in the home folder
)

// The kinds about adaptations and installed folders.
const (
	Patch         Kind = "patch"          // a patch that cannot be made
	PatchLost     Kind = "patch-lost"     // a stored patch that is missing, changed or does not apply
	Keep          Kind = "keep"           // files that cannot be kept
	NeedsDisabled Kind = "needs-disabled" // a requirement that agents will not find; its name
	LocalEnables  Kind = "local-enables"  // this person's file undoes a request to disable
	LocalDisables Kind = "local-disables" // this person's file undoes a request to enable
	SecondCopy    Kind = "second-copy"    // a new name for a skill that the manifest lists; the earlier name
	Directory     Kind = "directory"      // a skills directory that cannot be used
	Drift         Kind = "drift"          // a folder that is not what the lock pins
	Occupied      Kind = "occupied"       // a folder that cannot change without losing somebody's work
	Edits         Kind = "edits"          // local edits that stay
	LineEnds      Kind = "line-ends"      // edits that are only converted line ends
	Unpinned      Kind = "unpinned"       // edits that may be upstream's changes
	Parked        Kind = "parked"         // a disabled skill's edits, which a patch could hold
	NotIgnored    Kind = "not-ignored"    // kept files that git would commit; the lines for .gitignore
	PartlyIgnored Kind = "partly-ignored" // a skill that git would commit in part; its folder
	Stray         Kind = "stray"          // a folder that nobody claims; its path
	Agent         Kind = "agent"          // how a coding agent departs from the lock
	Host          Kind = "host"           // why a host will not load a skill
	Leftover      Kind = "leftover"       // old files that could not be deleted
	Other         Kind = "other"
)

// The kinds about publishing.
const (
	Format      Kind = "format"      // advice on a skill's format
	Requirement Kind = "requirement" // a required skill that cannot be had
	Version     Kind = "version"     // a version that is missing, taken or passed over
	Prerelease  Kind = "prerelease"  // a bump that is too small to release the files
	Yank        Kind = "yank"        // files that are those of a yanked version
	Signing     Kind = "signing"     // a signature that cannot be made, or should be
)

// The kinds about the command line, and about what it could not reach.
const (
	Usage       Kind = "usage"
	Interrupted Kind = "interrupted"
	Lock        Kind = "lock"     // a lock that cannot be read
	Registry    Kind = "registry" // what a registry lacks or rejects
	Denied      Kind = "denied"   // a credential or a permission that is lacking
	Network     Kind = "network"
	Exists      Kind = "exists" // a file that would be replaced
)

// The further kinds of problem that doctor finds.
const (
	Shadowed   Kind = "shadowed"   // two different skills have one name
	Unloadable Kind = "unloadable" // an agent does not load a skill
	Program    Kind = "program"    // a required program is missing
	Package    Kind = "package"    // a Python or Node package is missing
	Variable   Kind = "variable"   // a required variable is not set
	Budget     Kind = "budget"     // the descriptions pass an agent's room
	Unused     Kind = "unused"     // an option or a patch applies to nothing
	Tracked    Kind = "tracked"    // git tracks one person's choices
	Ignored    Kind = "ignored"    // git would commit only a part of a skill
)
