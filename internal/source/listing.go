package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/internal/licence"
	"skillpkg/internal/plugin"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// maxManifestBytes is fifty times the largest public marketplace.json.
const maxManifestBytes = 8 << 20

// readListing reads what discovery needs: every SKILL.md, even those inside other
// skills, and the manifests of plugins.
func (s *Set) readListing(ctx context.Context) (*discovery.Listing, error) {
	return s.listing.Get(ctx, struct{}{}, func() (*discovery.Listing, error) {
		all := &inventory{set: s, stop: ctx.Err, listing: &discovery.Listing{
			Manifests: map[string][]byte{}, Parts: map[string]bool{}, Links: map[string]string{}, Submodules: map[string]string{},
		}}
		if err := all.walk(top, false); err != nil {
			return nil, err
		}
		return all.listing, all.read()
	})
}

// An inventory gathers the entries that discovery needs to have read.
type inventory struct {
	set     *Set
	stop    func() error
	listing *discovery.Listing
	// nested are the skills that lie in another.
	nested           []*Found
	manifests, links []entry
	seen             int
}

func (v *inventory) walk(folder entry, inSkill bool) error {
	if err := v.stop(); err != nil {
		return err
	}
	entries, err := v.set.files.list(folder)
	v.seen += weigh(entries)
	unsearchable := err != nil && !errors.As(err, new(*repositoryError)) || v.seen > maxSearched
	if inSkill && unsearchable {
		// The skill above may well leave this folder out. If not, reading it will fail.
		return nil
	}
	if err != nil {
		return err
	}
	main, isSkill := mainFile(entries)
	if isSkill && inSkill {
		v.nested = append(v.nested, v.set.foundAt(folder, main))
	}
	for _, e := range entries {
		if isClutter(e) || strings.Count(e.path, "/") >= skill.MaxDepth {
			continue
		}
		v.note(e)
		if e.kind != kindFolder {
			continue
		}
		if err := v.walk(e, inSkill || isSkill); err != nil {
			return err
		}
	}
	return nil
}

func (v *inventory) note(e entry) {
	if plugin.IsPart(e.path) {
		v.listing.Parts[e.path] = true
	}
	switch {
	case e.kind == kindSubmodule:
		v.listing.Submodules[e.path] = e.object
	case e.kind == kindFile && discovery.IsManifest(e.path):
		v.manifests = append(v.manifests, e)
	case e.kind == kindLink && discovery.MayLeadToSkills(e.path):
		v.links = append(v.links, e)
	}
}

func (v *inventory) read() error {
	files := v.set.files
	skills := slices.Concat(v.set.Skills, v.nested)
	slices.SortFunc(skills, byPath)
	wanted := slices.Concat(v.manifests, v.links)
	for _, found := range skills {
		wanted = append(wanted, found.main)
	}
	if err := files.expect(slices.Concat(wanted, v.set.likelyNext(wanted))); err != nil {
		return err
	}
	if err := readHeads(skills, v.stop); err != nil {
		return err
	}
	v.listing.Skills = describeAll(slices.DeleteFunc(skills, func(f *Found) bool { return v.set.original(f) != nil }))
	room := int64(maxManifestBytes)
	for _, file := range v.manifests {
		data, err := readAll(files, file, room)
		if errors.As(err, new(*repositoryError)) {
			return err
		}
		if err != nil {
			v.listing.Unread = append(v.listing.Unread, fmt.Sprintf("%s is not used: %s", file.path, whyUnread(err)))
			continue
		}
		room -= int64(len(data))
		v.listing.Manifests[file.path] = data
	}
	for _, link := range v.links {
		target, err := reach(files, link.path)
		if errors.As(err, new(*repositoryError)) {
			return err
		}
		if err == nil && target.kind == kindFolder {
			v.listing.Links[link.path] = target.path
		}
	}
	return nil
}

// describeAll tells apart the skills that have one SKILL.md but different files.
func describeAll(skills []*Found) []discovery.Skill {
	counts := map[string]int{}
	for _, found := range skills {
		counts[found.Stated().Identity]++
	}
	described := make([]discovery.Skill, len(skills))
	for i, found := range skills {
		described[i] = found.Stated()
		if counts[described[i].Identity] > 1 {
			described[i].Identity += found.fingerprint()
		}
	}
	return described
}

// fingerprint is equal for equal folders, and in a repository costs no request.
func (f *Found) fingerprint() string {
	if f.root.object != "" {
		return f.root.object
	}
	content, err := f.Read("")
	if err != nil {
		return f.Path
	}
	return string(content.Tree.Sum())
}

func whyUnread(err error) string {
	if errors.As(err, new(*tooLongError)) {
		return fmt.Sprintf("the manifests hold more than %d MiB", maxManifestBytes>>20)
	}
	return "it " + reasonUnread(err)
}

// LicencesAbove returns the licence files of the nearest folder above a skill that
// has any. Each folder is read once, however many skills it holds.
func (s *Set) LicencesAbove(found *Found) ([]skill.File, error) {
	for folder := found.Path; folder != ""; {
		folder = slash.Parent(folder)
		files, err := s.licences.Get(s.context(), folder, func() ([]skill.File, error) { return s.licencesIn(folder) })
		if len(files) > 0 || err != nil {
			return files, err
		}
	}
	return nil, nil
}

func (s *Set) licencesIn(folder string) ([]skill.File, error) {
	entries, err := licenceEntries(s.files, folder)
	if err != nil {
		return nil, err
	}
	if err := s.files.expect(entries); err != nil {
		return nil, err
	}
	files, err := readEach(s.files, entries)
	for i := range files {
		files[i].Path = entries[i].name()
	}
	return files, err
}

// licenceEntries lists the licence files that lie directly in a folder.
func licenceEntries(files store, folder string) ([]entry, error) {
	at, err := reach(files, folder)
	if err != nil {
		return nil, err
	}
	entries, err := files.list(at)
	isOther := func(e entry) bool { return e.kind != kindFile || !licence.IsFile(e.name()) }
	return slices.DeleteFunc(slices.Clone(entries), isOther), err
}
