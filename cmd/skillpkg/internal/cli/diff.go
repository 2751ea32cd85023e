package cli

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/review"
	"skillpkg/install/query"
	"skillpkg/internal/parallel"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "diff NAME... [VERSION]", Short: "Show a patch and local edits, or what an update would change",
		Long: `With a name alone, shows its patch, and then how its folders differ from the
lock. With a version, a range, a git ref or "latest", shows what moving to that
would change: signer, powers, requirements, and then a unified diff.
Secrets are masked.` + groupHelp,
		Example: `  skillpkg diff pdf
  skillpkg diff pdf latest`,
		Args: takes(1, unlimited), ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			args, wanted := cutVersion(project, args)
			names, err := project.group(args)
			if err != nil {
				return err
			}
			reviews, err := a.reviews(ctx, project, names, wanted)
			if err != nil {
				return err
			}
			if a.json {
				return printArray(a.console, reviews)
			}
			for i, r := range reviews {
				if i > 0 {
					a.console.data("\n")
				}
				a.printReview(r)
			}
			switch {
			case len(names) > 1 && len(reviews) == 0:
				a.console.note("None of them has local edits.")
			case len(names) > 1:
			case len(reviews) == 0:
				a.console.note(string(names[0]) + " has no local edits.")
				if !project.Locked().Skills[names[0]].Editable {
					a.hint(report.Run("see what an update would change with", "diff", string(names[0]), "latest"))
				}
			case len(reviews) == 1 && reviews[0].Patch:
				a.console.note(string(names[0]) + " has no local edits beyond its patch.")
			case len(wanted) == 0:
				return a.offerToAdopt(ctx, project, names[0])
			}
			return nil
		}),
	}
	a.globalFlag(command)
	return command
}

// cutVersion takes the last of several arguments for a version, unless it stands for skills of the project.
func cutVersion(project *openProject, args []string) (group, version []string) {
	last := len(args) - 1
	_, noSkill := project.filter(args[last:])
	if last > 0 && (noSkill != nil || args[last] == "*" || args[last] == "latest") {
		return args[:last], args[last:]
	}
	return args, nil
}

func (a *app) reviews(ctx context.Context, project *openProject, names []skill.Name, wanted []string) (_ []review.Review, err error) {
	if len(wanted) > 0 {
		if project, err = a.openAtTop(project); err != nil {
			return nil, err
		}
		a.console.progress("Fetching", 0, 0)
	}
	reviews, errs := parallel.Map(names, runtime.GOMAXPROCS(0), func(name skill.Name) ([]review.Review, error) {
		switch {
		case len(wanted) > 0:
			return review.Update(ctx, project.View, name, wanted[0])
		case len(names) > 1 && project.Locked().Skills[name].Collection:
			// It has no folder of its own to be edited.
			return nil, nil
		}
		return localReviews(ctx, project, name)
	})
	return slices.Concat(reviews...), cmp.Or(errs...)
}

// offerToAdopt names the commands that would make a skill's edits last.
func (a *app) offerToAdopt(ctx context.Context, project *openProject, name skill.Name) error {
	copies, err := project.Copies(ctx, name)
	at := slices.IndexFunc(copies, func(c query.Copy) bool { return len(c.Edits) > 0 })
	if err != nil || at < 0 {
		return err
	}
	a.hint(project.WaysToKeep(ctx, copies[at])...)
	return nil
}

// localReviews returns a skill's patch, and apart from it each folder's further edits.
func localReviews(ctx context.Context, project *openProject, name skill.Name) ([]review.Review, error) {
	edits, err := review.Edits(ctx, project.View, name)
	if err != nil {
		return nil, err
	}
	lock, err := project.Lock()
	if err != nil || lock.Skills[name].Patch == "" {
		return edits, err
	}
	base, err := project.Unpatched(ctx, name)
	if err != nil {
		return nil, err
	}
	patched, err := project.Tree(ctx, name)
	if err != nil {
		return nil, err
	}
	patch := review.Between(name, lock.Skills[name].Label(), lockfile.PatchPath(name), base.Files(), patched.Files())
	patch.Patch = true
	for i := range edits {
		edits[i].From += ", patched"
	}
	return append([]review.Review{patch}, edits...), nil
}

func (a *app) printReview(r review.Review) {
	a.console.printf("%s %s -> %s", r.Name, r.From, shownPath(r.To))
	a.printChangedHooks(r.ChangedHooks)
	a.printSignerChange(r.OldSigner, r.NewSigner)
	a.console.field("not trusted", r.Refusal)
	a.printCapabilities("new ", r.Gained)
	a.printCapabilities("no ", r.Lost)
	a.console.field("now requires", strings.Join(r.Required, ", "))
	a.console.field("no longer", strings.Join(r.Dropped, ", "))
	a.printFindings(r.Findings)
	if r.Diff != "" {
		a.printDiff("\n" + r.Diff)
	} else if !r.Collection {
		a.console.note("No file differs.")
	}
}

// printDiff colours a diff as git does.
func (a *app) printDiff(diff string) {
	if !a.console.outColours {
		a.console.data(diff)
		return
	}
	const green = "32"
	var out strings.Builder
	inHeader := false
	for line := range strings.Lines(escape(diff)) {
		// Within a hunk every line starts with a sign or a space, so neither can be forged.
		startsHunk := strings.HasPrefix(line, "@@")
		inHeader = strings.HasPrefix(line, "diff ") || inHeader && !startsHunk
		colour := map[byte]string{'@': cyan, '+': green, '-': red}[line[0]]
		if inHeader {
			colour = bold
		}
		if text := strings.TrimRight(line, "\r\n"); colour != "" {
			line = "\x1b[" + colour + "m" + text + "\x1b[0m" + line[len(text):]
		}
		out.WriteString(line)
	}
	a.console.write(a.console.stdout, out.String())
}
