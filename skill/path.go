package skill

import (
	"fmt"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"skillpkg/internal/lazy"
	"skillpkg/internal/slash"
)

// maxElementBytes is the longest file name that ext4, APFS and NTFS all take.
const maxElementBytes = 255

// onWindows is set where the names that only Windows cannot hold are refused. Tests change it.
var onWindows = runtime.GOOS == "windows"

// A PathError says why a file cannot be part of a skill.
type PathError struct {
	Path   string
	Reason string
}

func (e *PathError) Error() string { return fmt.Sprintf("%q %s", e.Path, e.Reason) }

// Windows maps these names to devices, whatever extension follows.
var windowsDevice = lazy.Pattern(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)`)

// checkPath accepts the slash-separated paths that stay inside their folder
// and can be created on this system.
func checkPath(path string) error {
	if strings.HasPrefix(path, "/") {
		return &PathError{path, "is an absolute path"}
	}
	if strings.Count(path, "/") >= MaxDepth {
		return &PathError{path, fmt.Sprintf("is more than %d levels deep", MaxDepth)}
	}
	for element := range strings.SplitSeq(path, "/") {
		if reason := faultAnywhere(element); reason != "" {
			return &PathError{path, reason}
		}
	}
	if onWindows {
		return checkForWindows(path)
	}
	return nil
}

func checkForWindows(path string) error {
	for element := range strings.SplitSeq(path, "/") {
		if reason := faultOnWindows(element); reason != "" {
			return &PathError{path, reason}
		}
	}
	return nil
}

// CheckPortable returns a [*PathError] for the first file that Windows cannot hold.
func (t *Tree) CheckPortable() error {
	for _, file := range t.files {
		if err := checkForWindows(file.Path); err != nil {
			return err
		}
	}
	return nil
}

func faultOnWindows(element string) string {
	switch at := strings.IndexAny(element, `<>:"|?*`); {
	case at >= 0:
		return fmt.Sprintf("contains %q, which a file name cannot hold on Windows", element[at])
	case strings.HasSuffix(element, ".") || strings.HasSuffix(element, " "):
		return "ends in a dot or a space, which Windows drops"
	case windowsDevice().MatchString(element):
		return "is a reserved device name on Windows"
	}
	return ""
}

func faultAnywhere(element string) string {
	switch {
	case element == "..":
		return "leads out of its folder"
	case element == "" || element == ".":
		return "has an empty part"
	case !utf8.ValidString(element):
		return "is not valid UTF-8, as when an older Windows tool zips Chinese names: unpack the zip and name the folder"
	case len(element) > maxElementBytes:
		return fmt.Sprintf("has a part longer than %d bytes", maxElementBytes)
	case strings.ContainsFunc(element, isControl):
		return "contains a control character"
	case strings.ContainsAny(element, `/\`):
		return fmt.Sprintf("contains %q, which a file name cannot hold on every system", element[strings.IndexAny(element, `/\`)])
	case isGitDir(element):
		return "is git's own data, which can make git run commands"
	}
	return ""
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// isGitDir also knows the other names that NTFS has for .git, and that HFS+
// ignores format characters.
func isGitDir(element string) bool {
	element, _, _ = strings.Cut(element, ":")
	element = strings.TrimRight(element, ". ")
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, element)
	return strings.EqualFold(visible, ".git") || strings.EqualFold(visible, "git~1")
}

// fold gives one spelling to the paths that a case-insensitive, normalising
// file system takes for the same.
func fold(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(path)
	}
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(path)))
}

// checkCollisions refuses files that could not exist side by side.
func checkCollisions(files []File) error {
	type use struct {
		spelling string
		isFile   bool
	}
	seen := make(map[string]use, len(files))
	for _, file := range files {
		for path, isFile := file.Path, true; path != ""; path, isFile = slash.Parent(path), false {
			key := fold(path)
			other, taken := seen[key]
			if !taken {
				seen[key] = use{path, isFile}
				continue
			}
			switch {
			case other.spelling != path:
				return &PathError{path, fmt.Sprintf("differs from %q only in case or Unicode form", other.spelling)}
			case isFile && other.isFile:
				return &PathError{path, "appears twice"}
			case isFile || other.isFile:
				return &PathError{path, "is both a file and a folder"}
			}
			break
		}
	}
	return nil
}
