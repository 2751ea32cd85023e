package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/cmd/skillpkg/internal/review"
	"skillpkg/cmd/skillpkg/internal/script"
	"skillpkg/internal/report"
	"skillpkg/registry"
	"skillpkg/skill"
)

func (a *app) showCommand() *cobra.Command {
	s := &syncer{app: a}
	var pick picker
	var raw bool
	command := &cobra.Command{
		Use: "show REF [FILE]", Short: "Print a skill's instructions, or one of its files",
		Long: `Prints the instructions of a skill, without their front matter, or a file of it.
It follows no path or link out of the skill, and prints no kept file.

A skill that is not installed is fetched, verified and scanned as install would,
and only the cache is written. Of a plugin, it then lists the files.`,
		Example: `  skillpkg show pdf
  skillpkg show pdf references/forms.md
  skillpkg show anthropics/skills@pdf`,
		Args: takes(1, 2), ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			found, err := s.read(ctx, project, pick, args)
			data := found.data
			switch {
			case err != nil:
				return err
			case raw:
				return a.console.raw(data)
			case !review.IsText(data):
				return report.Failure(report.Other, args[len(args)-1]+" is not UTF-8 text", report.Pass("", "--raw").Then(" for its bytes"))
			case a.json:
				found.Text = string(data)
				return printObject(a, found.showJSON)
			default:
				a.console.data(string(data))
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&raw, "raw", false, "print the bytes, with control characters as they are")
	a.globalFlag(command)
	a.registryFlag(command)
	pick.declare(command)
	consentFlags(command, &s.request)
	// One skill is read, and nothing of it is started.
	_ = command.Flags().MarkHidden("all")
	_ = command.Flags().MarkHidden("allow-hooks")
	return command
}

// shown is what was read, and where.
type shown struct {
	showJSON
	data []byte
}

// read prefers the installed skill of a name to the default registry's.
func (s *syncer) read(ctx context.Context, project *openProject, pick picker, args []string) (shown, error) {
	chooses := s.wasGiven("--skill", "--ref", "--plugin", "--all", "--registry")
	if chooses || strings.ContainsAny(args[0], `/\:@`) || args[0] == "." || skill.IsArchive(args[0]) {
		return s.readReference(ctx, project, pick, args)
	}
	place, err := s.find(ctx, project, args[0])
	if report.Is(err, report.NotInstalled) {
		found, readErr := s.readReference(ctx, project, pick, args)
		isNowhere := is[*registry.NotFoundError](readErr) || errors.Is(readErr, skill.ErrNoSkill) || is[usageError](readErr)
		if !isNowhere {
			return found, readErr
		}
	}
	if err != nil {
		return shown{}, err
	}
	data, err := readShown(place, args[1:])
	return shown{showJSON{Name: args[0], Dir: place.Dir}, data}, err
}

// readShown returns the named file of a skill, or else its instructions.
func readShown(place inventory.Place, files []string) ([]byte, error) {
	if len(files) == 0 {
		return script.Instructions(place.Dir)
	}
	path, err := script.Locate(place.Dir, files[0])
	if err != nil {
		return nil, err
	}
	if err := place.CheckNotKept(path); err != nil {
		return nil, err
	}
	return script.Read(place.Dir, files[0])
}

type showJSON struct {
	Name string `json:"name"`
	// Dir is empty, and Source set, for a skill that is not installed.
	Dir    string       `json:"dir"`
	Source skill.Source `json:"source,omitempty"`
	Text   string       `json:"text"`
}

func (a *app) find(ctx context.Context, project *openProject, name string) (inventory.Place, error) {
	names, err := parseNames([]string{name})
	if err != nil {
		return inventory.Place{}, err
	}
	installed, err := a.inventory(project)
	if err != nil {
		return inventory.Place{}, err
	}
	place, err := installed.Find(ctx, names[0])
	if place.IsUsers {
		a.noteOwnSkill(name)
	}
	return place, err
}
