package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	adapt "skillpkg/internal/patch"
	"skillpkg/internal/trust"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

// A checker is the third phase. It fetches what an entry pins, proves that it
// is what upstream signed and what was asked for, and keeps its files. It is safe
// for concurrent use.
type checker struct {
	origins  *origin.Set
	verifier *trust.Verifier
	trees    *treeStore
	// old is the lock before the command, with which new content is compared.
	old     *lockfile.Lock
	sources sourceBounds
	// working bounds how many skills are unpacked at once.
	working  chan struct{}
	progress func(stage string, total int) (advance func())

	results parallel.Memo[string, checked]
}

// A checked skill has passed every check that its phase makes.
type checked struct {
	// entry has its tree hash, signer and hints filled in.
	entry lockfile.Entry
	// upstream is the hash of the files as the source has them, and installed that
	// of the files to install. Unlike the entry's, they are set for an editable skill.
	upstream, installed skill.Sum
	trust               verify.Verdict
	// anySigner is set where only the organisation says who may sign. The lock's
	// signer then binds nothing, so that a key can be rotated with no lock changing.
	anySigner bool
	// publisherAllows are the scan rules that a trusted publisher let it pass.
	publisherAllows []string
	notes           []note
	// vetted is what validation and the scan found. An adapted skill has it only
	// after the next phase.
	vetted vetted
}

// run checks entries side by side, and reports every refusal together. It vets
// those that will be installed as they are, while their files are at hand.
func (c *checker) run(ctx context.Context, lock *lockfile.Lock, entries []lockfile.Entry, v vetter, adapts func(lockfile.Entry) bool) ([]checked, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	c.origins.Expect(offersOf(entries))
	embedders := origin.Embedders(lock)
	advance := c.progress("Checking", len(entries))
	results, errs := parallel.Map(entries, skillsInFlight, func(entry lockfile.Entry) (checked, error) {
		defer advance()
		if err := c.sources.check(entry, lock); err != nil {
			return checked{}, about(entry.Name, err)
		}
		// A later pass of the same call meets most entries again.
		key, _ := json.Marshal(entry)
		result, err := c.results.Get(ctx, string(key)+embedders[entry.Name], func() (checked, error) {
			c.fetchPredecessor(ctx, entry)
			return c.check(ctx, entry, embedders[entry.Name], func(result checked, tree *skill.Tree) (checked, error) {
				if adapts(entry) {
					return result, nil
				}
				return v.vet(result, tree)
			})
		})
		return result, about(entry.Name, err)
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return results, errors.Join(errs...)
}

// fetchPredecessor brings the files that an entry replaces into the store, for
// comparing. If they cannot be had, all that the new ones can do counts as new.
func (c *checker) fetchPredecessor(ctx context.Context, entry lockfile.Entry) {
	if old := c.old.Skills[entry.Name]; old.Tree != "" && !samePin(old, entry) {
		_, _ = c.upstream(ctx, c.old, old)
	}
}

// upstream returns the files of a lock's entry as its source has them, from the
// cache or else fetched and verified.
func (c *checker) upstream(ctx context.Context, lock *lockfile.Lock, entry lockfile.Entry) (*skill.Tree, error) {
	if tree, ok := c.trees.Tree(entry.Tree); ok {
		return tree, nil
	}
	var files *skill.Tree
	_, err := c.check(ctx, entry, origin.Embedders(lock)[entry.Name], func(result checked, tree *skill.Tree) (checked, error) {
		files = tree
		return result, nil
	})
	return files, err
}

// check passes one entry through its signature, digests, name, version and
// licence, and then hands its files to next. Embedder is the digest of the
// collection whose signature vouches for it, if any.
func (c *checker) check(ctx context.Context, entry lockfile.Entry, embedder string, next func(checked, *skill.Tree) (checked, error)) (checked, error) {
	result := checked{entry: entry.Clone(), anySigner: c.verifier.LeftToOrganisation(entry.Source)}
	fetched, err := c.fetchVerified(ctx, &result, embedder)
	if err != nil {
		return result, err
	}
	c.working <- struct{}{}
	defer func() { <-c.working }()
	content, err := c.unpack(ctx, entry, fetched)
	if err != nil || content.Tree == nil {
		return result, err
	}
	if err := c.checkContent(ctx, &result, content); err != nil {
		return result, err
	}
	if err := c.trees.put(content.Tree); err != nil {
		return result, err
	}
	return next(result, content.Tree)
}

// fetchVerified gets an artifact and its signatures at once. An artifact that is
// refused is never unpacked.
func (c *checker) fetchVerified(ctx context.Context, result *checked, embedder string) (origin.Fetched, error) {
	entry := result.entry
	from, err := c.origins.For(ctx, entry.Source)
	if err != nil {
		return origin.Fetched{}, err
	}
	if !traitsOf(entry.Source).Artifacts {
		return c.fetchFiles(ctx, from, entry)
	}
	signed := entry.Digest
	if embedder != "" {
		signed = embedder
	}
	var trustErr error
	var verifying sync.WaitGroup
	verifying.Go(func() { result.trust, trustErr = c.verifier.Verify(ctx, from, entry.Source, signed, entry.Signatures) })
	fetched, err := from.Fetch(ctx, upstreamOf(entry))
	verifying.Wait()
	if err != nil {
		return fetched, err
	}
	if trustErr != nil {
		return fetched, trustErr
	}
	result.entry.Signer, result.entry.Signatures = c.verifier.Recorded(entry.Source, result.trust)
	if len(fetched.Exceptions) > 0 && c.verifier.AcceptsFindings(ctx, entry.Source, signed, result.trust) {
		result.publisherAllows = fetched.Exceptions
	}
	return fetched, nil
}

// fetchFiles leaves the failure of a folder for unpack, which has a way round it.
func (c *checker) fetchFiles(ctx context.Context, from origin.Origin, entry lockfile.Entry) (origin.Fetched, error) {
	fetched, err := from.Fetch(ctx, upstreamOf(entry))
	if err != nil && traitsOf(entry.Source).InPlace {
		return origin.Fetched{Unpack: func(context.Context) (origin.Content, error) { return origin.Content{}, err }}, nil
	}
	return fetched, err
}

// unpack lets the cache stand in for a folder that has changed since it was pinned.
func (c *checker) unpack(ctx context.Context, entry lockfile.Entry, fetched origin.Fetched) (origin.Content, error) {
	content, err := fetched.Unpack(ctx)
	pinnedFolder := traitsOf(entry.Source).InPlace && !entry.Editable
	if !pinnedFolder || err == nil && content.Tree.Sum() == entry.Tree {
		return content, err
	}
	if pinned, ok := c.trees.Tree(entry.Tree); ok {
		return origin.Content{Tree: pinned}, nil
	}
	if err == nil {
		err = &SourceChangedError{entry.Name, entry.Source}
	}
	return content, err
}

func (c *checker) checkContent(ctx context.Context, result *checked, content origin.Content) error {
	if !traitsOf(result.entry.Source).Artifacts {
		if err := c.verifyFiles(ctx, result, content); err != nil {
			return err
		}
	}
	if err := bind(result.entry, content.Tree); err != nil {
		return err
	}
	result.upstream = content.Tree.Sum()
	result.installed, result.entry.Layers = result.upstream, content.Layers
	if !result.entry.Editable {
		result.entry.Tree = result.upstream
	}
	for _, text := range content.Notes {
		result.notes = append(result.notes, note{Kind: WarnSource, Message: text})
	}
	return checkLicence(ctx, c.verifier.Policy, content)
}

// verifyFiles checks the signature that a skill carries among its own files.
func (c *checker) verifyFiles(ctx context.Context, result *checked, content origin.Content) error {
	source := result.entry.Source
	verdict, err := c.verifier.VerifyFiles(ctx, source, content)
	if err != nil {
		return err
	}
	result.trust = verdict
	result.entry.Signer, _ = c.verifier.Recorded(source, verdict)
	signature, hasSignature := content.Tree.File(verify.FilesSignature)
	if hasSignature && verdict.Signer == (lockfile.Signer{}) && !traitsOf(source).InPlace {
		result.notes = append(result.notes, uncheckedSignature(source, signature))
	}
	for _, file := range verdict.Unsigned {
		result.notes = append(result.notes, note{Kind: WarnSource, Message: file + " is not covered by its signature"})
	}
	return nil
}

// uncheckedSignature describes a signature that no trust rule asks for.
func uncheckedSignature(source skill.Source, signature skill.File) note {
	if !verify.IsFilesSignature(signature.Data) {
		return note{Kind: WarnSource, Message: "its " + signature.Path + " holds no signature"}
	}
	return note{Kind: WarnUnverified, Subject: string(source), Message: "it is signed, but no trust rule gives the certificate to check that with"}
}

// bind proves that a tree is the skill that an entry names, with the hash and
// the requirements that it gives.
func bind(entry lockfile.Entry, tree *skill.Tree) error {
	front, name, err := tree.FrontMatter()
	// A renamed skill may state a name that no folder can have.
	if front != nil && entry.RenamedFrom != "" && adapt.StatedName(tree) == entry.RenamedFrom {
		name, err = skill.Name(entry.RenamedFrom), nil
	}
	switch {
	case err != nil:
		return err
	case string(name) != entry.UpstreamName():
		return &WrongNameError{Wanted: skill.Name(entry.UpstreamName()), Found: name, Source: entry.Source}
	case entry.Tree != "" && tree.Sum() != entry.Tree:
		return fmt.Errorf("%w: the lock gives the tree hash %.19s, and the files have %.19s", ErrMismatch, entry.Tree, tree.Sum())
	}
	requires, err := front.Requires()
	if err != nil {
		return err
	}
	return origin.CheckRequires(entry, requires)
}

// checkFolders looks at the folders and zips that a lock pinned earlier. One
// that has changed stays pinned, as a registry's newer version would, unless
// strict is set.
func (c *checker) checkFolders(ctx context.Context, entries []lockfile.Entry, strict bool) ([]Warning, error) {
	var folders []lockfile.Entry
	for _, entry := range entries {
		if traitsOf(entry.Source).InPlace && !entry.Editable && entry.Tree == c.old.Skills[entry.Name].Tree {
			folders = append(folders, entry)
		}
	}
	failures := parallel.Each(folders, cap(c.working), func(entry lockfile.Entry) error { return c.compareFolder(ctx, entry) })
	var warnings []Warning
	for i, err := range failures {
		entry := folders[i]
		switch {
		case err == nil || strict:
			failures[i] = about(entry.Name, err)
			continue
		case errors.Is(err, ErrMismatch):
			warnings = append(warnings, Warning{Skill: entry.Name, Kind: WarnSourceChanged, Message: fmt.Sprintf("%s has changed since it was locked", entry.Source)})
		default:
			warnings = append(warnings, Warning{Skill: entry.Name, Kind: WarnSource, Message: fmt.Sprintf("its source cannot be read: %v", err)})
		}
		failures[i] = nil
	}
	return warnings, errors.Join(failures...)
}

func (c *checker) compareFolder(ctx context.Context, entry lockfile.Entry) error {
	fetched, err := fetch(ctx, c.origins, entry)
	if err != nil {
		return err
	}
	content, err := fetched.Unpack(ctx)
	if err == nil && content.Tree.Sum() != entry.Tree {
		return &SourceChangedError{entry.Name, entry.Source}
	}
	return err
}
