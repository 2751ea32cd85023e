package authoring

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/source"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// A Scanned is the scan's verdict on one skill.
type Scanned struct {
	Path    string       `json:"path"`
	Name    skill.Name   `json:"name"`
	Verdict scan.Verdict `json:"verdict"`
	scan.Report
}

// Scan reads every file of each skill at the paths, those that packing leaves
// out too. A folder with no SKILL.md is scanned as if it were one skill.
func Scan(paths []string) ([]Scanned, error) {
	return each(paths, Skill.scan, func(path string, err error) (Scanned, error) {
		if !errors.Is(err, skill.ErrNoSkill) || !confine.IsDir(path) {
			return Scanned{}, err
		}
		return Skill{Found: source.Whole(path), Label: path}.scan()
	})
}

func (s Skill) scan() (Scanned, error) {
	files, unread, err := s.Everything()
	if err == nil && len(files)+len(unread) == 0 {
		err = errors.New("there is no file to scan")
	}
	if err != nil {
		return Scanned{}, fmt.Errorf("%s: %w", s.Label, err)
	}
	report := scan.Files(files)
	report.Findings = append([]scan.Finding{}, report.Findings...)
	for _, path := range slices.Sorted(maps.Keys(unread)) {
		report.Findings = append(report.Findings, scan.Unread(path, unread[path]))
	}
	name, _ := s.Name()
	return Scanned{s.Label, name, report.Verdict(), report}, nil
}

// OnDisk returns the report with names that lead to files on the disk. Those of
// a skill in a zip become members of that zip.
func (s Scanned) OnDisk() scan.Result {
	archive := s.Path
	info, err := os.Stat(archive)
	for err != nil && archive != filepath.Dir(archive) {
		archive = filepath.Dir(archive)
		info, err = os.Stat(archive)
	}
	if err != nil || info.IsDir() {
		return scan.Result{Dir: s.Path, Report: s.Report}
	}
	folder := filepath.ToSlash(strings.TrimPrefix(s.Path, archive))
	member := func(file string) string { return filepath.Base(archive) + "!" + folder + "/" + file }
	report := s.Report
	report.Findings = slices.Clone(report.Findings)
	for i, finding := range report.Findings {
		report.Findings[i].File = member(finding.File)
		if finding.Source.File != "" {
			report.Findings[i].Source.File = member(finding.Source.File)
		}
	}
	return scan.Result{Dir: filepath.Dir(archive), Report: report}
}
