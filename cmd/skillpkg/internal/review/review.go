// Package review shows what differs between two contents of a skill.
package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"skillpkg/install/query"
	"skillpkg/internal/oci"
	"skillpkg/internal/plugin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// A Review compares a locked skill with a folder or with another release.
type Review struct {
	Name skill.Name `json:"name"`
	// From names the locked release, and To the folder or the other release.
	From       string          `json:"from"`
	To         string          `json:"to"`
	OldSigner  lockfile.Signer `json:"old_signer,omitzero"`
	NewSigner  lockfile.Signer `json:"new_signer,omitzero"`
	Collection bool            `json:"collection,omitempty"`
	// Patch marks the review of the project's own patch.
	Patch bool `json:"patch,omitempty"`
	// Refusal says why the trust rules would not let the other release in.
	Refusal string            `json:"refusal,omitempty"`
	Gained  scan.Capabilities `json:"gained"`
	Lost    scan.Capabilities `json:"lost"`
	// ChangedHooks are as in [install.Change].
	ChangedHooks []string `json:"changed_hooks,omitempty"`
	// Findings are those that the locked release does not have.
	Findings []scan.Finding `json:"findings,omitempty"`
	// Required and Dropped are the requirements that come and go.
	Required []string `json:"required,omitempty"`
	Dropped  []string `json:"dropped,omitempty"`
	// Upstreams and UpstreamPatch are what a push records beside the files.
	Upstreams     []skill.Upstream `json:"upstreams,omitempty"`
	UpstreamPatch string           `json:"upstream_patch,omitempty"`
	// Diff is a unified diff, with every secret masked.
	Diff string `json:"diff"`
}

// Between compares two sets of files, which from and to name.
func Between(name skill.Name, from, to string, old, next []skill.File) Review {
	review := Review{Name: name, From: from, To: to}
	review.compare(old, next)
	for _, change := range plugin.HooksOf(next).Since(plugin.HooksOf(old)) {
		review.ChangedHooks = append(review.ChangedHooks, scan.Redact(change))
	}
	return review
}

// Edits returns a review for each folder of a skill that is not as locked.
func Edits(ctx context.Context, project *query.View, name skill.Name) (reviews []Review, _ error) {
	entry, err := project.Entry(name)
	if err != nil {
		return nil, err
	}
	copies, err := project.Copies(ctx, name)
	if err != nil {
		return nil, err
	}
	asLocked := func(c query.Copy) bool {
		return c.State == query.CopyOK || c.State == query.CopyDisabled && len(c.Edits) == 0
	}
	for _, c := range slices.DeleteFunc(copies, asLocked) {
		locked, err := project.Tree(ctx, name)
		if err != nil {
			return nil, err
		}
		if c.SplitOff {
			locked = cmp.Or(c.Shipped(), locked)
		}
		reviews = append(reviews, Between(name, entry.Label(), c.Dir, locked.Files(), c.Files()))
	}
	return reviews, nil
}

// Update compares a locked skill with a version, range, tag or git ref of its
// source. A collection is followed by each member that is new or changes. The
// project must have been opened in its own folder.
func Update(ctx context.Context, project *query.View, name skill.Name, wanted string) ([]Review, error) {
	entry, err := project.Entry(name)
	if err != nil {
		return nil, err
	}
	if entry.Editable {
		return nil, fmt.Errorf("%s is editable, so it has no locked files to compare", name)
	}
	// What a folder holds now is pinned by no hash.
	unpinned := entry
	unpinned.Tree = ""
	if err := project.CheckSource(unpinned, project.Locked()); err != nil {
		return nil, report.About(name, err)
	}
	ref, err := refTo(entry, wanted)
	if err != nil {
		return nil, err
	}
	ref.Definition = project.Options(name).Definition
	review, next, err := against(ctx, project, entry, ref)
	if err != nil || !next.Collection {
		return []Review{review}, err
	}
	reviews := []Review{review}
	for _, member := range next.Requirements() {
		locked, _ := project.Entry(member.Name)
		switch {
		case locked.Digest == member.Digest, member.Source.Kind() != skill.Short:
			// Another namespace is contacted only with consent, and is listed above.
			continue
		case oci.Embedded(member):
			member.Source = next.Source
		default:
			member.Source = next.Source.Namespace().Join(string(member.Source))
		}
		if review, _, err = against(ctx, project, locked, member); err != nil {
			return nil, err
		}
		reviews = append(reviews, review)
	}
	return reviews, nil
}

// against takes the zero entry for a skill that is not installed.
func against(ctx context.Context, project *query.View, entry lockfile.Entry, ref skill.Ref) (Review, *query.Release, error) {
	releases, err := project.Inspect(ctx, ref, false)
	if err != nil {
		return Review{}, nil, err
	}
	next := releases[0]
	before, err := upstreamFiles(ctx, project, entry)
	if err != nil {
		return Review{}, nil, report.About(entry.Name, err)
	}
	var after []skill.File
	if next.Files != nil {
		after = next.Files.Files()
	}
	review := betweenEntries(cmp.Or(entry.Name, ref.Name), entry, next.Entry, before, after)
	if next.Refusal != nil {
		review.Refusal, review.NewSigner = next.Refusal.Error(), entry.Signer
	}
	return review, next, nil
}

// Latest asks for the newest release, the tip of the locked branch, or a folder as it is now.
const Latest = "latest"

func refTo(entry lockfile.Entry, wanted string) (skill.Ref, error) {
	ref := skill.Ref{Name: skill.Name(entry.UpstreamName()), Source: entry.Source, Plugin: entry.Plugin}
	if !entry.Source.IsOCI() {
		ref.Skill = entry.Path
	}
	if wanted == Latest && entry.Version.IsZero() {
		if entry.Source.IsOCI() {
			ref.Tag = entry.Ref
		} else {
			ref.GitRef = entry.Ref
		}
		return ref, nil
	}
	if wanted == Latest {
		wanted = "*"
	}
	wantedRange, notRange := skill.ParseRange(wanted)
	switch kind := entry.Source.Kind(); {
	case kind == skill.Path, kind == skill.Site, kind == skill.Download:
		return ref, fmt.Errorf("%s comes from %s, which has no versions: write %s", entry.Name, entry.Source, Latest)
	case notRange == nil:
		ref.Range = wantedRange
	case kind == skill.Git:
		ref.GitRef = wanted
	case skill.IsDigest(wanted):
		ref.Digest = wanted
	default:
		return skill.ParseRefFor(ref.Name, string(entry.Source)+":"+wanted)
	}
	return ref, nil
}

func without(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
}
