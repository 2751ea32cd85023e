package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

type truster struct {
	*app
	rule                     lockfile.Rule
	keyFile, certificateFile string
	replace, remove          bool
}

func (a *app) trustCommand() *cobra.Command {
	t := &truster{app: a}
	command := &cobra.Command{
		Use: "trust [NAMESPACE]", Short: "Say who may sign the skills of a namespace",
		Long: `Writes a trust rule into the manifest, or with no argument lists the rules. A
rule names a key, a keyless identity, or nobody. Rules for one namespace are
alternatives, which is how a key is rotated; the longest namespace wins. With
--trusted-root the rule holds for that Sigstore instance alone.

For a git source or a site, the rule names a root certificate. Each skill from
there must then carry a skill.oms.sig that leads to it.`,
		Example: `  skillpkg trust ghcr.io/acme/skills --key skillpkg.pub
  skillpkg trust ghcr.io/acme/skills \
      --issuer https://token.actions.githubusercontent.com \
      --repository https://github.com/acme/skills
  skillpkg trust github:acme/skills --certificate acme-root.pem`,
		Args: takes(0, 1),
		RunE: a.inProject(t.run),
	}
	flags := command.Flags()
	flags.StringVar(&t.keyFile, "key", "", "trust the public key in `FILE`, or NAME://KEY in a KMS")
	flags.StringVar(&t.rule.Issuer, "issuer", "", "trust a keyless signer from this OIDC issuer's `URL`")
	flags.StringVar(&t.rule.Subject, "subject", "", "the signer's e-mail address or workflow, as a `PATTERN`")
	flags.StringVar(&t.rule.Repository, "repository", "", "the repository that the workflow runs in, as a `PATTERN`")
	flags.StringVar(&t.rule.RepositoryID, "repository-id", "", "that repository's `NUMBER`")
	flags.BoolVar(&t.rule.TimestampOnly, "timestamp-only", false, "accept a timestamp in place of log entries")
	flags.BoolVar(&t.rule.Unsigned, "unsigned", false, "accept skills whoever signed them, or nobody")
	flags.StringVar(&t.certificateFile, "certificate", "", "trust the root certificate in `FILE`, for a git source or a site")
	flags.BoolVar(&t.rule.AcceptFindings, "accept-findings", false, "let the scan exceptions that this signer made at push hold here too")
	flags.BoolVar(&t.replace, "replace", false, "drop the namespace's other rules")
	flags.BoolVar(&t.remove, "remove", false, "drop the rule described, or all of the namespace's")
	command.MarkFlagsMutuallyExclusive("key", "issuer", "certificate", "unsigned")
	for _, other := range []string{"certificate", "unsigned", "remove"} {
		command.MarkFlagsMutuallyExclusive("accept-findings", other)
	}
	command.MarkFlagsMutuallyExclusive("replace", "remove")
	a.globalFlag(command)
	return command
}

func (t *truster) run(ctx context.Context, project *openProject, args []string) error {
	namesSigner := t.keyFile != "" || t.certificateFile != "" || t.rule.Issuer != "" || t.rule.Unsigned
	described := namesSigner || t.rule != lockfile.Rule{}
	switch {
	case len(args) == 0 && (described || t.remove || t.replace), len(args) == 1 && args[0] == "":
		return misuse("name the namespace that the rule is for, such as ghcr.io/acme/skills")
	case len(args) == 0:
		return t.list(project)
	case !t.remove && !namesSigner:
		return misuse("say whom to trust: --key FILE, --issuer with --subject or --repository, --certificate FILE, or --unsigned")
	case !t.remove && t.rule.Issuer != "" && t.rule.Subject+t.rule.Repository == "":
		return misuse("--issuer needs --subject or --repository, or anyone with an account there could sign")
	}
	namespace, err := t.namespace(project, args[0])
	if err != nil {
		return usageError{err}
	}
	if t.rule.Key, err = t.publicKey(ctx, t.keyFile); err != nil {
		return err
	}
	if err := t.readCertificate(); err != nil {
		return err
	}
	t.rule.Namespace = string(namespace)
	if t.rule.Issuer != "" {
		t.rule.TrustedRoot = t.options.TrustedRoot
	}
	if t.remove {
		err = project.Distrust(ctx, namespace, func(rule lockfile.Rule) bool { return !described || sameSigner(rule, t.rule) })
	} else {
		err = project.Trust(ctx, t.rule, t.replace)
	}
	err = project.reread(err)
	if err == nil && !t.remove && !t.rule.Unsigned {
		t.warnOfUnsignedWithin(project, namespace)
	}
	switch {
	case err != nil:
		return err
	case t.json:
		return t.list(project)
	case t.remove:
		t.console.summaryf("removed the rule for %s from %s", namespace, shownPath(project.ManifestPath()))
	default:
		t.console.summaryf("trusted  %s: %s", namespace, describeRule(t.rule))
	}
	return nil
}

// warnOfUnsignedWithin names the narrower rules that still ask for no signature,
// such as an earlier --allow-unsigned has written.
func (t *truster) warnOfUnsignedWithin(project *openProject, namespace skill.Namespace) {
	for _, rule := range project.Manifest.Trust {
		if rule.Unsigned && namespace.Contains(skill.Source(rule.Namespace)) {
			t.warn(report.Warning(report.Unverified, "", rule.Namespace+" has a rule of its own, and still needs no signature",
				report.Run("to drop that, run", "trust", rule.Namespace).With("--unsigned", "--remove")))
		}
	}
}

// namespace reads what the rule is for. An address such as https://example.com
// may be a registry or a site, and the kind of signer tells which.
func (t *truster) namespace(project *openProject, text string) (skill.Namespace, error) {
	registry, registryErr := project.Namespace(text)
	isRegistry := registryErr == nil && !holdsFiles(skill.Source(registry))
	source, isSource := sourcePrefix(text)
	if registryErr == nil && !isRegistry {
		source, isSource = registry, true
	}
	hasRule := slices.ContainsFunc(project.Manifest.Trust, func(rule lockfile.Rule) bool { return rule.Namespace == string(source) })
	signsArtifacts := t.keyFile != "" || t.rule.Issuer != ""
	switch {
	case t.certificateFile != "" && !isSource:
		return "", fmt.Errorf("--certificate is for a git source or a site, such as github:acme/skills or site:https://example.com, and %s is neither", text)
	case t.certificateFile != "", t.remove && hasRule && !signsArtifacts:
		return source, nil
	case isRegistry || !isSource:
		return registry, registryErr
	case signsArtifacts:
		return "", fmt.Errorf("%s is no registry: skills in git or on a site are trusted with --certificate FILE", text)
	}
	return source, nil
}

// sourcePrefix reads a git source or a site, or the start of one's address. A
// skill's own address stands for its repository, which is what a rule matches.
func sourcePrefix(text string) (skill.Namespace, bool) {
	if ref, err := skill.ParseRef(text); err == nil && holdsFiles(ref.Source) {
		return skill.Namespace(ref.Source), true
	}
	prefix, err := skill.ParseSourcePrefix(text)
	return prefix, err == nil && holdsFiles(skill.Source(prefix))
}

// holdsFiles reports whether a source's skills carry their signature among their files.
func holdsFiles(source skill.Source) bool {
	return slices.Contains([]skill.Kind{skill.Git, skill.Site, skill.Download}, source.Kind())
}

func describeRule(rule lockfile.Rule) string {
	if rule.AcceptFindings {
		return verify.Describe(rule) + ", with its scan exceptions"
	}
	return verify.Describe(rule)
}

// sameSigner compares what a person would type to name a rule again.
func sameSigner(listed, typed lockfile.Rule) bool {
	key, _, _ := verify.ParsePublicKey([]byte(listed.Key))
	certificate, _ := verify.ParseCertificates([]byte(listed.Certificate))
	sameKind := key == typed.Key && certificate == typed.Certificate && listed.Unsigned == typed.Unsigned && listed.Issuer == typed.Issuer
	sameSubject := typed.Subject == "" || listed.Subject == typed.Subject
	sameRepository := typed.Repository == "" || listed.Repository == typed.Repository
	return sameKind && sameSubject && sameRepository
}

func (t *truster) readCertificate() error {
	if t.certificateFile == "" {
		return nil
	}
	data, err := os.ReadFile(t.certificateFile)
	if err != nil {
		return err
	}
	t.rule.Certificate, err = verify.ParseCertificates(data)
	if err != nil {
		return fmt.Errorf("%s: %w", t.certificateFile, err)
	}
	return nil
}

type ruleJSON struct {
	// Scope is "project", "user" or "organisation".
	Scope string `json:"scope"`
	lockfile.Rule
}

func (t *truster) list(project *openProject) error {
	var rules []ruleJSON
	scope := "project"
	if project.IsGlobal() {
		scope = "user"
	}
	for _, rule := range project.Manifest.Trust {
		rules = append(rules, ruleJSON{scope, rule})
	}
	for _, rule := range project.Policy.User.Trust {
		rules = append(rules, ruleJSON{"user", rule})
	}
	for _, rule := range project.Policy.Organisation.Trust {
		rules = append(rules, ruleJSON{"organisation", rule})
	}
	if t.json {
		return printArray(t.console, rules)
	}
	for _, rule := range rules {
		t.console.printf("%s (%s)\n  %s", rule.Namespace, rule.Scope, describeRule(rule.Rule))
	}
	if len(rules) == 0 {
		t.console.note("There is no trust rule.")
	}
	return nil
}
