package model

import (
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"skillpkg/skill"
)

// handwritten returns a line that only one step writes.
func handwritten(number string) string { return "Handwritten line " + number + "." }

var handwrittenLine = regexp.MustCompile(`Handwritten line \d+\.`)

// linesIn returns the handwritten lines in files, and in the archives among them.
func linesIn(files snapshot) map[string]bool {
	found := map[string]bool{}
	for name, f := range files {
		text := f.text
		if strings.HasSuffix(name, ".tar.gz") {
			text = string(must(io.ReadAll(must(gzip.NewReader(strings.NewReader(text))))))
		}
		for _, line := range handwrittenLine.FindAllString(text, -1) {
			found[line] = true
		}
	}
	return found
}

// lost returns the lines that only the first files have, unless the person has deleted them.
func (w *world) lost(before, after snapshot) []string {
	left := linesIn(after)
	had := slices.Sorted(maps.Keys(linesIn(before)))
	return slices.DeleteFunc(had, func(line string) bool { return left[line] || w.erased[line] })
}

// checkLines holds that no command takes the last copy of a line. The cache is no
// place for one, since anybody may clean it.
func (w *world) checkLines(m move) *violation {
	if len(m.args) == 0 {
		return nil
	}
	for _, line := range w.lost(m.before.lasting(), m.after.lasting()) {
		if w.mustGit("project", "log", "--all", "--oneline", "-m", "-S", line) == "" {
			return broke("no line that a person wrote is gone from every place", line, m.result)
		}
	}
	return nil
}

// checkPatches holds that a patch loses lines only when it is dropped or undone, or goes with its skill.
func (w *world) checkPatches(m move) *violation {
	if len(m.args) == 0 {
		return nil
	}
	for _, s := range scopes {
		after := m.after.below(s.patches())
		for name, patch := range m.before.below(s.patches()) {
			owner := strings.TrimSuffix(name, path.Ext(name))
			_, stays := s.locked(m.after)[skill.Name(owner)]
			isDropped := m.is("undo") || m.is("patch") && m.passed("--drop") && slices.Contains(m.args, owner)
			// A patch that a merge has left, and that the manifest does not name, is no longer the skill's.
			isNamed := strings.Contains(m.before[s.manifest()].text, digestOf(patch.text))
			lost := w.lost(snapshot{name: patch}, snapshot{name: after[name]})
			if stays && isNamed && !isDropped && len(lost) > 0 {
				return broke("a patch keeps its lines", name, lost, m.result)
			}
		}
	}
	return nil
}

func digestOf(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }
