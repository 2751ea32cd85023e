package query

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"skillpkg/install/internal/resolve"
	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An Outdated skill has something newer than what is locked, or was recalled.
type Outdated struct {
	Name    skill.Name `json:"name"`
	Current string     `json:"current"`
	// Wanted is what an update would give, and Latest the newest release.
	// Either is empty if there is none.
	Wanted     string `json:"wanted"`
	Latest     string `json:"latest"`
	Yanked     bool   `json:"yanked,omitempty"`
	Deprecated bool   `json:"deprecated,omitempty"`
	// Gone is set if the source no longer has the skill.
	Gone bool `json:"gone,omitempty"`
	// Failure says why nothing is wanted, if so.
	Failure error `json:"-"`
	// Patched is set if an update must merge the project's patch.
	Patched bool `json:"patched,omitempty"`
	// HeldBack is the newest release that min-age keeps from being wanted.
	HeldBack string `json:"held_back,omitempty"`
}

// A HeldBack is a release that min-age made a resolution pass over.
type HeldBack = resolve.HeldBack

func (o Outdated) isNews() bool {
	return o.Wanted != o.Current || o.Latest != o.Current || o.Yanked || o.Deprecated || o.HeldBack != ""
}

// Outdated asks the sources for newer versions. A look-up that fails is an error
// beside the other results, never "up to date".
func (v *View) Outdated(ctx context.Context) ([]Outdated, error) {
	if _, err := v.current(); err != nil {
		return nil, err
	}
	v.warnOfMirrors()
	// A new dependency needs consent only when it is really fetched.
	update, err := v.catalogue.Resolve(ctx, v.State, resolve.Query{UpdateAll: true, PassOverNew: true, OnlyAsks: true})
	if err != nil {
		return nil, err
	}
	embedders, heldBack := origin.Embedders(v.Locked()), map[skill.Name]string{}
	for _, held := range v.catalogue.HeldBack(v.Locked()) {
		heldBack[held.Name] = held.Release
	}
	rows, errs := parallel.Map(v.Locked().Sorted(), origin.InFlight, func(entry lockfile.Entry) (Outdated, error) {
		// The rest follow a default branch, a sibling or a collection, and have no releases of their own.
		isPinned := entry.Ref != "" || v.Roots[entry.Name].GitRef != ""
		hasReleases := embedders[entry.Name] == "" && (isPinned || !entry.Version.IsZero())
		row, err := v.outdated(ctx, entry, update, hasReleases)
		if err != nil {
			return Outdated{}, report.About(entry.Name, err)
		}
		row.HeldBack = heldBack[entry.Name]
		return row, nil
	})
	return slices.DeleteFunc(rows, func(row Outdated) bool { return !row.isNews() }), errors.Join(errs...)
}

func (v *View) outdated(ctx context.Context, entry lockfile.Entry, update resolve.Resolution, hasReleases bool) (Outdated, error) {
	// Some failures are an answer: there is nothing to update to.
	failure := update.Failed[entry.Name]
	if failure != nil && !report.Is(failure, report.Gone, report.Conflict, report.TooYoung) {
		return Outdated{}, failure
	}
	recall, err := v.freshRecall(ctx, entry.Source)
	if err != nil {
		return Outdated{}, err
	}
	row := Outdated{Name: entry.Name, Current: entry.Label(), Patched: entry.Patch != "", Gone: report.Is(failure, report.Gone), Failure: failure}
	_, row.Yanked = recall.Status.IsYanked(entry.Version)
	_, row.Deprecated = recall.Status.IsDeprecated(entry.Version)
	if next, stays := update.Lock.Skills[entry.Name]; stays && failure == nil {
		// A new commit that leaves a skill's files alone is no news.
		if !entry.DiffersOnlyInCommit(next) {
			entry = next
		}
		row.Wanted = entry.Label()
	}
	row.Latest = row.Wanted
	if !hasReleases || row.Gone {
		return row, nil
	}
	latest, err := v.catalogue.Latest(ctx, entry)
	row.Latest = cmp.Or(latest, row.Wanted)
	return row, err
}

// A Gain is what a repository has come to offer since the project last took from it.
type Gain struct {
	// Ref is the repository, with the branch or range that the project follows.
	Ref    skill.Ref
	Skills []skill.Name
}

// Gained returns the skills that the repositories of the manifest's skills offer
// now, did not offer at the locked commits, and that the project lacks. Only the
// repositories of the skills that pass the filter are asked.
func (v *View) Gained(ctx context.Context, filter func(skill.Name) bool) ([]Gain, error) {
	if _, err := v.current(); err != nil {
		return nil, err
	}
	followed, commits := map[string]skill.Ref{}, map[skill.Source][]string{}
	for name, root := range v.Roots {
		commit := v.Locked().Skills[name].Commit
		if commit == "" {
			continue
		}
		whole := skill.Ref{Source: root.Source, Range: root.Range, GitRef: root.GitRef}
		if filter(name) {
			followed[whole.Target()] = whole
		}
		if !slices.Contains(commits[root.Source], commit) {
			commits[root.Source] = append(commits[root.Source], commit)
		}
	}
	gains, errs := parallel.Map(slices.Sorted(maps.Keys(followed)), origin.InFlight, func(key string) (Gain, error) {
		return v.gainOf(ctx, followed[key], commits[followed[key].Source])
	})
	return slices.DeleteFunc(gains, func(gain Gain) bool { return len(gain.Skills) == 0 }), errors.Join(errs...)
}

func (v *View) gainOf(ctx context.Context, whole skill.Ref, commits []string) (Gain, error) {
	history, err := v.store.Origins.HistoryOf(ctx, whole.Source)
	if history == nil {
		return Gain{}, err
	}
	gained, err := history.Gained(ctx, whole, commits)
	// A range over one skill's own tags says nothing of the others.
	if _, noMatch := errors.AsType[*origin.NoMatchError](err); noMatch {
		return Gain{}, nil
	}
	gain := Gain{Ref: whole}
	for _, offer := range gained {
		_, isLocked := v.Locked().Skills[offer.Name]
		if !isLocked && !v.hasPlugin(whole.Source, offer.Plugin) {
			gain.Skills = append(gain.Skills, offer.Name)
		}
	}
	return gain, err
}

// hasPlugin takes the name by which a source knows it.
func (v *View) hasPlugin(source skill.Source, name string) bool {
	for _, entry := range v.Locked().Skills {
		if entry.Plugin && entry.Source == source && entry.UpstreamName() == name {
			return true
		}
	}
	return false
}
