package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"skillpkg/internal/cache"
	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// policyFor returns the rules that match a source, with their roots read.
func (r *run) policyFor(source skill.Source) (policy verify.Policy, err error) {
	policy = verify.Policy{
		RequireSignatures: r.draft.RequireSignatures || r.user.RequireSignatures,
		AcceptSigner:      r.request.AcceptSigner, AllowUnsigned: r.request.AllowUnsigned,
	}
	if policy.Project, err = r.withRoots(verify.Matching(r.draft.Trust, source), r.dir); err != nil || r.isGlobal() {
		return policy, err
	}
	policy.User, err = r.withRoots(verify.Matching(r.user.Trust, source), r.env.configDir)
	return policy, err
}

func (r *run) withRoots(rules []lockfile.Rule, dir string) ([]lockfile.Rule, error) {
	rules = slices.Clone(rules)
	for i, rule := range rules {
		if rule.TrustedRoot == "" || isInlineRoot(rule.TrustedRoot) {
			continue
		}
		var err error
		if rules[i].TrustedRoot, err = r.readRoot(pathFrom(dir, rule.TrustedRoot)); err != nil {
			return nil, fmt.Errorf("the trusted root of the rule for %s: %w", rule.Namespace, err)
		}
	}
	return rules, nil
}

func isInlineRoot(root string) bool { return strings.HasPrefix(strings.TrimSpace(root), "{") }

func (r *run) readRoot(path string) (string, error) {
	return r.trustedRoots.Get(context.Background(), path, func() (string, error) {
		data, err := os.ReadFile(path)
		return string(data), err
	})
}

func (r *run) checkSignatures(ctx context.Context, source skill.Source, digest string, signatures [][]byte) (verify.Verdict, error) {
	policy, err := r.policyFor(source)
	if err != nil {
		return verify.Verdict{}, err
	}
	return r.sigstore.Check(ctx, source, digest, signatures, policy)
}

// verifyDigest tries the hinted signatures, and looks for others only if those
// do not pass. It keeps the ones that do, for offline checks.
func (r *run) verifyDigest(ctx context.Context, source skill.Source, digest string, hints []string) (verify.Verdict, error) {
	policy, err := r.policyFor(source)
	if err != nil {
		return verify.Verdict{}, err
	}
	if !policy.NeedsSignatures(source) {
		return r.sigstore.Check(ctx, source, digest, nil, policy)
	}
	// Consent must see every signature, or a lock could choose what is trusted.
	if len(policy.Project)+len(policy.User) > 0 || r.options.Offline {
		if hinted := r.hintedSignatures(ctx, source, digest, hints, policy); len(hinted) > 0 {
			if verdict, err := r.sigstore.Check(ctx, source, digest, hinted, policy); err == nil || r.options.Offline && source.Kind() == skill.Remote {
				return verdict, err
			}
		}
	}
	signatures, lookupErr := r.signaturesOf(ctx, source, digest)
	verdict, err := r.sigstore.Check(ctx, source, digest, signatures, policy)
	// What was not seen might have been the trusted signature: that is no
	// refusal, and no ground for recording the artifact as unsigned.
	if lookupErr != nil && (err != nil || verdict.Signature == nil) {
		return verify.Verdict{}, lookupErr
	}
	for _, signature := range usedSignatures(verdict) {
		err = errors.Join(err, r.cache.PutBlob(cache.Digest(signature), signature))
	}
	return verdict, err
}

// hintedSignatures fetches what a lock names. What passed on this machine
// before may also be needed: a lock has no hint for the user's own rules.
func (r *run) hintedSignatures(ctx context.Context, source skill.Source, digest string, hints []string, policy verify.Policy) [][]byte {
	if len(policy.User) > 0 || r.options.Offline {
		remembered, _ := cache.Load[[]string](r.cache, cache.Artifacts, digest)
		hints = slices.Compact(slices.Concat(hints, remembered))
	}
	repository := r.registry.Repository(source)
	fetched, _ := parallel.Map(hints, layersAtOnce, func(hint string) ([]byte, error) { return repository.Bundle(ctx, hint) })
	return slices.DeleteFunc(fetched, func(signature []byte) bool { return signature == nil })
}

func (r *run) signaturesOf(ctx context.Context, source skill.Source, digest string) ([][]byte, error) {
	stored, err := r.registry.Repository(source).Signatures(ctx, digest)
	return registry.Encoded(stored, verify.Cosign2), err
}

func usedSignatures(verdict verify.Verdict) [][]byte {
	if verdict.Signature == nil {
		return verdict.Also
	}
	return append([][]byte{verdict.Signature}, verdict.Also...)
}

func digestsOf(signatures [][]byte) []string {
	var digests []string
	for _, signature := range signatures {
		digests = append(digests, cache.Digest(signature))
	}
	return digests
}

// recordSigner puts into an entry what the project's own rules accepted. The
// user's further rules must not make the lock differ between machines.
func (r *run) recordSigner(entry *lockfile.Entry, verdict verify.Verdict) {
	entry.Signer, entry.Signatures = lockfile.Signer{}, nil
	projectOnly := verify.Policy{Project: r.draft.Trust, RequireSignatures: r.draft.RequireSignatures}
	if verdict.Signature != nil && (len(verdict.NewRules) > 0 || projectOnly.NeedsSignatures(entry.Source)) {
		entry.Signer, entry.Signatures = verdict.Signer, []string{cache.Digest(verdict.Signature)}
	}
}
