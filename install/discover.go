package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// discover turns a reference into one for each skill that it means, with that
// skill's name. A folder, zip or repository has to be opened for that.
func (r *run) discover(ctx context.Context, ref skill.Ref) (_ []skill.Ref, err error) {
	if err := r.checkSource(ref.Source); err != nil {
		return nil, err
	}
	if ref.Source.IsOCI() {
		return r.discoverInArtifact(ctx, ref)
	}
	if ref.GitPage != "" {
		if ref, err = r.splitPage(ctx, ref); err != nil {
			return nil, err
		}
	}
	if known, ok := r.listedAlready(ref); ok {
		return []skill.Ref{known}, nil
	}
	offer, err := r.bestOffer(ctx, ref)
	if err != nil {
		return nil, err
	}
	set, err := r.openSet(ctx, offer)
	if err != nil {
		return nil, err
	}
	skills, err := set.Choose(ref, r.request.All)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref.Source, err)
	}
	refs := make([]skill.Ref, len(skills))
	for i, found := range skills {
		if refs[i], err = r.refTo(found, ref); err != nil {
			return nil, fmt.Errorf("%s: %w", strings.TrimSuffix(string(ref.Source)+"/"+found.Path, "/"), err)
		}
	}
	return refs, nil
}

// listedAlready spares a repeated command the network.
func (r *run) listedAlready(ref skill.Ref) (skill.Ref, bool) {
	for _, root := range r.roots {
		if ref.Source.Kind() == skill.Git && ref.Skill != "" && root.Target() == ref.Target() && cmp.Or(ref.Name, root.Name) == root.Name {
			return root, true
		}
	}
	return ref, false
}

// refTo returns the reference that the manifest keeps for a skill found in a source.
func (r *run) refTo(found *source.Found, ref skill.Ref) (skill.Ref, error) {
	name, err := found.Name()
	if err != nil {
		return ref, err
	}
	if ref.Name != "" && ref.Name != name {
		return ref, wrongName(ref.Name, name, ref.Source)
	}
	ref.Name = name
	switch {
	case found.Dir != "":
		ref.Source, ref.Skill = skill.PathSource(path.Join(ref.Source.Location(), found.Path)), ""
	case ref.Skill != "" && cleanSelector(ref.Skill) == found.Path:
		// A path stays a path, since the name may occur twice.
		ref.Skill = cmp.Or(found.Path, ".")
	case ref.Skill != "" && strings.HasPrefix(found.Path, cleanSelector(ref.Skill)+"/"):
		ref.Skill = found.Path
	default:
		ref.Skill = string(name)
	}
	return ref, nil
}

func wrongName(wanted, found skill.Name, source skill.Source) error {
	return fmt.Errorf("%w: %s holds %q, not %q; if that is the one, write %s=%s", ErrMismatch, source, found, wanted, found, source)
}

func (r *run) discoverInArtifact(ctx context.Context, ref skill.Ref) ([]skill.Ref, error) {
	if !r.request.All {
		return []skill.Ref{ref}, nil
	}
	offer, err := r.bestOffer(ctx, ref)
	if err != nil {
		return nil, err
	}
	manifest, err := r.manifestOf(ctx, offer)
	if err != nil || manifest.IsCollection() {
		return []skill.Ref{ref}, err
	}
	_, err = r.registry.Repository(ref.Source).Pull(ctx, manifest, "")
	several, ok := errors.AsType[*registry.SeveralSkillsError](err)
	if !ok {
		return []skill.Ref{ref}, err
	}
	var refs []skill.Ref
	for _, ref.Name = range several.Names {
		refs = append(refs, ref)
	}
	return refs, nil
}

func (r *run) splitPage(ctx context.Context, ref skill.Ref) (skill.Ref, error) {
	gitRef, folder, err := r.git.SplitPage(ctx, ref.Source, ref.GitPage)
	ref.GitPage, ref.GitRef, ref.Skill = "", cmp.Or(ref.GitRef, gitRef), cmp.Or(ref.Skill, folder)
	return ref, err
}

// openSet opens the folder, zip or commit of an entry.
func (r *run) openSet(ctx context.Context, entry lockfile.Entry) (*source.Set, error) {
	if entry.Source.Kind() == skill.Git {
		r.useCache(ctx)
		return r.git.Open(ctx, entry.Source, entry.Commit)
	}
	return r.sets.Get(ctx, entry.Source, func() (*source.Set, error) { return source.OpenSet(pathFrom(r.dir, entry.Source.Location())) })
}
