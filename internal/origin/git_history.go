package origin

import (
	"context"
	"errors"
	"slices"
	"time"

	"skillpkg/internal/discovery"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

func (o *gitOrigin) Date(ctx context.Context, entry lockfile.Entry) (time.Time, error) {
	return o.git.Date(ctx, o.source, entry.Commit)
}

func (o *gitOrigin) Subjects(ctx context.Context, old, next lockfile.Entry, limit int) ([]string, error) {
	return o.git.Subjects(ctx, o.source, old.Commit, next.Commit, next.Path, limit)
}

// Before steps back along a branch. A version, a tag and a commit stand for themselves.
func (o *gitOrigin) Before(ctx context.Context, offer Offer, when time.Time) ([]Offer, error) {
	if !offer.Version.IsZero() {
		return nil, nil
	}
	isBranch, err := o.git.IsBranchAt(ctx, o.source, offer.Ref, offer.Commit)
	if err != nil || !isBranch {
		return nil, err
	}
	offer.Commit, err = o.git.Before(ctx, o.source, offer.Commit, when)
	if err != nil || offer.Commit == "" {
		return nil, err
	}
	// A skill or plugin that is younger than the time is too young, not missing.
	set, err := o.git.Open(ctx, o.source, offer.Commit)
	if err == nil {
		_, err = versionIn(set, offer)
	}
	if isAbsent(err) {
		return nil, nil
	}
	return []Offer{offer}, err
}

func (o *gitOrigin) FindState(ctx context.Context, ref skill.Ref, match func(source.State) (bool, error)) (string, error) {
	commit, err := o.git.Resolve(ctx, o.source, ref.GitRef)
	if err != nil {
		return "", err
	}
	set, err := o.git.Open(ctx, o.source, commit)
	if err != nil {
		return "", err
	}
	// A skill that upstream has since moved or dropped is still at its old path in the past.
	folder := ref.Skill
	if SelectedPath(ref) == "" {
		found, err := set.Select(string(ref.Name))
		if err != nil && !isAbsent(err) {
			return "", err
		}
		if err == nil {
			folder = found.Path
		}
	}
	return o.git.FindState(ctx, o.source, commit, folder, match)
}

func (o *gitOrigin) Gained(ctx context.Context, ref skill.Ref, commits []string) ([]discovery.Offer, error) {
	newest, err := Best(ctx, o, ref)
	if err != nil || slices.Contains(commits, newest.Commit) {
		return nil, err
	}
	known := map[skill.Name]bool{}
	for _, commit := range commits {
		earlier, err := o.offeredAt(ctx, commit)
		if _, isLost := errors.AsType[*source.NoSuchRefError](err); isLost {
			// What a commit that was pushed away offered can no longer be told.
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		for _, offer := range earlier {
			known[offer.Name] = true
		}
	}
	offers, err := o.offeredAt(ctx, newest.Commit)
	return slices.DeleteFunc(slices.Clone(offers), func(offer discovery.Offer) bool { return known[offer.Name] }), err
}

func (o *gitOrigin) offeredAt(ctx context.Context, commit string) ([]discovery.Offer, error) {
	set, err := o.git.Open(ctx, o.source, commit)
	if err != nil {
		return nil, err
	}
	catalogue, err := set.Discover(ctx, discovery.Scope{})
	if err != nil {
		return nil, err
	}
	return catalogue.All(), nil
}

// PruneGit drops from the cache's copies of repositories the commits that no
// entry has, or only the stale ones among them. For the former, nobody else may be using the cache.
func PruneGit(ctx context.Context, config Config, entries []lockfile.Entry, onlyStale bool) error {
	git := newGit(config)
	defer git.Close()
	prune := git.Prune
	if onlyStale {
		prune = git.Sweep
	}
	commits := map[skill.Source][]string{}
	for _, entry := range entries {
		if entry.Commit != "" {
			commits[entry.Source] = append(commits[entry.Source], entry.Commit)
		}
	}
	for from, kept := range commits {
		if err := prune(ctx, from, kept); err != nil {
			return err
		}
	}
	return nil
}
