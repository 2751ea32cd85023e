package publish

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"skillpkg/install/query"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// maxRecordedPatch keeps a manifest small. Of a longer patch only the digest is recorded.
const maxRecordedPatch = 64 << 10

// SelectLocked returns the skills and plugins of a project's lock as they are installed: the
// named ones, or else all but those that it takes unchanged from the namespace itself.
// The view should be one of [query.View.ForRepublishing].
func (p *Publisher) SelectLocked(ctx context.Context, project *query.View, namespace skill.Namespace, names, exclude []skill.Name) ([]Input, error) {
	for _, name := range slices.Concat(names, exclude) {
		if _, err := project.Entry(name); err != nil {
			return nil, err
		}
	}
	lock := project.Locked()
	named := lock.WithMembers(names)
	locked, err := project.Vet(ctx, func(entry lockfile.Entry) bool {
		isThere := entry.Source == namespace.Source(entry.Name) && entry.Patch == ""
		return !isThere && !slices.Contains(exclude, entry.Name) && (len(names) == 0 || named[entry.Name])
	})
	inputs, folders := make([]Input, len(locked)), new(source.Folders)
	for i, s := range locked {
		var from registry.Provenance
		if s.Err == nil {
			from = provenanceOf(s.Entry, s.Releases)
		}
		if s.Source.Kind() == skill.Path && s.Patch == "" {
			// A folder is the project's own work, and is recorded as a push of it would be.
			from = registry.Provenance{}
			from.Source, from.Revision = folders.Provenance(ctx, project.SourceFolder(s.Entry))
		}
		if isRecordable(s.PatchText) {
			from.Patch = string(s.PatchText)
		}
		inputs[i] = Input{
			Label: string(s.Name), Folder: string(s.Name), name: s.Name, fetched: s.Source, passes: s.Passes, locked: &s.Entry,
			Provenance: func() registry.Provenance { return from },
			licences:   func() ([]skill.File, error) { return project.LicencesAbove(ctx, s.Entry) },
			Tree: func() (*skill.Tree, error) {
				if s.Err != nil {
					return nil, s.Err
				}
				tree, err := project.Tree(ctx, s.Name)
				if err != nil {
					return nil, err
				}
				return requiringSiblings(tree, s.Entry, lock)
			},
		}
	}
	return inputs, err
}

// isRecordable reports whether a patch's text may go with the artifact. The lines
// that it removes are in no file that is scanned, and may be a secret of upstream's.
func isRecordable(patch []byte) bool {
	if len(patch) > maxRecordedPatch || !utf8.Valid(patch) {
		return false
	}
	unmarked := strings.NewReplacer("\n-", "\n", "\n+", "\n", "\n ", "\n").Replace(string(patch))
	return scan.Redact(unmarked) == unmarked
}

// releaseOf returns the least version for a locked skill, given upstream's. A patch
// raises it, since upstream's number stands for upstream's files.
func releaseOf(entry lockfile.Entry, stated skill.Version) skill.Version {
	version := cmp.Or(entry.Version, stated)
	if entry.Patch != "" && !version.IsZero() {
		version, _ = version.Bump("patch")
	}
	return version
}

// requiringSiblings makes a skill's requirements bare names, which lead into whichever namespace
// holds it. A range stays if it allows the version that the other is published as.
// A plugin's are bare names already.
func requiringSiblings(tree *skill.Tree, entry lockfile.Entry, lock *lockfile.Lock) (*skill.Tree, error) {
	var texts []string
	for _, ref := range entry.Requirements() {
		required := []skill.Ref{ref}
		if set := lock.Skills[ref.Name]; set.Collection {
			required = set.Requirements()
		}
		for _, ref := range required {
			texts = append(texts, asSibling(ref, lock.Skills[ref.Name]).String())
		}
	}
	if tree.IsPlugin() || slices.Equal(texts, entry.Requires) {
		return tree, nil
	}
	return requiring(tree, texts, true)
}

func asSibling(ref skill.Ref, locked lockfile.Entry) skill.Ref {
	sibling := skill.Ref{Name: ref.Name, Source: skill.Source(ref.Name.Repository())}
	switch version := releaseOf(locked, skill.Version{}); {
	case version.IsZero():
	case ref.Tag+ref.Digest+ref.GitRef == "" && ref.Range.Allows(version):
		sibling.Range = ref.Range
	default:
		sibling.Range, _ = skill.ParseRange("^" + version.String())
	}
	return sibling
}
