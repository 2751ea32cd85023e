package migrate

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"skillpkg/skill"
)

// HasHash reports whether a folder's regular files have the hash that `npx skills`
// recorded: the SHA-256 of each path and its bytes, in the order of JavaScript's
// localeCompare. Only the English order is tried, with the line ends of each of
// the checkouts.
func HasHash(files []skill.File, recorded string) bool {
	files = slices.DeleteFunc(slices.Clone(files), func(file skill.File) bool {
		return anyElement(file.Path, func(name string) bool { return name == "node_modules" })
	})
	english := collate.New(language.English)
	slices.SortFunc(files, func(a, b skill.File) int { return english.CompareString(a.Path, b.Path) })
	return slices.ContainsFunc(checkouts, func(hasCRLF func(extension string) bool) bool {
		hash := sha256.New()
		for _, file := range files {
			if hasCRLF(strings.ToLower(path.Ext(file.Path))) {
				file.Data = withCRLF(file.Data)
			}
			hash.Write([]byte(file.Path))
			hash.Write(file.Data)
		}
		return hex.EncodeToString(hash.Sum(nil)) == recorded
	})
}

// checkouts say which files git gives CRLF: none, all as on Windows, or as the
// usual lines of a .gitattributes have it on either system.
var checkouts = []func(extension string) bool{
	func(string) bool { return false },
	func(string) bool { return true },
	func(extension string) bool { return extension == ".bat" || extension == ".cmd" },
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
