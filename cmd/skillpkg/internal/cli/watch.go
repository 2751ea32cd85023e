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
	"skillpkg/internal/report"
	"skillpkg/lockfile"
)

// quietTime is how long a save must be over. An editor writes, renames and
// changes modes in quick succession, and the first step may leave half a file.
const quietTime = 150 * time.Millisecond

// watch installs, and then installs again after each save of an editable skill.
// A later failure is reported and ends nothing, since the next save may mend it.
func (s *syncer) watch(ctx context.Context, project *openProject) error {
	if len(project.EditableDirs()) == 0 && !s.request.Adapt.Editable {
		return report.Failure(report.Other, "no skill is editable, so there is nothing to watch", report.Run("add one with", "install", "FOLDER").With("-e"))
	}
	err := s.sync(ctx, project)
	if err != nil && len(s.request.Add) > 0 && !is[skippedError](err) {
		return err
	}
	s.finish(ctx, err)
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	// Consent and --force were for what the user saw, not for later saves.
	s.request = install.Request{Exclude: s.request.Exclude, KeepGoing: s.request.KeepGoing, MinAge: s.request.MinAge}
	// A switch of branch, or a skill that is made editable, shows in these.
	settings := []string{project.ManifestPath(), project.Path(lockfile.LockName), project.Path(lockfile.LocalName)}
	var dirs []string
	for announced := false; ; announced = true {
		// A manifest that is being edited may be unreadable for a moment.
		if now, err := project.Project.View(); err == nil {
			dirs = now.EditableDirs()
			now.Close()
		}
		// Watching starts before each install, so that no save falls between the two.
		watched, err := watchAll(watcher, slices.Concat(dirs, settings))
		if err != nil {
			return err
		}
		s.installSaved(ctx, project, announced)
		if !announced {
			s.console.note("Watching " + count(len(dirs), "editable skill") + ". Press Ctrl-C to stop.")
		}
		if err := awaitSave(ctx, watcher, watched); err != nil {
			return err
		}
	}
}

// installSaved prints nothing where nothing changed.
func (s *syncer) installSaved(ctx context.Context, project *openProject, reportsFailure bool) {
	plan, err := project.Sync(ctx, s.request)
	s.tellArchives(plan)
	if err == nil && len(plan.Changes) > 0 {
		err = s.printPlan(plan)
	}
	if plan != nil {
		err = errors.Join(err, failuresOf(plan.Skipped))
	}
	s.console.endProgress()
	if !reportsFailure || ctx.Err() != nil {
		err = nil
	}
	s.finish(ctx, err)
}

// watchAll watches every folder below the paths, since no system watches a whole tree,
// and the nearest folder above each, in case it is replaced or is gone for now. It
// returns the paths with the files that links among them lead to.
func watchAll(watcher *fsnotify.Watcher, paths []string) ([]string, error) {
	for i := 0; i < len(paths); i++ {
		top := paths[i]
		err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return nil //nolint:nilerr // The install reports what cannot be read.
			case path != top && isNoise(entry.Name()):
				return skipIfDir(entry)
			case entry.Type()&fs.ModeSymlink != 0 && !slices.Contains(paths, confine.Real(path)):
				paths = append(paths, confine.Real(path))
			case entry.IsDir():
				return watchNearest(watcher, path)
			}
			return nil
		})
		if err := errors.Join(err, watchNearest(watcher, filepath.Dir(top))); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func skipIfDir(entry fs.DirEntry) error {
	if entry.IsDir() {
		return filepath.SkipDir
	}
	return nil
}

func watchNearest(watcher *fsnotify.Watcher, dir string) error {
	err := watcher.Add(dir)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return watchNearest(watcher, filepath.Dir(dir))
	}
	return err
}

// isNoise reports whether a folder holds nothing that is installed.
func isNoise(name string) bool { return strings.EqualFold(name, ".git") || ignore.IsLitter(name, true) }

// awaitSave returns once something at or below the paths has changed, and all is quiet again.
func awaitSave(ctx context.Context, watcher *fsnotify.Watcher, paths []string) error {
	var quiet <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-quiet:
			return nil
		case event := <-watcher.Events:
			concerns := func(path string) bool { return confine.Within(path, event.Name) || confine.Within(event.Name, path) }
			if slices.ContainsFunc(paths, concerns) {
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
