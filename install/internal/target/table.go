package target

import (
	"slices"

	"skillpkg/skill"
)

// An action is what happens to one skill's folder in one directory, or to one placement.
type action int

const (
	leave      action = iota // it is not ours and not wanted, or is to be left alone
	forget                   // nothing is there, and nothing is wanted
	keep                     // it is the wanted tree, ours or now adopted
	keepEdited               // it is the wanted version, with the user's edits
	write                    // it is created or replaced
	remove
	refuse
	park // it is disabled, and waits beside the directory
)

// A situation is the hashes from which an action follows. Empty means none.
type situation struct {
	want, found skill.Sum
	// recorded are the trees that we wrote there, or were about to.
	recorded []skill.Sum
	// previous is the tree that the lock named before this command.
	previous skill.Sum
	// foreign is set if the folder is another manifest's.
	foreign bool
}

// decide is the ownership table.
func decide(s situation) action {
	wanted := s.want != ""
	either := func(ifWanted, ifNot action) action {
		if wanted {
			return ifWanted
		}
		return ifNot
	}
	switch {
	case s.foreign && (s.found != "" || !wanted):
		return either(refuse, leave)
	case s.found == "":
		return either(write, forget)
	case s.found == s.want:
		return keep
	case s.found == s.previous, slices.Contains(s.recorded, s.found):
		return either(write, remove)
	case len(s.recorded) == 0:
		return either(refuse, leave)
	case slices.Contains(s.recorded, s.want):
		return keepEdited
	}
	return refuse
}

// overrule applies a request's flags to what the table says. It reports whether
// somebody's work is displaced, and so must be archived.
func overrule(decided action, wanted, force, editsFail bool) (_ action, forced bool) {
	holdsWork := decided == refuse || decided == keepEdited
	switch {
	case holdsWork && force && wanted:
		return write, true
	case holdsWork && force:
		return remove, true
	case holdsWork && editsFail:
		return refuse, false
	}
	return decided, false
}
