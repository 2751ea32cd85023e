package install

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/ignore"
	adapt "skillpkg/internal/patch"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// checkShareable refuses what is new in a person's files, and must not be committed.
// Dir is their folder, if they have one. What the stored patch holds is not new.
func (p patcher) checkShareable(dir string, files []skill.File, shipped *skill.Tree) error {
	held := adapt.AddedLines(p.stored.data)
	var bytecode, private, secretLines []string
	var withSecrets []Edit
	for _, file := range files {
		old, isShipped := shipped.File(file.Path)
		heldLines, isHeld := held[file.Path]
		isNew := !isShipped && !isHeld
		switch {
		case isNew && ignore.IsBytecode(file.Path):
			bytecode = append(bytecode, file.Path)
		case isNew && isPersonal(dir, file.Path):
			private = append(private, file.Path)
		case !bytes.Equal(old.Data, file.Data):
			known := slices.AppendSeq(heldLines, strings.Lines(string(old.Data)))
			for _, number := range newSecrets(file, known) {
				secretLines = append(secretLines, fmt.Sprintf("%s:%d", file.Path, number))
				withSecrets = append(withSecrets, editOf(file.Path, isShipped))
			}
		}
	}
	switch {
	case len(bytecode) > 0:
		return errors.New(indented("a patch takes no compiled Python, so delete these files first", bytecode))
	case len(private) > 0:
		return &PrivateFileError{Name: p.entry.Name, Paths: private}
	case len(secretLines) > 0:
		return &SecretLineError{Name: p.entry.Name, Lines: secretLines, Keep: keepPatterns(withSecrets, shipped.Entries(), nil)}
	}
	return nil
}

func editOf(file string, isShipped bool) Edit {
	if isShipped {
		return Edit{Kind: EditModified, Path: file}
	}
	return Edit{Kind: EditAdded, Path: file}
}

// isPersonal reports whether a new file's name or mode says that it is one person's.
func isPersonal(dir, file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), ignore.IsPrivate) || dir != "" && isOwnerOnly(dir, file)
}

func isOwnerOnly(dir, file string) bool {
	folder, folderErr := os.Stat(dir)
	info, err := os.Stat(filepath.Join(dir, filepath.FromSlash(file)))
	return folderErr == nil && err == nil && ignore.IsOwnerOnly(info.Mode(), folder.Mode())
}

// newSecrets returns the numbers of the lines that diff would mask, but for the known ones.
func newSecrets(file skill.File, known []string) (numbers []int) {
	if bytes.Contains(file.Data, []byte{0}) {
		return nil
	}
	isKnown := map[string]bool{}
	for _, line := range known {
		isKnown[strings.TrimRight(line, "\r\n")] = true
	}
	// Masking keeps the line breaks.
	masked := strings.Split(scan.Redact(string(file.Data)), "\n")
	for i, line := range strings.Split(string(file.Data), "\n") {
		if line != masked[i] && !isKnown[strings.TrimRight(line, "\r")] {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// A SecretLineError reports new lines that look like credentials, and so must stay
// out of a patch, which is shared.
type SecretLineError struct {
	Name skill.Name
	// Lines are written as PATH:NUMBER.
	Lines []string
	// Keep has patterns for those of the files that can be kept.
	Keep []string
}

func (e *SecretLineError) Error() string {
	return indented("a patch is shared with everyone in the project, and these lines would put a secret into it", e.Lines)
}
