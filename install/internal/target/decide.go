package target

import (
	"context"
	"errors"
	"slices"
	"sync"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// Decide settles what happens to each folder and placement. It returns every refusal, joined:
// an [OccupiedError], a [MountError] or an [UncheckedError] in a [report.Note] about its skill.
// A survey can be decided once.
func (v *Survey) Decide(ctx context.Context) (*Plan, error) {
	mounts := sync.OnceValue(atomicfs.Mounts)
	errs := []error{v.eachStep(ctx, func(s *step) error { return v.settle(s, mounts) })}
	for _, d := range v.dirs {
		// A host's file that cannot be parsed stops the command before any swap.
		_, err := d.Host.Pending(d.present())
		errs = append(errs, err)
	}
	placed, placeErr := v.place()
	if err := errors.Join(append(errs, placeErr)...); err != nil {
		return nil, err
	}
	return &Plan{request: v.request, dirs: v.dirs, placed: placed}, nil
}

// settle takes the decisions that need the wanted files or the request.
func (v *Survey) settle(s *step, mounts func() []string) error {
	if s.found == nil {
		return nil
	}
	if err := v.judgeByWanted(s); err != nil {
		return err
	}
	s.files = s.filesIfUnchanged()
	var err error
	if s.want.Disabled {
		err = v.settleDisabled(s)
	} else {
		err = v.settleEnabled(s)
	}
	if err != nil || !s.movesFolders() || !s.live.exists {
		return err
	}
	at := slices.IndexFunc(mounts(), func(mount string) bool { return confine.Within(s.live.path, mount) })
	if at < 0 {
		return nil
	}
	if s.rebuilds && !s.parked.exists {
		// A volume hides the shipped files below it, and is the user's to fill.
		s.rebuilds = false
		return nil
	}
	return &MountError{v.request.shown(mounts()[at])}
}

// judgeByWanted reads a folder again where the wanted files change how it looks.
// They tell the execute bits on Windows, a shipped node_modules from litter, and
// a shipped file from one of this machine's.
func (v *Survey) judgeByWanted(s *step) error {
	if s.wanted != nil || !v.needsTree(s) {
		return nil
	}
	entries, ok := v.request.Trees.Entries(s.want.Tree)
	if !ok {
		return ErrTreeLost
	}
	s.wanted = unstamped(entries)
	unknownFolder := s.action == refuse && !s.ours() && s.foreignOwner == ""
	if unknownFolder || len(s.keepPatterns()) > 0 || len(s.found.leftOut) > 0 {
		return s.read()
	}
	return nil
}

// filesIfUnchanged returns what the state would say of a folder that stays as it is.
func (s *step) filesIfUnchanged() []stamped {
	switch {
	case s.action == keepEdited && s.before.filesOf(s.want.Tree) != nil:
		return slices.Clone(s.before.filesOf(s.want.Tree))
	case s.action == keepEdited:
		return slices.Clone(s.wanted)
	case s.action == keep && len(s.keepPatterns()) > 0:
		// The shipped files that are kept are listed too, so that the list is the tree's.
		files := slices.DeleteFunc(slices.Clone(s.wanted), func(file stamped) bool { return !s.found.keeps(file.Path, false) })
		files = append(files, s.found.files...)
		sortByPath(files)
		return files
	case s.action == refuse, s.found.sum == "":
		return s.before.Files
	}
	return s.found.files
}

func (v *Survey) settleEnabled(s *step) error {
	forces := v.request.forces(s.name)
	switch {
	case s.action == keep && s.shedsKept():
		// Kept files leave only with their folder.
		s.action = write
	case s.action == keepEdited && (s.shedsKept() || s.want.changesHands(s.before)):
		s.action = refuse
	}
	s.action, s.forced = overrule(s.action, s.want.Tree != "", forces, v.request.EditsFail)
	stays := s.action == keep || s.action == keepEdited
	unchecked := stays && v.request.EditsFail && s.found.gitErr != nil
	switch {
	case s.action == refuse:
		return v.occupied(s)
	case unchecked && forces:
		s.action, s.forced = write, true
	case unchecked:
		return &UncheckedError{v.request.shown(s.found.path), s.found.gitErr}
	case s.action == forget && s.ours() && (s.found.exists || s.live.exists):
		// Only litter and kept files are left of the skill, or a link to where it was.
		s.action = remove
	case stays:
		s.rebuilds = s.found == s.parked || len(s.found.lacksKept(s.wanted)) > 0
	}
	if s.action == write {
		s.files = slices.Clone(s.wanted)
	}
	return nil
}

// settleDisabled parks whatever the user would miss. A parked folder is brought
// up to date only when it is enabled, but its edits hold back an update as ever.
func (v *Survey) settleDisabled(s *step) error {
	usersOwn := !s.ours() && (s.action == refuse || s.action == leave || s.found.sum == "")
	holdsMore := len(s.found.kept)+len(s.found.litter) > 0
	switch {
	case s.blocksEviction() && v.request.forces(s.name):
		s.action, s.forced = remove, true
	case s.blocksEviction():
		return v.occupied(s)
	case s.foreignOwner != "" || usersOwn:
		s.action = leave
	case !s.found.exists && !s.live.exists:
		s.action = forget
	case s.action == refuse && !v.request.forces(s.name):
		return v.occupied(s)
	case s.action == refuse && holdsMore:
		s.action, s.forced = park, true
		if lists := s.found.ignoreLists(); len(lists) > 0 {
			s.files = lists
		}
	case s.action == refuse:
		s.action, s.forced = remove, true
	case s.action == keepEdited || holdsMore:
		s.action = park
	default:
		s.action = remove
	}
	return nil
}

func (v *Survey) occupied(s *step) *OccupiedError {
	expected := s.wanted
	if s.ours() {
		expected = s.files
	}
	edits := s.found.editsFrom(expected)
	path := s.found.path
	if s.throughLink() {
		path = s.live.path
	}
	return &OccupiedError{
		Dir: v.request.shown(path), Ours: s.ours(), Owner: s.foreignOwner,
		Edits: edits, Tracked: s.found.keptButTracked(edits), InGit: s.found.inGit(),
	}
}

// TakeOver records another tool's folders as ours, and changes none of them.
// Pristine reports whether a folder is the wanted tree as that tool installs it.
// The next install replaces such a folder, and keeps any other as edited.
func (v *Survey) TakeOver(ctx context.Context, pristine func(installed, wanted []skill.File) bool) (*Plan, error) {
	if err := v.eachStep(ctx, func(s *step) error { return v.takeOver(s, pristine) }); err != nil {
		return nil, err
	}
	return &Plan{request: v.request, dirs: v.dirs}, nil
}

func (v *Survey) takeOver(s *step, pristine func(installed, wanted []skill.File) bool) error {
	if s.found == nil || s.parked.exists || s.want.Disabled {
		s.action = leave
		return nil
	}
	if s.action == keep || s.action == keepEdited {
		s.files = s.filesIfUnchanged()
		return nil
	}
	if s.want.Tree == "" || s.foreignOwner != "" || s.ours() || s.found.sum == "" {
		s.action = leave
		return nil
	}
	tree, ok := v.request.Trees.Tree(s.want.Tree)
	if !ok {
		return ErrTreeLost
	}
	var err error
	if s.found, err = s.dir.follow(s.live); err != nil {
		return err
	}
	s.takesLink = s.throughLink()
	// A link that leads out of the bounds is recorded as it is, unless it shows an edit.
	shown, err := s.found.readAgain(confine.Real(s.found.path))
	if err != nil {
		return err
	}
	installed, _ := shown.contents()
	edited := shown.exists && !pristine(installed, tree.Files())
	if edited {
		s.action, s.files = keepEdited, unstamped(tree.Entries())
	} else {
		s.action, s.files = keep, s.found.files
	}
	return nil
}
