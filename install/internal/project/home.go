package project

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strings"
)

// The user's own manifest and lock write "~" for the home folder, so that they work on
// a second machine. Only their text does: every path that has been read is in full.

// expanded returns the text of one of the project's files as it is to be parsed.
func (p Place) expanded(text []byte) []byte {
	if !p.IsGlobal() {
		return text
	}
	return replaceHome(text, "~", p.Env.Home)
}

// abbreviated undoes [Place.expanded].
func (p Place) abbreviated(text []byte) []byte {
	if !p.IsGlobal() {
		return text
	}
	return replaceHome(text, p.Env.Home, "~")
}

// replaceHome replaces one spelling of the home folder where a string of TOML starts with it.
func replaceHome(text []byte, from, to string) []byte {
	from, to = filepath.ToSlash(filepath.Clean(from)), filepath.ToSlash(filepath.Clean(to))
	needsEscapes := strings.ContainsAny(from+to, `"'\`)
	if needsEscapes || from == "/" || to == "/" || !bytes.Contains(text, []byte(from+"/")) {
		return text
	}
	start := regexp.MustCompile(`((?:^|[=,\[])\s*["'](?:oci:)?)` + regexp.QuoteMeta(from) + "/")
	replacement := []byte("${1}" + strings.ReplaceAll(to, "$", "$$") + "/")
	var replaced []byte
	for line := range bytes.Lines(text) {
		// A plugin's definition is somebody else's JSON, and is hashed.
		key, _, _ := bytes.Cut(line, []byte("="))
		if name := string(bytes.TrimSpace(key)); name != "definition" && name != "manifest" {
			line = start.ReplaceAll(line, replacement)
		}
		replaced = append(replaced, line...)
	}
	return replaced
}
