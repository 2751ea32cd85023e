package publish

import (
	"context"

	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// FromDisk returns the input for a skill in a folder or zip. Its provenance is
// the git work tree around a folder, if there is one.
func FromDisk(ctx context.Context, label string, found *source.Found) Input {
	return Input{Label: label, Folder: found.Folder, Tree: found.Tree, LeftOut: found.LeftOut, Provenance: func() (from registry.Provenance) {
		if found.Dir != "" {
			from.Source, from.Revision = source.Provenance(ctx, found.Dir)
		}
		return from
	}}
}

// FromUpstream returns the input for a skill fetched from git or a registry,
// with the commit or digest that it was fetched at.
func FromUpstream(entry lockfile.Entry, tree *skill.Tree) Input {
	from := registry.Provenance{Revision: entry.Commit + entry.Digest}
	switch entry.Source.Kind() {
	case skill.Git:
		from.Source = source.WebAddress(entry.Source.Location())
	case skill.Remote:
		from.Source = "oci://" + string(entry.Source)
	}
	return Input{
		Label: string(entry.Name), Version: entry.Version,
		Tree: func() (*skill.Tree, error) { return tree, nil }, Provenance: func() registry.Provenance { return from },
	}
}
