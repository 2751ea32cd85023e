package migrate

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"skillpkg/skill"
)

// Pristine reports whether an installed copy differs from upstream only by what
// the other tools do when they install, so that replacing it loses no edit.
// They add tracking keys, drop some files, lose execute bits, and let git
// convert line ends. Installed must list every file but litter, .env included.
func Pristine(installed, upstream []skill.File) bool {
	originals := map[string]skill.File{}
	for _, file := range upstream {
		file = normalised(file)
		originals[file.Path] = file
	}
	for _, file := range installed {
		file = normalised(file)
		original, known := originals[file.Path]
		delete(originals, file.Path)
		if !known || !unedited(file, original) {
			return false
		}
	}
	for missing := range originals {
		if !anyElement(missing, isDropped) {
			return false
		}
	}
	return true
}

// normalised spells and encodes SKILL.md as a tree does.
func normalised(file skill.File) skill.File {
	if skill.IsMainFile(file.Path) {
		if tree, err := skill.NewTree([]skill.File{file}); err == nil {
			return tree.Files()[0]
		}
	}
	return file
}

func anyElement(name string, test func(string) bool) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), test)
}

// isDropped is true of what one release or another of `npx skills` leaves out.
func isDropped(name string) bool {
	return name == "metadata.json" || name == "README.md" || strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}

func unedited(file, original skill.File) bool {
	if file.Executable && !original.Executable {
		return false
	}
	// Git takes a file with a NUL for binary, and converts no other line end.
	if !bytes.Contains(original.Data, []byte{0}) && !bytes.Contains(original.Data, []byte("\r\n")) {
		file.Data = bytes.ReplaceAll(file.Data, []byte("\r\n"), []byte("\n"))
	}
	return bytes.Equal(file.Data, original.Data) || path.Base(file.Path) == skill.MainFile && onlyTracked(string(file.Data), string(original.Data))
}

// onlyTracked reports whether installed is what gh makes of the original: the
// front matter decoded, given tracking keys and encoded again, and the body
// with no blank line before it and a newline after it.
func onlyTracked(installed, original string) bool {
	front, body := splitLikeGH(installed)
	originalFront, originalBody := splitLikeGH(original)
	var syntax yaml.Node
	if yaml.Unmarshal([]byte(front), &syntax) != nil || hasComment(&syntax) {
		return false
	}
	// Cutting took a newline that a block scalar in last place owns.
	fields, tracked := withoutTracking(front + "\n")
	originalFields, _ := withoutTracking(originalFront)
	return tracked && fields == originalFields && strings.TrimSuffix(body, "\n") == strings.TrimSuffix(originalBody, "\n")
}

func splitLikeGH(text string) (front, body string) {
	rest, opened := strings.CutPrefix(strings.TrimLeft(text, "\r\n"), "---")
	front, body, closed := strings.Cut(rest, "\n---")
	if !opened || !closed {
		front, body = "", text
	}
	return front, strings.TrimLeft(body, "\r\n")
}

// hasComment is proof of an edit, since gh keeps none.
func hasComment(node *yaml.Node) bool {
	return node.HeadComment+node.LineComment+node.FootComment != "" || slices.ContainsFunc(node.Content, hasComment)
}

// withoutTracking returns front matter in one spelling, less gh's keys, and
// whether it had any. It returns "" for what cannot be decoded.
func withoutTracking(front string) (fields string, tracked bool) {
	decoded := map[string]any{}
	if yaml.Unmarshal([]byte(front), &decoded) != nil || decoded == nil {
		return "", false
	}
	metadata, _ := decoded["metadata"].(map[string]any)
	before := len(metadata)
	for _, key := range trackingKeys {
		delete(metadata, key)
	}
	decoded["metadata"] = metadata
	encoded, err := yaml.Marshal(decoded)
	return string(encoded), err == nil && len(metadata) < before
}
