package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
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
	return holdsManySkills(ref.Source) && ref.Name == "" && !ref.Plugin && !strings.Contains(ref.Skill, "*")
}

// pickAndInstall opens the picker where a reference leaves the choice open.
func (s *syncer) pickAndInstall(ctx context.Context, project *openProject) error {
	ref := s.request.Add[0]
	// A folder that is a skill, or a selector, mostly means one skill, and then needs no list.
	if ref.Skill != "" || ref.Source.Kind() == skill.Path {
		err := s.syncOrWatch(ctx, project)
		several, isSeveral := errors.AsType[*discovery.SeveralError](err)
		if isOpen := isSeveral && several.Name == "" || is[*discovery.NothingOfferedError](err); !isOpen {
			return err
		}
	}
	listing, err := s.listOf(ctx, project, ref)
	if err != nil {
		return err
	}
	plugins := moreThanSkills(listing.Plugins)
	if len(listing.Skills) <= 1 && len(plugins) == 0 {
		return s.syncOrWatch(ctx, project)
	}
	chosen, err := s.pick(ctx, listing.Skills, plugins, project.Manifest.Skills)
	if err != nil {
		return err
	}
	s.request.Add = nil
	for _, name := range chosen {
		if plugin, isPlugin := strings.CutPrefix(string(name), pluginMark); isPlugin {
			whole := ref
			whole.Plugin, whole.Skill = true, plugin
			s.request.Add = append(s.request.Add, whole)
		} else {
			s.request.Choose.Only = append(s.request.Choose.Only, name)
		}
	}
	if len(s.request.Choose.Only) > 0 {
		s.request.Add, s.request.All = append(s.request.Add, ref), true
	}
	return s.syncOrWatch(ctx, project)
}

// pluginMark goes before a plugin's name among the picker's choices. No skill's name has a slash.
const pluginMark = "plugin/"

// pick returns the skills that the user marks, or else the one under the cursor.
func (a *app) pick(ctx context.Context, skills []query.Listed, plugins []query.ListedPlugin, installed map[skill.Name]skill.Ref) ([]skill.Name, error) {
	// The frame, the cursor and the mark take these columns, and the title and the keys these lines.
	const margin, heading = 8, 4
	width, height := a.console.errWidth, 24
	if file, ok := a.Stderr.(*os.File); ok {
		if _, rows, err := term.GetSize(int(file.Fd())); err == nil && rows > heading {
			height = rows
		}
	}
	title := fmt.Sprintf("Which of these %d skills?", len(skills))
	// A plugin of this source comes before its skills, and one from elsewhere after them.
	var options, elsewhere []huh.Option[skill.Name]
	for _, plugin := range plugins {
		title = fmt.Sprintf("Which of these %s and %s?", count(len(skills), "skill"), count(len(plugins), "plugin"))
		label := fmt.Sprintf("%s (plugin: %s)  %s", plugin.Name, cmp.Or(plugin.Holds(), "elsewhere"), plugin.Description)
		option := huh.NewOption(shorten(oneLine(label), width-margin), skill.Name(pluginMark+plugin.Name))
		if plugin.Source == "" {
			options = append(options, option)
		} else {
			elsewhere = append(elsewhere, option)
		}
	}
	options = slices.Concat(options, pickerOptions(skills, installed, width-margin), elsewhere)
	var chosen []skill.Name
	field := huh.NewMultiSelect[skill.Name]().
		Title(title).
		Description("space marks, ctrl+a marks all, / searches, enter installs, ctrl+c cancels").
		Options(options...).
		Height(min(len(options)+heading, height-1)).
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
