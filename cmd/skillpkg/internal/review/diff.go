package review

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"skillpkg/skill"
	"skillpkg/verify/scan"
)

func (r *Review) compare(old, next []skill.File) {
	before, after := scan.Files(old), scan.Files(next)
	r.Gained, r.Lost = after.Capabilities.Gained(before.Capabilities), before.Capabilities.Gained(after.Capabilities)
	r.Findings = slices.DeleteFunc(after.Findings, func(finding scan.Finding) bool {
		return slices.ContainsFunc(before.Findings, func(known scan.Finding) bool { return withoutLines(known) == withoutLines(finding) })
	})
	pairs := map[string][2]*skill.File{}
	for side, files := range [][]skill.File{old, next} {
		for _, file := range files {
			pair := pairs[file.Path]
			pair[side] = &file
			pairs[file.Path] = pair
		}
	}
	var diff strings.Builder
	for _, path := range slices.Sorted(maps.Keys(pairs)) {
		diff.WriteString(diffFile(path, pairs[path][0], pairs[path][1]))
	}
	r.Diff = diff.String()
}

// withoutLines lets a finding that has only moved count as the same.
func withoutLines(finding scan.Finding) scan.Finding {
	finding.Line, finding.Source.Line = 0, 0
	return finding
}

// diffFile writes git's form, so that `git apply` can carry edits elsewhere.
// A file is nil on the side that lacks it.
func diffFile(path string, old, next *skill.File) string {
	from, to := quoted("a/"+path), quoted("b/"+path)
	header := fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case old == nil:
		header, from, old = header+"new file mode "+mode(next)+"\n", "/dev/null", &skill.File{}
	case next == nil:
		header, to, next = header+"deleted file mode "+mode(old)+"\n", "/dev/null", &skill.File{}
	case old.Executable != next.Executable:
		header += "old mode " + mode(old) + "\nnew mode " + mode(next) + "\n"
	case bytes.Equal(old.Data, next.Data):
		return ""
	}
	switch {
	case bytes.Equal(old.Data, next.Data):
		return header
	case !IsText(old.Data) || !IsText(next.Data):
		return header + fmt.Sprintf("Binary files %s and %s differ\n", from, to)
	}
	return header + cmp.Or(udiff.Unified(from, to, scan.Redact(string(old.Data)), scan.Redact(string(next.Data))), "Only a secret differs, which is not shown\n")
}

// IsText reports whether data can be shown on a terminal once it is escaped.
func IsText(data []byte) bool { return utf8.Valid(data) && !bytes.Contains(data, []byte{0}) }

func mode(file *skill.File) string {
	if file.Executable {
		return "100755"
	}
	return "100644"
}

func quoted(path string) string {
	if text := strconv.Quote(path); text[1:len(text)-1] != path {
		return text
	}
	return path
}
