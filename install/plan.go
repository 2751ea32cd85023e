package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"skillpkg/install/internal/adapt"
	"skillpkg/install/internal/check"
	"skillpkg/install/internal/decide"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/resolve"
	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Plan is a checked set of changes that has not been made yet. Its fields
// describe it: changing them does not change what [Plan.Apply] does.
type Plan struct {
	// Lock and Manifest are as they will be.
	Lock     *lockfile.Lock
	Manifest *lockfile.Manifest
	// Changes are sorted by name.
	Changes  []Change
	Warnings []report.Note
	// Skipped are the skills that [Request.KeepGoing] went on without.
	Skipped []Skipped
	// HeldBack are the releases that min-age passed over.
	HeldBack []resolve.HeldBack
	// Recordings describe the patches that the request makes.
	Recordings []Recording
	// Rules are the trust rules that the manifest gains.
	Rules []lockfile.Rule
	// Dirs are the skills directories, as the user would type them.
	Dirs []string
	// Archives are where [Plan.Apply] saved the files that Force displaced, and
	// a host's settings for a skill that it removed.
	Archives []string

	// The rest is all that applying needs, and has no way to a source.
	world    check.World
	state    *project.State
	trees    *check.Trees
	decision decide.Decision
	patches  adapt.Files
	// files change together with the folders, in their order.
	files []target.File
	// gitignore is empty unless the project's .gitignore changes too. An undo works it out anew.
	gitignore []target.File
	// dirs are the skills directories to remember. If the plan has seen them all,
	// any others are forgotten once it is done.
	dirs                         []string
	seenAll, writesLocal, undoes bool
}

// Plan works out and checks what a request would change. It writes only to the
// cache. Every refusal is returned together, joined with [errors.Join].
func (p *Project) Plan(ctx context.Context, request Request) (*Plan, error) {
	return p.plan(request, func(r *run) (*Plan, error) { return r.plan(ctx) })
}

func (p *Project) plan(request Request, makePlan func(*run) (*Plan, error)) (*Plan, error) {
	r, err := p.start(request)
	if err != nil {
		return nil, err
	}
	defer r.store.Close()
	return makePlan(r)
}

// Sync plans and applies a request, holding the project's lock throughout. Once a
// day, it first drops from the cache what no known project has needed for a month.
func (p *Project) Sync(ctx context.Context, request Request) (*Plan, error) {
	return p.sync(ctx, request, func(r *run) (*Plan, error) { return r.plan(ctx) })
}

// sync keeps the run open while it applies, so that the cache is not cleaned in between.
func (p *Project) sync(ctx context.Context, request Request, makePlan func(*run) (*Plan, error)) (plan *Plan, _ error) {
	planAndApply := func(r *run) (*Plan, error) {
		r.forReal = true
		check.TendCache(ctx, r.base, p.world.Registry.Offline)
		plan, err := makePlan(r)
		if err != nil {
			return nil, err
		}
		return plan, plan.apply(ctx)
	}
	err := p.change(ctx, func() (err error) {
		plan, err = p.plan(request, planAndApply)
		return err
	})
	return plan, err
}

func (r *run) planOf(ctx context.Context, out outcome) (*Plan, error) {
	// Checking may have found another signer, which is for the next install to record.
	if r.undoing != nil && !r.request.consent().IsGiven() {
		out.lock = r.base.Locked().Clone()
	}
	plan := &Plan{
		Lock: out.lock, Manifest: out.state.Manifest, HeldBack: r.catalogue.HeldBack(out.lock),
		world: r.store.World, state: out.state, trees: r.store.Trees, decision: out.Decision,
		dirs: project.PathsOf(out.dirs.Listed), seenAll: !r.request.LockOnly && len(r.dropped.skills) == 0,
	}
	if !r.request.Locked {
		if err := plan.addFiles(out.unsettled); err != nil {
			return nil, err
		}
		plan.Rules = out.state.NewRules()
	}
	if r.undoing != nil {
		files, patches := r.undoing.Rebase(plan.files)
		plan.files, plan.patches, plan.undoes = files, adapt.Restoring(patches), true
		plan.Warnings = append(plan.Warnings, r.undoing.Notes()...)
	}
	if !r.request.Locked && !r.request.LockOnly {
		if err := plan.addGitignore(); err != nil {
			return nil, err
		}
	}
	r.describe(ctx, plan, out)
	return plan, nil
}

// addFiles works out the new patches, this person's file, the manifest and the lock.
func (plan *Plan) addFiles(unsettled []skill.Name) (err error) {
	if plan.patches, err = adapt.FilesOf(plan.state, plan.decision.Items); err != nil {
		return err
	}
	local, localErr := plan.state.LocalFile()
	manifest, manifestErr := plan.state.ManifestFile()
	lock, lockErr := plan.state.LockFile(plan.Lock, unsettled)
	plan.files = slices.Concat(plan.patches.Changes, []target.File{local, manifest, lock})
	plan.writesLocal = !bytes.Equal(local.Old, local.New)
	if !bytes.Equal(manifest.Old, manifest.New) && plan.state.Dir == confine.Real(plan.state.Env.Home) {
		plan.Warnings = append(plan.Warnings, report.Note{
			Kind: report.Home, Message: "this makes a project of your home folder, which the folders below it do not belong to",
			Fixes: []report.Fix{report.Advice("for skills that you want everywhere, pass -g")},
		})
	}
	return errors.Join(localErr, manifestErr, lockErr)
}

// addGitignore keeps the block of the project's .gitignore true, and takes it out once it is not wanted.
func (plan *Plan) addGitignore() error {
	state := plan.state
	file := target.File{Path: state.Path(git.IgnoreFile)}
	var err error
	if file.Old, err = state.Bounds.ReadFile(file.Path, lockfile.MaxBytes); err == nil {
		file.New, err = git.WithBlock(file.Old, plan.decision.Ignored)
	}
	if err == nil && file.Changes() {
		plan.gitignore = []target.File{file}
	}
	if !state.Manifest.Gitignore {
		return nil
	}
	return err
}

// remember notes a change for undo. The change has been made, so a failure is only a warning.
func (plan *Plan) remember(archives []string) {
	// This person's file may be edited by hand without standing in the way of an undo.
	files := slices.DeleteFunc(slices.Clone(plan.files), func(file target.File) bool {
		return file.Path == plan.state.Path(lockfile.LocalName) && !file.Changes()
	})
	traces := project.Traces{Adopted: plan.decision.Folders.Adopted(), Archives: archives, Dirs: plan.state.Stored.AgreedDirs()}
	if err := plan.state.RememberChange(files, traces); err != nil {
		plan.Warnings = append(plan.Warnings, report.Warning(report.Undo, "", "this change cannot be undone: "+err.Error()))
	}
}

// markUsed keeps in the cache what comes and goes, for a switch back to another branch.
func (plan *Plan) markUsed() {
	var entries []lockfile.Entry
	for _, change := range plan.Changes {
		for _, entry := range []*lockfile.Entry{change.Old, change.New} {
			if entry != nil {
				entries = append(entries, *entry)
			}
		}
	}
	check.MarkUsed(plan.state.Cache, entries)
}

// Apply makes the plan's changes, using no network. If it fails, every skill,
// the manifest and the lock are as they were, unless the error says what is left
// to the next install. If it is killed, each skill is wholly old or wholly new.
// It fails with [ErrChanged] if the plan is outdated.
func (plan *Plan) Apply(ctx context.Context) error {
	release, err := plan.state.Hold(ctx, plan.world.Registry.Warn)
	if err != nil {
		return err
	}
	defer release()
	return plan.apply(ctx)
}

func (plan *Plan) apply(ctx context.Context) error {
	state := plan.state
	commit := target.Commit{
		Files: slices.Concat(plan.files, plan.gitignore), Bounds: state.Bounds, ArchiveDir: state.ArchiveDir(),
		Remember: func(done bool) error { return state.Remember(plan.dirs, done && plan.seenAll) },
		Progress: func(total int) func() { return plan.world.Counter("Writing", total) },
		Warn:     plan.world.Registry.Warn,
	}
	// A crash between these and the manifest could not be mended without a journal.
	if len(plan.patches.Changes) > 0 || plan.writesLocal || plan.undoes || plan.replacesConsent() {
		commit.Journal = state.Journal()
	}
	savedPatches, err := plan.patches.SaveDisplaced(commit.ArchiveDir)
	if err == nil && plan.writesLocal {
		err = git.Ignore(ctx, state.Env.Environ, git.Private{Path: state.Path(lockfile.LocalName)}, state.Dir)
	}
	if err != nil {
		return err
	}
	result, err := plan.decision.Folders.Apply(ctx, commit)
	plan.Archives = slices.Concat(result.Archives, savedPatches)
	plan.Warnings = append(plan.Warnings, result.Warnings...)
	if err == nil {
		plan.remember(result.Archives)
		plan.markUsed()
		plan.Warnings = append(plan.Warnings, plan.decision.Guard.Run(ctx)...)
	}
	if result.Leftover != nil {
		plan.Warnings = append(plan.Warnings, report.Note{
			Kind: report.Leftover, Message: fmt.Sprintf("old files could not be deleted: %v", result.Leftover),
			Fixes: []report.Fix{report.Advice("delete them yourself: nothing uses them")},
		})
	}
	return err
}

// replacesConsent reports a consent to hooks that fits the new lock, and no longer the old.
func (plan *Plan) replacesConsent() bool {
	for name, old := range plan.state.Stored.Manifest.Options {
		if old.AllowHooks != "" && old.AllowHooks != plan.state.Manifest.Options[name].AllowHooks {
			return true
		}
	}
	return false
}

// Foresee says what the coding agents will make of the skills that the plan writes.
func (plan *Plan) Foresee() (concerns []agent.Concern, plugins []agent.Plugin) {
	written := map[string]bool{}
	isWritten := project.Names{}
	for _, folder := range plan.decision.Folders.Outcomes() {
		if folder.Written {
			written[filepath.Join(folder.Dir, string(folder.Name))], isWritten[folder.Name] = true, true
		}
	}
	selection := plan.state.Selection()
	var planned []agent.Planned
	for _, item := range plan.decision.Items {
		for i := 0; isWritten[item.Name] && i < len(plan.dirs); i++ {
			// A copy that the plan leaves alone has no tree.
			next := agent.Planned{Name: item.Name, Dir: filepath.Join(plan.dirs[i], string(item.Name))}
			if tree, ok := plan.trees.Tree(item.Installed); ok && written[next.Dir] {
				next.Tree = tree
				if plugin := agent.PluginOf(selection, next, tree.Files); plugin != nil {
					plugins = append(plugins, *plugin)
				}
			}
			planned = append(planned, next)
		}
	}
	return agent.Foresee(selection, planned), plugins
}
