package install

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"runtime"
	"slices"

	"skillpkg/install/internal/adapt"
	"skillpkg/install/internal/check"
	"skillpkg/install/internal/decide"
	"skillpkg/install/internal/draft"
	"skillpkg/install/internal/migrate"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve"
	"skillpkg/install/internal/target"
	"skillpkg/install/internal/undo"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A run takes one request through the phases: draft, resolve, check, adapt and decide.
type run struct {
	request Request
	// imported is set for a request that takes over from another tool.
	imported *migrate.Import
	// undoing is set for a request that undoes.
	undoing *undo.Undoing
	// forReal is unset where nothing but the cache may be written.
	forReal bool

	// base is the project with the request's settings.
	base      *project.State
	store     *check.Store
	catalogue *resolve.Catalogue
	wish      draft.Wish
	drafted   draft.Result
	dropped   *dropped
	// passed has each item that has been checked and adapted, with the entry that it started from.
	passed map[skill.Name]passedItem
}

type passedItem struct {
	resolved lockfile.Entry
	item     check.Item
}

// An outcome is what the phases have come to.
type outcome struct {
	// state and lock are as they will be.
	state *project.State
	lock  *lockfile.Lock
	dirs  *decide.Directories
	notes []report.Note
	// unsettled are the dropped skills whose conflict stays in the lock.
	unsettled []skill.Name
	decide.Decision
}

// start reads the project. The run's store must be closed.
func (p *Project) start(request Request) (*run, error) {
	base, undoing, err := p.baseOf(request)
	if err != nil {
		return nil, err
	}
	if err := request.check(base); err != nil {
		return nil, err
	}
	store := check.Open(base, p.world, request.consent(), request.Adapt.KeepChange())
	return &run{
		request: request, undoing: undoing, base: base, store: store, catalogue: resolve.NewCatalogue(store.Origins, store.Verifier, p.world.Progress),
		wish: request.wish(), dropped: newDropped(request.Exclude, request.Update), passed: map[skill.Name]passedItem{},
	}, nil
}

// baseOf returns the state that a request starts from, with its settings made.
func (p *Project) baseOf(request Request) (*project.State, *undo.Undoing, error) {
	if !request.Undo {
		base, err := p.read(request.settings())
		return base, nil, err
	}
	if request.asksForMoreThanUndo() {
		return nil, nil, errors.New("a request that undoes can ask for no other change")
	}
	undoing, err := undo.Start(p.place, request.Loosen)
	if err != nil {
		return nil, nil, err
	}
	base, err := request.settings().Apply(undoing.Earlier)
	return base, undoing, err
}

// plan reports every failure together. Where the request goes on without the skills
// that fail, the phases run again with those dropped, and check only what has changed.
func (r *run) plan(ctx context.Context) (*Plan, error) {
	if err := r.draft(ctx); err != nil {
		return nil, err
	}
	for {
		before := len(r.dropped.skills)
		out, err := r.round(ctx)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		r.dropped.dropFailed(out.Items, out.lock)
		if err != nil {
			return nil, errors.Join(r.dropped.err(), err)
		}
		if !r.mayGoOn(out.lock) {
			return nil, r.dropped.err()
		}
		if len(r.dropped.skills) == before {
			return r.planOf(ctx, out)
		}
	}
}

func (r *run) mayGoOn(lock *lockfile.Lock) bool {
	switch {
	case len(r.dropped.failures) == 0:
		return true
	case r.request.KeepGoing:
		// A manifest is not created for nothing.
		return r.base.Exists() || len(lock.Skills) > 0
	}
	return r.onlyBystandersFail(lock)
}

// onlyBystandersFail reports whether a request that removes, adapts or puts back skills has
// failed only in others, which stay. Otherwise two broken skills could not be mended in turn.
func (r *run) onlyBystandersFail(lock *lockfile.Lock) bool {
	names := r.request.tends()
	if r.undoing != nil {
		names = r.undoing.Changed()
	}
	tended := r.base.Locked().WithMembers(names)
	if len(tended) == 0 || r.drafted.Finishing != nil {
		return false
	}
	return !slices.ContainsFunc(r.dropped.failures, func(failure Skipped) bool {
		_, wasLocked := r.base.Locked().Skills[failure.Name]
		_, stays := lock.Skills[failure.Name]
		return tended[failure.Name] || wasLocked && !stays
	})
}

func (r *run) draft(ctx context.Context) (err error) {
	if r.imported != nil {
		r.wish.Known = r.imported.Known
	}
	if r.drafted, err = draft.Run(ctx, r.base, r.store.Origins, r.wish); err != nil {
		return err
	}
	for _, failure := range r.drafted.Failures {
		r.dropped.drop(report.Of(failure).Skill, failure)
	}
	return nil
}

func (r *run) round(ctx context.Context) (out outcome, err error) {
	out.state = r.base.Apply(r.dropped.without(r.drafted.Edits)...)
	if out.dirs, err = r.directories(out.state, out.state.Locked()); err != nil {
		return out, err
	}
	resolution, err := r.resolve(ctx, out.state)
	for _, name := range slices.Sorted(maps.Keys(resolution.Failed)) {
		r.dropped.drop(name, resolution.Failed[name])
	}
	if err != nil {
		return out, err
	}
	out.lock, out.notes, out.unsettled = resolution.Lock, resolution.Notes, resolution.Unsettled
	out.state = out.state.Apply(r.dropped.without(resolution.Edits)...)
	if r.request.Adapt.Replace {
		out.state = out.state.Apply(r.dropped.without(draft.Distrusting(out.state, out.lock))...)
	}
	// A first plugin may need a further directory.
	if out.lock.HasPlugins() {
		if out.dirs, err = r.directories(out.state, out.lock); err != nil {
			return out, err
		}
	}

	finishAsking := r.catalogue.AskRecalls(ctx, out.lock, r.store.Registry.Reached)
	defer finishAsking()
	items, err := r.checkAndAdapt(ctx, out)
	if err != nil {
		return out, err
	}
	out.state = out.state.Apply(settle(items, out.lock)...)
	// Consent that is not written down must be given again.
	if !r.request.Locked || !r.request.consent().IsGiven() {
		if err := r.checker(out).Remember(items); err != nil {
			return out, err
		}
	}

	out.Decision, err = out.dirs.Decide(ctx, out.lock, items, r.rules())
	return out, err
}

func (r *run) directories(state *project.State, lock *lockfile.Lock) (*decide.Directories, error) {
	if r.request.LockOnly {
		return decide.None(state, r.store), nil
	}
	return decide.Open(state, r.store, lock)
}

func (r *run) resolve(ctx context.Context, state *project.State) (resolve.Resolution, error) {
	if r.request.Locked || r.request.Undo {
		return resolve.Resolution{Lock: state.Locked().Clone()}, r.checkAddsNothing(state)
	}
	query := resolve.Query{
		Update: r.request.Update, UpdateAll: r.request.UpdateAll, Latest: r.request.Latest,
		Added: r.drafted.Added, Removed: r.request.Remove, Held: r.dropped.skills,
	}
	if r.request.Adapt.Replace {
		query.Replaced = slices.Collect(maps.Keys(r.drafted.Added))
	}
	if r.drafted.Finishing != nil {
		query.Resumed = r.drafted.Finishing.After
	}
	if r.imported != nil {
		query.Imported = r.imported.Pins
	}
	return r.catalogue.Resolve(ctx, state, query)
}

// checkAddsNothing lets a locked request name only what the manifest has already.
func (r *run) checkAddsNothing(state *project.State) error {
	for _, name := range slices.Sorted(maps.Keys(r.drafted.Added)) {
		stored := state.Stored.Manifest
		sameOptions := state.Manifest.Options[name].Editable == stored.Options[name].Editable
		if !sameOptions || state.Manifest.Skills[name].Target() != stored.Skills[name].Target() {
			return project.NotInManifest(state.Roots[name].String())
		}
	}
	return nil
}

func (r *run) checker(out outcome) check.Checker {
	return check.Checker{Store: r.store, State: out.state, Lock: out.lock, Consent: r.request.consent(), Frozen: r.request.Locked}
}

// checkAndAdapt returns an item for each skill of either lock, and for each that is dropped.
func (r *run) checkAndAdapt(ctx context.Context, out outcome) ([]check.Item, error) {
	all := r.dropped.mark(check.Items(out.state, out.lock))
	var done []check.Item
	fresh := make([]check.Item, 0, len(all))
	for _, item := range all {
		earlier, wasChecked := r.passed[item.Name]
		if wasChecked && item.Err == nil && reflect.DeepEqual(earlier.resolved, item.Entry) {
			done = append(done, earlier.item)
			continue
		}
		item.NewPatch = slices.Contains(r.request.Adapt.Patch, item.Name)
		item.Again = slices.Contains(r.request.AllowHooks, item.Name)
		fresh = append(fresh, item)
	}
	adapter, err := r.adapter(ctx, out, fresh)
	if err != nil {
		return nil, err
	}
	checker := r.checker(out)
	fresh = check.Each(fresh, runtime.GOMAXPROCS(0), out.dirs.CheckOverlap)
	fresh = checker.Run(ctx, fresh)
	// This comes second, since a refusal of the release itself says more.
	fresh = check.Each(fresh, 1, func(item *check.Item) error { return r.catalogue.CheckStatus(item.Entry.Source) })
	fresh = checker.VetAdapted(adapter.Run(ctx, fresh))
	if r.forReal {
		fresh = adapt.HandOver(fresh, r.request.Force)
	}
	for _, item := range fresh {
		r.passed[item.Name] = passedItem{out.lock.Skills[item.Name], item}
	}
	return append(fresh, done...), nil
}

// adapter is given the installed folders of the skills that get a new patch.
func (r *run) adapter(ctx context.Context, out outcome, items []check.Item) (adapt.Adapter, error) {
	adapter := adapt.Adapter{
		Store: r.store, State: out.state, Lock: out.lock, Copies: map[skill.Name][]target.Copy{}, Parts: map[skill.Name][]adapt.Part{},
		From: r.request.Adapt.PatchFrom, Quote: r.request.Adapt.Quote, Finishing: r.drafted.Finishing,
	}
	for _, item := range items {
		// A lost lock knows of no folder.
		if !item.NewPatch || item.Err != nil || item.Old.Name == "" {
			continue
		}
		item.Entry = item.Old
		copies, err := out.dirs.Copies(ctx, item)
		parts, partsErr := out.dirs.EditedParts(ctx, item)
		if err := errors.Join(err, partsErr); err != nil {
			return adapter, report.About(item.Name, err)
		}
		adapter.Copies[item.Name], adapter.Parts[item.Name] = copies, parts
	}
	return adapter, nil
}

// settle puts the entries of the items that have passed into the lock, and returns their edits.
func settle(items []check.Item, lock *lockfile.Lock) (edits []project.Edit) {
	for _, item := range items {
		switch {
		case item.Err != nil:
		case item.Leaves():
			edits = append(edits, project.Edit{For: item.Name, Change: func(d *project.Draft) { d.Forget(item.Name) }})
		default:
			lock.Skills[item.Name] = item.Entry
			edits = append(edits, item.Edits...)
		}
	}
	return edits
}

func (r *run) rules() decide.Rules {
	request, wish := r.request, r.request.Adapt
	rules := decide.Rules{
		Force: request.Force, Frozen: request.Locked, NamesChannels: len(request.Channels) > 0,
		Named:   slices.Concat(request.Remove, request.Update, wish.Named(), slices.Collect(maps.Keys(r.drafted.Added))),
		Disable: wish.Disable, Keep: wish.Keep, DropKeep: wish.DropKeep, Quotes: wish.Quote, CarryKept: request.CarryKept,
	}
	if r.undoing != nil {
		rules.Named, rules.Release = r.undoing.Changed(), r.undoing.Adopted
	}
	rules.ReachesAll = len(rules.Named)+len(request.Add) == 0
	if r.imported != nil {
		rules.TakeOver = migrate.Pristine
	}
	return rules
}
