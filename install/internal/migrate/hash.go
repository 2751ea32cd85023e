package migrate

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"skillpkg/internal/confine"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// HasHash reports whether a folder's regular files have the hash that a
// skills-lock.json records. The tools hash a checkout, so the line ends of each
// likely one are tried. hadCRLF, if set, says which files had them in the copy
// that was installed, whatever a .gitattributes made of it.
func HasHash(files []skill.File, recorded string, hadCRLF func(path string) bool) bool {
	files = slices.DeleteFunc(slices.Clone(files), func(file skill.File) bool {
		return anyElement(file.Path, func(name string) bool { return name == "node_modules" })
	})
	if bundleHash(files) == recorded {
		return true
	}
	// `npx skills` sorts with JavaScript's localeCompare. Only the English order is tried.
	english := collate.New(language.English)
	slices.SortFunc(files, func(a, b skill.File) int { return english.CompareString(a.Path, b.Path) })
	if hadCRLF != nil && checkoutHash(files, hadCRLF) == recorded {
		return true
	}
	return slices.ContainsFunc(checkouts, func(hasCRLF func(extension string) bool) bool {
		return checkoutHash(files, func(name string) bool { return hasCRLF(strings.ToLower(path.Ext(name))) }) == recorded
	})
}

// checkoutHash is that of `npx skills`: the SHA-256 of each path and its bytes.
func checkoutHash(sorted []skill.File, hasCRLF func(path string) bool) string {
	hash := sha256.New()
	for _, file := range sorted {
		if hasCRLF(file.Path) {
			file.Data = withCRLF(file.Data)
		}
		hash.Write([]byte(file.Path))
		hash.Write(file.Data)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// bundleHash is that of autoskills: the SHA-256 of the sorted lines PATH:HASH. It takes no zips.
func bundleHash(files []skill.File) string {
	var lines []string
	for _, file := range files {
		if !strings.EqualFold(path.Ext(file.Path), ".zip") {
			lines = append(lines, fmt.Sprintf("%s:%x", file.Path, sha256.Sum256(file.Data)))
		}
	}
	slices.Sort(lines)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, "\n"))))
}

// hadCRLF returns the test of whether a file has CRLF in a skill's installed copy, or nil if there is none.
func (f *Findings) hadCRLF(s Skill) func(path string) bool {
	if len(s.Installed) == 0 {
		return nil
	}
	// A copy that cannot be read says nothing of line ends.
	files, _, _ := source.Whole(confine.From(f.dir, s.Installed[0])).Everything()
	converted := map[string]bool{}
	for _, file := range files {
		converted[file.Path] = bytes.Contains(file.Data, []byte("\r\n"))
	}
	return func(name string) bool { return converted[name] }
}

// checkouts say which files git gives CRLF: none, all as on Windows, or as the
// usual lines of a .gitattributes have it on either system.
var checkouts = []func(extension string) bool{
	func(string) bool { return false },
	func(string) bool { return true },
	func(extension string) bool { return extension == ".bat" || extension == ".cmd" },
	func(extension string) bool { return extension == ".ps1" },
	func(extension string) bool { return extension == ".bat" || extension == ".cmd" || extension == ".ps1" },
	func(extension string) bool { return extension != ".sh" },
}

// withCRLF converts as git does, which leaves alone a file with a NUL or a CR.
func withCRLF(data []byte) []byte {
	if bytes.ContainsAny(data, "\x00\r") {
		return data
	}
	return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
}
