package target

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
)

// maxJournalBytes leaves room for two versions of the largest patches.
const maxJournalBytes = 1 << 30

// A journal notes files that are of use only together, such as a patch and the
// manifest that holds its digest. It is written before any swap, since
// a patch also holds edits that are about to leave their folder.
type journal struct {
	Project string
	Files   []File
}

func (tx *transaction) writeJournal() error {
	if tx.Journal == "" {
		return nil
	}
	data, err := json.Marshal(journal{Project: tx.projectDir(), Files: tx.changingFiles()})
	if err != nil {
		return err
	}
	tx.onFailure("discard journal", func() error { return discardJournal(tx.Journal) })
	return tx.do("write journal", func() error {
		if err := atomicfs.MkdirAll(filepath.Dir(tx.Journal)); err != nil {
			return err
		}
		atomicfs.Sweep(tx.Journal)
		return atomicfs.WriteFile(tx.Journal, data, 0o600)
	})
}

func discardJournal(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Recover finishes replacing the files of a transaction that was killed. The path
// is that of [Commit.Journal], and need not exist. If somebody has changed one of
// the files since, all stay as they are. The caller must hold the project's lock,
// and read the files only afterwards.
func Recover(path string, bounds confine.Bounds) error {
	data, err := confine.ReadFile(path, maxJournalBytes)
	if err != nil || data == nil {
		return err
	}
	var noted journal
	if err := json.Unmarshal(data, &noted); err != nil {
		return fmt.Errorf("%s is damaged: delete it", path)
	}
	unwritten, err := noted.unwritten(bounds)
	if err != nil {
		return err
	}
	for _, file := range unwritten {
		atomicfs.Sweep(file.Path)
		if err := setFile(noted.Project, file.Path, file.New); err != nil {
			return err
		}
	}
	return discardJournal(path)
}

// unwritten returns the files that are still old, if all the others are new.
func (j journal) unwritten(bounds confine.Bounds) ([]File, error) {
	var old []File
	for _, file := range j.Files {
		if _, err := bounds.Resolve(file.Path); err != nil {
			return nil, err
		}
		isOld, oldErr := fileHolds(file.Path, file.Old)
		isNew, newErr := fileHolds(file.Path, file.New)
		if !isOld && !isNew {
			return nil, errors.Join(oldErr, newErr)
		}
		if isOld {
			old = append(old, file)
		}
	}
	return old, nil
}
