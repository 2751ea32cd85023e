package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/project"
	"skillpkg/internal/licence"
	"skillpkg/internal/needs"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

// A proof is what fetching an item has shown.
type proof struct {
	trust verify.Verdict
	// publisherAllows are the scan rules that a trusted publisher let it pass.
	publisherAllows []string
	// notes are about its content. They are kept with the verdict, so that
	// whichever run writes the skill can show them.
	notes []report.Note
	// needs are those of the files to install, as seen in what lies around them upstream.
	needs  []needs.Need
	around needs.Source
}

// fetch passes one item through its signature, digests, name, version and licence,
// and then hands its files to next. A collection has none.
func (s *Store) fetch(ctx context.Context, item *Item, next func(*skill.Tree) error) error {
	// What the lock says of an upstream is only a claim.
	item.proof, item.Entry.From = &proof{}, nil
	fetched, err := s.fetchVerified(ctx, item)
	if err != nil {
		return err
	}
	s.working <- struct{}{}
	defer func() { <-s.working }()
	content, err := s.unpack(ctx, item.Entry, fetched)
	if err != nil || content.Tree == nil {
		return err
	}
	if err := s.checkContent(ctx, item, content); err != nil {
		return err
	}
	if err := s.Put(item.Entry, content.Tree, item.Old.Tree); err != nil {
		return err
	}
	return next(content.Tree)
}

// fetchVerified gets an artifact and its signatures at once. An artifact that is
// refused is never unpacked.
func (s *Store) fetchVerified(ctx context.Context, item *Item) (origin.Fetched, error) {
	entry, proof := item.Entry, item.proof
	from, err := s.Origins.For(ctx, entry.Source)
	if err != nil {
		return origin.Fetched{}, err
	}
	traits := origin.TraitsOf(entry.Source)
	if traits.InPlace {
		// The failure of a folder is left for unpack, which has a way round it.
		return origin.Fetched{Unpack: func(ctx context.Context) (origin.Content, error) { return s.Origins.Read(ctx, entry) }}, nil
	}
	if !traits.Artifacts {
		return from.Fetch(ctx, entry.Upstream())
	}
	signed := cmp.Or(item.embedder, entry.Digest)
	var trustErr error
	var verifying sync.WaitGroup
	verifying.Go(func() { proof.trust, trustErr = s.Verifier.Verify(ctx, from, entry.Source, signed, entry.Signatures) })
	fetched, err := from.Fetch(ctx, entry.Upstream())
	verifying.Wait()
	if err := cmp.Or(err, trustErr); err != nil {
		return fetched, err
	}
	item.Entry.From = fetched.Provenance.From
	item.Entry.Signer, item.Entry.Signatures = s.Verifier.Recorded(entry.Source, proof.trust)
	if len(fetched.Exceptions) > 0 && s.Verifier.AcceptsFindings(ctx, entry.Source, signed, proof.trust) {
		proof.publisherAllows = fetched.Exceptions
	}
	return fetched, nil
}

// unpack lets the cache stand in for a folder that has changed since it was pinned.
func (s *Store) unpack(ctx context.Context, entry lockfile.Entry, fetched origin.Fetched) (origin.Content, error) {
	content, err := fetched.Unpack(ctx)
	if entry.Editable && errors.Is(err, fs.ErrNotExist) {
		return content, project.FolderGone(entry)
	}
	pinnedFolder := origin.TraitsOf(entry.Source).InPlace && !entry.Editable
	if !pinnedFolder || err == nil && content.Tree.Sum() == entry.Tree {
		return content, err
	}
	if pinned, ok := s.Tree(entry.Tree); ok {
		return origin.Content{Tree: pinned}, nil
	}
	if err == nil {
		err = sourceChanged(entry)
	}
	return content, err
}

func (s *Store) checkContent(ctx context.Context, item *Item, content origin.Content) error {
	if !origin.TraitsOf(item.Entry.Source).Artifacts {
		if err := s.verifyFiles(ctx, item, content); err != nil {
			return err
		}
	}
	if err := Bind(item.Entry, content.Tree); err != nil {
		return err
	}
	item.Upstream, item.Entry.Layers = content.Tree.Sum(), content.Layers
	if !item.Entry.Editable {
		item.Entry.Tree = item.Upstream
	}
	item.Lineage = item.Entry.LineageOf(content.Tree)
	if err := s.Verifier.Policy.DenyFiles(item.Lineage, content.Tree); err != nil {
		return err
	}
	item.proof.around = content.Around
	for _, text := range content.Notes {
		item.proof.note(report.Note{Kind: report.Source, Message: text})
	}
	// This is the skill as its source has it, so that no patch can change the answer.
	return s.Verifier.Policy.AllowLicence(func() (licence.Licence, error) { return LicenceOf(ctx, content) })
}

func (p *proof) note(note report.Note) { p.notes = append(p.notes, note) }

// LicenceOf returns the licence of a skill, or else of the repository around it.
func LicenceOf(ctx context.Context, content origin.Content) (licence.Licence, error) {
	if content.Licences == nil {
		return licence.Of(content.Tree, nil)
	}
	return licence.Of(content.Tree, func() ([]skill.File, error) { return content.Licences(ctx) })
}

// verifyFiles checks the signature that a skill carries among its own files.
func (s *Store) verifyFiles(ctx context.Context, item *Item, content origin.Content) error {
	source := item.Entry.Source
	verdict, err := s.Verifier.VerifyFiles(ctx, source, content)
	if err != nil {
		return err
	}
	item.proof.trust = verdict
	item.Entry.Signer, _ = s.Verifier.Recorded(source, verdict)
	signature, hasSignature := content.Tree.File(verify.FilesSignature)
	if hasSignature && verdict.Signer == (lockfile.Signer{}) && !origin.TraitsOf(source).InPlace {
		item.proof.note(uncheckedSignature(source, signature))
	}
	for _, file := range verdict.Unsigned {
		item.proof.note(report.Note{Kind: report.Source, Message: file + " is not covered by its signature"})
	}
	return nil
}

// uncheckedSignature describes a signature that no trust rule asks for.
func uncheckedSignature(source skill.Source, signature skill.File) report.Note {
	if !verify.IsFilesSignature(signature.Data) {
		return report.Note{Kind: report.Source, Message: "its " + signature.Path + " holds no signature"}
	}
	return report.Note{
		Kind: report.Unverified, Subject: string(source), Message: "it is signed, but no trust rule gives the certificate to check that with",
		Fixes: []report.Fix{report.Run("get the publisher's root certificate, and run", "trust", source).With("--certificate", "FILE")},
	}
}

// Bind proves that a tree is the skill that an entry names, with the hash and
// the requirements that it gives.
func Bind(entry lockfile.Entry, tree *skill.Tree) error {
	front, name, err := tree.FrontMatter()
	// A renamed skill may state a name that no folder can have.
	if front != nil && entry.RenamedFrom != "" && patch.StatedName(tree) == entry.RenamedFrom {
		name, err = skill.Name(entry.RenamedFrom), nil
	}
	// One that states none goes by its folder, which an artifact does not have.
	if front != nil && !front.Get("name").Exists() && !origin.TraitsOf(entry.Source).Artifacts {
		name, err = skill.Name(entry.UpstreamName()), nil
	}
	switch {
	case err != nil:
		return err
	case tree.IsPlugin() != entry.Plugin:
		return fmt.Errorf("%w: the lock and the files disagree on whether it is a plugin", origin.ErrMismatch)
	case string(name) != entry.UpstreamName():
		return &origin.WrongNameError{Wanted: skill.Name(entry.UpstreamName()), Found: name, Source: entry.Source}
	case entry.Tree != "" && tree.Sum() != entry.Tree:
		return fmt.Errorf("%w: the lock gives the tree hash %.19s, and the files have %.19s", origin.ErrMismatch, entry.Tree, tree.Sum())
	}
	requires, err := front.Requires()
	if err != nil {
		return err
	}
	return origin.CheckRequires(entry, requires)
}
