package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"charm.land/huh/v2"
	"golang.org/x/term"

	"skillpkg/install/query"
	"skillpkg/internal/discovery"
	"skillpkg/skill"
)

// mayPick reports whether the user could be asked to choose among a source's skills.
func (s *syncer) mayPick() bool {
	request := s.request
	canShow := s.canAsk() && s.console.redraws && !s.json && !s.yes
	if !canShow || len(request.Add) != 1 || request.All || request.Locked || request.Choose.Plugin != "" || request.Adapt.As != "" {
		return false
	}
	ref := request.Add[0]
	return holdsManySkills(ref.Source) && ref.Name == "" && !strings.Contains(ref.Skill, "*")
}

// pickAndInstall opens the picker where a reference leaves the choice open.
func (s *syncer) pickAndInstall(ctx context.Context, project *openProject) error {
	ref := s.request.Add[0]
	// A folder that is a skill, or a selector, mostly means one skill, and then needs no list.
	if ref.Skill != "" || ref.Source.Kind() == skill.Path {
		err := s.syncOrWatch(ctx, project)
		if several, ok := errors.AsType[*discovery.SeveralError](err); !ok || several.Name != "" {
			return err
		}
	}
	listing, err := s.listOf(ctx, project, ref)
	if err != nil {
		return err
	}
	if len(listing.Skills) > 1 {
		s.request.All = true
		s.request.Choose.Only, err = s.pick(ctx, listing.Skills, project.Manifest.Skills)
		if err != nil {
			return err
		}
	}
	return s.syncOrWatch(ctx, project)
}

// pick returns the skills that the user marks, or else the one under the cursor.
func (a *app) pick(ctx context.Context, skills []query.Listed, installed map[skill.Name]skill.Ref) ([]skill.Name, error) {
	// The frame, the cursor and the mark take these columns, and the title and the keys these lines.
	const margin, heading = 8, 4
	width, height := a.console.errWidth, 24
	if file, ok := a.Stderr.(*os.File); ok {
		if _, rows, err := term.GetSize(int(file.Fd())); err == nil && rows > heading {
			height = rows
		}
	}
	var chosen []skill.Name
	field := huh.NewMultiSelect[skill.Name]().
		Title(fmt.Sprintf("Which of these %d skills?", len(skills))).
		Description("space marks, ctrl+a marks all, / searches, enter installs, ctrl+c cancels").
		Options(pickerOptions(skills, installed, width-margin)...).
		Height(min(len(skills)+heading, height-1)).
		Value(&chosen)
	form := huh.NewForm(huh.NewGroup(field)).WithInput(a.Stdin).WithOutput(a.Stderr).
		WithWidth(width).WithShowHelp(false).WithTheme(huh.ThemeFunc(huh.ThemeBase))
	err := form.RunWithContext(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// The picker reads Ctrl-C as a key, so no signal has ended the context.
	if errors.Is(err, huh.ErrUserAborted) {
		return nil, errInterrupted
	}
	if hovered, ok := field.Hovered(); ok && len(chosen) == 0 {
		chosen = append(chosen, hovered)
	}
	if err == nil && len(chosen) == 0 {
		err = errors.New("no skill was chosen")
	}
	return chosen, err
}

// pickerOptions gives each skill one line. Its plugin is on that line, so that
// searching for the plugin finds the whole group.
func pickerOptions(skills []query.Listed, installed map[skill.Name]skill.Ref, width int) []huh.Option[skill.Name] {
	grouped := sortByPlugin(skills)
	labels, widest := make([]string, len(skills)), 0
	for i, s := range skills {
		labels[i] = oneLine(string(s.Name))
		if grouped && s.Plugin != "" {
			labels[i] = shorten(oneLine(s.Plugin), width/4) + ": " + labels[i]
		}
		widest = max(widest, columnsOf(labels[i]))
	}
	// One long name must not push every description off the screen.
	widest = min(widest, width/2)
	options := make([]huh.Option[skill.Name], len(skills))
	for i, s := range skills {
		description := oneLine(s.Description)
		if _, ok := installed[s.Name]; ok {
			description = "(installed) " + description
		}
		padding := strings.Repeat(" ", max(widest-columnsOf(labels[i]), 0))
		options[i] = huh.NewOption(shorten(labels[i]+padding+"  "+description, max(width, columnsOf(labels[i])+len("  ..."))), s.Name)
	}
	return options
}
