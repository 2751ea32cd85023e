package cli

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"skillpkg/cmd/skillpkg/internal/script"
	"skillpkg/internal/discovery"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// readReference returns a file, or else the instructions, of a skill that need not be installed.
func (s *syncer) readReference(ctx context.Context, project *openProject, pick picker, args []string) (shown, error) {
	full, err := s.spelledOut(ctx, project, pick.fromMarket(project, args[:1]))
	if err != nil {
		return shown{}, err
	}
	if s.request.Add, err = pick.refsIn(project, full); err != nil {
		return shown{}, err
	}
	if len(s.request.Add) > 1 || pick.all {
		return shown{}, misuse("show prints one skill at a time")
	}
	if !pick.takesWhole() {
		s.request.Choose.Plugin = pick.plugin
	}
	reading, err := withConsent(ctx, s, project.Read)
	s.console.endProgress()
	if is[*discovery.SeveralError](err) {
		return shown{}, report.Wrap(report.Source, err, report.Pass("choose one with", "--skill", "NAME"))
	}
	if err != nil {
		return shown{}, withSourceFixes(err, s.request.Add[0], pick.plugin)
	}
	s.warn(reading.Warnings...)
	data, err := fileOf(reading.Files, args[1:])
	return shown{showJSON{Name: string(reading.Entry.Name), Source: reading.Entry.Source}, data}, err
}

// fileOf returns the named file, or else the instructions. A plugin has none, and gives the list of its files.
func fileOf(tree *skill.Tree, names []string) ([]byte, error) {
	var paths []string
	for _, file := range tree.Files() {
		paths = append(paths, file.Path)
	}
	if len(names) == 0 {
		if tree.IsPlugin() {
			return []byte(strings.Join(paths, "\n") + "\n"), nil
		}
		front, _, err := tree.FrontMatter()
		if front == nil {
			return nil, err
		}
		return front.Body(), nil
	}
	file, found := tree.File(path.Clean(filepath.ToSlash(names[0])))
	if !found {
		return nil, &script.MissingError{Name: names[0], Files: func() []string { return paths }}
	}
	return file.Data, nil
}
