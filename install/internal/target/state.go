package target

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/skill"
)

const (
	stateVersion = 1
	// maxStateBytes leaves room for about a million files in one directory.
	maxStateBytes = 256 << 20
)

// A state says which folders of one skills directory skillpkg wrote, which files
// and keys with them, and for whom.
type state struct {
	Version int                   `json:"version"`
	Skills  map[skill.Name]record `json:"skills"`
	Placed  []placedRecord        `json:"placed,omitempty"`
}

// A placedRecord is one package's share in a file or a key.
type placedRecord struct {
	Name skill.Name `json:"name"`
	// Owner and Path are paths from the skills directory.
	Owner string    `json:"owner"`
	Path  string    `json:"path"`
	Key   []string  `json:"key,omitempty"`
	Sum   skill.Sum `json:"sum"`
	// Made counts the objects above the key, and last of all the file, that
	// skillpkg made. They go when they are empty again.
	Made int `json:"made,omitempty"`
	// Pending is recorded before a write, and counts only if the value is there.
	// Its Sum is empty for the side of the write on which there is none.
	Pending bool `json:"pending,omitempty"`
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
	// Claim takes the place of Next where somebody's files are displaced. Until
	// the folder holds exactly the claimed files, it stays whose it was.
	Claim *claim `json:"claim,omitempty"`
	// Absorbed is recorded before a folder's edits become a patch.
	Absorbed absorption `json:"absorbed,omitzero"`
	// Keep is recorded because a manifest that drops a skill drops its patterns.
	Keep []string `json:"keep,omitempty"`
	// Source is recorded because a pulled lock does not say where the old files came from.
	Source skill.Source `json:"source,omitempty"`
	// Plugin is set for one of its skills. A name can pass from one package of a source to another.
	Plugin skill.Name `json:"plugin,omitempty"`
	// Disabled is set once the host has been told that the folder is parked.
	Disabled bool `json:"disabled,omitempty"`
	// Link is set if a link in the folder's place may be replaced or removed as the
	// files that it shows could be.
	Link bool `json:"link,omitempty"`
	// Migrated is the tree of which Files are another tool's rendition.
	Migrated skill.Sum `json:"migrated,omitempty"`
}

type claim struct {
	Owner string    `json:"owner"`
	Files []stamped `json:"files"`
	Keep  []string  `json:"keep,omitempty"`
}

// An absorption says that an edited folder may be replaced, but only by the tree
// that holds its edits.
type absorption struct {
	Folder skill.Sum `json:"folder"`
	Into   skill.Sum `json:"into"`
}

// equal compares two records that hold no claim.
func (r record) equal(other record) bool {
	sameFlags := r.New == other.New && r.Disabled == other.Disabled && r.Link == other.Link && r.Absorbed == other.Absorbed
	sameFiles := slices.Equal(r.Files, other.Files) && slices.Equal(r.Next, other.Next)
	sameOrigin := r.Owner == other.Owner && r.Source == other.Source && r.Plugin == other.Plugin && r.Migrated == other.Migrated
	return sameOrigin && sameFlags && sameFiles && slices.Equal(r.Keep, other.Keep)
}

// filesOf returns the recorded files if they are those of the tree.
func (r record) filesOf(tree skill.Sum) []stamped {
	for _, files := range [][]stamped{r.Files, r.Next} {
		if len(files) > 0 && sumOf(files) == tree && !slices.ContainsFunc(files, spansLines) {
			return files
		}
	}
	return nil
}

// spansLines is true of an entry that a tree's hash would take for several. No
// tree has one, but a state that came with a clone may.
func spansLines(file stamped) bool { return strings.Contains(file.Path+file.SHA256, "\n") }

// parseState reads the file at path, whose data is nil if there is none.
func parseState(path string, data []byte) (state, error) {
	if data == nil {
		return state{Version: stateVersion, Skills: map[skill.Name]record{}}, nil
	}
	var parsed state
	err := json.Unmarshal(data, &parsed)
	if parsed.Version > stateVersion {
		return state{}, fmt.Errorf("%s has version %d: a newer skillpkg wrote it", path, parsed.Version)
	}
	if err != nil || !parsed.wellFormed() {
		return state{}, fmt.Errorf("%s is damaged: delete it, and the skills that match the lock are adopted again", path)
	}
	return parsed, nil
}

// wellFormed checks the names too, since each becomes part of a path.
func (s state) wellFormed() bool {
	names := slices.Collect(maps.Keys(s.Skills))
	for _, placed := range s.Placed {
		names = append(names, placed.Name)
	}
	for _, name := range names {
		parsed, err := skill.ParseName(string(name))
		if err != nil || parsed != name {
			return false
		}
	}
	return s.Version == stateVersion && s.Skills != nil
}

func (s state) bytes() ([]byte, error) {
	data, err := json.Marshal(s)
	return append(data, '\n'), err
}
