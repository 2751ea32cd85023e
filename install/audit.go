package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"skillpkg/internal/origin"
	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// A Notice is something that an audit found out about a locked skill.
type Notice struct {
	Name skill.Name `json:"name"`
	// Kind is one of the constants that start with Notice.
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Fails is set if the notice should fail a build.
	Fails bool `json:"fails"`
}

// The kinds of [Notice].
const (
	NoticeYanked     = "yanked"
	NoticeDeprecated = "deprecated"
	// NoticeStatus is a status document that does not count.
	NoticeStatus = "status"
	// NoticeMoved is a tag that has moved, or is gone.
	NoticeMoved   = "moved"
	NoticeFinding = "finding"
	// NoticeAdapted is a skill that is not installed as its publisher made it.
	NoticeAdapted = "adapted"
	// NoticeYoung is a release that min-age would not have let an install take.
	NoticeYoung = "too-young"
)

func recallNotices(recall origin.Recall, entry lockfile.Entry) (notices []Notice) {
	if reason, yanked := recall.Status.IsYanked(entry.Version); yanked {
		notices = append(notices, Notice{entry.Name, NoticeYanked, origin.WithReason(entry.Label()+" is yanked", reason), true})
	}
	if reason, deprecated := recall.Status.IsDeprecated(entry.Version); deprecated {
		notices = append(notices, Notice{entry.Name, NoticeDeprecated, origin.WithReason(entry.Label()+" is deprecated", reason), false})
	}
	if recall.Doubt != "" {
		notices = append(notices, Notice{entry.Name, NoticeStatus, "the registry's status document does not count: " + recall.Doubt, true})
	}
	return notices
}

// Audit asks the sources what has become of the locked versions, and scans them
// by today's rules. The notices are returned even if some look-ups failed.
func (p *Project) Audit(ctx context.Context) ([]Notice, error) {
	c, draft, err := p.current(ctx, p.begin)
	if err != nil {
		return nil, err
	}
	defer c.close()
	c.warnOfMirrors()
	entries, embedders := c.old.lock.Sorted(), origin.Embedders(c.old.lock)
	results, checkErr := c.recheck(ctx, entries)
	found := map[skill.Name]vetted{}
	for _, result := range results {
		found[result.entry.Name] = result.vetted
	}
	notices, errs := parallel.Map(entries, skillsInFlight, func(entry lockfile.Entry) ([]Notice, error) {
		// Neither a digest nor a member that lies in its collection was reached by a tag.
		byTag := draft.roots[entry.Name].Digest == "" && embedders[entry.Name] == ""
		notices, err := c.askAbout(ctx, entry, byTag)
		young, ageErr := c.ageNotices(ctx, entry)
		return slices.Concat(notices, young, contentNotices(entry, found[entry.Name])), about(entry.Name, cmp.Or(err, ageErr))
	})
	errs = append(errs, checkErr, checkSigners(c.old.lock, results), c.checkExclusive(c.settings.manifest, nil))
	return slices.Concat(notices...), errors.Join(errs...)
}

// ageNotices holds a locked entry to min-age, which a locked install does not.
func (c *call) ageNotices(ctx context.Context, entry lockfile.Entry) ([]Notice, error) {
	if c.age.policy.MinAge() == 0 || traitsOf(entry.Source).InPlace {
		return nil, nil
	}
	date, err := c.dateOf(ctx, entry)
	if err != nil || c.age.isOldEnough(date) {
		return nil, err
	}
	return []Notice{{entry.Name, NoticeYoung, c.age.explain(youngRelease{origin.OfferOf(entry), date}).Error(), true}}, nil
}

func contentNotices(entry lockfile.Entry, found vetted) (notices []Notice) {
	for _, finding := range found.report.Findings {
		blocks := finding.Verdict == scan.Block && !slices.Contains(found.passes, finding.Rule)
		notices = append(notices, Notice{entry.Name, NoticeFinding, finding.String(), blocks})
	}
	if entry.Patch != "" {
		notices = append(notices, Notice{entry.Name, NoticeAdapted, "it is patched by " + lockfile.PatchPath(entry.Name) + ", and was scanned as patched", false})
	}
	if entry.Editable {
		notices = append(notices, Notice{entry.Name, NoticeAdapted, "it is editable, so the lock pins none of its content", false})
	}
	return notices
}

// askAbout asks an entry's source whether it was recalled, or its tag has moved.
func (c *call) askAbout(ctx context.Context, entry lockfile.Entry, byTag bool) ([]Notice, error) {
	from, err := c.origins.For(ctx, entry.Source)
	if err != nil {
		return nil, err
	}
	tag, tagErr := from.Tagged(ctx, upstreamOf(entry))
	recall, err := c.freshRecall(ctx, entry.Source)
	if err != nil {
		return nil, err
	}
	notices := recallNotices(recall, entry)
	switch {
	case tagErr != nil || !byTag || tag.Now == tag.Locked:
	case tag.Now == "":
		notices = append(notices, Notice{entry.Name, NoticeMoved, fmt.Sprintf("the tag of %s is gone", tag.Name), true})
	default:
		notices = append(notices, Notice{entry.Name, NoticeMoved, fmt.Sprintf("the tag of %s has moved from %.19s to %.19s", tag.Name, tag.Locked, tag.Now), true})
	}
	return notices, tagErr
}

// freshRecall fails where the source could not be asked: the last status seen
// does not say that nothing has been yanked since.
func (c *call) freshRecall(ctx context.Context, source skill.Source) (origin.Recall, error) {
	recall, err := c.catalogue.recall(ctx, source)
	if err == nil && recall.Offline {
		err = registry.ErrOffline
	}
	return recall, err
}

// warnOfMirrors says that answers about what is new may be old.
func (c *call) warnOfMirrors() {
	var mirrors []string
	for _, entry := range c.old.lock.Skills {
		if mirror := c.project.registry.Mirrored(entry.Source); mirror != entry.Source {
			mirrors = append(mirrors, string(mirror.Namespace()))
		}
	}
	slices.Sort(mirrors)
	for _, mirror := range slices.Compact(mirrors) {
		c.project.options.Warn("the answers come from the mirror " + mirror + ", which knows only what was last copied to it")
	}
}

// Recalled returns what this machine last learnt of the locked versions being
// yanked or deprecated. It uses no network, so finding nothing proves nothing.
func (p *Project) Recalled(ctx context.Context) ([]Notice, error) {
	old, err := p.stored()
	if err != nil {
		return nil, err
	}
	c := p.beginOffline(Request{}, old)
	defer c.close()
	var notices []Notice
	for _, entry := range old.lock.Sorted() {
		notices = append(notices, recallNotices(c.origins.LastRecall(ctx, entry.Source), entry)...)
	}
	return notices, ctx.Err()
}

// A YankedError reports a locked version that must not be passed on.
type YankedError struct {
	Notice
}

func (e *YankedError) Error() string { return string(e.Name) + ": " + e.Message }

// RefuseYanked fails for each named skill whose locked version this machine knows to be yanked.
func (p *Project) RefuseYanked(ctx context.Context, names []skill.Name) error {
	notices, err := p.Recalled(ctx)
	errs := []error{err}
	for _, notice := range notices {
		if notice.Kind == NoticeYanked && slices.Contains(names, notice.Name) {
			errs = append(errs, &YankedError{notice})
		}
	}
	return errors.Join(errs...)
}
