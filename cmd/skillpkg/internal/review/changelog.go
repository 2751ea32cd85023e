package review

import (
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"skillpkg/skill"
)

func isChangelog(file skill.File) bool {
	name := strings.ToLower(strings.TrimSuffix(file.Path, path.Ext(file.Path)))
	isProse := slices.Contains([]string{"", ".md", ".txt", ".rst"}, strings.ToLower(path.Ext(file.Path)))
	return isProse && slices.Contains([]string{"changelog", "changes", "history", "news"}, name) && IsText(file.Data)
}

// newEntries returns the lines that a skill's changelog has gained. Going by the
// difference needs no guess at how its headings name versions.
func newEntries(old, next []skill.File) string {
	changelog := func(files []skill.File) string {
		at := slices.IndexFunc(files, isChangelog)
		if at < 0 {
			return ""
		}
		return strings.TrimRight(strings.ReplaceAll(string(files[at].Data), "\r\n", "\n"), "\n") + "\n"
	}
	var added strings.Builder
	for _, edit := range udiff.Lines(changelog(old), changelog(next)) {
		added.WriteString(edit.New)
	}
	if entries := strings.Trim(added.String(), "\n"); entries != "" {
		return entries + "\n"
	}
	return ""
}
