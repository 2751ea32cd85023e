package source

import (
	"errors"
	"fmt"
	"io/fs"

	"skillpkg/internal/discovery"
	"skillpkg/internal/plugin"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// FolderAt returns a folder of the set that need not be a skill, as a plugin's is not.
func (s *Set) FolderAt(folder string) (*Found, error) {
	root, err := reach(s.files, slash.Clean(folder))
	if errors.As(err, new(deadLink)) || err == nil && root.kind != kindFolder {
		return nil, fmt.Errorf("the folder %s: %w", folder, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	return newFound(s.files, root, entry{}), nil
}

// ReadCompleted is [Found.Read] for files that are a plugin only once complete has had them.
func (f *Found) ReadCompleted(locked skill.Sum, complete func([]skill.File) []skill.File) (*Content, error) {
	files, packed, err := f.readFiles(asItIs)
	if err != nil {
		return nil, err
	}
	whole, pointers := f.withoutPointers(files)
	tree, err := f.treeOf(complete(whole), locked)
	return &Content{Tree: tree, Omitted: append(packed.omitted, pointers...), LeftOut: packed.leftOut}, err
}

// LocatePlugin is [discovery.Catalogue.LocatePlugin] for the set.
func (s *Set) LocatePlugin(name, selector, definition string) (*discovery.Plugin, error) {
	catalogue, err := s.Discover(s.context(), discovery.Scope{})
	if err != nil {
		return nil, err
	}
	return catalogue.LocatePlugin(name, selector, definition)
}

// ReadPlugin reads a plugin of the set anew, and says what its files had to be given.
// The previous hash counts as it does for [Found.ReadAnew].
func (s *Set) ReadPlugin(located *discovery.Plugin, previous skill.Sum) (_ *Found, _ *Content, completion plugin.Completion, _ error) {
	found, err := s.FolderAt(located.Folder())
	if err != nil {
		return nil, nil, completion, err
	}
	if !onWindows {
		previous = ""
	}
	content, err := found.ReadCompleted(previous, func(files []skill.File) []skill.File {
		completion = plugin.Complete(files, located.Stated, located.Entry(), located.ListedOnly)
		return completion.Apply(files)
	})
	return found, content, completion, err
}
