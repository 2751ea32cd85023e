package plugin

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"skillpkg/skill"
)

// Digest identifies what a user agrees to: the declarations, and the files that
// they can reach. With withFiles unset it is the declarations alone, for a skill
// that its user edits.
func (h Hooks) Digest(withFiles bool) string {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q\n", h.declarations)
	for _, hook := range h.List {
		fmt.Fprintf(digest, "%q %q\n", hook.When, hook.Command)
	}
	if withFiles {
		for _, file := range h.reached() {
			fmt.Fprintf(digest, "%q %x\n", file.Path, sha256.Sum256(file.Data))
		}
	}
	return fmt.Sprintf("sha256:%x", digest.Sum(nil))
}

// Since lists what has changed of what was agreed to: each hook or server that is
// new or starts something else, and each file that they can reach and that differs.
func (h Hooks) Since(old Hooks) (changes []string) {
	for _, hook := range h.List {
		if !slices.Contains(old.List, hook) {
			changes = append(changes, hook.String())
		}
	}
	if len(h.List) == 0 || len(old.List) == 0 {
		return changes
	}
	if len(changes) == 0 && len(h.List) == len(old.List) && !slices.Equal(h.declarations, old.declarations) {
		changes = append(changes, "the same commands, with other settings")
	}
	for _, file := range h.reached() {
		if before, _ := old.file(file.Path); !bytes.Equal(before.Data, file.Data) {
			changes = append(changes, file.Path+", which they can reach")
		}
	}
	return changes
}

// reached returns the files that the hooks may run. It errs on the side of too
// many: code can build a path in more ways than can be followed, so a file
// counts if reached text names it or any folder above it, or if it lies beside a
// reached script.
func (h Hooks) reached() []skill.File {
	r := reach{words: map[string]bool{}, folders: map[string]bool{}}
	for _, declaration := range h.declarations {
		r.read(declaration)
	}
	declared := strings.Join(h.declarations, "\n")
	r.folders["."] = usesWholeFolder.MatchString(declared)
	isReached := map[string]bool{}
	for grew := true; grew; {
		grew = false
		for _, file := range h.files {
			// A declaration's own file also holds what does not run, such as the version.
			if isReached[file.Path] || slices.Contains(h.declaredIn, file.Path) {
				continue
			}
			if isProgram(file) || strings.Contains(declared, file.Path) || !isDocument(file) && r.covers(file.Path) {
				r.take(file)
				isReached[file.Path], grew = true, true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(h.files), func(file skill.File) bool { return !isReached[file.Path] })
}

// usesWholeFolder matches the plugin's folder where no name follows, as in
// `cd $CLAUDE_PLUGIN_ROOT && npm start`.
var usesWholeFolder = regexp.MustCompile(`PLUGIN_ROOT[}"\\']*/?([\s;&|,*$\]]|[}"]*$)`)

// A reach is what the code read so far has named.
type reach struct{ words, folders map[string]bool }

var word = regexp.MustCompile(`[\pL\pN_-]+`)

func (r reach) read(text string) {
	for _, found := range word.FindAllString(strings.ToLower(text), -1) {
		r.words[found] = true
	}
}

func (r reach) take(file skill.File) {
	r.folders[path.Dir(file.Path)] = true
	r.read(string(file.Data))
}

func (r reach) covers(file string) bool {
	for at := file; at != "."; at = path.Dir(at) {
		// An import leaves out the extension.
		stem := word.FindString(strings.ToLower(path.Base(at)))
		if r.words[stem] || r.folders[path.Dir(at)] {
			return true
		}
	}
	return false
}

var documentTypes = []string{".md", ".markdown", ".txt", ".rst", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"}

// isDocument reports a file that nothing runs, unless a declaration names it.
// A list of Python's requirements is text, and yet chooses code.
func isDocument(file skill.File) bool {
	name := strings.ToLower(path.Base(file.Path))
	if file.Executable || strings.HasPrefix(name, "requirements") {
		return false
	}
	return slices.Contains(documentTypes, path.Ext(name)) || name == "license"
}
