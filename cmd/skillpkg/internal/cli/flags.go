package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"skillpkg/install"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// The flags that several commands share are declared here, so that each means
// the same everywhere.

func (a *app) globalFlag(command *cobra.Command) {
	command.Flags().BoolVarP(&a.options.Global, "global", "g", false, "work on your own manifest, not the project's")
}

func (a *app) registryFlag(command *cobra.Command) {
	command.Flags().StringVar(&a.options.Registry, "registry", "", "the default registry: a `NAMESPACE` or its name")
}

func dryRunFlag(command *cobra.Command, dryRun *bool) {
	command.Flags().BoolVar(dryRun, "dry-run", false, "check and report, but change nothing")
}

func targetFlags(command *cobra.Command, request *install.Request) {
	flags := command.Flags()
	flags.StringSliceVarP(&request.Agents, "agent", "a", nil, "serve these agents, as `A,B`")
	flags.StringArrayVar(&request.Dirs, "dir", nil, "also use `DIR` as a skills directory")
	flags.StringVar(&request.Workspace, "workspace", "", "the `ID` of an AstrBot conversation or a QwenPaw agent")
	flags.StringSliceVar(&request.Channels, "channel", nil, "limit QwenPaw skills to these channels, as `A,B`")
	_ = command.MarkFlagDirname("dir")
}

func consentFlags(command *cobra.Command, request *install.Request) {
	flags := command.Flags()
	flags.BoolVar(&request.AcceptSigner, "accept-signer", false, "trust a keyless signer where no rule applies")
	flags.BoolVar(&request.AllowUnsigned, "allow-unsigned", false, "accept an unsigned skill where no rule applies")
	acceptSourceFlag(command, &request.AcceptSources)
	allowFindingFlag(command, &request.AllowFindings)
	flags.Var(namesFlag(&request.AllowHooks), "allow-hooks", "let the skill with this `NAME`, which is also a plugin, start its hooks and servers")
	flags.StringArrayVar(&request.AllowFolders, "allow-folder", nil, "let the manifest copy skills from `DIR`, outside the project")
}

// namesFlag takes skills' names, with commas between them.
func namesFlag(all *[]skill.Name) parsedFlag {
	return func(text string) error {
		names, err := parseNames(strings.Split(text, ","))
		*all = append(*all, names...)
		return err
	}
}

// checkNoneEmpty refuses what an unset variable leaves, since --key "" must not
// mean "unsigned". Free text and a persona's list may be empty.
func checkNoneEmpty(command *cobra.Command) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		empty := flag.Value.Type() == "string" && flag.Value.String() == "" || isList && (len(list.GetSlice()) == 0 || slices.Contains(list.GetSlice(), ""))
		if empty && !slices.Contains([]string{"description", "reason", "only"}, flag.Name) {
			err = fmt.Errorf("--%s has an empty value: is a variable unset?", flag.Name)
		}
	})
	return err
}

// A parsedFlag is read as it is typed, so that a bad value is a misuse.
type parsedFlag func(text string) error

func (f parsedFlag) Set(text string) error { return f(text) }
func (parsedFlag) String() string          { return "" }
func (parsedFlag) Type() string            { return "value" }

// parsedInto keeps the last value that is given.
func parsedInto[T any](value *T, parse func(string) (T, error)) parsedFlag {
	return func(text string) (err error) {
		*value, err = parse(text)
		return err
	}
}

func acceptSourceFlag(command *cobra.Command, namespaces *[]skill.Namespace) {
	command.Flags().Var(parsedFlag(func(text string) error {
		namespace, err := skill.ParseSourcePrefix(text)
		*namespaces = append(*namespaces, namespace)
		return err
	}), "accept-source", "let dependencies come from the namespace `NS`")
}

func allowFindingFlag(command *cobra.Command, allowed *map[skill.Name][]string) {
	command.Flags().Var(parsedFlag(func(text string) error {
		typed, rule, _ := strings.Cut(text, ":")
		if !scan.IsRule(rule) {
			return fmt.Errorf("write NAME:RULE, with the rule that the finding gives in brackets; %q is none", rule)
		}
		name, err := skill.ParseName(typed)
		if *allowed == nil {
			*allowed = map[skill.Name][]string{}
		}
		(*allowed)[name] = append((*allowed)[name], rule)
		return err
	}), "allow-finding", "let one skill pass one scan rule, as `NAME:RULE`")
}

// A strictness is the pair of flags that choose a [skill.Strictness].
type strictness struct{ strict, lenient bool }

func (s *strictness) declareStrict(command *cobra.Command) {
	command.Flags().BoolVar(&s.strict, "strict", false, "refuse all that the reference library refuses")
}

func (s *strictness) declare(command *cobra.Command) {
	s.declareStrict(command)
	command.Flags().BoolVar(&s.lenient, "lenient", false, "refuse only what no agent can load")
	command.MarkFlagsMutuallyExclusive("strict", "lenient")
}

func (s strictness) or(fallback skill.Strictness) skill.Strictness {
	switch {
	case s.strict:
		return skill.Strict
	case s.lenient:
		return skill.Lenient
	}
	return fallback
}

func parseNames(args []string) ([]skill.Name, error) {
	names := make([]skill.Name, len(args))
	for i, arg := range args {
		var err error
		if names[i], err = skill.ParseName(arg); err != nil {
			return nil, usageError{err}
		}
	}
	return names, nil
}

// artifactRef reads the reference of something that is published. The manifest
// may supply its source, but never the versions that are signed or recalled.
func artifactRef(project *openProject, text string) (skill.Ref, error) {
	ref, err := skill.ParseRef(text)
	if err != nil {
		return ref, usageError{err}
	}
	expanded, err := project.Expand(ref)
	if ref.Source = expanded.Source; err == nil && !ref.Source.IsOCI() {
		err = misuse("%s is in no registry", ref.Source)
	}
	return ref, err
}

// takes checks the number of arguments; a negative most sets no limit.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing: write skillpkg %s", command.Use)
		case most >= 0 && len(args) > most:
			return fmt.Errorf("%q is one argument too many: write skillpkg %s", args[most], command.Use)
		}
		return nil
	}
}

const unlimited = -1
