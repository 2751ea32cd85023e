package origin

import (
	"cmp"
	"fmt"

	"skillpkg/internal/discovery"
	"skillpkg/internal/plugin"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// describeWhole says how the manifest is to keep a plugin. Its source stays the
// whole repository or folder, whose marketplace has a say in what it is.
func describeWhole(ref skill.Ref, whole *discovery.Whole) Found {
	found := Found{Ref: ref, Path: cmp.Or(whole.Folder(), "."), Description: whole.Description, Version: whole.Version()}
	found.Ref.Skill, found.Ref.Definition = whole.Selector, whole.Definition
	found.Ref.Name, found.Err = skill.ParseName(whole.Stated)
	return found
}

// locatePlugin finds an offer's plugin in a set.
func locatePlugin(set *source.Set, offer Offer) (*discovery.Plugin, error) {
	return set.LocatePlugin(string(offer.Name), offer.Path, offer.Definition)
}

// pinPlugin hashes a plugin, with the manifest that it may have to be given.
func pinPlugin(set *source.Set, offer Offer) (lockfile.Entry, error) {
	entry := offer.entry()
	located, err := locatePlugin(set, offer)
	if err != nil {
		return entry, fmt.Errorf("%s: %w", offer.Source, err)
	}
	if located.IsOneSkill() {
		offer.Plugin, offer.Path = false, cmp.Or(located.Folder(), ".")
		return pinIn(set, offer)
	}
	found, content, completion, err := set.ReadPlugin(located, offer.FormerTree)
	if err != nil {
		return entry, err
	}
	entry.Plugin, entry.Manifest, entry.ListedOnly = true, completion.Manifest, completion.ListedOnly
	entry.Path, entry.Tree = found.Path, content.Tree.Sum()
	entry.Requires, err = requiresOf(content.Tree)
	return entry, err
}

// readerOf returns the folder that an entry pins, and the way to read it.
func readerOf(set *source.Set, entry lockfile.Entry) (*source.Found, func() (*source.Content, error), error) {
	if !entry.Plugin {
		found, err := set.At(entry.Path)
		return found, func() (*source.Content, error) { return found.Read(entry.Tree) }, err
	}
	found, err := set.FolderAt(entry.Path)
	completion := plugin.Completion{Manifest: entry.Manifest, ListedOnly: entry.ListedOnly}
	return found, func() (*source.Content, error) { return found.ReadCompleted(entry.Tree, completion.Apply) }, err
}
