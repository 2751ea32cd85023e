package target

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// WorkFolder is the name of the folder in which skillpkg keeps its records. It
// stands beside a skills directory, not in it: hosts load dot-folders, and one
// hides skills when it finds a .gitignore among them.
const WorkFolder = ".skillpkg"

// HasState reports whether skillpkg has ever installed to a directory.
func HasState(dir string) bool { return confine.Exists(layout(dir).statePath()) }

// A layout is the path of a skills directory, from which its other places follow.
type layout string

func (l layout) workDir() string {
	return filepath.Join(filepath.Dir(string(l)), WorkFolder, filepath.Base(string(l)))
}

func (l layout) statePath() string { return filepath.Join(l.workDir(), "state.json") }
func (l layout) lockPath() string  { return filepath.Join(l.workDir(), "lock") }

// parkingDir holds the folders of disabled skills, where no agent looks.
func (l layout) parkingDir() string { return filepath.Join(l.workDir(), "disabled") }

// outerStages is where new trees wait for their swap.
func (l layout) outerStages() string { return filepath.Join(l.workDir(), "stage") }

// innerStages serves a directory that is a mount point, which no rename from outside reaches.
func (l layout) innerStages() string { return filepath.Join(string(l), WorkFolder+"-stage") }

func (l layout) stageDirs() []string { return []string{l.outerStages(), l.innerStages()} }

// A directory is a skills directory with its records.
type directory struct {
	Dir
	layout
	state state
	// stateData is the state's file as it was read, or nil if there was none.
	stateData []byte
	// hadClaims is set if that file holds claims, which state has settled.
	hadClaims bool

	gitIn func(dir string) gitView
	// bounds are where a link in a skill's place is followed to.
	bounds confine.Bounds
}

func openDirectory(ctx context.Context, dir Dir, environ []string, bounds confine.Bounds) (*directory, error) {
	if dir.Host == nil {
		dir.Host = agent.Target{}
	}
	d := &directory{Dir: dir, layout: layout(dir.Path), gitIn: gitViews(ctx, environ), bounds: bounds}
	if err := d.checkNoLinks(); err != nil {
		return nil, err
	}
	var err error
	if d.stateData, err = confine.ReadFile(d.statePath(), maxStateBytes); err != nil {
		return nil, err
	}
	if d.state, err = parseState(d.statePath(), d.stateData); err != nil {
		return nil, err
	}
	d.settleClaims()
	return d, nil
}

// checkNoLinks refuses links and devices among the records. A clone could point
// them anywhere, and a transaction writes and deletes inside them.
func (d *directory) checkNoLinks() error {
	for _, path := range []string{filepath.Dir(d.workDir()), d.workDir(), d.statePath(), d.lockPath(), d.parkingDir()} {
		info, err := os.Lstat(path)
		if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return fmt.Errorf("%s must not be a link: remove it", path)
		}
	}
	return nil
}

// settleClaims finds out which of a killed run's forced swaps took place.
func (d *directory) settleClaims() {
	for name, recorded := range d.state.Skills {
		claimed := recorded.Claim
		if claimed == nil {
			continue
		}
		d.hadClaims = true
		recorded.Claim = nil
		found, err := d.readLive(name, claimed.Keep, claimed.Files)
		if err == nil && found.holds(claimed.Files) {
			recorded = record{Owner: claimed.Owner, Files: claimed.Files, Keep: claimed.Keep, New: recorded.New}
		}
		d.state.Skills[name] = recorded
		if recorded.Owner == "" {
			delete(d.state.Skills, name)
		}
	}
}

func (d *directory) livePath(name skill.Name) string { return filepath.Join(d.Path, string(name)) }

// readLive reads the folder that agents load.
func (d *directory) readLive(name skill.Name, keep []string, known ...[]stamped) (*folder, error) {
	rules := newRules(d.gitIn(d.Path), name, keep, known...)
	return rules.read(d.livePath(name))
}

// readParked reads the folder that the skill was given when it was disabled.
func (d *directory) readParked(name skill.Name, keep []string, known ...[]stamped) (*folder, error) {
	path := filepath.Join(d.parkingDir(), string(name))
	if !confine.Exists(path) {
		return &folder{path: path}, nil
	}
	if !isFolder(path) {
		return nil, fmt.Errorf("%s must be a folder: remove it", path)
	}
	// Git ignores all that is parked, so the rules are those of the skill's own place.
	git := gitView{d.gitIn(d.parkingDir()).git, d.gitIn(d.Path).ignores}
	rules := newRules(git, name, keep, known...)
	return rules.read(path)
}

// ownerName returns how the state names the manifest at path. It follows the
// links to the manifest's folder only: two projects that share one linked
// manifest are still two projects.
func (d *directory) ownerName(manifest string) string {
	manifest = filepath.Join(confine.Real(filepath.Dir(manifest)), filepath.Base(manifest))
	return d.relative(manifest)
}

// relative returns how the state names a path, so that the project can move.
func (d *directory) relative(path string) string {
	if relative, err := filepath.Rel(d.Path, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// isFolder is false for a link to a folder.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// isRegular is false for a link to a file.
func isRegular(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}
