// Package decide is the fifth phase of an install. It says what each skills directory
// should hold, and has package target settle what that means for each folder.
package decide

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Rules say how far a command may go with the folders.
type Rules struct {
	// Force archives and displaces edits. Unless ReachesAll is set, it reaches only the
	// Named skills, the members of a named set, and what changes because of them.
	Force, ReachesAll bool
	Named             []skill.Name
	// Frozen refuses edits even to the wanted version, and under the policy "exclusive" any other skill.
	Frozen bool
	// Disable are the skills that are being disabled, and Keep and DropKeep the patterns that come and go.
	Disable        []skill.Name
	Keep, DropKeep map[skill.Name][]string
	// CarryKept are the skills whose kept files may pass to another source.
	CarryKept []skill.Name
	// Release are the paths of folders that stay, as the user's, where nothing is wanted any more.
	Release []string
	// Quotes is set if a new patch holds only quotes, and so takes in no edits.
	Quotes        bool
	NamesChannels bool
	// TakeOver, if set, records another tool's folders as ours and changes none. It says
	// whether a folder is the wanted tree as that tool installs it.
	TakeOver func(installed, wanted []skill.File) bool
}

// A Decision is what the phase gives. Folders is nil if it has failed an item.
type Decision struct {
	Items   []check.Item
	Folders *target.Plan
	Guard   CommitGuard
	// Ignored are the folders for the project's .gitignore, as slash paths from it.
	Ignored []string
	// Owner returns the skill or plugin whose folder an outcome is about.
	Owner func(target.Outcome) skill.Name
}

type decider struct {
	*Directories
	Rules
	lock  *lockfile.Lock
	items map[skill.Name]*check.Item
	// named and disabled are the rules' skills, with the members of the sets among them.
	named, disabled project.Names
	// skills and formerSkills are those of the plugins in the new lock and in the old.
	skills, formerSkills split
	// plugins are the items that are or were one, and formerPlugins those of the project as it is stored.
	plugins, formerPlugins []check.Item
}

// Decide settles every folder, and makes sure that applying needs no network. The
// folders of an item that has failed stay as they are.
func (dirs *Directories) Decide(ctx context.Context, lock *lockfile.Lock, items []check.Item, rules Rules) (Decision, error) {
	d := decider{Directories: dirs, Rules: rules, lock: lock, items: map[skill.Name]*check.Item{}}
	items = check.Each(items, runtime.GOMAXPROCS(0), func(item *check.Item) error { return d.checkKeep(ctx, *item) })
	// Which plugin's skill gets a name, and the order of a marketplace, must not depend on what has failed.
	slices.SortFunc(items, func(a, b check.Item) int { return cmp.Compare(a.Name, b.Name) })
	for i := range items {
		d.items[items[i].Name] = &items[i]
	}
	d.named, d.disabled = lock.WithMembers(rules.Named), lock.WithMembers(rules.Disable)
	former := check.Items(d.state.Stored, d.state.Locked())
	d.skills, d.formerSkills = d.split(ctx, items, true), d.split(ctx, former, false)
	for name, err := range d.skills.lost {
		d.items[name].Fail(err)
	}
	d.failTakers()
	d.plugins, d.formerPlugins = pluginsAmong(items), pluginsAmong(former)

	folders, err := d.settle(ctx)
	if err != nil {
		err = d.failItems(ctx, err)
		return Decision{Items: d.sorted()}, err
	}
	for _, folder := range folders.Outcomes() {
		d.describe(folder)
	}
	d.describeInPlace()
	d.describePlugins(folders)
	items = d.sorted()
	if rules.Frozen {
		err = errors.Join(d.Unlisted(ctx, items, folders.Outcomes())...)
	}
	owner := func(folder target.Outcome) skill.Name {
		name, _ := d.ownerIn(folder.Dir, folder.Name)
		return name
	}
	guard := d.commitGuard(items, lock, folders)
	ignored, personal := d.ignored(lock)
	for _, folder := range personal {
		guard.kept = append(guard.kept, git.Private{Path: folder})
	}
	return Decision{Items: items, Folders: folders, Guard: guard, Ignored: ignored, Owner: owner}, err
}

func (d decider) sorted() []check.Item {
	items := make([]check.Item, 0, len(d.items))
	for _, name := range slices.Sorted(maps.Keys(d.items)) {
		items = append(items, *d.items[name])
	}
	return items
}

// item makes one for a folder whose skill is in neither lock.
func (d decider) item(name skill.Name) *check.Item {
	if d.items[name] == nil {
		d.items[name] = &check.Item{Name: name}
	}
	return d.items[name]
}

func (d decider) forceReaches(name skill.Name) bool {
	item := d.items[name]
	// What a merge changes is not changed because of the named skills.
	follows := item != nil && !item.Entry.SameContent(item.Old) && !d.state.IsContested(name)
	return d.ReachesAll || d.named[name] || follows
}

func (d decider) settle(ctx context.Context) (*target.Plan, error) {
	survey, err := target.Look(ctx, d.request(ctx))
	if err != nil {
		return nil, err
	}
	needs := survey.Needs()
	if len(needs) > 0 {
		d.store.UseCache(ctx)
	}
	if err := d.fetchLost(ctx, needs); err != nil {
		return nil, err
	}
	if d.TakeOver != nil {
		return survey.TakeOver(ctx, d.TakeOver)
	}
	return survey.Decide(ctx)
}

func (d decider) request(ctx context.Context) target.Request {
	request := target.Request{
		Manifest: d.state.ManifestPath(), Previous: map[skill.Name]skill.Sum{},
		EditsFail: d.Frozen, Trees: d.store, Environ: d.state.Env.Environ, Shown: d.state.Shown, Bounds: d.state.Bounds,
	}
	if d.Force {
		request.Force = func(name skill.Name) bool { return d.forceReaches(name) || d.forceReaches(d.owner(name)) }
	}
	for name, former := range d.formerSkills.skills {
		request.Previous[name] = former.tree
	}
	for name, entry := range d.state.Locked().Skills {
		request.Previous[name] = entry.InstalledTree()
	}
	for i, dir := range d.all() {
		request.Dirs = append(request.Dirs, d.dirOf(ctx, dir, i >= len(d.Listed)))
	}
	return request
}

func (d decider) dirOf(ctx context.Context, dir agent.Target, dropped bool) target.Dir {
	wants := map[skill.Name]target.Want{}
	occasion := agent.Occasion{NamesChannels: d.NamesChannels}
	for name, item := range d.items {
		if item.Err != nil {
			wants[name] = target.Want{Skipped: true}
			continue
		}
		want, wanted := d.wantIn(dir, *item)
		want.Evicts = want.Disabled && d.disabled[name]
		wants[name] = d.withLastTree(ctx, dir, name, want)
		if want.Disabled {
			occasion.Disabled = append(occasion.Disabled, name)
		} else if !wanted && item.Old.Name != "" {
			occasion.Dropped = append(occasion.Dropped, name)
		}
	}
	for name, former := range d.formerSkills.skills {
		if now, stays := d.skills.skills[name]; stays && now.plugin.Options.Disabled() {
			occasion.Disabled = append(occasion.Disabled, name)
		} else if !stays && d.owner(name) == former.plugin.Name {
			occasion.Dropped = append(occasion.Dropped, name)
		}
	}
	wanted := target.Dir{Path: dir.Dir, Host: dir.On(occasion), Dropped: dropped, Wants: wants}
	if !dropped {
		d.addPlugins(dir, &wanted)
	}
	for name, want := range wanted.Wants {
		want.TakesKept = slices.Contains(d.CarryKept, name) || slices.Contains(d.CarryKept, d.owner(name))
		wanted.Wants[name] = want
	}
	for _, path := range d.Release {
		name := skill.Name(filepath.Base(path))
		want := wanted.Wants[name]
		if filepath.Dir(path) == dir.Dir && (dropped || want.Tree == "" && !want.Disabled) && !want.Skipped {
			wanted.Wants[name] = target.Want{InPlace: true}
		}
	}
	return wanted
}

// fetchLost brings back the needed trees that the cache has lost since their verdicts.
func (d decider) fetchLost(ctx context.Context, needs map[skill.Name]skill.Sum) error {
	names := slices.Sorted(maps.Keys(needs))
	isCached, _ := parallel.Map(names, runtime.GOMAXPROCS(0), func(name skill.Name) (bool, error) {
		_, ok := d.store.Entries(needs[name])
		return ok, nil
	})
	var lost []lockfile.Entry
	var expected []origin.Offer
	for i, name := range names {
		if !isCached[i] {
			entry := d.item(name).Entry
			lost, expected = append(lost, entry), append(expected, origin.OfferOf(entry))
		}
	}
	if len(lost) == 0 {
		return nil
	}
	d.store.Origins.Expect(expected)
	return errors.Join(parallel.Each(lost, origin.InFlight, func(entry lockfile.Entry) error {
		_, err := d.store.Installed(ctx, entry)
		return report.About(entry.Name, err)
	})...)
}

// failItems gives each failure to its skill. It returns those that are no skill's, and those that
// going on without the skill would not mend: it had failed before, or has to make room for another.
func (d decider) failItems(ctx context.Context, err error) error {
	var others []error
	failedHere := project.Names{}
	for _, failure := range report.Split(err) {
		name := report.Of(failure).Skill
		if name == "" {
			others = append(others, failure)
			continue
		}
		item := d.item(d.owner(name))
		if occupied, ok := errors.AsType[*target.OccupiedError](failure); ok {
			owner, isSplitOff := d.ownerIn(filepath.Dir(confine.From(d.state.WorkDir, occupied.Dir)), name)
			if occupied.Placed {
				owner = name
			}
			item = d.item(owner)
			if occupied.Placed || isSplitOff && !d.isPatchablePart(ctx, *item, confine.From(d.state.WorkDir, occupied.Dir)) {
				// It can be neither patched nor kept.
				failure = report.Failure(report.Occupied, occupied.Error(), d.forceFix(*item, "take it away, or", "it"))
			} else {
				failure = d.refusal(ctx, *item, occupied)
			}
		}
		if item.Err != nil && !failedHere[item.Name] || d.isDisplaced(*item, name) {
			others = append(others, report.About(item.Name, failure))
			continue
		}
		// Each of its folders may have a failure of its own.
		failedHere[item.Name] = true
		item.Err = errors.Join(item.Err, report.About(item.Name, failure))
	}
	return errors.Join(others...)
}
