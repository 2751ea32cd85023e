package adapt

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/target"
	"skillpkg/internal/bom"
	"skillpkg/internal/ignore"
	"skillpkg/internal/report"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// checkShareable refuses what is new in a person's files, and must not be committed.
// Dir is their folder, if they have one. What the stored patch holds is not new.
func (p patcher) checkShareable(dir string, files []skill.File, shipped *skill.Tree) error {
	held := patch.AddedLines(p.stored.Data)
	var bytecode, private, secretLines []string
	var withSecrets []target.Edit
	for _, file := range files {
		old, isShipped := shipped.File(file.Path)
		heldLines, isHeld := held[file.Path]
		isNew := !isShipped && !isHeld
		switch {
		case isNew && ignore.IsBytecode(file.Path):
			bytecode = append(bytecode, file.Path)
		case isNew && target.IsPersonal(dir, file.Path):
			private = append(private, file.Path)
		case !bytes.Equal(old.Data, file.Data):
			known := slices.AppendSeq(heldLines, strings.Lines(string(bom.Decode(old.Data))))
			for _, number := range newSecrets(file, known) {
				secretLines = append(secretLines, fmt.Sprintf("%s:%d", file.Path, number))
				withSecrets = append(withSecrets, editOf(file.Path, isShipped))
			}
		}
	}
	switch {
	case len(bytecode) > 0:
		return errors.New(report.List("a patch takes no compiled Python, so delete these files first", bytecode))
	case len(private) > 0:
		return report.Failure(report.Patch, report.List("a patch is shared with everyone in the project, and would hold secrets", private),
			target.KeepFix("first declare them as this machine's own, with", p.entry.Name, private))
	case len(secretLines) > 0:
		fixes := []report.Fix{report.Advice("take the secret out, and have the skill read it from a variable or a kept file")}
		if keep := target.KeepPatterns(withSecrets, shipped.Entries(), nil); len(keep) > 0 {
			fixes = append(fixes, target.KeepFix("or leave this machine's own files in place with", p.entry.Name, keep))
		}
		return report.Failure(report.Patch, report.List("a patch is shared with everyone in the project, and these lines would put a secret into it", secretLines), fixes...)
	}
	return nil
}

func editOf(file string, isShipped bool) target.Edit {
	if isShipped {
		return target.Edit{Kind: target.Modified, Path: file}
	}
	return target.Edit{Kind: target.Added, Path: file}
}

// newSecrets returns the numbers of the lines that diff would mask, but for the known ones.
// In a file that is private by its name, any line that sets something counts.
func newSecrets(file skill.File, known []string) (numbers []int) {
	// Without its NULs, UTF-16 that lacks a mark reads as text.
	text := strings.ReplaceAll(string(bom.Decode(file.Data)), "\x00", "")
	if isBinary := bytes.Contains(file.Data, []byte{0}) && !utf8.ValidString(text); isBinary {
		return nil
	}
	isKnown := map[string]bool{}
	for _, line := range known {
		isKnown[strings.TrimRight(strings.ReplaceAll(line, "\x00", ""), "\r\n")] = true
	}
	isPrivate := target.IsPersonal("", file.Path)
	// Masking keeps the line breaks.
	masked := strings.Split(scan.Redact(text), "\n")
	for i, line := range strings.Split(text, "\n") {
		setting := strings.TrimSpace(line)
		setsValue := setting != "" && !strings.HasPrefix(setting, "#") && !strings.HasSuffix(setting, "=")
		isSecret := line != masked[i] || isPrivate && setsValue
		if isSecret && !isKnown[strings.TrimRight(line, "\r")] {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}
