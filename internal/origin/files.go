package origin

import (
	"cmp"
	"context"
	"fmt"

	"skillpkg/internal/discovery"
	"skillpkg/internal/ignore"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// This file holds what git, folders and zips share: each is a set of files in
// which skills are found.

// pinIn finds an offer's skill in a set, and hashes it.
func pinIn(set *source.Set, offer Offer) (lockfile.Entry, error) {
	if offer.Plugin {
		return pinPlugin(set, offer)
	}
	found, err := locate(set, offer)
	if err != nil {
		return lockfile.Entry{}, fmt.Errorf("%s: %w", offer.Source, err)
	}
	return pinFound(found, offer)
}

// locate keeps to the locked folder for as long as that holds the skill,
// whatever copies appear beside it.
func locate(set *source.Set, offer Offer) (*source.Found, error) {
	if offer.Path != "" || offer.Formerly == "" {
		return set.Select(cmp.Or(offer.Path, string(offer.Name)))
	}
	found, err := set.SkillAt(offer.Formerly)
	if err != nil {
		return nil, err
	}
	if found != nil && discovery.NearestName(found.Stated().Stated) == discovery.NearestName(string(offer.Name)) {
		return found, nil
	}
	return set.Select(string(offer.Name))
}

func pinFound(found *source.Found, offer Offer) (lockfile.Entry, error) {
	entry := offer.entry()
	content, err := found.ReadAnew(offer.FormerTree)
	if err != nil {
		return entry, err
	}
	entry.Path, entry.Tree = found.Path, content.Tree.Sum()
	entry.Requires, err = requiresOf(content.Tree)
	return entry, err
}

// fetchIn returns the skill at an entry's path.
func fetchIn(set *source.Set, entry lockfile.Entry) (Fetched, error) {
	found, readFiles, err := readerOf(set, entry)
	if err != nil {
		return Fetched{}, err
	}
	unpack := func(context.Context) (Content, error) {
		read, err := readFiles()
		if err != nil {
			return Content{}, err
		}
		content := Content{
			Tree:      read.Tree,
			Published: func(context.Context) ([]skill.File, error) { return found.Published() },
			Licences:  func(context.Context) ([]skill.File, error) { return set.LicencesAbove(found) },
		}
		// What a download holds at its top was taken out of its surroundings.
		if kind := entry.Source.Kind(); kind != skill.Site && (kind != skill.Download || found.Path != "") {
			content.Around = found.Around()
		}
		for _, omission := range read.Omitted {
			content.Notes = append(content.Notes, omission.Error()+", so it is left out")
		}
		if cut := ignore.Cut(read.LeftOut); cut != "" {
			content.Notes = append(content.Notes, cut)
		}
		return content, nil
	}
	return Fetched{Unpack: unpack}, nil
}
