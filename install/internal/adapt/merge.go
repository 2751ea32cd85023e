package adapt

import (
	"context"
	"errors"

	"skillpkg/install/internal/conflict"
	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/project"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A patcher works out one skill's patch, and the files that it gives.
type patcher struct {
	Adapter
	entry, old lockfile.Entry
	// base is what the patch applies to: upstream's files, renamed.
	base   *skill.Tree
	stored project.StoredPatch
}

// patched is what a [patcher] gives.
type patched struct {
	tree *skill.Tree
	// patch leads from the base to tree, and is empty if they are equal.
	patch []byte
	// absorbed are the hashes of the folders whose edits tree holds.
	absorbed []skill.Sum
	// leftOut are the files of those folders that are not the skill's, each with the reason.
	leftOut []string
}

func (p patcher) run(ctx context.Context, isNew bool) (patched, error) {
	switch {
	case p.stored.Err != nil:
		return patched{}, p.stored.Err
	case !isNew:
		return p.current(ctx)
	case p.Quote:
		return p.recordQuotes(ctx)
	case p.From != "":
		return p.recordFrom(ctx, p.State.TypedPath(p.From))
	}
	return p.recordEdits(ctx)
}

// leadingTo makes the patch that gives tree.
func (p patcher) leadingTo(tree *skill.Tree) (patched, error) {
	data, err := patch.Make(p.base, tree)
	return patched{tree: tree, patch: data}, err
}

// current applies the manifest's patch. Where upstream's files have changed, it
// merges the two changes, and gives a patch for the new files.
func (p patcher) current(ctx context.Context) (patched, error) {
	if p.entry.Patch == "" {
		return patched{tree: p.base}, nil
	}
	upstreamChanges := p.entry.AdaptedTree == "" && p.old.Tree != p.entry.Tree
	if upstreamChanges && p.old.Tree != "" {
		if earlier, mine, err := p.beforeUpdate(ctx); err == nil {
			return p.merge(earlier, mine, p.base, nil)
		}
	}
	// With no earlier files to merge from, the patch must fit as it is.
	tree, err := p.stored.Apply(p.entry.Patch, p.base)
	if _, misfits := errors.AsType[*patch.MismatchError](err); !misfits || !upstreamChanges {
		return patched{tree: tree, patch: p.stored.Data}, err
	}
	unsettled, salvageErr := patch.Salvage(p.base, p.stored.Data)
	if salvageErr != nil {
		return patched{}, err
	}
	return p.handOver(unsettled, conflict.Dir(p.State.Place, p.entry.Name, skill.Sum(p.entry.Patch), p.base.Sum()), nil)
}

// beforeUpdate returns the old entry's files without and with the patch. A site or
// a folder may no longer have them.
func (p patcher) beforeUpdate(ctx context.Context) (earlier, mine *skill.Tree, err error) {
	if earlier, err = p.Store.Unpatched(ctx, p.old); err != nil {
		return nil, nil, err
	}
	mine, err = p.stored.Apply(p.entry.Patch, earlier)
	return earlier, mine, err
}

// merge returns theirs with the changes from base to mine. Absorbed are the
// folders that mine was read from.
func (p patcher) merge(base, mine, theirs *skill.Tree, absorbed []skill.Sum) (patched, error) {
	merged, err := patch.Merge(base, mine, theirs)
	if unsettled, ok := errors.AsType[*patch.ConflictError](err); ok {
		return p.handOver(unsettled, conflict.Dir(p.State.Place, p.entry.Name, base.Sum(), mine.Sum(), theirs.Sum()), absorbed)
	}
	if err != nil {
		return patched{}, err
	}
	result, err := p.leadingTo(merged)
	result.absorbed = absorbed
	return result, err
}
