package target

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
)

// trackParked notes which archive holds the files that a step parks, and names that
// archive if they are gone when the skill comes back. The note lies beside the archives,
// since cleaning a checkout takes the records along with the parked folder.
func (tx *transaction) trackParked(s *step) error {
	if !s.movesFolders() {
		return nil
	}
	parked := filepath.Join(s.dir.parkingDir(), string(s.name))
	note := filepath.Join(filepath.Dir(tx.ArchiveDir), "parked", fmt.Sprintf("%x", sha256.Sum256([]byte(parked))))
	if s.parkedArchive != "" {
		if err := os.MkdirAll(filepath.Dir(note), 0o700); err != nil {
			return err
		}
		return atomicfs.WriteFile(note, []byte(s.parkedArchive), 0o600)
	}
	// A note that cannot be read costs only this warning.
	archive, _ := os.ReadFile(note)
	if len(archive) == 0 {
		return nil
	}
	if !s.parked.exists && confine.Exists(string(archive)) {
		tx.Warn(fmt.Sprintf("%s: its edits and kept files were deleted while it was disabled; unpack them from %s into %s",
			s.name, archive, tx.request.shown(s.dir.Path)))
	}
	return os.Remove(note)
}
