package install

import (
	"context"
	"errors"
	"slices"

	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Copy is a locked skill's folder in one skills directory.
type Copy struct {
	Name skill.Name `json:"name"`
	// Dir is the absolute path of the folder.
	Dir string `json:"dir"`
	// State is "ok", "missing", "edited", or "outdated" for another version.
	State string `json:"state"`
	Edits []Edit `json:"edits,omitempty"`
	// Regenerated lists what running the skill has left, which is no edit.
	Regenerated []string `json:"regenerated,omitempty"`

	found *folder
}

// Files returns what the folder holds now.
func (c Copy) Files() []skill.File { return c.found.contents() }

// reading returns a run over the project as it stands, for looking at it.
func (p *Project) reading(ctx context.Context) (r *run, err error) {
	if !p.Exists() {
		return nil, ErrNoManifest
	}
	r = p.newRun(Request{})
	if r.old, err = p.Lock(); err != nil {
		return nil, err
	}
	return r, r.findRoots(ctx)
}

// Dirs returns the absolute paths of the manifest's skills directories.
func (p *Project) Dirs() ([]string, error) {
	targets, err := p.newRun(Request{}).listedTargets()
	dirs := make([]string, len(targets))
	for i, t := range targets {
		dirs[i] = t.Dir
	}
	return dirs, err
}

// Copies hashes the folders of the named skills, or of every locked one, and
// compares them with the lock. It uses no network and writes nothing.
func (p *Project) Copies(ctx context.Context, names ...skill.Name) ([]Copy, error) {
	r, err := p.reading(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := pick(r.old, names)
	if err != nil {
		return nil, err
	}
	targets, err := r.listedTargets()
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		if err := t.readState(); err != nil {
			return nil, err
		}
	}
	var steps []*step
	for _, entry := range slices.DeleteFunc(entries, func(entry lockfile.Entry) bool { return entry.Collection }) {
		for _, t := range targets {
			steps = append(steps, &step{target: t, name: entry.Name, want: entry, before: t.state.Skills[entry.Name]})
		}
	}
	copies, errs := parallel.Map(steps, cap(r.unpacking), r.compare)
	return copies, errors.Join(errs...)
}

// pick returns the named entries, or all of them.
func pick(lock *lockfile.Lock, names []skill.Name) (entries []lockfile.Entry, _ error) {
	if len(names) == 0 {
		return lock.Sorted(), nil
	}
	for _, name := range names {
		entry, locked := lock.Skills[name]
		if !locked {
			return nil, about(name, ErrNotInstalled)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (r *run) compare(s *step) (Copy, error) {
	expected := withoutStamps(s.before.Files)
	if sumOf(expected) != s.want.Tree {
		entries, _ := r.trees.entries(s.want.Tree)
		expected = unstamped(entries)
	}
	found, err := inspect(s.path(), expected)
	result := Copy{Name: s.name, Dir: found.path, State: "edited", Regenerated: found.regenerated, found: found}
	switch found.sum {
	case s.want.Tree:
		result.State = "ok"
	case "":
		result.State = "missing"
	case sumOf(s.before.Files):
		result.State = "outdated"
	default:
		if len(expected) > 0 {
			result.Edits = found.editsFrom(expected)
		}
	}
	return result, about(s.name, err)
}

// Tree returns the locked files of a skill, from the cache or from its source.
func (p *Project) Tree(ctx context.Context, name skill.Name) (*skill.Tree, error) {
	r, err := p.reading(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := pick(r.old, []skill.Name{name})
	if err != nil {
		return nil, err
	}
	if entries[0].Collection {
		return nil, about(name, errors.New("it is a collection, and has no files of its own"))
	}
	if err := r.checkSource(entries[0].Source); err != nil {
		return nil, about(name, err)
	}
	tree, err := r.treeOf(ctx, r.old, entries[0])
	return tree, about(name, err)
}

// current returns a run over a project whose lock the manifest leads to. The
// sources of any other lock have had no consent, and must not be contacted.
func (p *Project) current(ctx context.Context) (*run, error) {
	r, err := p.reading(ctx)
	if err != nil {
		return nil, err
	}
	r.request.Locked = true
	_, err = r.resolveLock(ctx)
	return r, err
}

// warnOfMirrors says that answers about what is new may be old.
func (r *run) warnOfMirrors() {
	var mirrors []string
	for _, entry := range r.old.Skills {
		if mirror := r.registry.Mirrored(entry.Source); mirror != entry.Source {
			mirrors = append(mirrors, string(mirror.Namespace()))
		}
	}
	slices.Sort(mirrors)
	for _, mirror := range slices.Compact(mirrors) {
		r.options.Warn("the answers come from the mirror " + mirror + ", which knows only what was last copied to it")
	}
}

// Verify checks that the manifest leads to the lock, and every artifact in it
// against its signature again, whatever verdicts the cache holds. It needs no
// network once the project has been installed. [Project.Copies] checks the files.
func (p *Project) Verify(ctx context.Context) error {
	r, err := p.current(ctx)
	if err != nil {
		return err
	}
	artifacts := slices.DeleteFunc(r.old.Sorted(), func(entry lockfile.Entry) bool { return !entry.Source.IsOCI() })
	_, err = r.recheck(ctx, artifacts)
	return err
}

// recheck checks locked entries as a locked install would, but for the scan's gate.
func (r *run) recheck(ctx context.Context, entries []lockfile.Entry) ([]checked, error) {
	r.expect(ctx, entries)
	results, errs := parallel.Map(entries, skillsInFlight, func(entry lockfile.Entry) (checked, error) {
		result, err := r.check(ctx, entry, signedDigest(r.old, entry))
		if err == nil {
			err = r.accept(r.old, result)
		}
		return result, about(entry.Name, err)
	})
	return results, errors.Join(errs...)
}
