package target

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/install/internal/target/jsonedit"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A Placement is a file, or a key in somebody else's JSON file, that a package
// owns beside its folder. Packages share one by giving it the same value.
type Placement struct {
	Name skill.Name
	// Path is absolute.
	Path string
	// Key holds the names that lead to a member. It is empty for a whole file.
	Key []string
	// Value is the file's content, or the member's value in JSON.
	Value []byte
}

func (p Placement) sum() (skill.Sum, error) {
	if len(p.Key) == 0 {
		return sumOfValue(p.Value), nil
	}
	canonical, err := jsonedit.Canonical(p.Value)
	return sumOfValue(canonical), err
}

func sumOfValue(value []byte) skill.Sum { return skill.Sum("sha256:" + hashOf(value)) }

// A placer settles the placements of all directories together, since several
// may have a share in one file.
type placer struct {
	request *Request
	// files are by their real paths.
	files map[string]*placedFile
}

// place decides every placement, and returns the files that hold one.
func (v *Survey) place() ([]*placedFile, error) {
	p := placer{&v.request, map[string]*placedFile{}}
	var errs []error
	for _, d := range v.dirs {
		errs = append(errs, p.addWanted(d), p.addFormer(d))
	}
	for _, d := range v.dirs {
		errs = append(errs, p.addRecorded(d))
	}
	for _, d := range v.dirs {
		p.addForeign(d)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	var files []*placedFile
	for _, path := range slices.Sorted(maps.Keys(p.files)) {
		file := p.files[path]
		files = append(files, file)
		errs = append(errs, p.settleFile(file))
	}
	return files, errors.Join(errs...)
}

// join gives a package a share in a spot.
func (p placer) join(who holder, path string, key []string) (*spot, error) {
	path, err := p.request.Bounds.Resolve(path)
	if err != nil {
		return nil, report.About(who.name, err)
	}
	if p.files[path] == nil {
		p.files[path] = &placedFile{File: File{Path: path}, made: map[string]bool{}, clearOf: map[*plannedDir]bool{}}
	}
	file := p.files[path]
	if !file.clearOf[who.dir] && who.dir.swaps(path) {
		return nil, report.About(who.name, fmt.Errorf("%s lies in a skill's folder or among skillpkg's records: remove the link that leads there", p.request.shown(path)))
	}
	file.clearOf[who.dir] = true
	s := file.spotAt(key)
	if s == nil {
		s = &spot{file: file, key: key, foreignOwners: map[skill.Sum]string{}}
		file.spots = append(file.spots, s)
	}
	if !slices.Contains(s.holders, who) {
		s.holders = append(s.holders, who)
	}
	return s, nil
}

// swaps reports whether a path lies where the transaction moves and deletes folders.
func (d *plannedDir) swaps(path string) bool {
	inFolder := func(s *step) bool { return confine.Within(d.livePath(s.name), path) }
	return confine.Within(d.workDir(), path) || confine.Within(d.Path, path) && slices.ContainsFunc(d.steps, inFolder)
}

func (p placer) addWanted(d *plannedDir) error {
	for _, wanted := range d.Placements {
		if d.Wants[wanted.Name].Skipped {
			continue
		}
		who := holder{d, wanted.Name}
		s, err := p.join(who, wanted.Path, wanted.Key)
		if err != nil {
			return err
		}
		sum, err := wanted.sum()
		if err != nil {
			return report.About(who.name, err)
		}
		if rival := s.rival(sum); rival != nil {
			return report.About(who.name, fmt.Errorf("%s wants another value for %s: remove one of the two", rival.wanters[0].name, p.shown(rival)))
		}
		s.want, s.value, s.wanters = sum, wanted.Value, append(s.wanters, who)
	}
	return nil
}

// rival returns a wanted spot that cannot stay as it is if this one gets a value:
// itself with another value, or one above or below it.
func (s *spot) rival(value skill.Sum) *spot {
	for _, other := range s.file.spots {
		common := min(len(s.key), len(other.key))
		overlaps := slices.Equal(s.key[:common], other.key[:common])
		agrees := other == s && s.want == value
		if overlaps && other.want != "" && !agrees {
			return other
		}
	}
	return nil
}

func (p placer) addFormer(d *plannedDir) error {
	for _, former := range d.FormerPlacements {
		s, err := p.join(holder{d, former.Name}, former.Path, former.Key)
		if err != nil {
			return err
		}
		s.skipped = s.skipped || d.Wants[former.Name].Skipped
		if s.previous, err = former.sum(); err != nil {
			return report.About(former.Name, err)
		}
	}
	return nil
}

// addRecorded takes up the records of this manifest, and those of a vanished one
// for what this one wants or had.
func (p placer) addRecorded(d *plannedDir) error {
	d.placed = nil
	for _, r := range d.state.Placed {
		standing := d.standingOf(r.Owner)
		inherited := standing == vanishedManifest && p.spotOf(d, r) != nil
		if standing != sameManifest && !inherited {
			d.placed = append(d.placed, r)
			continue
		}
		s, err := p.join(holder{d, r.Name}, confine.From(d.Path, r.Path), r.Key)
		if err != nil {
			return err
		}
		s.records = append(s.records, r)
		if d.Wants[r.Name].Skipped {
			s.skipped, d.placed = true, append(d.placed, r)
		}
	}
	return nil
}

// addForeign notes what other manifests have put in this one's spots.
func (p placer) addForeign(d *plannedDir) {
	for _, r := range d.placed {
		if s := p.spotOf(d, r); s != nil && r.Sum != "" && d.standingOf(r.Owner) == otherManifest {
			s.foreignOwners[r.Sum] = confine.From(d.Path, r.Owner)
		}
	}
}

// spotOf returns nil if this manifest has no share in what a record names.
func (p placer) spotOf(d *plannedDir, r placedRecord) *spot {
	file := p.files[confine.Real(confine.From(d.Path, r.Path))]
	if file == nil {
		return nil
	}
	return file.spotAt(r.Key)
}

func (p placer) shown(s *spot) string {
	return Placement{Path: s.file.Path, Key: s.key}.Shown(p.request.shown)
}

// Shown words the file or the key for a message.
func (p Placement) Shown(shownPath func(string) string) string {
	if len(p.Key) == 0 {
		return shownPath(p.Path)
	}
	return fmt.Sprintf("%q in %s", strings.Join(p.Key, "."), shownPath(p.Path))
}

// NotInPlace returns the files and keys that lack the wanted value, and why some of their files cannot be read.
func NotInPlace(placements []Placement, bounds confine.Bounds) (lacking []Placement, unreadable map[string]error) {
	files, unreadable := map[string]*placedFile{}, map[string]error{}
	for _, p := range placements {
		if files[p.Path] == nil {
			files[p.Path] = &placedFile{}
			files[p.Path].New, unreadable[p.Path] = bounds.ReadFile(p.Path, skill.MaxBytes)
		}
		s := spot{file: files[p.Path], key: p.Key}
		unreadable[p.Path] = cmp.Or(unreadable[p.Path], s.read())
		wanted, err := p.sum()
		if unreadable[p.Path] != nil || err != nil || s.found != wanted {
			lacking = append(lacking, p)
		}
	}
	return lacking, unreadable
}
