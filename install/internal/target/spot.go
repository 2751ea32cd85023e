package target

import (
	"errors"
	"fmt"
	"slices"

	"skillpkg/install/internal/target/jsonedit"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A spot is one file or key, and what is to happen to it.
type spot struct {
	file *placedFile
	key  []string
	situation
	// value is the wanted one.
	value []byte
	// wanters want it, and holders are all who do or did.
	wanters, holders []holder
	records          []placedRecord
	// foreignOwners are other manifests, by the value that each put there.
	foreignOwners map[skill.Sum]string
	// skipped is set if a package that is left as it is has a share in it.
	skipped bool

	action action
	forced bool
}

// A holder is a package in the directory whose state records its share.
type holder struct {
	dir  *plannedDir
	name skill.Name
}

func (s *spot) changes() bool { return s.action == write || s.action == remove }

// A placedFile holds spots. Its New has those that are settled so far.
type placedFile struct {
	File
	spots []*spot
	// made holds the objects that skillpkg made, by [objectID]. The top is the file.
	made map[string]bool
	// document is New as it was last parsed, or nil once that has changed.
	document *jsonedit.Document
	// clearOf holds the directories that are known not to swap it.
	clearOf map[*plannedDir]bool
}

// parse reads New once for all the keys that are looked up in it.
func (f *placedFile) parse() (_ *jsonedit.Document, err error) {
	if f.document == nil {
		f.document, err = jsonedit.Parse(f.New)
	}
	return f.document, err
}

func (f *placedFile) set(content []byte) { f.New, f.document = content, nil }

func objectID(key []string) string { return fmt.Sprintf("%q", key) }

func (f *placedFile) spotAt(key []string) *spot {
	for _, s := range f.spots {
		if slices.Equal(s.key, key) {
			return s
		}
	}
	return nil
}

// settleFile works out a file's new content, and the records of its spots.
func (p placer) settleFile(f *placedFile) error {
	var err error
	if f.Old, err = confine.ReadFile(f.Path, skill.MaxBytes); err != nil {
		return report.About(f.spots[0].holders[0].name, err)
	}
	f.New = f.Old
	// What goes may make room for what comes, as a file does for a key in it.
	going := slices.DeleteFunc(slices.Clone(f.spots), func(s *spot) bool { return s.want != "" })
	coming := slices.DeleteFunc(slices.Clone(f.spots), func(s *spot) bool { return s.want == "" })
	var errs []error
	for _, s := range slices.Concat(going, coming) {
		errs = append(errs, report.About(s.holders[0].name, p.settle(s)))
	}
	for _, s := range going {
		f.prune(s.key)
	}
	for _, s := range f.spots {
		s.record()
	}
	return errors.Join(errs...)
}

func (p placer) settle(s *spot) error {
	if s.skipped && s.want == "" {
		return nil
	}
	err := s.read()
	if err != nil {
		return fmt.Errorf("%s cannot be read: mend the file, and run the command again: %w", p.shown(s), err)
	}
	forces := slices.ContainsFunc(s.holders, func(who holder) bool { return p.request.forces(who.name) })
	s.action, s.forced = overrule(decide(s.situation), s.want != "", forces, p.request.EditsFail)
	if s.action == refuse {
		return &OccupiedError{Dir: p.shown(s), Placed: true, Ours: len(s.recorded) > 0, Owner: s.foreignOwners[s.found]}
	}
	if err := s.edit(); err != nil {
		return fmt.Errorf("%s cannot be set: mend the file, and run the command again: %w", p.shown(s), err)
	}
	return nil
}

// read completes the situation.
func (s *spot) read() error {
	value := s.file.New
	if len(s.key) > 0 {
		document, err := s.file.parse()
		if err != nil {
			return err
		}
		value = document.Get(s.key)
	}
	if value != nil {
		s.found = sumOfValue(value)
	}
	for _, r := range s.records {
		if r.Sum != "" && (!r.Pending || r.Sum == s.found) {
			s.recorded = append(s.recorded, r.Sum)
			s.file.noteMade(s.key, r.Made)
		}
	}
	// Another manifest can share the value, as another package can.
	s.foreign = s.foreignOwners[s.found] != "" && s.found != s.want
	return nil
}

// edit makes the spot's change in the file's new content.
func (s *spot) edit() error {
	f := s.file
	switch {
	case !s.changes():
		return nil
	case len(s.key) == 0 && s.action == remove:
		f.set(nil)
		return nil
	case len(s.key) == 0:
		f.set(append([]byte{}, s.value...))
		return nil
	}
	document, err := f.parse()
	if err != nil {
		return err
	}
	switch {
	case s.action == remove:
		document.Remove(s.key)
	case f.New == nil:
		f.noteMade(s.key, len(s.key))
	default:
		f.noteMade(s.key, len(s.key)-1-document.Depth(s.key))
	}
	if s.action == write {
		err = document.Set(s.key, s.value)
	}
	f.set(document.Bytes())
	return err
}

// noteMade notes that skillpkg made so many of the objects above a key.
func (f *placedFile) noteMade(key []string, count int) {
	for up := 1; up <= min(count, len(key)); up++ {
		f.made[objectID(key[:len(key)-up])] = true
	}
}

func (f *placedFile) countMade(key []string) (count int) {
	for count < len(key) && f.made[objectID(key[:len(key)-count-1])] {
		count++
	}
	return count
}

// prune takes out the objects above a key that skillpkg made and that are empty.
func (f *placedFile) prune(key []string) {
	for up := range f.countMade(key) {
		above := key[:len(key)-up-1]
		document, err := f.parse()
		if err != nil || !f.Changes() || !document.IsEmpty(above) {
			return
		}
		if len(above) == 0 {
			f.set(nil)
			return
		}
		document.Remove(above)
		f.set(document.Bytes())
	}
}

// record adds the spot's records to its holders' directories.
func (s *spot) record() {
	recordOf := func(who holder, sum skill.Sum, pending bool) placedRecord {
		return placedRecord{
			Name: who.name, Owner: who.dir.owner, Path: who.dir.relative(s.file.Path), Key: append([]string(nil), s.key...),
			Sum: sum, Made: s.file.countMade(s.key), Pending: pending,
		}
	}
	for _, who := range s.wanters {
		who.dir.placed = append(who.dir.placed, recordOf(who, s.want, false))
	}
	if !s.changes() {
		return
	}
	for _, who := range s.holders {
		who.dir.pending = append(who.dir.pending, recordOf(who, s.want, true))
		// Until it is displaced, the user's value must not pass for ours.
		if !s.forced {
			who.dir.pending = append(who.dir.pending, recordOf(who, s.found, true))
		}
	}
}
