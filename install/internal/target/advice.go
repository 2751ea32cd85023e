package target

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/git"
	"skillpkg/internal/ignore"
	"skillpkg/internal/report"
	"skillpkg/internal/slash"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// KeepPatterns returns patterns for the edits that look like one machine's own
// files: those that were added, and changed ones that are neither prose nor scripts.
// None covers a file that git tracks.
func KeepPatterns(edits []Edit, shipped []skill.Entry, tracked []string) (patterns []string) {
	unkeepable := Unkeepable([]string{"*"}, shipped)
	shipped = slices.Clone(shipped)
	isTracked := map[string]bool{}
	for _, file := range tracked {
		isTracked[file] = true
		shipped = append(shipped, skill.Entry{Path: file})
	}
	isShipped, shippedFolders := map[string]bool{}, map[string]bool{}
	for _, file := range shipped {
		isShipped[file.Path] = true
		slash.AddFolders(shippedFolders, file.Path)
	}
	seen := map[string]bool{}
	for _, edit := range edits {
		// A changed file that is not among the shipped ones came with another version, and may be its script.
		isSetting := edit.Kind == Modified && isShipped[edit.Path] && path.Ext(edit.Path) != ".md"
		cannotBeKept := slices.Contains(unkeepable, edit.Path) || isTracked[edit.Path] || ignore.IsBytecode(edit.Path)
		if edit.Kind != Added && !isSetting || cannotBeKept {
			continue
		}
		// A folder that the skill has made will get more files, so it is named whole.
		kept := edit.Path
		for folder := path.Dir(kept); len(shipped) > 0 && folder != "." && !shippedFolders[folder]; folder = path.Dir(folder) {
			kept = folder + "/"
		}
		if !seen[kept] {
			seen[kept] = true
			patterns = append(patterns, patternFor(kept, shipped))
		}
	}
	return patterns
}

// patternFor anchors a path only where it would otherwise mean more, or something else.
func patternFor(file string, shipped []skill.Entry) string {
	pattern := git.EscapeGlob(file)
	parsed := ignore.Parse("", []byte(pattern))
	coversOther := func(other skill.Entry) bool { return other.Path != file && parsed.Covers(other.Path, false) }
	if strings.ContainsAny(pattern[:1], "#!- ") || slices.ContainsFunc(shipped, coversOther) {
		return "/" + pattern
	}
	return pattern
}

// FitsPatch is false for a lost SKILL.md, a person's secrets, bytecode, and what is no regular file.
func FitsPatch(folder string, edits []Edit) bool {
	return !slices.ContainsFunc(edits, func(edit Edit) bool {
		switch edit.Kind {
		case Replaced:
			return true
		case Deleted:
			return edit.Path == skill.MainFile
		}
		info, err := os.Lstat(filepath.Join(folder, filepath.FromSlash(edit.Path)))
		isIrregular := err == nil && !info.Mode().IsRegular()
		return isIrregular || edit.Kind == Added && (IsPersonal(folder, edit.Path) || ignore.IsBytecode(edit.Path) || holdsSecret(folder, edit.Path))
	})
}

// holdsSecret looks only at the start of a regular file, since it informs no more than a hint.
func holdsSecret(folder, name string) bool {
	const enough = 1 << 20
	file, err := os.Open(filepath.Join(folder, filepath.FromSlash(name)))
	if err != nil {
		return false
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, enough))
	return scan.Redact(string(data)) != string(data)
}

// IsPersonal reports whether a new file's name or mode says that it is one person's.
func IsPersonal(dir, file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), skill.IsPrivateName) || dir != "" && IsOwnerOnly(dir, file)
}

// IsOwnerOnly reports a file that only its owner can read, in a folder that others can.
func IsOwnerOnly(dir, file string) bool {
	folder, folderErr := os.Stat(dir)
	info, err := os.Stat(filepath.Join(dir, filepath.FromSlash(file)))
	return folderErr == nil && err == nil && ignore.IsOwnerOnly(info.Mode(), folder.Mode())
}

// maxPatternsOffered keeps a fix to a line that a person would read before pasting.
const maxPatternsOffered = 8

// KeepFix is the command that declares files as this machine's own.
func KeepFix(why string, name skill.Name, patterns []string) report.Fix {
	if len(patterns) > maxPatternsOffered {
		patterns = []string{"PATTERN"}
	}
	return report.Run(why, "keep", append([]string{string(name)}, patterns...)...)
}

// UntrackFix is a command that works from any folder, and leaves the files on the disk.
func UntrackFix(why, folder string, files []string) report.Fix {
	return report.Fix{Why: why, Program: append([]string{"git", "-C", folder, "rm", "--cached", "--"}, files...), After: " and have git ignore those files"}
}

// TrackedError reports files that match a keep pattern, and that git tracks.
func TrackedError(folder string, files []string) error {
	return report.Failure(report.Keep, report.List("git tracks files in "+folder+", so they do not belong to this machine", files),
		UntrackFix("run", folder, files), report.Advice("or keep only patterns that leave them out"))
}

// OnlyLineEnds reports whether git's conversion of line ends explains the edits.
func OnlyLineEnds(edits []Edit) bool {
	return len(edits) > 0 && !slices.ContainsFunc(edits, func(edit Edit) bool { return edit.Kind != LineEnds })
}
