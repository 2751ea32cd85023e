package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/internal/cache"
	"skillpkg/internal/resolve"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// A recall is the status that counts for a repository.
type recall struct {
	registry.Status
	// doubt says why what the registry serves does not count, if so.
	doubt string
}

// A seenStatus is a status that once counted, with what it takes to judge it
// again under another project's rules.
type seenStatus struct {
	Status     registry.Status `json:"status"`
	Digest     string          `json:"digest"`
	Signatures [][]byte        `json:"signatures"`
}

// recallOf returns the newest status that the source's trusted signer wrote:
// the one served, or the one remembered if the registry has gone back.
func (r *run) recallOf(ctx context.Context, source skill.Source) (recall, error) {
	if !source.IsOCI() {
		return recall{}, nil
	}
	return r.recalls.Get(ctx, source, func() (recall, error) {
		served, signer, doubt, err := r.servedStatus(ctx, source)
		if err != nil && !errors.Is(err, registry.ErrOffline) {
			return recall{}, err
		}
		result := recall{served.Status, doubt}
		key := r.statusKey(source)
		remembered, found := cache.Load[map[string]seenStatus](r.cache, cache.Projects, key)
		for _, who := range slices.Sorted(maps.Keys(remembered)) {
			seen := remembered[who]
			if seen.Status.Serial <= result.Serial {
				continue
			}
			if _, untrusted := r.checkSignatures(ctx, source, seen.Digest, seen.Signatures); untrusted == nil {
				result.Status = seen.Status
			}
		}
		if err == nil && doubt == "" && result.Serial > served.Status.Serial {
			result.doubt = fmt.Sprintf("it is missing or older than serial %d, which was seen before and still counts", result.Serial)
		}
		if served.Status.Serial <= remembered[signer].Status.Serial {
			return result, nil
		}
		if !found {
			remembered = map[string]seenStatus{}
		}
		remembered[signer] = served
		return result, cache.Store(r.cache, cache.Projects, key, remembered)
	})
}

// statusKey tells apart the layouts that two projects call by one path.
func (r *run) statusKey(source skill.Source) string {
	if source.Kind() == skill.Layout {
		return "status " + pathFrom(r.dir, source.Location())
	}
	return "status " + string(source)
}

// servedStatus returns the registry's status if it counts, and otherwise why not.
func (r *run) servedStatus(ctx context.Context, source skill.Source) (served seenStatus, signer, doubt string, err error) {
	tags, err := r.tagsOf(ctx, source)
	if errors.Is(err, registry.ErrNotFound) || err == nil && !slices.Contains(tags, registry.StatusTag) {
		return served, "", "", nil
	}
	if err != nil {
		return served, "", "", err
	}
	status, manifest, err := r.registry.Repository(source).Status(ctx)
	switch {
	case errors.Is(err, registry.ErrBadStatus):
		return served, "", registry.ErrBadStatus.Error(), nil
	case err != nil || manifest == nil:
		return served, "", "", err
	case !status.Describes(source):
		return served, "", fmt.Sprintf("it was written for %q", status.Repository), nil
	}
	verdict, err := r.verifyDigest(ctx, source, manifest.Digest, nil)
	if refusal, refused := errors.AsType[*verify.RefusedError](err); refused {
		return served, "", refusal.Error(), nil
	}
	return seenStatus{status, manifest.Digest, usedSignatures(verdict)}, verdict.Signer.String(), "", err
}

// withoutYanked returns a copy of offers, which all have one source, without
// the yanked ones.
func (r *run) withoutYanked(ctx context.Context, offers []offer) ([]offer, error) {
	if len(offers) == 0 {
		return nil, nil
	}
	status, err := r.recallOf(ctx, offers[0].Source)
	r.recalled.Store(offers[0].Source, offers[0].Name)
	return slices.DeleteFunc(slices.Clone(offers), func(o offer) bool {
		_, yanked := status.IsYanked(o.Version)
		return yanked
	}), err
}

// withYanks adds to a failed resolution the versions that it could not use.
func (r *run) withYanks(ctx context.Context, err error) error {
	var lines []string
	r.recalled.Range(func(source, name any) bool {
		if !concerns(err, source.(skill.Source)) {
			return true
		}
		status, _ := r.recallOf(ctx, source.(skill.Source))
		for version, reason := range status.Yanked {
			lines = append(lines, withReason(fmt.Sprintf("%s %s is yanked", name, version), reason))
		}
		return true
	})
	if len(lines) == 0 {
		return err
	}
	slices.Sort(lines)
	return fmt.Errorf("%w\n  %s", err, strings.Join(lines, "\n  "))
}

// concerns is false for a source that has no part in a conflict.
func concerns(err error, source skill.Source) bool {
	conflict, ok := errors.AsType[*resolve.ConflictError](err)
	return !ok || slices.ContainsFunc(conflict.Steps, func(step resolve.Step) bool { return step.Requires.Source == source })
}

func withReason(fact, reason string) string {
	if reason == "" {
		return fact
	}
	return fmt.Sprintf("%s: %.200q", fact, reason)
}
