package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/internal/discovery"
	"skillpkg/internal/nearest"
	"skillpkg/internal/report"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// sourceHint words the errors about what a source offers, for any command.
func sourceHint(command *cobra.Command, err error) string {
	if empty, ok := errors.AsType[*source.EmptyError](err); ok && empty.HasConfig {
		return "if config.json describes the skill, " + suggest("new", "--from DIR") + " writes the missing file"
	}
	several, isSeveral := errors.AsType[*discovery.SeveralError](err)
	missing, isMissing := errors.AsType[*discovery.NoSuchSkillError](err)
	switch {
	case !isSeveral && !isMissing:
		return ""
	case command.Flags().Lookup("skill") == nil:
		return "name the skill's path in its reference, after #skill="
	case isSeveral && several.Name == "":
		return "choose with --skill NAME, or take every one with --all"
	case isMissing && len(nearSkills(missing)) > 0:
		return fmt.Sprintf("did you mean %s? Choose with --skill, which takes a name or a path", strings.Join(nearSkills(missing), " or "))
	}
	return "choose with --skill, which takes a name or a path"
}

func nearSkills(missing *discovery.NoSuchSkillError) []string {
	names := make([]string, len(missing.Choices))
	for i, choice := range missing.Choices {
		names[i] = string(choice.Name)
	}
	return nearest.To(missing.Selector[strings.LastIndex(missing.Selector, "/")+1:], names)
}

// withSourceHints gives install's own advice, which can name the source.
func withSourceHints(here scope, err error, ref skill.Ref, pick picker) error {
	if !holdsManySkills(ref.Source) {
		return err
	}
	var worded []error
	for _, failure := range report.Split(err) {
		if hint := installSourceHint(here, failure, ref, pick.plugin); hint != "" {
			failure = hintedError{failure, hint}
		}
		worded = append(worded, failure)
	}
	return errors.Join(worded...)
}

func installSourceHint(here scope, err error, ref skill.Ref, plugin string) string {
	whole, within := sourceWords(ref, ""), sourceWords(ref, plugin)
	if missing, ok := errors.AsType[*discovery.NoSuchPluginError](err); ok {
		if near := nearest.To(missing.Name, missing.Known); len(near) > 0 {
			return fmt.Sprintf("did you mean %s? Run %s", strings.Join(near, " or "), here.suggest("install", sourceWords(ref, near[0])))
		}
		return "see what it has with " + here.suggest("install", whole, "--list")
	}
	if is[*discovery.NothingOfferedError](err) {
		return "see what --skill and --plugin can name with " + here.suggest("install", whole, "--list")
	}
	if missing, ok := errors.AsType[*discovery.NoSuchSkillError](err); ok {
		if near := nearSkills(missing); len(near) > 0 {
			return fmt.Sprintf("did you mean %s? Run %s", strings.Join(near, " or "), here.suggest("install", within, "--skill", shellWord(near[0])))
		}
		hint := "choose with --skill, which takes a name or a path; " + here.suggest("install", within, "--list") + " describes them"
		// Other tools write a branch after "@".
		if slices.Contains([]string{"main", "master", "develop", "dev"}, missing.Selector) {
			hint += ". A branch is named with --ref"
		}
		return hint
	}
	if several, ok := errors.AsType[*discovery.SeveralError](err); ok && several.Name == "" {
		return "choose with --skill NAME, or take every one with --all; " + here.suggest("install", within, "--list") + " describes them"
	}
	return ""
}

// maxChoicesShown keeps an error on one screen.
const maxChoicesShown = 20

// messageFor adds to an error the choices that it offers.
func messageFor(err error) string {
	var choices []discovery.Choice
	if several, ok := errors.AsType[*discovery.SeveralError](err); ok {
		choices = several.Choices
	} else if missing, ok := errors.AsType[*discovery.NoSuchSkillError](err); ok {
		choices = missing.Choices
	}
	shown := choices[:min(len(choices), maxChoicesShown)]
	widest := 0
	for _, choice := range shown {
		widest = max(widest, columnsOf(string(choice.Name)))
	}
	lines := []string{err.Error()}
	for _, choice := range shown {
		lines = append(lines, fmt.Sprintf("  %s%*s  %s", choice.Name, widest-columnsOf(string(choice.Name)), "", oneLine(choice.Path)))
	}
	if len(choices) > len(shown) {
		lines = append(lines, fmt.Sprintf("  and %d more", len(choices)-len(shown)))
	}
	return strings.Join(lines, "\n")
}

// secretHint says where the secret of an address belongs.
func secretHint(refusal *skill.SecretError) string {
	switch {
	case refusal.Git:
		return "leave it out, and save it in git's credential helper, which does for a repository what login does for a site"
	case refusal.Site == "":
		return "leave it out, and save it with " + suggest("login", "HOST")
	}
	return "leave it out, and save the token with " + suggest("login", shellWord(refusal.Site)) + "; a signed address can only be downloaded first"
}
