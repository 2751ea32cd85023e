package target

import (
	"slices"

	"skillpkg/skill"
)

// A step is what happens to one skill in one directory.
type step struct {
	dir  *plannedDir
	name skill.Name
	want Want
	// previous is the skill's tree in the old lock.
	previous skill.Sum
	// before is our record of the folder. Its Owner is empty if we have none.
	before record
	// foreignOwner is the other manifest that the folder belongs to, if any.
	foreignOwner string
	// wanted and previousFiles list those two trees, where they are at hand.
	wanted, previousFiles []stamped

	// live is the folder that agents load, and parked that of a disabled skill.
	// Found is the one of them that is judged, or what a link in the place of
	// live shows. All are nil if none was read.
	live, parked, found *folder

	action action
	// forced is set if the user's files are displaced, and so archived first.
	forced bool
	// rebuilds is set if a folder that is kept must be put together anew all the
	// same: it is parked, or lacks a shipped file that matches a keep pattern.
	rebuilds bool
	// takesLink is set if another tool's link is being taken over.
	takesLink bool
	// parkedArchive is the archive of the edits and kept files that the step parks, if any.
	parkedArchive string
	// files are what the state says of the folder afterwards.
	files []stamped
}

func (s *step) ours() bool { return s.before.Owner != "" }

// keepPatterns returns the manifest's patterns, or the recorded ones for a
// skill that the manifest has dropped.
func (s *step) keepPatterns() []string {
	if s.want.Tree == "" && len(s.want.Keep) == 0 {
		return s.before.Keep
	}
	return s.want.Keep
}

// read looks at the skill's folders, and takes the decision of the table.
func (s *step) read() error {
	known := [][]stamped{s.before.Files, s.before.Next, s.incoming(), s.previousFiles}
	var err error
	if s.live, err = s.dir.readLive(s.name, s.keepPatterns(), known...); err != nil {
		return err
	}
	s.parked = &folder{}
	if s.foreignOwner == "" {
		if s.parked, err = s.dir.readParked(s.name, s.keepPatterns(), known...); err != nil {
			return err
		}
	}
	if s.found, err = s.dir.shownBy(s.live, s.before); err != nil {
		return err
	}
	// Git may bring back a committed skill while the user's own copy is parked.
	if s.parked.exists && s.isUntouched(s.found) && len(s.found.kept) == 0 {
		s.found = s.parked
	}
	s.action = decide(s.situationOf(s.found))
	// A link stays only for as long as it shows the agent an edit.
	if s.action == keep && s.throughLink() {
		s.action = write
	}
	return nil
}

// situationOf compares a folder with each tree, kept files aside.
func (s *step) situationOf(f *folder) situation {
	now := situation{want: s.want.Tree, found: f.sum, previous: s.previous, foreign: s.foreignOwner != ""}
	for _, files := range [][]stamped{s.before.Files, s.before.Next} {
		if len(files) > 0 {
			now.recorded = append(now.recorded, sumOf(f.unkept(files)))
		}
	}
	if s.absorbs(f) {
		now.recorded = append(now.recorded, f.sum)
	}
	if len(s.keepPatterns()) == 0 {
		return now
	}
	if s.wanted != nil {
		now.want = sumOf(f.unkept(s.wanted))
	}
	if s.previousFiles != nil {
		now.previous = sumOf(f.unkept(s.previousFiles))
	}
	return now
}

// absorbs reports whether a folder's edits have become part of the wanted tree.
func (s *step) absorbs(f *folder) bool {
	// Where no tree is wanted, a record alone does not prove that the patch was written.
	recorded := s.want.Tree != "" && s.before.Absorbed == absorption{Folder: f.sum, Into: s.want.Tree}
	return f.sum != "" && (recorded || slices.Contains(s.want.Absorbed, f.sum))
}

// isUntouched reports whether a folder holds no edit.
func (s *step) isUntouched(f *folder) bool {
	now := s.situationOf(f)
	return slices.Contains(append(now.recorded, "", now.want, now.previous), f.sum)
}

// bringsIn reports whether a new folder is swapped into the directory.
func (s *step) bringsIn() bool { return s.action == write || s.rebuilds }

// takesOut reports whether the live folder leaves the directory for good.
func (s *step) takesOut() bool { return (s.action == remove || s.action == park) && s.live.exists }

// parks reports whether a new parked folder is made.
func (s *step) parks() bool { return s.action == park && (s.found != s.parked || s.forced) }

// parksEdits reports whether the user's edits leave the directory for the parked folder.
func (s *step) parksEdits() bool { return s.parks() && !s.forced && !s.isUntouched(s.found) }

// blocksEviction reports whether a folder that nobody has recorded would stay,
// and be loaded, under the name of a skill that is being disabled.
func (s *step) blocksEviction() bool {
	unrecorded := !s.ours() && s.foreignOwner == ""
	return s.want.Evicts && unrecorded && s.action == refuse && s.found == s.live
}

// unparks reports whether the parked folder goes.
func (s *step) unparks() bool {
	return (s.isPresent() || s.action == remove) && s.parked.exists
}

func (s *step) movesFolders() bool { return s.bringsIn() || s.takesOut() || s.parks() || s.unparks() }

// isPresent reports whether the directory has the skill afterwards.
func (s *step) isPresent() bool {
	return s.action == keep || s.action == keepEdited || s.action == write
}

// isNew reports whether the host has yet to hear of the skill.
func (s *step) isNew() bool {
	neverSeen := !s.ours() || s.before.Disabled
	return s.before.New || s.bringsIn() && neverSeen && !s.live.exists
}

// isRemoved reports whether the host must hear that the skill is gone.
func (s *step) isRemoved() bool {
	goes := s.action == remove || s.action == park || s.action == forget && s.ours()
	return goes && (!s.before.Disabled || s.live.exists)
}

// intent returns the record that holds during the swaps, whichever of them have
// taken place. It reports false if the state is to have none.
func (s *step) intent() (record, bool) {
	recorded, isRecorded := s.dir.state.Skills[s.name]
	during := record{Owner: s.dir.owner, Files: s.files, Keep: s.keepPatterns(), New: s.isNew(), Source: s.before.Source, Plugin: s.before.Plugin}
	during.Disabled = s.before.Disabled && s.action == park
	during.Link = s.before.Link || s.throughLink()
	switch {
	case s.forced && s.action == write:
		recorded.Claim = &claim{Owner: s.dir.owner, Files: s.files, Keep: s.keepPatterns()}
		return recorded, true
	case s.forced:
		// Until they are displaced, the user's files must not pass for ours.
		return recorded, isRecorded
	case !s.movesFolders():
		// A record goes only when the host has been told, and a folder is adopted
		// only when the lock names its files. Until then they may be the user's edits.
		return recorded, isRecorded
	case s.action == write:
		during.Files, during.Next = s.found.files, s.files
	case s.action == remove:
		during.Files = s.found.files
	}
	if s.absorbs(s.found) {
		during.Files = s.before.Files
		during.Absorbed = absorption{Folder: s.found.sum, Into: s.want.Tree}
	}
	return during, true
}

// result returns the record that holds once the change is made, or false.
func (s *step) result() (record, bool) {
	switch {
	case s.action == forget, s.action == remove, s.want.InPlace && s.ours():
		return record{}, false
	case s.action == leave:
		recorded, isRecorded := s.dir.state.Skills[s.name]
		return recorded, isRecorded
	}
	after := record{Owner: s.dir.owner, Files: s.files, Keep: s.keepPatterns(), Source: s.want.Source, Plugin: s.want.Plugin}
	if s.action == park {
		// A parked folder is brought up to date only when it is enabled.
		after.Disabled, after.Source = true, s.want.formerSource(s.before)
		if s.want.changesHands(s.before) {
			after.Plugin = s.before.Plugin
		}
	}
	after.Link = s.takesLink || s.before.Link && s.throughLink() && !s.movesFolders()
	if s.action == keep && !s.ours() && sumOf(s.files) != s.want.Tree {
		after.Migrated = s.want.Tree
	}
	return after, true
}
