package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// A Notice is something that an audit found out about a locked skill.
type Notice struct {
	Name skill.Name `json:"name"`
	// Kind is "yanked", "deprecated", "status", "moved" or "finding".
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Fails is set if the notice should fail a build.
	Fails bool `json:"fails"`
}

func (status recall) notices(entry lockfile.Entry) (notices []Notice) {
	if reason, yanked := status.IsYanked(entry.Version); yanked {
		notices = append(notices, Notice{entry.Name, "yanked", withReason(entry.Label()+" is yanked", reason), true})
	}
	if reason, deprecated := status.IsDeprecated(entry.Version); deprecated {
		notices = append(notices, Notice{entry.Name, "deprecated", withReason(entry.Label()+" is deprecated", reason), false})
	}
	if status.doubt != "" {
		notices = append(notices, Notice{entry.Name, "status", "the registry's status document does not count: " + status.doubt, true})
	}
	return notices
}

// Audit asks the sources what has become of the locked versions, and scans them
// by today's rules. The notices are returned even if some look-ups failed.
func (p *Project) Audit(ctx context.Context) ([]Notice, error) {
	r, err := p.current(ctx)
	if err != nil {
		return nil, err
	}
	r.warnOfMirrors()
	results, checkErr := r.recheck(ctx, r.old.Sorted())
	notices, errs := parallel.Map(results, skillsInFlight, func(result checked) ([]Notice, error) {
		notices, err := r.audit(ctx, r.old.Skills[result.entry.Name])
		for _, finding := range result.report.Findings {
			blocks := finding.Verdict == scan.Block && !slices.Contains(r.exceptedRules(result.entry), finding.Rule)
			notices = append(notices, Notice{result.entry.Name, "finding", finding.String(), blocks})
		}
		return notices, about(result.entry.Name, err)
	})
	return slices.Concat(notices...), errors.Join(append(errs, checkErr)...)
}

func (r *run) audit(ctx context.Context, entry lockfile.Entry) ([]Notice, error) {
	if entry.Source.Kind() == skill.Remote && r.options.Offline {
		return nil, registry.ErrOffline
	}
	status, err := r.recallOf(ctx, entry.Source)
	if err != nil {
		return nil, err
	}
	notices := status.notices(entry)
	// A named tag is expected to move, and a digest was never reached by a tag.
	if entry.Version.IsZero() || entry.Ref != "" || r.roots[entry.Name].Digest != "" || signedDigest(r.old, entry) != entry.Digest {
		return notices, nil
	}
	now, err := r.pinOfVersion(ctx, entry)
	switch locked := entry.Digest + entry.Commit; {
	case err != nil || now == locked:
	case now == "":
		notices = append(notices, Notice{entry.Name, "moved", fmt.Sprintf("the tag of %s is gone", entry.Version), true})
	default:
		notices = append(notices, Notice{entry.Name, "moved", fmt.Sprintf("the tag of %s has moved from %.19s to %.19s", entry.Version, locked, now), true})
	}
	return notices, err
}

// pinOfVersion returns the digest or commit that an entry's version has now.
func (r *run) pinOfVersion(ctx context.Context, entry lockfile.Entry) (string, error) {
	offers, err := r.offersFor(ctx, ask{name: entry.Name, source: entry.Source, versions: true})
	at := slices.IndexFunc(offers, func(o offer) bool { return o.Version == entry.Version })
	switch {
	case at < 0:
		return "", err
	case !entry.Source.IsOCI():
		return offers[at].Commit, nil
	}
	manifest, err := r.manifestOf(ctx, offers[at])
	if err != nil {
		return "", err
	}
	return manifest.Digest, nil
}
