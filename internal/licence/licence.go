// Package licence finds out under which licence a skill is offered, as an SPDX
// expression, and says whether a list of ids allows it. Its tables are built on
// first use.
package licence

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"skillpkg/skill"
)

// A Place is where a licence was found.
type Place string

// The places, in the order in which they are tried.
const (
	FrontMatter Place = "front matter"
	OwnFile     Place = "file"
	Repository  Place = "repository"
)

// A Licence is what could be learnt of a skill's. The zero one means that
// nothing names any.
type Licence struct {
	// SPDX is an expression such as "MIT OR Apache-2.0", or "" if it is unknown.
	SPDX string `json:"spdx,omitempty"`
	// Stated is the front matter's `license`, as it is written.
	Stated string `json:"stated,omitempty"`
	Place  Place  `json:"from,omitempty"`
	// Files are the licence files that were read, in the skill or its repository.
	Files []string `json:"files,omitempty"`

	amended bool
}

// String describes the licence for a person.
func (l Licence) String() string {
	files := strings.Join(l.Files, ", ")
	if l.Place == Repository {
		files = "the repository's " + files
	}
	switch {
	case l.SPDX != "" && l.Place == FrontMatter:
		return l.SPDX
	case l.SPDX != "":
		return l.SPDX + ", from " + files
	case l.amended:
		return "unknown: " + files + " adds terms of its own to a licence"
	case l.Stated != "":
		return fmt.Sprintf("unknown: it states %.100q", l.Stated)
	case l.Place != "":
		return "unknown: " + files + " is no licence of SPDX's list"
	}
	return "unknown: none is stated"
}

// AllowedBy reports whether the skill can be used under some of the ids alone.
// An unknown licence never can.
func (l Licence) AllowedBy(ids []string) bool {
	var allowed []expression
	for _, id := range ids {
		if parsed, ok := parse(id); ok {
			allowed = append(allowed, parsed)
		}
	}
	offered, known := parse(l.SPDX)
	return known && offered.allowedBy(allowed)
}

// IsFile reports whether a file of that name holds a licence, as LICENSE,
// LICENSE-MIT, licence.md and COPYING do.
func IsFile(name string) bool {
	name = strings.ToLower(name)
	extension := path.Ext(name)
	isProgram := slices.Contains([]string{".py", ".sh", ".js", ".mjs", ".ts", ".go", ".rs", ".rb", ".ps1", ".json", ".yaml", ".yml", ".toml"}, extension)
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_.", r) })
	namesLicence := func(word string) bool {
		return slices.Contains([]string{"license", "licence", "unlicense", "copying"}, word)
	}
	switch {
	case isProgram, len(words) == 0, strings.Contains(name, "/"), strings.Contains(name, "third"):
		return false
	case len(words) > 1 && words[0] == "mit":
		return namesLicence(words[1])
	}
	return namesLicence(words[0]) && !strings.HasPrefix(name, ".")
}

// Of returns a skill's licence: its `license`, else that of its licence files,
// else that of the files which repository returns. That may be nil, and is
// called only if the skill itself says nothing.
//
// The first place that says anything decides, so a proprietary skill does not
// take its repository's MIT. A `license` that points to the skill's licence
// file, as in "Complete terms in LICENSE.txt", is that file's. So is one
// beside a file that adds terms to a licence.
func Of(tree *skill.Tree, repository func() ([]skill.File, error)) (Licence, error) {
	stated := statedIn(tree)
	files := licenceFiles(tree.Files())
	parsed, isExpression := parse(withoutPointer(stated))
	if isExpression && !slices.ContainsFunc(files, isAmended) {
		return Licence{SPDX: parsed.String(), Stated: stated, Place: FrontMatter}, nil
	}
	if !isExpression && stated != "" && !pointsToFile(stated) {
		return Licence{Stated: stated, Place: FrontMatter}, nil
	}
	found := Licence{Stated: stated, Place: OwnFile}
	if len(files) == 0 && repository != nil {
		above, err := repository()
		if err != nil {
			return Licence{}, fmt.Errorf("read the repository's licence: %w", err)
		}
		files, found.Place = licenceFiles(above), Repository
	}
	if len(files) == 0 {
		return Licence{Stated: stated}, nil
	}
	for _, file := range files {
		found.Files = append(found.Files, file.Path)
	}
	found.SPDX, found.amended = recogniseAll(files), slices.ContainsFunc(files, isAmended)
	return found, nil
}

// statedIn takes a list of licences to mean all of them, the stricter reading.
func statedIn(tree *skill.Tree) string {
	front, _ := tree.Head()
	if front == nil {
		return ""
	}
	value := front.Get("license")
	texts := []string{strings.TrimSpace(value.Text())}
	if items := value.List(); len(items) > 0 {
		texts = nil
		for _, item := range items {
			texts = append(texts, item.Text())
		}
	}
	return strings.Join(texts, " AND ")
}

func licenceFiles(files []skill.File) []skill.File {
	return slices.DeleteFunc(slices.Clone(files), func(file skill.File) bool { return !IsFile(file.Path) })
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n,;:()/", r) })
}

// pointsToFile reports whether text names a licence file and adds no terms of
// its own: "Proprietary. See LICENSE" is not rescued by an MIT file.
func pointsToFile(text string) bool {
	filler := strings.Fields(". .. a and are at complete details file for found full has in information is more of refer repo repository root see terms text the to")
	words := splitWords(strings.ToLower(strings.TrimRight(text, ". ")))
	addsTerms := func(word string) bool { return !IsFile(word) && !slices.Contains(filler, word) }
	return slices.ContainsFunc(words, IsFile) && !slices.ContainsFunc(words, addsTerms)
}

// withoutPointer turns "MIT. See LICENSE.txt" and "MIT (see LICENSE)" into "MIT".
func withoutPointer(text string) string {
	for _, separator := range []string{". ", "; ", ", ", " (", " - "} {
		if before, after, ok := strings.Cut(text, separator); ok && pointsToFile(after) {
			return before
		}
	}
	return text
}
