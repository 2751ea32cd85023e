package cli

import (
	"github.com/spf13/cobra"

	"skillpkg/internal/agent"
	"skillpkg/internal/authoring"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

func (a *app) toPromptCommand() *cobra.Command {
	var view agent.View
	var level strictness
	command := &cobra.Command{
		Use: "to-prompt [PATH...]", Short: "Print the <available_skills> block for a system prompt",
		Long: `Prints the block as the specification's reference library does. With no path it
lists the skills that are active for the project's agent, or for --agent.`,
		Example: `  skillpkg to-prompt skills/pdf skills/ocr
  skillpkg to-prompt --agent astrbot --only pdf,ocr`,
		RunE: func(_ *cobra.Command, args []string) (err error) {
			var listings []skill.Listing
			switch {
			case len(args) == 0:
				listings, err = a.activeListings(view)
			case a.asksForView():
				err = misuse("name either paths, or an agent's view")
			default:
				listings, err = listingsAt(args, level.or(skill.Lenient))
			}
			if err != nil {
				return err
			}
			if a.json {
				return printArray(a.console, listings)
			}
			a.console.data(skill.Prompt(listings))
			return nil
		},
	}
	a.globalFlag(command)
	viewFlags(command, &view)
	level.declareStrict(command)
	return command
}

func listingsAt(paths []string, strictness skill.Strictness) (listings []skill.Listing, _ error) {
	skills, err := authoring.Describe(paths, strictness)
	for _, described := range skills {
		listings = append(listings, described.Listing())
	}
	return listings, err
}

func (a *app) activeListings(view agent.View) (listings []skill.Listing, _ error) {
	project, err := a.open()
	if err != nil {
		return nil, err
	}
	inventory, err := a.inventory(project)
	if err != nil {
		return nil, err
	}
	seen, err := a.visible(inventory, view)
	var warnings []report.Note
	for _, s := range seen {
		if s.State == agent.Active {
			listings = append(listings, skill.Listing{Name: s.Name, Description: s.Description, Location: s.File})
		}
		if s.State == agent.Unknown {
			warnings = append(warnings, report.Warning(report.Agent, "", "left out, since it is unknown whether the agent offers it: "+s.Reason))
		}
	}
	a.warn(report.Distinct(warnings)...)
	return listings, err
}
