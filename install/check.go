package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
	"skillpkg/verify/scan"
)

// skillsInFlight lets an ordinary project's manifests, layers and signatures
// travel in one wave, and bounds the memory of a larger one.
const skillsInFlight = 42

// A checked is what checking one entry showed.
type checked struct {
	// entry has its tree hash, signer and hints filled in.
	entry    lockfile.Entry
	trust    verify.Verdict
	problems skill.Problems
	report   scan.Report
}

// checkAll checks entries side by side, and reports every refusal together.
func (r *run) checkAll(ctx context.Context, lock *lockfile.Lock, entries []lockfile.Entry) ([]checked, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	r.expect(ctx, entries)
	advance := r.progress("Checking", len(entries))
	results, errs := parallel.Map(entries, skillsInFlight, func(entry lockfile.Entry) (checked, error) {
		defer advance()
		result, err := r.check(ctx, entry, signedDigest(lock, entry))
		if err == nil {
			err = r.gate(result)
		}
		return result, about(entry.Name, err)
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return results, errors.Join(errs...)
}

// expect announces the entries that are about to be fetched.
func (r *run) expect(ctx context.Context, entries []lockfile.Entry) {
	r.useCache(ctx)
	sources := make([]skill.Source, len(entries))
	for i, entry := range entries {
		sources[i] = entry.Source
	}
	r.registry.Expect(sources)
}

func (r *run) progress(stage string, total int) (advance func()) {
	var mu sync.Mutex
	done := 0
	r.options.Progress(stage, done, total)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		r.options.Progress(stage, done, total)
	}
}

// signedDigest returns the digest whose signature vouches for an entry: its
// own, or that of the collection in whose repository it is embedded. That
// collection's check proves that it lists the entry.
func signedDigest(lock *lockfile.Lock, entry lockfile.Entry) string {
	embeds := func(ref skill.Ref) bool {
		return registry.Embedded(ref) && ref.Name == entry.Name && ref.Digest == entry.Digest
	}
	var digests []string
	for _, other := range lock.Skills {
		if other.Collection && other.Source == entry.Source && slices.ContainsFunc(other.Requirements(), embeds) {
			digests = append(digests, other.Digest)
		}
	}
	if len(digests) == 0 {
		return entry.Digest
	}
	return slices.Min(digests)
}

// check fetches an entry, and passes it through everything but the scan's gate:
// digests, signature, name and version, validation. It keeps the tree for Apply.
func (r *run) check(ctx context.Context, entry lockfile.Entry, signed string) (result checked, err error) {
	result.entry = entry
	var manifest *registry.Manifest
	if entry.Source.IsOCI() {
		if manifest, result.trust, err = r.fetchVerified(ctx, entry, signed); err != nil {
			return result, err
		}
		r.recordSigner(&result.entry, result.trust)
	}
	// Only as many skills are unpacked at once as can be worked on.
	r.unpacking <- struct{}{}
	defer func() { <-r.unpacking }()
	tree, err := r.unpack(ctx, &result.entry, manifest)
	if err != nil || tree == nil {
		return result, err
	}
	if err := bindTree(entry, tree); err != nil {
		return result, err
	}
	result.entry.Tree = tree.Sum()
	_, problems := skill.Validate(tree, "")
	var unusable skill.Problems
	if unusable, result.problems = problems.Judge(skill.Lenient); len(unusable) > 0 {
		return result, &skill.InvalidError{Problems: unusable}
	}
	result.report = scan.Files(tree.Files())
	return result, r.trees.put(tree)
}

// fetchVerified gets an entry's manifest, layers and signatures at once.
func (r *run) fetchVerified(ctx context.Context, entry lockfile.Entry, signed string) (*registry.Manifest, verify.Verdict, error) {
	repository := r.registry.Repository(entry.Source)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var wave sync.WaitGroup
	var manifest *registry.Manifest
	var manifestErr error
	// A layer that cannot be had is reported when it is really needed.
	prefetch := func(layer string) error { return repository.Prefetch(ctx, layer) }
	wave.Go(func() { parallel.Each(entry.Layers, layersAtOnce, prefetch) })
	wave.Go(func() {
		if manifest, manifestErr = repository.Manifest(ctx, entry.Digest); manifestErr == nil && entry.Layers == nil && manifest.Layer() != "" {
			_ = prefetch(manifest.Layer())
		}
	})
	verdict, err := r.verifyDigest(ctx, entry.Source, signed, entry.Signatures)
	wave.Wait()
	if manifestErr != nil {
		err = manifestErr
	}
	return manifest, verdict, err
}

const layersAtOnce = 8

// unpack returns an entry's files, which are nil for a collection.
func (r *run) unpack(ctx context.Context, entry *lockfile.Entry, manifest *registry.Manifest) (*skill.Tree, error) {
	if manifest == nil {
		return r.readSource(ctx, *entry)
	}
	repository := r.registry.Repository(entry.Source)
	if manifest.IsCollection() != entry.Collection {
		return nil, fmt.Errorf("%w: the lock and the artifact disagree on whether it is a collection", ErrMismatch)
	}
	if entry.Collection {
		members, err := repository.Members(ctx, manifest)
		if err != nil {
			return nil, err
		}
		if name, err := skill.ParseName(manifest.Name()); err == nil && name != entry.Name {
			return nil, wrongName(entry.Name, name, entry.Source)
		}
		return nil, errors.Join(bindVersion(*entry, manifest.StatedVersion()), bindRequires(*entry, members))
	}
	content, err := repository.Pull(ctx, manifest, entry.Name)
	if err != nil {
		return nil, err
	}
	entry.Layers = content.Layers
	return content.Tree, bindVersion(*entry, content.StatedVersions...)
}

// readSource reads the files of an entry from git, a folder or a zip. The cache
// stands in for a folder that has changed since it was pinned.
func (r *run) readSource(ctx context.Context, entry lockfile.Entry) (*skill.Tree, error) {
	tree, err := r.readCurrent(ctx, entry)
	if entry.Source.Kind() == skill.Path && (err != nil || tree.Sum() != entry.Tree) {
		if pinned, ok := r.trees.get(entry.Tree); ok {
			return pinned, nil
		}
		if err == nil {
			err = changedSource(entry)
		}
	}
	return tree, err
}

func (r *run) readCurrent(ctx context.Context, entry lockfile.Entry) (*skill.Tree, error) {
	set, err := r.openSet(ctx, entry)
	if err != nil {
		return nil, err
	}
	found, err := set.At(entry.Path)
	if err != nil {
		return nil, err
	}
	return found.Tree()
}

func changedSource(entry lockfile.Entry) error {
	return fmt.Errorf("%w: %s has changed since it was locked; `skillpkg update %s` pins what is there now", ErrMismatch, entry.Source, entry.Name)
}

// bindVersion stops one signed version from standing in for another.
func bindVersion(entry lockfile.Entry, stated ...string) error {
	if !entry.Version.IsZero() && !entry.Version.IsStatedBy(stated...) {
		return fmt.Errorf("%w: it is served as %s, but the artifact says that it is %.40q", ErrMismatch, entry.Version, strings.Join(stated, " and "))
	}
	return nil
}

func bindTree(entry lockfile.Entry, tree *skill.Tree) error {
	front, name, err := tree.FrontMatter()
	switch {
	case err != nil:
		return err
	case name != entry.Name:
		return wrongName(entry.Name, name, entry.Source)
	case entry.Tree != "" && tree.Sum() != entry.Tree:
		return fmt.Errorf("%w: the lock gives the tree hash %.19s, and the files have %.19s", ErrMismatch, entry.Tree, tree.Sum())
	}
	requires, err := front.Requires()
	if err != nil {
		return err
	}
	return bindRequires(entry, requires)
}

// bindRequires keeps an edited lock from adding or hiding a dependency.
func bindRequires(entry lockfile.Entry, requires []skill.Ref) error {
	if actual := asLines(requires); !slices.Equal(actual, entry.Requires) {
		return fmt.Errorf("%w: it was resolved as requiring %q, and it requires %q", ErrMismatch, entry.Requires, actual)
	}
	return nil
}

// gate refuses a skill with a blocking finding that the user has not allowed.
func (r *run) gate(result checked) error {
	name := result.entry.Name
	return result.report.Gate(name, slices.Concat(r.exceptedRules(result.entry), r.request.AllowFindings[name]))
}

func (r *run) exceptedRules(entry lockfile.Entry) []string {
	var rules []string
	for _, exception := range slices.Concat(r.draft.Exceptions, r.user.Exceptions) {
		if exception.Skill == entry.Name && exception.Tree == entry.Tree {
			rules = append(rules, exception.Rule)
		}
	}
	return rules
}
