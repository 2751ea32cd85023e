package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"skillpkg/install/internal/target"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A Plan is a checked set of changes that has not been made yet. Its fields
// describe it: changing them does not change what [Plan.Apply] does.
type Plan struct {
	// Lock, Manifest and Local are as they will be.
	Lock     *lockfile.Lock
	Manifest *lockfile.Manifest
	Local    *lockfile.Local
	// Changes are sorted by name.
	Changes  []Change
	Warnings []Warning
	// Skipped are the skills that [Request.KeepGoing] went on without.
	Skipped []Skipped
	// HeldBack are the releases that min-age passed over.
	HeldBack []HeldBack
	// Recordings describe the patches that the request makes.
	Recordings []Recording
	// Rules are the trust rules that the manifest gains.
	Rules []lockfile.Rule
	// Dirs are the skills directories, as the user would type them.
	Dirs                       []string
	WritesManifest, WritesLock bool
	// Archives are where [Plan.Apply] saved the files that Force displaced, and
	// a host's settings for a skill that it removed.
	Archives []string

	project *Project
	applier applier
	trees   *treeStore
	// installed holds the tree of each skill, editable ones included.
	installed map[skill.Name]skill.Sum
}

// An applier is the last phase. It holds the bytes that the plan started from
// and those that it ends with, and no way to a source.
type applier struct {
	safeguards safeguards
	commits    commitGuard
	folders    *target.Plan
	files      []target.File
	// dirs are the skills directories to remember. If the plan has seen them all,
	// any others are forgotten once it is done.
	dirs    []string
	seenAll bool
	// sources are the folders that the user named, to remember too.
	sources []string
	// journal is set where a crash between two files could not be mended without one.
	journal string
}

// Plan works out and checks what a request would change. It writes only to the
// cache. Every refusal is returned together, joined with [errors.Join].
func (p *Project) Plan(ctx context.Context, request Request) (*Plan, error) {
	return p.plan(ctx, request, nil)
}

func (p *Project) plan(ctx context.Context, request Request, imported map[skill.Name]importedPin) (*Plan, error) {
	old, err := p.prepare(request)
	if err != nil {
		return nil, err
	}
	c := p.begin(request, old)
	defer c.close()
	c.imported = imported
	out, tally, err := inPasses(ctx, request.Exclude, c.pass)
	if err != nil {
		return nil, err
	}
	// A manifest is not created for nothing.
	if len(tally.failures) > 0 && (!request.KeepGoing || !p.Exists() && len(out.lock.Skills) == 0) {
		return nil, errors.Join(tally.failures...)
	}
	plan, err := c.planOf(ctx, out)
	if err != nil {
		return nil, err
	}
	plan.Skipped = tally.skipped
	return plan, nil
}

// prepare reads the project afresh, and refuses a request that cannot apply to it.
func (p *Project) prepare(request Request) (storedLock, error) {
	if request.Locked && request.changesSkills() && len(request.Add) == 0 {
		return storedLock{}, errors.New("a locked request cannot remove or update skills")
	}
	if err := p.refresh(); err != nil {
		return storedLock{}, err
	}
	// A host would keep these after the run, with nothing in the manifest to say why.
	if request.Locked && len(request.Channels) > 0 && !slices.Equal(request.Channels, p.settings.manifest.Channels) {
		return storedLock{}, &StaleError{[]string{fmt.Sprintf("the manifest does not have the channels %q", request.Channels)}}
	}
	if !p.Exists() && (len(request.Add) == 0 || request.Locked) {
		return storedLock{}, ErrNoManifest
	}
	old, err := readLock(p.place, !request.Locked)
	if err == nil && request.Locked && old.data == nil {
		err = errNoLock()
	}
	return old, err
}

func (c *call) planOf(ctx context.Context, out *outcome) (*Plan, error) {
	here := c.project.place
	manifest := target.File{Path: here.path(lockfile.ManifestName), Old: c.settings.manifestData, New: c.settings.manifestData}
	lock := target.File{Path: here.path(lockfile.LockName), Old: c.old.data, New: c.old.data}
	plan := &Plan{
		Lock: out.lock, Manifest: &out.draft.manifest, Local: out.draft.personal.local, HeldBack: c.age.heldBack(out.lock),
		Recordings: out.adapted.recordings,
		project:    c.project, trees: c.trees, installed: map[skill.Name]skill.Sum{},
	}
	if !c.request.Locked {
		var err error
		if manifest, err = out.draft.file(manifest.Path); err != nil {
			return nil, err
		}
		// A lock whose meaning has not changed keeps its bytes.
		data := out.lock.Bytes()
		plan.WritesLock = c.old.data == nil || c.old.theirs != nil || !bytes.Equal(data, c.old.lock.Bytes())
		if plan.WritesLock {
			// Such as one past the size limit, which every later command would refuse.
			if _, err := lockfile.ParseLock(data); err != nil {
				return nil, fmt.Errorf("the new lock could not be read back, so it is not written: %s", err.Error())
			}
			lock.New = data
		}
		plan.Rules = out.draft.newRules
		plan.WritesManifest = changes(manifest)
	}
	plan.applier = applier{
		folders: out.folders, files: slices.Concat(out.adapted.files, []target.File{manifest, lock}),
		safeguards: out.adapted.safeguards,
		dirs:       pathsOf(out.listed), seenAll: !c.request.LockOnly && len(out.held) == 0,
		sources: namedFolders(here, c.request, out.draft),
	}
	if slices.ContainsFunc(out.adapted.files, changes) {
		plan.applier.journal = here.journal()
	}
	for name, entry := range out.lock.Skills {
		plan.installed[name] = entry.InstalledTree()
	}
	for _, result := range out.results {
		plan.installed[result.entry.Name] = result.installed
	}
	plan.applier.commits = c.commitGuard(out, plan.installed)
	c.describe(ctx, plan, out)
	return plan, nil
}

// changes tells an empty file from none.
func changes(file target.File) bool {
	return !bytes.Equal(file.Old, file.New) || (file.Old == nil) != (file.New == nil)
}

// Files returns what the plan installs of a skill. It has them for every skill
// that it writes to a directory.
func (plan *Plan) Files(name skill.Name) (*skill.Tree, bool) {
	if plan.trees == nil {
		return nil, false
	}
	return plan.trees.Tree(plan.installed[name])
}

// Apply makes the plan's changes, using no network. If it fails, every skill,
// the manifest and the lock are as they were, unless the error says what is left
// to the next install. If it is killed, each skill is wholly old or wholly new.
// It fails with [ErrChanged] if the plan is outdated.
func (plan *Plan) Apply(ctx context.Context) error {
	release, err := plan.project.lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	return plan.apply(ctx)
}

func (plan *Plan) apply(ctx context.Context) error {
	p, a := plan.project, plan.applier
	archiveDir := filepath.Join(p.place.env.dataDir, "displaced")
	savedPatches, err := a.safeguards.take(ctx, p.place, archiveDir, p.options.Environ)
	if err != nil {
		return err
	}
	result, err := a.folders.Apply(ctx, target.Commit{
		Journal: a.journal,
		Files:   a.files, Bounds: p.place.bounds, ArchiveDir: archiveDir,
		Remember: func(done bool) error {
			return errors.Join(remember(p.cache, p.place.dir, a.dirs, done && a.seenAll), rememberSources(p.place, a.sources))
		},
		Progress: func(total int) func() { return p.options.counter("Writing", total) },
		Warn:     p.options.Warn, Fault: p.fault,
	})
	plan.Archives = slices.Concat(result.Archives, savedPatches)
	for _, warning := range result.Warnings {
		plan.Warnings = append(plan.Warnings, Warning{Skill: warning.Skill, Kind: WarnHost, Message: warning.Message, Fix: warning.Fix})
	}
	if err == nil {
		plan.Warnings = append(plan.Warnings, a.commits.run(ctx)...)
	}
	if result.Leftover != nil {
		plan.Warnings = append(plan.Warnings, Warning{Kind: WarnLeftover, Message: fmt.Sprintf("old files could not be deleted: %v", result.Leftover)})
	}
	if slices.ContainsFunc(a.files, changes) {
		// If the settings cannot be read now, the next call says so.
		_ = p.refresh()
	}
	return withSkillName(err)
}

// maxReplans is reached only while other projects keep changing a shared target.
const maxReplans = 50

// Sync plans and applies a request, holding the project's lock throughout.
func (p *Project) Sync(ctx context.Context, request Request) (*Plan, error) {
	return p.sync(ctx, request, nil)
}

func (p *Project) sync(ctx context.Context, request Request, imported map[skill.Name]importedPin) (*Plan, error) {
	release, err := p.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	for attempt := 0; ; attempt++ {
		plan, err := p.plan(ctx, request, imported)
		if err != nil {
			return nil, err
		}
		err = plan.apply(ctx)
		if !errors.Is(err, ErrChanged) || attempt == maxReplans {
			return plan, err
		}
	}
}
