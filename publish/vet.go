package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skillpkg/internal/licence"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

var withLinkedFix = report.Pass("to publish the skills that these links lead to, as requirements,", "--with-linked")

// A vetted is what is known of a skill that has passed validation and the scan.
type vetted struct {
	Input
	name skill.Name
	sum  skill.Sum
	// bareSum is that of the files without their repository's licence, as releases before this one published them.
	bareSum  skill.Sum
	files    []skill.Entry
	requires []skill.Ref
	// allowed are the scan rules that it may pass, and exceptions those of them
	// that found something.
	allowed, exceptions []string
	// warnings are reported only if it is new: otherwise they were when it went out.
	warnings []report.Note
}

// vet validates and scans a skill, using no network.
func (p *Publisher) vet(input Input, options PushOptions) *release {
	r := &release{label: input.Label}
	r.result.Name = skill.Name(cmp.Or(input.Folder, input.Label))
	bare, err := input.Tree()
	if err != nil {
		r.fail(err)
		return r
	}
	tree, err := licence.Carried(bare, input.licences)
	if err != nil {
		r.fail(err)
		return r
	}
	front, problems := skill.Validate(tree, input.Folder)
	faults, advice := problems.Judge(options.Strictness)
	if _, name, err := tree.FrontMatter(); err == nil {
		r.result.Name = name
	}
	r.result.Source = options.Namespace.Source(r.result.Name)
	policy := options.Policy
	scanned := scan.Files(tree.Files()).WithBlocking(policy.BlockingRules())
	// No flag lifts a rule that the organisation or the user has made block.
	allowed := without(slices.Concat(input.passes, options.AllowFindings[r.result.Name]), slices.Concat(policy.Organisation.BlockingRules, policy.User.BlockingRules))
	blocked := policy.Gate(r.result.Name, scanned, allowed)
	if len(faults) > 0 {
		r.fail(&skill.InvalidError{Problems: faults})
		if blocked != nil {
			r.failure = errors.Join(r.failure, fmt.Errorf("%s: %w", r.label, blocked))
		}
		return r
	}
	s := &vetted{Input: input.carrying(), name: r.result.Name, sum: tree.Sum(), bareSum: bare.Sum(), files: tree.Entries()}
	s.Provenance = sync.OnceValue(input.provenance)
	s.requires, err = front.Requires()
	_, badName := front.Name()
	_, badSource := skill.ParseNamespace(string(r.result.Source))
	badLicence := policy.AllowLicence(func() (licence.Licence, error) { return licence.Of(tree, nil) })
	r.fail(cmp.Or(tree.CheckPortable(), badName, err, badSource, badLicence, blocked))
	if r.failure != nil {
		return r
	}
	s.allowed = allowed
	s.note(advice, input.unrequiredSiblings(tree), scanned)
	r.skill, r.label = s, string(s.name)
	r.mayVouchFor = func(manifest *registry.Manifest) error {
		return cmp.Or(s.checkExceptions(manifest), s.checkProvenance(manifest, r.result))
	}
	r.pack = func(_ context.Context, version skill.Version) (*registry.Artifact, error) {
		return s.pack(p.Registry, version, options.Compat)
	}
	r.slot.holds = func(ctx context.Context, manifest *registry.Manifest, version skill.Version) (bool, error) {
		return s.isIn(ctx, r.slot.repository, manifest, version)
	}
	r.slot.versioning, err = s.versioning(front.StatedVersion(), options)
	r.fail(err)
	return r
}

func (s *vetted) note(advice skill.Problems, siblings []skill.Name, scanned scan.Report) {
	for _, name := range siblings {
		message := fmt.Sprintf("it refers to the skill %s beside it, and does not require it", name)
		s.warnings = append(s.warnings, report.Warning(report.Sibling, s.name, message, withLinkedFix))
	}
	for _, problem := range advice {
		if !slices.Contains(siblings, problem.Sibling) {
			s.warnings = append(s.warnings, report.Warning(report.Format, s.name, problem.String()))
		}
	}
	for _, finding := range scanned.Findings {
		s.warnings = append(s.warnings, report.Note{Kind: report.Finding, Skill: s.name, Subject: finding.Rule, Message: finding.String()})
		if slices.Contains(s.allowed, finding.Rule) && !slices.Contains(s.exceptions, finding.Rule) {
			s.exceptions = append(s.exceptions, finding.Rule)
		}
	}
}

// versioning gathers the versions that the options, the skill and its source offer.
func (s *vetted) versioning(statedText string, options PushOptions) (versioning, error) {
	v := versioning{stated: s.Version, bump: options.Bump}
	if options.Collection == "" {
		v.given = options.Version
	}
	if statedText != "" && v.given.IsZero() {
		stated, err := skill.ParseVersion(statedText)
		switch {
		case err == nil:
			v.stated = stated
		case v.bump == "":
			return v, fmt.Errorf("%w that can be used: in its front matter, %w", errNoVersion, err)
		default:
			s.warnings = append(s.warnings, report.Warning(report.Version, s.name, fmt.Sprintf("the version in its front matter is passed over: %v", err)))
		}
	}
	if s.locked != nil {
		v.stated = releaseOf(*s.locked, v.stated)
	}
	// A member that states no version takes its collection's.
	if v.stated.IsZero() && v.bump == "" {
		v.stated = options.Version
	}
	return v, nil
}

func (s *vetted) pack(client *registry.Client, version skill.Version, compat bool) (*registry.Artifact, error) {
	tree, err := s.Tree()
	if err != nil {
		return nil, err
	}
	if tree.Sum() != s.sum {
		return nil, errors.New("its files changed after they were checked")
	}
	artifact, err := client.Pack(tree, registry.PackOptions{Version: version, Provenance: s.Provenance(), Compat: compat})
	if err != nil {
		return nil, err
	}
	excepted, err := artifact.WithExceptions(s.exceptions)
	if err != nil {
		artifact.Close()
	}
	return excepted, err
}

// isIn compares the files themselves, and all else that installing relies on:
// a manifest that passes may be signed, and anyone can write an annotation.
func (s *vetted) isIn(ctx context.Context, repository *registry.Repository, manifest *registry.Manifest, version skill.Version) (bool, error) {
	if manifest.IsCollection() {
		return false, nil
	}
	content, err := repository.Pull(ctx, manifest, s.name)
	if errors.Is(err, registry.ErrNotSkill) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	requires, stated, badRequires := manifest.Requires()
	sameRequires := !stated || badRequires == nil && slices.EqualFunc(requires, s.requires, sameRef)
	sameFiles := content.Tree.Sum() == s.sum || content.Tree.Sum() == s.bareSum && s.locked == nil
	return sameFiles && sameRequires && s.hasUpstreamOf(manifest) && version.IsStatedBy(content.StatedVersions...), nil
}

// hasUpstreamOf keeps a locked skill from passing for a release that hides where it is from.
// Another commit with the same files is no reason for a new version.
func (s *vetted) hasUpstreamOf(manifest *registry.Manifest) bool {
	sameSource := func(a, b skill.Upstream) bool { return a.Source.Same(b.Source) && a.Name == b.Name }
	return s.locked == nil || slices.EqualFunc(s.Provenance().From, manifest.Provenance().From, sameSource)
}

func sameRef(a, b skill.Ref) bool { return a.String() == b.String() }

func (s *vetted) checkExceptions(manifest *registry.Manifest) error {
	if others := without(manifest.Exceptions(), s.allowed); len(others) > 0 {
		message := fmt.Sprintf("it is published with exceptions to the scan (%s), for which a signature would vouch", strings.Join(others, ", "))
		return report.Failure(report.Finding, message, report.AllowFindings("if you make the same exceptions,", s.name, others))
	}
	return nil
}

// checkProvenance keeps a signature off an account of the upstream that somebody else may have written.
func (s *vetted) checkProvenance(manifest *registry.Manifest, result Result) error {
	ours, theirs := s.Provenance(), manifest.Provenance()
	if len(theirs.From) == 0 || slices.Equal(ours.From, theirs.From) && ours.Patch == theirs.Patch {
		return nil
	}
	message := fmt.Sprintf("%s is published with another record of its upstream (%s), for which a signature would vouch", result.Version, theirs.From[0])
	return report.Failure(report.Moved, message,
		report.Advice(fmt.Sprintf("if that record is true, sign %s:%s with `skillpkg sign`; if not, delete that version from the registry", result.Source, result.Version.Tag())))
}

func without(rules, others []string) []string {
	return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return slices.Contains(others, rule) })
}

// distinct drops identical copies, and fails two skills for one repository.
func distinct(releases []*release, sets []Set) []*release {
	slices.SortStableFunc(releases, func(a, b *release) int { return cmp.Compare(a.result.Source, b.result.Source) })
	releases = slices.CompactFunc(releases, func(a, b *release) bool { return a.skill != nil && b.skill != nil && a.skill.sum == b.skill.sum })
	var previous *release
	for _, r := range releases {
		if r.skill == nil {
			continue
		}
		if previous != nil && previous.result.Source == r.result.Source {
			clash := fmt.Errorf("%s and %s would both be published as %s, and their files differ", previous.skill.Label, r.skill.Label, r.result.Source)
			previous.fail(clash)
			r.fail(clash)
		}
		if slices.ContainsFunc(sets, func(set Set) bool { return set.Name.Repository() == r.skill.name.Repository() }) {
			r.fail(errors.New("the collection cannot have the name of this skill"))
		}
		previous = r
	}
	return releases
}

// errUnmet reports a requirement that would keep a new version from being installed.
var errUnmet = report.Failure(report.Requirement, "nobody could install it",
	report.Advice("correct skillpkg.requires in its SKILL.md, or publish a version that meets it, first or in the same push"))

// review gives each result what its publisher should know, and fails those whose
// requirements are known to stay unmet.
func (p *Publisher) review(ctx context.Context, releases []*release, namespace skill.Namespace) {
	var lists parallel.Memo[skill.Source, registry.Tags]
	parallel.Each(releases, skillsAtOnce, func(r *release) error {
		if r.slot.manifest != nil {
			r.warnOfUnchanged()
			r.warnOfYank(ctx)
			return nil
		}
		r.result.Warnings = append(r.result.Warnings, r.skill.warnings...)
		for _, ref := range r.skill.requires {
			if ref.IsShort() {
				ref = ref.In(namespace)
			}
			// Another namespace is contacted only by those who consent to it.
			if ref.Source.Namespace() != namespace || ref.Tag+ref.Digest != "" {
				continue
			}
			along := slices.IndexFunc(releases, func(other *release) bool { return other.result.Source == ref.Source })
			if along >= 0 && ref.Range.Allows(releases[along].slot.version) {
				continue
			}
			tags, err := lists.Get(ctx, ref.Source, func() (registry.Tags, error) { return tagsOf(ctx, p.Registry.Direct(ref.Source)) })
			published := tags.NewestFirst()
			switch {
			case err != nil:
				r.warn(report.Requirement, fmt.Sprintf("it requires %s, which could not be looked up: %v", ref.Name, err))
			case slices.ContainsFunc(published, ref.Range.Allows):
			case along >= 0:
				r.fail(fmt.Errorf("%w: it requires %s, and this push has version %s", errUnmet, ref.Target(), releases[along].slot.version))
			case len(published) == 0 && len(r.slot.follows) > 0:
				// The solver passes over a range that nothing meets, but stops at a skill that is missing.
				r.fail(fmt.Errorf("%w, or update to it: it requires %s, which is not published", errUnmet, ref.Target()))
			default:
				r.warn(report.Requirement, fmt.Sprintf("it requires %s, which is not published yet", ref.Target()))
			}
		}
		return nil
	})
}

// warnOfUnchanged says what the push was asked for, and cannot give to files
// that are published already.
func (r *release) warnOfUnchanged() {
	s := r.slot
	if s.version.IsPrerelease() && s.bump != "" && s.given.IsZero() && s.stated != s.version {
		r.warn(report.Prerelease, fmt.Sprintf("its files are the pre-release %s, which is more than a %s step from the last release", s.version, s.bump),
			report.Advice("to release it, raise a larger part with --bump, or give --version"))
	}
	if unrecorded := without(r.skill.exceptions, s.manifest.Exceptions()); len(unrecorded) > 0 {
		r.warn(report.Version, fmt.Sprintf("%s was published without the exceptions for %s, and only a new version can carry them", s.version, strings.Join(unrecorded, ", ")))
	}
}

// warnOfYank keeps "unchanged" from reading as "on offer". A status that cannot
// be fetched costs only this warning.
func (r *release) warnOfYank(ctx context.Context) {
	if yanked, _ := r.isYanked(ctx); yanked {
		r.warn(report.Yank, fmt.Sprintf("its files are those of %s, which is yanked", r.slot.version),
			report.Advice("mend the skill and push again; if the yank was a mistake, repeat it with --undo"))
	}
}
