package decide

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Directories are a project's skills directories, as they can be looked at. They
// are safe for concurrent use.
type Directories struct {
	state *project.State
	store *check.Store
	// Listed are the directories that the manifest leads to, and dropped those that it used to.
	Listed, dropped []agent.Target
	inspectors      parallel.Memo[string, *target.Inspector]
	// lockedSplit is that of the stored lock's plugins.
	lockedSplit parallel.Memo[struct{}, split]
}

// Open finds the directories that a lock leads to, and reads none of them.
func Open(state *project.State, store *check.Store, lock *lockfile.Lock) (*Directories, error) {
	listed, err := state.TargetsFor(lock)
	if err != nil {
		return nil, err
	}
	return &Directories{state: state, store: store, Listed: listed, dropped: state.DroppedTargets(listed)}, nil
}

// None stands for the directories where only the lock is to change.
func None(state *project.State, store *check.Store) *Directories {
	return &Directories{state: state, store: store}
}

func (d *Directories) all() []agent.Target { return slices.Concat(d.Listed, d.dropped) }

func (d *Directories) inspector(ctx context.Context, dir string) (*target.Inspector, error) {
	return d.inspectors.Get(ctx, dir, func() (*target.Inspector, error) {
		return target.NewInspector(ctx, dir, d.store, d.state.Env.Environ, d.state.Bounds)
	})
}

// wantIn says what a directory should hold of a skill. It reports false if the
// directory does not get the skill, whose kept files are known all the same.
func (d *Directories) wantIn(dir agent.Target, item check.Item) (target.Want, bool) {
	entry, options := item.Entry, item.Options
	unwanted := target.Want{Keep: options.Keep, Absorbed: item.Patched.Absorbed}
	if item.Leaves() || entry.Collection || !slices.Contains(project.PathsOf(d.Listed), dir.Dir) {
		return unwanted, false
	}
	want := unwanted
	want.Tree, want.Source, want.FormerSource = item.Installed, entry.Source, item.Old.Source
	if d.isInPlace(dir, entry) {
		want.InPlace = true
		return want, true
	}
	if !dir.Serves(entry.Plugin, onlyFor(options)) || entry.Plugin && dir.SplitsPlugins() {
		return unwanted, false
	}
	want.Disabled = options.Disabled()
	return want, true
}

// onlyFor returns the ids of the agents that the options allow, or nil for all.
func onlyFor(options lockfile.Options) []string {
	if options.Agents == nil {
		return nil
	}
	// An agent that is not known has stopped the command before this.
	ids, _ := project.AgentIDs(options.Agents)
	return append([]string{}, ids...)
}

func (d *Directories) isInPlace(dir agent.Target, entry lockfile.Entry) bool {
	return entry.Editable && d.state.SourceFolder(entry) == filepath.Join(dir.Dir, string(entry.Name))
}

// withLastTree lets what was last written stand in for the files of a disabled
// editable skill, whose folder is not read.
func (d *Directories) withLastTree(ctx context.Context, dir agent.Target, name skill.Name, want target.Want) target.Want {
	if want.Disabled && want.Tree == "" {
		// A directory that cannot be read fails when it is looked at.
		if inspector, err := d.inspector(ctx, dir.Dir); err == nil {
			want.Tree = inspector.Written(name)
		}
	}
	return want
}

// CheckOverlap refuses a source folder that installing would itself change. An
// editable skill may lie in a skills directory, where it is left alone.
func (d *Directories) CheckOverlap(item *check.Item) error {
	entry := item.Entry
	if !origin.TraitsOf(entry.Source).InPlace {
		return nil
	}
	source := confine.Real(d.state.Path(entry.Source.Location()))
	if entry.Plugin {
		source = d.state.SourceFolder(entry)
	}
	for _, dir := range d.Listed {
		shown := d.state.Shown(dir.Dir)
		switch {
		case d.isInPlace(dir, entry):
		case confine.Within(dir.Dir, source):
			return report.Failure(report.Directory, fmt.Sprintf("its source %s lies inside the skills directory %s", entry.Source, shown),
				report.Pass("to work on it where it is,", "--editable").Then("; otherwise move it elsewhere"))
		case confine.Within(source, dir.Dir):
			return report.Failure(report.Directory, fmt.Sprintf("its source %s holds the skills directory %s", entry.Source, shown),
				report.Advice("install it from another folder, or with -g"))
		}
	}
	return nil
}

// Copies hashes the folders of an item of the stored lock, and compares them with
// it. They include those that the next install would take away. It uses no network.
func (d *Directories) Copies(ctx context.Context, item check.Item) (copies []target.Copy, err error) {
	if !item.IsIdle() {
		if item.Installed, err = d.store.InstalledSum(ctx, item.Entry); err != nil {
			return nil, err
		}
	}
	for _, dir := range d.all() {
		inspector, err := d.inspector(ctx, dir.Dir)
		if err != nil {
			return nil, err
		}
		var found target.Copy
		want, wanted := d.wantIn(dir, item)
		switch {
		case wanted:
			found, err = inspector.Inspect(item.Name, d.withLastTree(ctx, dir, item.Name, want))
		case inspector.Owns(d.state.ManifestPath(), item.Name) && !d.isSplitOff(ctx, dir, item.Name):
			found, err = inspector.InspectUnwanted(item.Name, want.Keep)
		default:
			continue
		}
		if err := errors.Join(err, found.Unchecked); err != nil {
			return copies, err
		}
		if wanted || found.State != target.Missing {
			copies = append(copies, found)
		}
	}
	return copies, nil
}

// Unlocked returns an item for each skill that the project has a folder of, and that its lock lacks.
func (d *Directories) Unlocked(ctx context.Context) (items []check.Item, _ error) {
	seen := project.Names{}
	for _, dir := range d.all() {
		inspector, err := d.inspector(ctx, dir.Dir)
		if err != nil {
			return nil, err
		}
		for _, name := range inspector.Recorded() {
			if _, locked := d.state.Locked().Skills[name]; !locked && !seen[name] && !d.isSplitOff(ctx, dir, name) {
				seen[name], items = true, append(items, check.Item{Name: name})
			}
		}
	}
	return items, nil
}
