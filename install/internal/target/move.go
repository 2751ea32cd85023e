package target

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A phase orders the moves, so that a folder's files are in their new place on
// the disk before they leave the old one.
type phase int

const (
	parking phase = iota
	swapping
	unparking
)

// A move takes one folder out of its place, puts a new one there, or does both.
type move struct {
	step  *step
	phase phase
	// old is what stands in the place now.
	old *folder
	// staged is where the new folder waits, and where the old one ends.
	staged string
	// brings is set if there is a new folder.
	brings bool

	// disguise is added to the name of each SKILL.md while it waits where agents look.
	disguise string
	// disguised lists those files by their true names.
	disguised []string
	// unsynced lists the staged files and folders that are not yet on the disk.
	unsynced []string
	// carried are the kept files of the step's found folder as they were when they
	// were carried over or archived. The moves of one step share it.
	carried keptFiles
}

// stagedName is short, and cannot clash with another's aside.
func stagedName(name skill.Name) string { return hashOf([]byte(name))[:16] }

// movesOf returns a step's moves, which use the given stages.
func movesOf(s *step, liveStage, parkingStage string) []*move {
	var moves []*move
	carried := keptFiles{}
	add := func(phase phase, old *folder, staged string, brings bool) {
		moves = append(moves, &move{step: s, phase: phase, old: old, staged: staged, brings: brings, carried: carried})
	}
	forParking := filepath.Join(parkingStage, stagedName(s.name)+"-parked")
	if s.parks() {
		add(parking, s.parked, forParking, true)
	}
	if s.bringsIn() || s.takesOut() {
		add(swapping, s.live, filepath.Join(liveStage, stagedName(s.name)), s.bringsIn())
	}
	if s.unparks() {
		add(unparking, s.parked, forParking, false)
	}
	return moves
}

func (tx *transaction) swapAll() error {
	for _, phase := range []phase{parking, swapping, unparking} {
		for _, d := range tx.dirs {
			moves := slices.DeleteFunc(slices.Clone(tx.moves), func(m *move) bool { return m.phase != phase || m.step.dir != d })
			if err := tx.swapInOneFolder(moves); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *transaction) swapInOneFolder(moves []*move) error {
	if len(moves) == 0 {
		return nil
	}
	sync := func() error { return atomicfs.SyncDir(filepath.Dir(moves[0].old.path)) }
	// The intent may be taken back only when the swaps back are on the disk.
	tx.onFailure("sync target", sync)
	for _, m := range moves {
		if err := tx.swap(m); err != nil {
			return report.About(m.step.name, err)
		}
	}
	return tx.do("sync target", sync)
}

// operations returns the rename that makes a move, and the one that undoes it.
func (m *move) operations() (forth, back func() error) {
	in := func() error { return atomicfs.Rename(m.staged, m.old.path) }
	out := func() error { return atomicfs.Rename(m.old.path, m.staged) }
	exchange := func() error { return atomicfs.Swap(m.staged, m.old.path) }
	switch {
	case !m.brings:
		return out, in
	case !m.old.exists:
		return in, out
	}
	return exchange, exchange
}

// swap puts the staged folder in place, and whatever stood there in the stage.
func (tx *transaction) swap(m *move) error {
	if !m.old.exists && confine.Exists(m.old.path) {
		return ErrChanged
	}
	// Looking before the swap keeps an edit safe from a crash, and looking after
	// it closes the moment in between.
	if err := m.checkUnchanged(m.old.path); err != nil {
		return err
	}
	if len(m.disguised) > 0 {
		if err := tx.do("reveal", m.reveal); err != nil {
			return err
		}
	}
	forth, back := m.operations()
	err := tx.do("swap", forth)
	if errors.Is(err, syscall.EXDEV) {
		return fmt.Errorf("%s cannot be moved in one step, as when it is part of a container's image: move it away, and run the command again: %w",
			tx.request.shown(m.old.path), syscall.EXDEV)
	}
	if err != nil {
		return err
	}
	tx.undo = append(tx.undo, func() error { return tx.swapBack(m, back) })
	return m.checkUnchanged(m.staged)
}

// swapBack undoes a move. Whichever folder ends in the stage is about to be
// deleted, so it is archived if it was written to while it stood in place.
func (tx *transaction) swapBack(m *move, back func() error) error {
	err := tx.do("swap back", back)
	writtenTo := false
	if err != nil {
		writtenTo = m.checkUnchanged(m.staged) != nil
	} else if m.brings {
		writtenTo = !m.stagedIsAsMade()
	}
	if !writtenTo || !confine.Exists(m.staged) {
		return err
	}
	path, archiveErr := tx.archive(m.step.name, m.staged, nil)
	if archiveErr == nil {
		tx.Warn(fmt.Sprintf("%s was edited while it was being replaced, and that copy is saved in %s", m.step.name, path))
	}
	return errors.Join(err, archiveErr)
}

// checkUnchanged looks at the old folder, which is now at path.
func (m *move) checkUnchanged(path string) error {
	if !m.old.exists {
		return nil
	}
	now, err := m.old.readAgain(path)
	if err != nil {
		return err
	}
	if !now.exists || now.sum != m.old.sum {
		return ErrChanged
	}
	if m.old != m.step.found {
		if !slices.Equal(now.kept, m.old.kept) {
			return ErrChanged
		}
		return nil
	}
	kept, err := listKept(now)
	if err != nil {
		return err
	}
	if len(kept) != len(m.carried) || !m.carried.cover(kept) {
		return ErrChanged
	}
	return nil
}

// stagedIsAsMade reports whether the new folder holds nothing but what was put in it.
func (m *move) stagedIsAsMade() bool {
	s := m.step
	now, err := s.found.rules.trusting(s.files).read(m.staged)
	if err != nil {
		return false
	}
	kept, err := listKept(now)
	if err != nil {
		return false
	}
	for _, file := range s.found.lacksKept(s.wanted) {
		delete(kept, file.Path)
	}
	sameFiles := now.sum == "" || now.sum == s.found.sum || now.holds(s.files)
	return sameFiles && m.carried.cover(kept)
}

// recoverAsides puts back the folders with kept files that a crash caught between
// the two renames of a swap. The plan did not see them, so it must be made again.
func (tx *transaction) recoverAsides(ctx context.Context) error {
	var outdated error
	for _, d := range tx.dirs {
		stages := d.leftoverStages()
		for _, s := range d.steps {
			live := d.livePath(s.name)
			mayHaveKept := len(d.state.Skills[s.name].Keep)+len(s.want.Keep) > 0
			if len(stages) == 0 || !mayHaveKept || confine.Exists(live) {
				continue
			}
			aside, found := tx.findAside(ctx, stages, s.name)
			if !found {
				continue
			}
			putBack := func() error { return errors.Join(atomicfs.Rename(aside, live), atomicfs.SyncDir(d.Path)) }
			if err := tx.do("recover", putBack); err != nil {
				return report.About(s.name, err)
			}
			outdated = ErrChanged
		}
	}
	return outdated
}

func (tx *transaction) findAside(ctx context.Context, stages []string, name skill.Name) (path string, found bool) {
	aside := stagedName(name) + atomicfs.AsideSuffix
	for _, stage := range stages {
		if !isFolder(filepath.Join(stage, aside)) {
			continue
		}
		// What a commit has put here must not come to pass for this machine's.
		committed, _ := newGitIndex(ctx, stage, tx.request.Environ).touches(aside)
		if !committed {
			return filepath.Join(stage, aside), true
		}
	}
	return "", false
}

// leftoverStages lists the stages of runs that were killed.
func (l layout) leftoverStages() []string {
	var stages []string
	for _, dir := range l.stageDirs() {
		if !isFolder(dir) {
			continue
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.IsDir() {
				stages = append(stages, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return stages
}
