package cli

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

func (a *app) searchCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "search [TEXT...]", Short: "Find skills in the configured registries",
		Long: `Lists the skills whose name and description hold every word, in the default
registry and the named ones, which may be git repositories and sites. The list
is unverified advice: "info" checks a skill, and "install" refuses one that
does not pass.`,
		Example: "  skillpkg search pdf --registry ghcr.io/acme/skills",
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			namespaces, err := project.Namespaces()
			if err != nil {
				return err
			}
			a.console.progress("Searching", 0, 0)
			hits, err := inventory.Search(ctx, project.Registry(), listerOf(project), namespaces, strings.Join(args, " "))
			if err != nil && len(hits) == 0 {
				return err
			}
			rows := [][]string{{"NAME", "VERSION", "DESCRIPTION"}}
			for _, hit := range hits {
				if len(namespaces) > 1 {
					hit.Name = referenceOf(hit)
				}
				if hit.Plugin {
					hit.Description = "(" + strings.TrimSuffix("plugin: "+hit.Holds, ": ") + ") " + hit.Description
				}
				if hit.Deprecated {
					hit.Description = "(deprecated) " + hit.Description
				}
				rows = append(rows, []string{hit.Name, hit.Version.String(), hit.Description})
			}
			err = errors.Join(printRows(a, hits, rows, "Nothing matches in "+strings.Join(report.Strings(namespaces), ", ")), err)
			if len(hits) == 0 && len(namespaces) == 1 && hasNoRegistry(project) {
				a.hint(firstSteps...)
			}
			return err
		}),
	}
	a.registryFlag(command)
	return command
}

func listerOf(project *openProject) inventory.Lister {
	// A Project serves one call at a time.
	var mu sync.Mutex
	return func(ctx context.Context, source skill.Source) (hits []inventory.Hit, _ error) {
		mu.Lock()
		defer mu.Unlock()
		listing, err := project.List(ctx, skill.Ref{Source: source}, "")
		if err != nil {
			return nil, err
		}
		for _, s := range listing.Skills {
			// What is no version is shown as none.
			version, _ := skill.ParseVersion(s.Version)
			hits = append(hits, inventory.Hit{Name: string(s.Name), Source: source, Version: version, Description: s.Description})
		}
		for _, plugin := range moreThanSkills(listing.Plugins) {
			version, _ := skill.ParseVersion(plugin.Version)
			hits = append(hits, inventory.Hit{Name: plugin.Name, Source: source, Version: version, Description: plugin.Description, Plugin: true, Holds: plugin.Holds()})
		}
		return hits, nil
	}
}

// referenceOf returns what install takes for a hit, whichever registry is the default.
func referenceOf(hit inventory.Hit) string {
	if hit.Source.IsOCI() {
		return string(hit.Source)
	}
	if hit.Plugin {
		return skill.Ref{Source: hit.Source}.Target() + " --plugin " + hit.Name
	}
	return skill.Ref{Source: hit.Source, Skill: hit.Name}.Target()
}
