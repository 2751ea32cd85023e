package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/lockfile"
	"skillpkg/verify"
)

type truster struct {
	*app
	rule            lockfile.Rule
	keyFile         string
	replace, remove bool
}

func (a *app) trustCommand() *cobra.Command {
	t := &truster{app: a}
	command := &cobra.Command{
		Use: "trust [NAMESPACE]", Short: "Say who may sign the skills of a namespace",
		Long: `Writes a trust rule into the manifest, or with no argument lists the rules. A
rule names a key, a keyless identity, or nobody. Rules for one namespace are
alternatives, which is how a key is rotated; the longest namespace wins. With
--trusted-root the rule holds for that Sigstore instance alone.`,
		Example: `  skillpkg trust ghcr.io/acme/skills --key skillpkg.pub
  skillpkg trust ghcr.io/acme/skills \
      --issuer https://token.actions.githubusercontent.com \
      --repository https://github.com/acme/skills`,
		Args: takes(0, 1),
		RunE: a.inProject(t.run),
	}
	flags := command.Flags()
	flags.StringVar(&t.keyFile, "key", "", "trust the public key in `FILE`")
	flags.StringVar(&t.rule.Issuer, "issuer", "", "trust a keyless signer from this OIDC issuer's `URL`")
	flags.StringVar(&t.rule.Subject, "subject", "", "the signer's e-mail address or workflow, as a `PATTERN`")
	flags.StringVar(&t.rule.Repository, "repository", "", "the repository that the workflow runs in, as a `PATTERN`")
	flags.StringVar(&t.rule.RepositoryID, "repository-id", "", "that repository's `NUMBER`")
	flags.BoolVar(&t.rule.TimestampOnly, "timestamp-only", false, "accept a timestamp in place of log entries")
	flags.BoolVar(&t.rule.Unsigned, "unsigned", false, "accept skills whoever signed them, or nobody")
	flags.BoolVar(&t.replace, "replace", false, "drop the namespace's other rules")
	flags.BoolVar(&t.remove, "remove", false, "drop the rule described, or all of the namespace's")
	command.MarkFlagsMutuallyExclusive("key", "issuer", "unsigned")
	command.MarkFlagsMutuallyExclusive("replace", "remove")
	a.globalFlag(command)
	return command
}

func (t *truster) run(ctx context.Context, project *install.Project, args []string) error {
	described := t.rule != lockfile.Rule{} || t.keyFile != ""
	switch {
	case len(args) == 0 && (described || t.remove || t.replace), len(args) == 1 && args[0] == "":
		return misuse("name the namespace that the rule is for, such as ghcr.io/acme/skills")
	case len(args) == 0:
		return t.list(project)
	case !t.remove && t.keyFile == "" && t.rule.Issuer == "" && !t.rule.Unsigned:
		return misuse("say whom to trust: --key FILE, --issuer with --subject or --repository, or --unsigned")
	case !t.remove && t.rule.Issuer != "" && t.rule.Subject+t.rule.Repository == "":
		return misuse("--issuer needs --subject or --repository, or anyone with an account there could sign")
	}
	namespace, err := project.Namespace(args[0])
	if err != nil {
		return usageError{err}
	}
	if err := t.readKey(); err != nil {
		return err
	}
	if t.rule.Namespace = string(namespace); t.rule.Issuer != "" {
		t.rule.TrustedRoot = t.options.TrustedRoot
	}
	if t.remove {
		err = project.Distrust(ctx, namespace, func(rule lockfile.Rule) bool { return !described || sameSigner(rule, t.rule) })
	} else {
		err = project.Trust(ctx, t.rule, t.replace)
	}
	switch {
	case err != nil:
		return err
	case t.json:
		return t.list(project)
	case t.remove:
		t.console.summaryf("removed the rule for %s from %s", namespace, shownPath(project.ManifestPath()))
	default:
		t.console.summaryf("trusted  %s: %s", namespace, verify.Describe(t.rule))
	}
	return nil
}

// sameSigner compares what a person would type to name a rule again.
func sameSigner(listed, typed lockfile.Rule) bool {
	key, _, _ := verify.ParsePublicKey([]byte(listed.Key))
	return key == typed.Key && listed.Unsigned == typed.Unsigned && listed.Issuer == typed.Issuer &&
		(typed.Subject == "" || listed.Subject == typed.Subject) && (typed.Repository == "" || listed.Repository == typed.Repository)
}

func (t *truster) readKey() error {
	if t.keyFile == "" {
		return nil
	}
	data, err := os.ReadFile(t.keyFile)
	if err != nil {
		return err
	}
	if t.rule.Key, _, err = verify.ParsePublicKey(data); err != nil {
		return fmt.Errorf("%s: %w", t.keyFile, err)
	}
	return nil
}

type ruleJSON struct {
	// Scope is "project" or "user".
	Scope string `json:"scope"`
	lockfile.Rule
}

func (t *truster) list(project *install.Project) error {
	var rules []ruleJSON
	scope := "project"
	if t.options.Global {
		scope = "user"
	}
	for _, rule := range project.Manifest().Trust {
		rules = append(rules, ruleJSON{scope, rule})
	}
	for _, rule := range project.UserRules() {
		rules = append(rules, ruleJSON{"user", rule})
	}
	if t.json {
		return printArray(t.console, rules)
	}
	for _, rule := range rules {
		t.console.printf("%s (%s)\n  %s", rule.Namespace, rule.Scope, verify.Describe(rule.Rule))
	}
	if len(rules) == 0 {
		t.console.note("There is no trust rule.")
	}
	return nil
}
