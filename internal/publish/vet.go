package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skillpkg/internal/parallel"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// vet validates and scans a skill, using no network.
func vet(input Input, options PushOptions) (*release, error) {
	tree, err := input.Tree()
	if err != nil {
		return nil, err
	}
	front, problems := skill.Validate(tree, input.Folder)
	faults, warnings := problems.Judge(options.Strictness)
	if len(faults) > 0 {
		return nil, &skill.InvalidError{Problems: faults}
	}
	r := &release{Input: input, sum: tree.Sum(), stated: front.StatedVersion()}
	r.Provenance = sync.OnceValue(input.Provenance)
	if r.Name, err = front.Name(); err != nil {
		return nil, err
	}
	if r.requires, err = front.Requires(); err != nil {
		return nil, err
	}
	r.Source, r.Files = options.Namespace.Source(r.Name), tree.Entries()
	if _, err := skill.ParseNamespace(string(r.Source)); err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		r.warnings = append(r.warnings, warning.String())
	}
	report := scan.Files(tree.Files())
	for _, finding := range report.Findings {
		r.warnings = append(r.warnings, finding.String())
	}
	return r, report.Gate(r.Name, options.AllowFindings[r.Name])
}

// distinct drops identical copies, and refuses two skills for one repository.
func distinct(releases []*release, collection skill.Name) ([]*release, error) {
	slices.SortStableFunc(releases, func(a, b *release) int { return strings.Compare(string(a.Source), string(b.Source)) })
	releases = slices.CompactFunc(releases, func(a, b *release) bool { return a.sum == b.sum })
	var errs []error
	for i, r := range releases {
		if i > 0 && releases[i-1].Source == r.Source {
			errs = append(errs, fmt.Errorf("%s and %s would both be published as %s, and their files differ", releases[i-1].Label, r.Label, r.Source))
		}
		if collection != "" && collection.Repository() == r.Name.Repository() {
			errs = append(errs, fmt.Errorf("the collection cannot have the name of the skill %s", r.Name))
		}
	}
	return releases, errors.Join(errs...)
}

// warnOf reports on the skills that are about to be published: those that are
// out already were reported then.
func (p *Publisher) warnOf(ctx context.Context, releases []*release, namespace skill.Namespace) {
	changed := slices.DeleteFunc(slices.Clone(releases), func(r *release) bool { return r.manifest != nil })
	var published parallel.Memo[skill.Source, map[skill.Version]string]
	parallel.Each(changed, skillsAtOnce, func(r *release) error {
		for _, ref := range r.requires {
			if ref.Source.Kind() == skill.Short {
				ref.Source = namespace.Join(string(ref.Source))
			}
			// Another namespace is contacted only by those who consent to it.
			if ref.Source.Namespace() != namespace || ref.Tag+ref.Digest != "" {
				continue
			}
			if slices.ContainsFunc(releases, func(other *release) bool { return other.Source == ref.Source && ref.Range.Allows(other.Result.Version) }) {
				continue
			}
			versions, err := published.Get(ctx, ref.Source, func() (map[skill.Version]string, error) { return versionsOf(ctx, p.Registry.Destination(ref.Source)) })
			if err != nil {
				r.warnings = append(r.warnings, fmt.Sprintf("it requires %s, which could not be looked up: %v", ref.Name, err))
			} else if !slices.ContainsFunc(newestFirst(versions), ref.Range.Allows) {
				r.warnings = append(r.warnings, fmt.Sprintf("it requires %s, which is not published yet", ref.Target()))
			}
		}
		return nil
	})
	for _, r := range changed {
		for _, warning := range r.warnings {
			p.Warn(string(r.Name) + ": " + warning)
		}
	}
}
