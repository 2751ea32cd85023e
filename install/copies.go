package install

import (
	"context"
	"errors"
	"runtime"

	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Copy is a locked skill's folder in one skills directory.
type Copy struct {
	Name skill.Name `json:"name"`
	// Dir is the absolute path of the folder.
	Dir string `json:"dir"`
	// State is one of the constants that start with Copy.
	State string `json:"state"`
	Edits []Edit `json:"edits,omitempty"`
	// Regenerated lists what running the skill has left, which is no edit.
	Regenerated []string `json:"regenerated,omitempty"`
	// Kept lists the files that belong to this machine, and were not looked at.
	Kept []string `json:"kept,omitempty"`

	found target.Copy
	// shipped returns the locked files, or nil if the cache has lost them.
	shipped func() *skill.Tree
}

// The states of a [Copy].
const (
	CopyOK      = "ok"
	CopyMissing = "missing"
	CopyEdited  = "edited"
	// CopyOutdated is another version than the lock's.
	CopyOutdated = "outdated"
	CopyDisabled = "disabled"
)

// Files returns what the folder holds now. A kept file is never read: the
// version that the skill ships, if any, stands in for it.
func (c Copy) Files() []skill.File {
	var shipped *skill.Tree
	if len(c.Kept) > 0 && c.shipped != nil {
		shipped = c.shipped()
	}
	files, _ := c.found.Files(shipped)
	return files
}

// Copies hashes the folders of the named skills, or of every locked one, and
// compares them with the lock. It uses no network and writes nothing.
func (p *Project) Copies(ctx context.Context, names ...skill.Name) ([]Copy, error) {
	old, err := p.stored()
	if err != nil {
		return nil, err
	}
	c := p.beginOffline(Request{}, old)
	defer c.close()
	return c.copies(ctx, names)
}

// stored returns the lock of a project that is only looked at.
func (p *Project) stored() (storedLock, error) {
	if !p.Exists() {
		return storedLock{}, ErrNoManifest
	}
	lock, err := p.Lock()
	return storedLock{lock: lock}, err
}

func (c *call) copies(ctx context.Context, names []skill.Name) ([]Copy, error) {
	entries, err := pick(c.old.lock, names)
	if err != nil {
		return nil, err
	}
	dirs, err := c.project.directories(c.request.Dirs).listed(c.settings.manifest, c.settings.local)
	if err != nil {
		return nil, err
	}
	inspectors := make([]*target.Inspector, len(dirs))
	for i, dir := range dirs {
		if inspectors[i], err = target.NewInspector(ctx, dir.Dir, c.trees, c.project.options.Environ); err != nil {
			return nil, err
		}
	}
	chosen := newChoices(c.settings.manifest, c.settings.local, c.old.lock)
	perSkill, errs := parallel.Map(entries, runtime.GOMAXPROCS(0), func(entry lockfile.Entry) ([]Copy, error) {
		copies, err := c.copiesOf(ctx, entry, chosen.of(entry.Name), dirs, inspectors)
		return copies, about(entry.Name, err)
	})
	var all []Copy
	for _, copies := range perSkill {
		all = append(all, copies...)
	}
	return all, errors.Join(errs...)
}

func (c *call) copiesOf(ctx context.Context, entry lockfile.Entry, options lockfile.Options, dirs []agent.Target, inspectors []*target.Inspector) (copies []Copy, _ error) {
	if entry.Collection {
		return nil, nil
	}
	installed := entry.InstalledTree()
	if entry.Editable {
		tree, err := c.installedTree(ctx, entry)
		if err != nil {
			return nil, err
		}
		installed = tree.Sum()
	}
	shipped := func() *skill.Tree {
		tree, _ := c.trees.Tree(installed)
		return tree
	}
	for i, dir := range dirs {
		want, wanted := wantIn(c.project.place, dir, entry, options, installed)
		if !wanted {
			continue
		}
		found, err := inspectors[i].Inspect(entry.Name, want)
		if err := errors.Join(err, found.Unchecked); err != nil {
			return copies, err
		}
		copies = append(copies, Copy{
			Name: entry.Name, Dir: found.Path, State: string(found.State), Edits: editsOf(found.Edits),
			Regenerated: found.Litter, Kept: found.Kept, found: found, shipped: shipped,
		})
	}
	return copies, nil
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

// Tree returns the locked files of a skill, as they are installed, from the
// cache or from its source.
func (p *Project) Tree(ctx context.Context, name skill.Name) (*skill.Tree, error) {
	old, err := p.stored()
	if err != nil {
		return nil, err
	}
	entries, err := pick(old.lock, []skill.Name{name})
	if err != nil {
		return nil, err
	}
	if entries[0].Collection {
		return nil, about(name, errors.New("it is a collection, and has no files of its own"))
	}
	if err := p.settings.policy.AllowSource(entries[0].Source); err != nil {
		return nil, about(name, err)
	}
	c := p.begin(Request{}, old)
	defer c.close()
	tree, err := c.installedTree(ctx, entries[0])
	return tree, about(name, err)
}

func (c *call) installedTree(ctx context.Context, entry lockfile.Entry) (*skill.Tree, error) {
	if tree, ok := c.trees.Tree(entry.InstalledTree()); ok {
		return tree, nil
	}
	results, err := c.recheck(ctx, []lockfile.Entry{entry})
	if err != nil {
		return nil, err
	}
	tree, ok := c.trees.Tree(results[0].installed)
	if !ok {
		return nil, errTreeLost
	}
	return tree, nil
}
