package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"skillpkg/skill"
)

const (
	// workFolder stands beside a skills directory, not in it: hosts load
	// dot-folders, and one hides skills when it finds a .gitignore among them.
	workFolder   = ".skillpkg"
	stateFile    = "state.json"
	stateVersion = 1
)

// A state says which folders of one skills directory skillpkg wrote, and for whom.
type state struct {
	Version int                   `json:"version"`
	Skills  map[skill.Name]record `json:"skills"`

	// hadClaims is set if the file holds claims that have since been settled.
	hadClaims bool
}

type record struct {
	// Owner is the path of the manifest from the skills directory.
	Owner string    `json:"owner"`
	Files []stamped `json:"files"`
	// Next is recorded before a swap. Otherwise a crash would leave files of
	// ours that the next run takes for the user's edits.
	Next []stamped `json:"next,omitempty"`
	// New stays set until the host has been told of the skill.
	New bool `json:"new,omitempty"`
	// Claim takes the place of Next where Force displaces somebody's files. Until
	// the folder holds exactly the claimed ones, it stays whose it was.
	Claim *claim `json:"claim,omitempty"`
}

type claim struct {
	Owner string    `json:"owner"`
	Files []stamped `json:"files"`
}

func workDirOf(dir string) string {
	return filepath.Join(filepath.Dir(dir), workFolder, filepath.Base(dir))
}

func (t *target) statePath() string { return filepath.Join(workDirOf(t.Dir), stateFile) }

func (t *target) readState() (err error) {
	// A clone could point these anywhere, and staging deletes inside them.
	for _, path := range []string{filepath.Dir(workDirOf(t.Dir)), workDirOf(t.Dir), t.statePath(), t.lockPath()} {
		if info, err := os.Lstat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return fmt.Errorf("%s must not be a link: remove it", path)
		}
	}
	t.state = state{Version: stateVersion, Skills: map[skill.Name]record{}}
	if t.stateData, err = readIfPresent(t.statePath()); t.stateData == nil {
		return err
	}
	t.state.Version = 0
	err = json.Unmarshal(t.stateData, &t.state)
	if t.state.Version > stateVersion {
		return fmt.Errorf("%s has version %d: a newer skillpkg wrote it", t.statePath(), t.state.Version)
	}
	for name := range t.state.Skills {
		if parsed, invalid := skill.ParseName(string(name)); invalid != nil || parsed != name {
			err = fmt.Errorf("%q is no skill's name", name)
		}
	}
	if err != nil || t.state.Version != stateVersion || t.state.Skills == nil {
		return fmt.Errorf("%s is damaged: delete it, and the skills that match the lock are adopted again", t.statePath())
	}
	t.settleClaims()
	return nil
}

// settleClaims finds out which of a killed run's forced swaps took place.
func (t *target) settleClaims() {
	for name, recorded := range t.state.Skills {
		claimed := recorded.Claim
		if claimed == nil {
			continue
		}
		t.state.hadClaims, recorded.Claim = true, nil
		if found, err := inspect(filepath.Join(t.Dir, string(name)), claimed.Files); err == nil && found.sum == sumOf(claimed.Files) {
			recorded = record{Owner: claimed.Owner, Files: claimed.Files, New: recorded.New}
		}
		if t.state.Skills[name] = recorded; recorded.Owner == "" {
			delete(t.state.Skills, name)
		}
	}
}

func (s state) bytes() ([]byte, error) {
	data, err := json.Marshal(s)
	return append(data, '\n'), err
}

// ownerFor returns how a target's state names the manifest at path.
func (t *target) ownerFor(manifest string) string {
	if relative, err := filepath.Rel(t.Dir, manifest); err == nil {
		manifest = relative
	}
	return filepath.ToSlash(manifest)
}
