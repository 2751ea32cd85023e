package target

import (
	"io/fs"
	"path/filepath"

	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// follow reads the folder to which a link in a skill's place leads, and which need
// not exist. It returns the link itself if that is outside the bounds or no folder.
func (d *directory) follow(link *folder) (*folder, error) {
	if link.mode.Type() != fs.ModeSymlink {
		return link, nil
	}
	path, outside := d.bounds.Resolve(link.path)
	if outside != nil || confine.Exists(path) && !isFolder(path) {
		return link, nil //nolint:nilerr // The link is then an edit like any other.
	}
	// What git tracks and ignores depends on where the files lie.
	rules := link.rules
	rules.name, rules.gitView = skill.Name(filepath.Base(path)), d.gitIn(filepath.Dir(path))
	return rules.read(path)
}

// shownBy returns the folder by which a recorded skill is judged. A link that was
// taken over from another tool stands for what it shows. One that the user made
// is itself the edit, unless it shows an edited skill.
func (d *directory) shownBy(live *folder, recorded record) (*folder, error) {
	if recorded.Owner == "" || live.holds(recorded.Files) {
		return live, nil
	}
	if !recorded.Link && !isRegular(filepath.Join(live.path, skill.MainFile)) {
		return live, nil
	}
	shown, err := d.follow(live)
	if err == nil && !recorded.Link && shown.holds(recorded.Files) {
		return live, nil
	}
	return shown, err
}

// throughLink reports whether the step judges what a link shows. Only the link is
// ever moved, so the files behind it stay where they are.
func (s *step) throughLink() bool { return s.found != s.live && s.found != s.parked }
