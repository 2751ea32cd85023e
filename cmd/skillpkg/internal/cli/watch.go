package cli

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"skillpkg/install"
	"skillpkg/internal/confine"
	"skillpkg/internal/ignore"
)

// quietTime is how long a save must be over. An editor writes, renames and
// changes modes in quick succession, and the first step may leave half a file.
const quietTime = 150 * time.Millisecond

// watch installs, and then installs again after each save of an editable skill.
// A later failure is reported and ends nothing, since the next save may mend it.
func (s *syncer) watch(ctx context.Context, project *install.Project) error {
	dirs, _ := project.EditableDirs()
	if len(dirs) == 0 && !s.request.Adapt.Editable {
		return hintedError{errors.New("no skill is editable, so there is nothing to watch"), "add one with " + s.scope().suggest("install", "-e", "FOLDER")}
	}
	if err := s.sync(ctx, project); err != nil {
		if len(s.request.Add) > 0 {
			return err
		}
		s.report(ctx, s.command, err)
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	// Consent and --force were for what the user saw, not for later saves.
	s.request = install.Request{}
	for announced := false; ; announced = true {
		// A manifest that is being edited may be unreadable for a moment.
		if now, err := project.EditableDirs(); err == nil {
			dirs = now
		}
		// Watching starts before each install, so that no save falls between the two.
		if err := watchAll(watcher, dirs); err != nil {
			return err
		}
		s.installSaved(ctx, announced)
		if !announced {
			s.console.note("Watching " + count(len(dirs), "editable skill") + ". Press Ctrl-C to stop.")
		}
		if err := awaitSave(ctx, watcher, dirs); err != nil {
			return err
		}
	}
}

// installSaved prints nothing where nothing changed. It opens the project anew,
// since an open one keeps other commands from pruning the cache.
func (s *syncer) installSaved(ctx context.Context, reportsFailure bool) {
	defer s.close()
	project, err := s.open()
	if err == nil {
		var plan *install.Plan
		plan, err = project.Sync(ctx, s.request)
		if err == nil && len(plan.Changes) > 0 {
			err = s.printPlan(plan)
		}
	}
	if reportsFailure && ctx.Err() == nil {
		s.report(ctx, s.command, err)
	}
}

// watchAll watches every folder of the skills, since no system watches a whole
// tree. It also watches their parents, in case a skill's folder is replaced.
func watchAll(watcher *fsnotify.Watcher, dirs []string) error {
	add := func(dir string) error {
		if err := watcher.Add(dir); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	for _, dir := range dirs {
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || !entry.IsDir():
				return nil //nolint:nilerr // The install reports what cannot be read.
			case path != dir && isNoise(entry.Name()):
				return filepath.SkipDir
			}
			return add(path)
		})
		if err := errors.Join(err, add(filepath.Dir(dir))); err != nil {
			return err
		}
	}
	return nil
}

// isNoise reports whether a folder holds nothing that is installed.
func isNoise(name string) bool { return strings.EqualFold(name, ".git") || ignore.IsLitter(name, true) }

// awaitSave returns once something in dirs has changed, and all is quiet again.
func awaitSave(ctx context.Context, watcher *fsnotify.Watcher, dirs []string) error {
	var quiet <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-quiet:
			return nil
		case event := <-watcher.Events:
			if slices.ContainsFunc(dirs, func(dir string) bool { return confine.Within(dir, event.Name) }) {
				quiet = time.After(quietTime)
			}
		case err := <-watcher.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return err
			}
			quiet = time.After(quietTime)
		}
	}
}
