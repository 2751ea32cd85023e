package origin

import (
	"context"
	"path"

	"skillpkg/internal/confine"
	"skillpkg/internal/discovery"
	"skillpkg/internal/parallel"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// pathKind is a folder or an archive on this machine. It offers what it holds now.
type pathKind struct{ manySkills }

func (pathKind) Traits() Traits { return Traits{InPlace: true} }

func (pathKind) Allows(skill.Ref, Offer) bool { return true }

// Sibling looks in the same archive or marketplace, or in the folder next to the parent's.
func (pathKind) Sibling(parent lockfile.Entry, ref skill.Ref) skill.Ref {
	// A skill's own folder may be named NAME.skill too.
	mayBeFolder := parent.Path == "" && path.Ext(string(parent.Source)) == ".skill"
	inMarketplace := parent.Plugin && (parent.Path != "" || parent.Manifest != "")
	if inMarketplace || skill.IsArchive(string(parent.Source)) && !mayBeFolder {
		return skill.Ref{Name: ref.Name, Source: parent.Source}
	}
	return skill.Ref{Name: ref.Name, Source: skill.PathSource(parent.Source.Location() + "/../" + string(ref.Name))}
}

func (pathKind) Rebased(from skill.Source, move func(string) string) skill.Source {
	return skill.PathSource(move(from.Location()))
}

func (pathKind) open(set *Set, from skill.Source) Origin {
	return &pathOrigin{folders: set.config.Folders, dir: set.config.Dir, path: confine.From(set.config.Dir, from.Location())}
}

type pathOrigin struct {
	folders *source.Folders
	// dir is the project's folder, from which a source's path starts.
	dir, path string
	opened    parallel.Memo[struct{}, *source.Set]
}

func (o *pathOrigin) skills(ctx context.Context) (*source.Set, error) {
	return o.opened.Get(ctx, struct{}{}, func() (*source.Set, error) { return o.folders.Browse(ctx, o.path) })
}

func (o *pathOrigin) Discover(ctx context.Context, ref skill.Ref, query discovery.Query) (Discovery, error) {
	set, err := o.skills(ctx)
	if err != nil {
		return Discovery{}, err
	}
	chosen, err := chooseIn(ctx, set, ref, query)
	for i, found := range chosen.Skills {
		chosen.Skills[i].Ref.Source = skill.PathSource(source.Respell(o.dir, found.Ref.Source.Location()))
	}
	return chosen, err
}

func (o *pathOrigin) Offers(_ context.Context, question Question) ([]Offer, error) {
	return []Offer{question.offer()}, nil
}

func (o *pathOrigin) Pin(ctx context.Context, offer Offer) (lockfile.Entry, error) {
	set, err := o.skills(ctx)
	if err != nil {
		return lockfile.Entry{}, err
	}
	// The only skill is taken whatever it is called, so that the check can say
	// which name it has.
	if offer.Path == "" && len(set.Skills) == 1 && !offer.Plugin {
		return pinFound(set.Skills[0], offer)
	}
	return pinIn(set, offer)
}

func (o *pathOrigin) Fetch(ctx context.Context, entry lockfile.Entry) (Fetched, error) {
	set, err := o.skills(ctx)
	if err != nil {
		return Fetched{}, err
	}
	return fetchIn(set, entry)
}
