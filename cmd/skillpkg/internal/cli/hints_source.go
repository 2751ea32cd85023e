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

// chooseAny is for a source of several skills, none of which was named.
var chooseAny = []report.Fix{report.Pass("choose with", "--skill", "NAME"), report.Pass("or take every one with", "--all")}

const chooseOne = "choose with --skill, which takes a name or a path"

// sourceFixes are for the errors about what a source offers, for any command.
func sourceFixes(command *cobra.Command, err error) []report.Fix {
	if empty, ok := errors.AsType[*source.EmptyError](err); ok && empty.HasConfig {
		return []report.Fix{report.Run[string]("if config.json describes the skill,", "new").With("--from", "DIR").Then(" writes the missing file")}
	}
	several, isSeveral := errors.AsType[*discovery.SeveralError](err)
	missing, isMissing := errors.AsType[*discovery.NoSuchSkillError](err)
	switch {
	case !isSeveral && !isMissing:
		return nil
	case command.Flags().Lookup("skill") == nil:
		return advice("name the skill's path in its reference, after #skill=")
	case isSeveral && several.Name == "":
		return chooseAny
	case isMissing && missing.IsPlugin && command.Flags().Lookup("plugin") != nil:
		return advice("that is a plugin: name the source alone, with --plugin %s", shellWord(missing.Selector))
	case isMissing && len(nearSkills(missing)) > 0:
		return advice("%s Choose with --skill, which takes a name or a path", didYouMean(nearSkills(missing)))
	}
	return advice(chooseOne)
}

func didYouMean(near []string) string { return "did you mean " + strings.Join(near, " or ") + "?" }

func nearSkills(missing *discovery.NoSuchSkillError) []string {
	names := make([]string, len(missing.Choices))
	for i, choice := range missing.Choices {
		names[i] = string(choice.Name)
	}
	return nearest.To(missing.Selector[strings.LastIndex(missing.Selector, "/")+1:], names)
}

// withSourceFixes gives install's own advice, which can name the source.
func withSourceFixes(err error, ref skill.Ref, plugin string) error {
	if !holdsManySkills(ref.Source) {
		return err
	}
	failures := report.Split(err)
	for i, failure := range failures {
		if fixes := installSourceFixes(failure, ref, plugin); fixes != nil {
			failures[i] = report.Wrap(report.Source, failure, fixes...)
		}
	}
	return errors.Join(failures...)
}

func installSourceFixes(err error, ref skill.Ref, plugin string) []report.Fix {
	if missing, ok := errors.AsType[*discovery.NoSuchPluginError](err); ok {
		if near := nearest.To(missing.Name, missing.Known); len(near) > 0 {
			return []report.Fix{installFrom(didYouMean(near)+" Run", ref, near[0])}
		}
		return []report.Fix{installFrom("see what it has with", ref, "").With("--list")}
	}
	if is[*discovery.NothingOfferedError](err) {
		return []report.Fix{installFrom("see what --skill and --plugin can name with", ref, "").With("--list")}
	}
	list := installFrom("and", ref, plugin).With("--list").Then(" describes them")
	if missing, ok := errors.AsType[*discovery.NoSuchSkillError](err); ok {
		if missing.IsPlugin && plugin == "" {
			return []report.Fix{installFrom("that is a plugin: run", ref, missing.Selector)}
		}
		if near := nearSkills(missing); len(near) > 0 {
			return []report.Fix{installFrom(didYouMean(near)+" Run", ref, plugin).With("--skill", near[0])}
		}
		list.Why = chooseOne + ";"
		// Other tools write a branch after "@".
		if slices.Contains([]string{"main", "master", "develop", "dev"}, missing.Selector) {
			list.After += ". A branch is named with --ref"
		}
		return []report.Fix{list}
	}
	if several, ok := errors.AsType[*discovery.SeveralError](err); ok && several.Name == "" {
		return append(slices.Clone(chooseAny), list)
	}
	return nil
}

// installFrom installs from a reference's source, with no skill chosen.
func installFrom(why string, ref skill.Ref, plugin string) report.Fix {
	fix := report.Run(why, "install", skill.Ref{Source: ref.Source, Range: ref.Range, GitRef: ref.GitRef, GitPage: ref.GitPage, Digest: ref.Digest}.Target())
	if plugin != "" {
		return fix.With("--plugin", plugin)
	}
	return fix
}

// choicesIn lists the choices that an error offers, as further lines of its message.
func choicesIn(err error) string {
	var choices []discovery.Choice
	if several, ok := errors.AsType[*discovery.SeveralError](err); ok {
		choices = several.Choices
	} else if missing, ok := errors.AsType[*discovery.NoSuchSkillError](err); ok {
		choices = missing.Choices
	}
	widest := 0
	for _, choice := range choices {
		widest = max(widest, columnsOf(string(choice.Name)))
	}
	var lines []string
	for _, choice := range choices {
		lines = append(lines, fmt.Sprintf("%s%*s  %s", choice.Name, widest-columnsOf(string(choice.Name)), "", oneLine(choice.Path)))
	}
	return report.List("", lines)
}
