package install

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"skillpkg/install/internal/migrate"
	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A decider is the fifth phase. It says what each skills directory should hold,
// and has package target settle what that means for each folder.
type decider struct {
	place   place
	request Request
	draft   *draft
	old     *lockfile.Lock
	lock    *lockfile.Lock
	// listed are the directories that the manifest leads to, and dropped those
	// that it used to.
	listed, dropped []agent.Target
	// editable holds the present tree of each skill whose content is not pinned.
	editable map[skill.Name]skill.Sum
	// absorbed holds the hashes of the folders whose edits have gone into a patch.
	absorbed map[skill.Name][]skill.Sum
	held     names
	trees    *treeStore
	environ  []string
	warn     func(message string)
	// takesOver records another tool's folders as ours, and changes none.
	takesOver bool
}

var errTreeLost = errors.New("its files have gone from the cache: run the command again")

// look reads the directories.
func (d decider) look(ctx context.Context) (*target.Survey, error) {
	request := target.Request{
		Manifest: d.place.path(lockfile.ManifestName), Previous: map[skill.Name]skill.Sum{},
		EditsFail: d.request.Locked, Trees: d.trees, Environ: d.environ, Shown: d.place.shown,
	}
	if d.request.Force {
		request.Force = d.forceReaches()
	}
	for name, entry := range d.old.Skills {
		request.Previous[name] = entry.InstalledTree()
	}
	for _, dir := range d.listed {
		wants := d.wantsIn(dir)
		request.Dirs = append(request.Dirs, target.Dir{Path: dir.Dir, Host: d.hostOf(dir, wants), Wants: wants})
	}
	for _, dir := range d.dropped {
		request.Dirs = append(request.Dirs, target.Dir{Path: dir.Dir, Host: d.hostOf(dir, d.skips()), Dropped: true, Wants: d.skips()})
	}
	survey, err := target.Look(ctx, request)
	return survey, d.restated(err)
}

func (d decider) skips() map[skill.Name]target.Want {
	wants := map[skill.Name]target.Want{}
	for name := range d.held {
		wants[name] = target.Want{Skipped: true}
	}
	return wants
}

func (d decider) wantsIn(dir agent.Target) map[skill.Name]target.Want {
	wants := d.skips()
	chosen := newChoices(&d.draft.manifest, d.draft.personal.local, d.lock)
	for name, entry := range d.lock.Skills {
		if entry.Collection || d.held[name] {
			continue
		}
		installed := entry.InstalledTree()
		if entry.Editable {
			installed = d.editable[name]
		}
		if want, wanted := wantIn(d.place, dir, entry, chosen.of(name), installed); wanted {
			want.Absorbed, want.FormerSource = d.absorbed[name], d.old.Skills[name].Source
			want.Evicts = want.Disabled && d.disables(name)
			wants[name] = want
		}
	}
	return wants
}

// disables reports whether the request disables a skill, by its name or by its set's.
func (d decider) disables(name skill.Name) bool {
	return slices.ContainsFunc(d.request.Adapt.Disable, func(named skill.Name) bool {
		entry := d.lock.Skills[named]
		isMember := entry.Collection && slices.ContainsFunc(entry.Requirements(), func(ref skill.Ref) bool { return ref.Name == name })
		return named == name || isMember
	})
}

// forceReaches says whose edits Force may displace. A request that names skills
// reaches those, the members of a named set, and what changes because of them.
func (d decider) forceReaches() func(skill.Name) bool {
	named := namesOf(slices.Concat(d.request.Remove, d.request.Update, d.request.Adapt.named()))
	for name := range d.draft.added {
		named[name] = true
	}
	if len(named)+len(d.request.Add) == 0 {
		return func(skill.Name) bool { return true }
	}
	members := names{}
	for name := range named {
		if set := d.lock.Skills[name]; set.Collection {
			for _, member := range set.Requirements() {
				members[member.Name] = true
			}
		}
	}
	return func(name skill.Name) bool {
		return named[name] || members[name] || !sameContent(d.old.Skills[name], d.lock.Skills[name])
	}
}

// missing returns the entries whose files the survey needs, and the cache has lost.
func (d decider) missing(survey *target.Survey) (entries []lockfile.Entry) {
	needs := survey.Needs()
	var needed []lockfile.Entry
	for _, entry := range d.lock.Sorted() {
		if needs[entry.Name] != "" {
			needed = append(needed, entry)
		}
	}
	cached, _ := parallel.Map(needed, runtime.GOMAXPROCS(0), func(entry lockfile.Entry) (bool, error) {
		_, ok := d.trees.Entries(needs[entry.Name])
		return ok, nil
	})
	for i, entry := range needed {
		if !cached[i] {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (d decider) decide(ctx context.Context, survey *target.Survey) (plan *target.Plan, err error) {
	if d.takesOver {
		plan, err = survey.TakeOver(ctx, migrate.Pristine)
	} else {
		plan, err = survey.Decide(ctx)
	}
	return plan, d.restated(err)
}

// restated gives package target's errors the types of this package's API.
func (d decider) restated(err error) error {
	if err == nil {
		return nil
	}
	reaches := d.forceReaches()
	var errs []error
	for _, part := range Failures(err) {
		if occupied, ok := errors.AsType[*target.OccupiedError](part); ok {
			_, listed := d.draft.roots[occupied.Name]
			refusal := &OccupiedError{
				Name: occupied.Name, Dir: occupied.Dir, Ours: occupied.Ours, Owner: occupied.Owner,
				Edits: editsOf(occupied.Edits), Tracked: occupied.Tracked, BeyondForce: !reaches(occupied.Name), Listed: listed,
			}
			d.offerWaysOut(refusal)
			part = refusal
		}
		errs = append(errs, withSkillName(part))
	}
	return errors.Join(errs...)
}

func withSkillName(err error) error {
	if failure, ok := err.(*target.SkillError); ok { //nolint:errorlint // Only the outermost is restated.
		return &SkillError{failure.Name, failure.Err}
	}
	return err
}

// checkOverlap refuses a source folder that installing would itself change. An
// editable skill may lie in a skills directory, where it is left alone.
func checkOverlap(here place, entries []lockfile.Entry, dirs []agent.Target) error {
	var errs []error
	for _, entry := range entries {
		if !traitsOf(entry.Source).InPlace {
			continue
		}
		source := confine.Real(here.path(entry.Source.Location()))
		for _, dir := range dirs {
			switch {
			case entry.Editable && sourceFolder(here, entry) == confine.From(dir.Dir, string(entry.Name)):
			case confine.Within(dir.Dir, source):
				errs = append(errs, about(entry.Name, &OverlapError{Source: entry.Source, Dir: here.shown(dir.Dir), Inside: true}))
			case confine.Within(source, dir.Dir):
				errs = append(errs, about(entry.Name, &OverlapError{Source: entry.Source, Dir: here.shown(dir.Dir)}))
			}
		}
	}
	return errors.Join(errs...)
}

// An OverlapError reports a source folder that installing would itself change.
type OverlapError struct {
	Source skill.Source
	Dir    string
	// Inside is set if the source lies in the skills directory. Otherwise it holds it.
	Inside bool
}

func (e *OverlapError) Error() string {
	if e.Inside {
		return fmt.Sprintf("its source %s lies inside the skills directory %s", e.Source, e.Dir)
	}
	return fmt.Sprintf("its source %s holds the skills directory %s", e.Source, e.Dir)
}
