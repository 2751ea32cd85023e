package trust

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

// Rules are the trust rules that match one source, with their roots read. They
// hold all that a signature's verdict depends on.
type Rules struct {
	Project, User, Organisation []lockfile.Rule
	RequireSignatures           bool
	// Root is the trusted root of the private Sigstore in use, if any.
	Root string
}

// RulesFor returns the rules that match a source.
func (v *Verifier) RulesFor(source skill.Source) (Rules, error) {
	rules := Rules{RequireSignatures: v.Policy.For(source).RequiresSignatures()}
	var err error
	if rules.Project, err = v.matching(v.Policy.Project, source, rules.RequireSignatures); err != nil {
		return rules, err
	}
	if rules.User, err = v.matching(v.Policy.User, source, rules.RequireSignatures); err != nil {
		return rules, err
	}
	if rules.Organisation, err = v.matching(v.Policy.Organisation, source, rules.RequireSignatures); err != nil {
		return rules, err
	}
	if path := v.Sigstore.TrustedRoot; path != "" {
		rules.Root, err = v.root(path)
	}
	return rules, err
}

func (v *Verifier) matching(layer Layer, source skill.Source, requireSignatures bool) ([]lockfile.Rule, error) {
	rules, _ := verify.Policy{Project: layer.Trust, RequireSignatures: requireSignatures}.Governing(source)
	for i, rule := range rules {
		var err error
		if rules[i], err = withRoot(rule, layer.Dir, v.root); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func (v *Verifier) root(path string) (string, error) {
	return v.roots.Get(context.Background(), path, func() (string, error) { return readRoot(path) })
}

// WithRoot returns a rule with the text of its trusted root in place of a path from dir.
func WithRoot(rule lockfile.Rule, dir string) (lockfile.Rule, error) {
	return withRoot(rule, dir, readRoot)
}

func withRoot(rule lockfile.Rule, dir string, read func(path string) (string, error)) (lockfile.Rule, error) {
	isText := strings.HasPrefix(strings.TrimSpace(rule.TrustedRoot), "{")
	if rule.TrustedRoot == "" || isText {
		return rule, nil
	}
	text, err := read(confine.From(dir, rule.TrustedRoot))
	if err != nil {
		return rule, fmt.Errorf("the trusted root of the rule for %s: %w", rule.Namespace, err)
	}
	rule.TrustedRoot = text
	return rule, nil
}

// readRoot takes a file from anywhere, since a root often belongs to the whole
// machine. It is only ever parsed as a root, and never shown.
func readRoot(path string) (string, error) {
	data, err := confine.ReadExisting(path, lockfile.MaxBytes)
	return string(data), err
}

// Any reports whether any rule matches the source.
func (r Rules) Any() bool { return len(r.Project)+len(r.User)+len(r.Organisation) > 0 }

// own returns the project's and the user's rules, and whether they have a say.
// They have none where only the organisation has a rule, which spares each
// project a copy that would outlive the organisation's next key.
func (r Rules) own() (verify.Policy, bool) {
	policy := verify.Policy{Project: r.Project, User: r.User, RequireSignatures: r.RequireSignatures}
	return policy, len(r.Project)+len(r.User) > 0 || len(r.Organisation) == 0
}

// organisations returns the organisation's rules, and whether there are any.
func (r Rules) organisations() (verify.Policy, bool) {
	return verify.Policy{Project: r.Organisation, RequireSignatures: r.RequireSignatures}, len(r.Organisation) > 0
}

// policies returns each set of rules that a signature must pass.
func (r Rules) policies() (policies []verify.Policy) {
	if own, apply := r.own(); apply {
		policies = append(policies, own)
	}
	if organisations, apply := r.organisations(); apply {
		policies = append(policies, organisations)
	}
	return policies
}

func (r Rules) needSignatures(source skill.Source) bool {
	return slices.ContainsFunc(r.policies(), func(policy verify.Policy) bool { return policy.NeedsSignatures(source) })
}
