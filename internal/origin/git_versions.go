package origin

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"skillpkg/internal/discovery"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// versions returns what a range chooses among. The repository's tags follow the
// skill's own, so that they count only where those offer no match.
func (o *gitOrigin) versions(ctx context.Context, question Question) ([]Offer, error) {
	own, plain, err := o.releases(ctx, question.Name, question.Path)
	offers := offersOf(question, own, plain)
	if err != nil || hasFullTag(own, plain) {
		return offers, err
	}
	offer := question.offer()
	offer.Commit, err = o.git.Resolve(ctx, o.source, "")
	if err != nil {
		return nil, err
	}
	offer.Version, err = o.statedVersion(ctx, offer)
	isTagged := slices.ContainsFunc(offers, func(tagged Offer) bool { return tagged.Version == offer.Version })
	if err != nil || offer.Version.IsZero() || isTagged {
		return offers, err
	}
	return append(offers, offer), nil
}

// hasFullTag reports whether the tags take the place of the version that a skill states.
func hasFullTag(own, plain []source.Release) bool {
	return slices.ContainsFunc(slices.Concat(own, plain), func(release source.Release) bool { return !release.Short })
}

// releases returns a skill's own tags and then the repository's, each newest first.
func (o *gitOrigin) releases(ctx context.Context, name skill.Name, folder string) (own, plain []source.Release, _ error) {
	tags, err := o.git.Tags(ctx, o.source)
	plain, own = source.Releases(tags, string(name), path.Base(folder))
	return own, plain, err
}

func offersOf(question Question, own, plain []source.Release) (offers []Offer) {
	seen := map[skill.Version]bool{}
	for _, release := range slices.Concat(own, plain) {
		offer := question.offer()
		offer.Version, offer.Commit = release.Version, release.Commit
		if !seen[release.Version] {
			offers = append(offers, offer)
		}
		seen[release.Version] = true
	}
	return offers
}

// statedVersion returns the version in a skill's front matter. It is zero if the
// commit has no such skill, or the skill no such version.
func (o *gitOrigin) statedVersion(ctx context.Context, offer Offer) (skill.Version, error) {
	if offer.Name == "" && offer.Path == "" {
		return skill.Version{}, nil
	}
	set, err := o.git.Open(ctx, o.source, offer.Commit)
	if err != nil {
		return skill.Version{}, err
	}
	stated, err := versionIn(set, offer)
	if isAbsent(err) {
		return skill.Version{}, nil
	}
	if err != nil {
		return skill.Version{}, err
	}
	version, _ := skill.ParseVersion(stated)
	return version, nil
}

func versionIn(set *source.Set, offer Offer) (string, error) {
	if offer.Plugin {
		located, err := locatePlugin(set, offer)
		if err != nil {
			return "", err
		}
		return located.Version(), nil
	}
	found, err := locate(set, offer)
	if err != nil {
		return "", err
	}
	return found.Stated().Version, nil
}

// isAbsent reports an error that says that a selector means no one skill.
func isAbsent(err error) bool {
	return discovery.IsMissing(err) || errors.As(err, new(*discovery.SeveralError))
}

// discoverByOwnVersions serves a range that no tag of the whole repository meets.
// Which skills are meant must be known before their own versions can be, so they
// are looked for on the default branch.
func (o *gitOrigin) discoverByOwnVersions(ctx context.Context, ref skill.Ref, query discovery.Query, noMatch error) (Discovery, error) {
	commit, err := o.git.Resolve(ctx, o.source, "")
	if err != nil {
		return Discovery{}, cmp.Or(ctx.Err(), noMatch)
	}
	result, err := o.discoverAt(ctx, commit, ref, query)
	if err != nil {
		if own, plain, _ := o.releases(ctx, ref.Name, Ask(ref).Path); len(own)+len(plain) > 0 {
			return Discovery{}, noMatch
		}
		return result, err
	}
	anyMatches := false
	for i := range result.Skills {
		found := &result.Skills[i]
		// What it refers to on the default branch says nothing of that version.
		found.Linked = nil
		if found.Err == nil {
			_, found.Err = Best(ctx, o, found.Ref)
		}
		anyMatches = anyMatches || found.Err == nil
	}
	if !anyMatches && len(result.Skills) > 0 {
		return Discovery{}, result.Skills[0].Err
	}
	return result, nil
}

func (o *gitOrigin) Tagged(ctx context.Context, entry lockfile.Entry) (Tag, error) {
	if entry.Ref != "" {
		return o.namedTag(ctx, entry)
	}
	if entry.Version.IsZero() {
		return Tag{}, nil
	}
	locked := OfferOf(entry)
	own, plain, err := o.releases(ctx, locked.Name, locked.Path)
	if err != nil {
		return Tag{}, err
	}
	tag := Tag{Name: entry.Version.String(), Locked: entry.Commit}
	// A version can have a tag of each kind, and the lock may have come by either.
	for _, release := range slices.Concat(plain, own) {
		if release.Version == entry.Version && tag.Now != tag.Locked {
			tag.Now = release.Commit
		}
	}
	if hasFullTag(own, plain) {
		return tag, nil
	}
	// A version that the skill only states was never a tag.
	stated, err := o.statedVersion(ctx, locked)
	if stated == entry.Version {
		return Tag{}, err
	}
	return tag, err
}

// namedTag tells a tag from a branch, which is meant to move.
func (o *gitOrigin) namedTag(ctx context.Context, entry lockfile.Entry) (Tag, error) {
	commits, err := o.git.Tags(ctx, o.source)
	if err != nil {
		return Tag{}, err
	}
	commit, isTag := commits[entry.Ref]
	if _, err := o.git.Resolve(ctx, o.source, entry.Ref); err == nil && !isTag {
		return Tag{}, nil
	}
	return Tag{Name: entry.Ref, Locked: entry.Commit, Now: commit}, ctx.Err()
}

func (o *gitOrigin) NewerRelease(ctx context.Context, entry lockfile.Entry) (skill.Version, error) {
	pinned := OfferOf(entry)
	if entry.Ref != "" {
		// A branch moves by itself, whether or not it has yet.
		tip, err := o.git.Resolve(ctx, o.source, entry.Ref)
		if err != nil {
			return skill.Version{}, err
		}
		isBranch, err := o.git.IsBranchAt(ctx, o.source, entry.Ref, tip)
		if err != nil || isBranch {
			return skill.Version{}, err
		}
	}
	own, plain, err := o.releases(ctx, pinned.Name, pinned.Path)
	if err != nil {
		return skill.Version{}, err
	}
	version, err := o.newerIn(ctx, own, pinned)
	isOwnRelease := slices.ContainsFunc(own, func(release source.Release) bool { return release.Commit == pinned.Commit })
	if err != nil || !version.IsZero() || isOwnRelease {
		return version, err
	}
	return o.newerIn(ctx, plain, pinned)
}

// newerIn returns the newest version of a series of tags, if it is newer than a pin.
func (o *gitOrigin) newerIn(ctx context.Context, series []source.Release, pinned Offer) (skill.Version, error) {
	newest := slices.IndexFunc(series, func(release source.Release) bool { return !release.Version.IsPrerelease() })
	if newest < 0 {
		return skill.Version{}, nil
	}
	at := slices.IndexFunc(series, func(release source.Release) bool {
		return release.Tag == pinned.Ref || release.Commit == pinned.Commit
	})
	if at > newest {
		return series[newest].Version, nil
	}
	if at >= 0 {
		return skill.Version{}, nil
	}
	// The pin has no version in this series, so only the history can tell.
	later, err := o.git.Subjects(ctx, o.source, pinned.Commit, series[newest].Commit, "", 1)
	if len(later) == 0 {
		return skill.Version{}, err
	}
	return series[newest].Version, nil
}
