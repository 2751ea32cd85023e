package agent

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/confine"
)

const scriptTypes = ".py .sh .ps1 .psm1 .bat .cmd .js .mjs .cjs .ts .mts .cts .rb .pl .php .lua .r .go .swift .bash .zsh .fish .applescript"

// IsScript reports whether a file's name is that of something that an agent may run.
func IsScript(name string) bool { return hasType(name, scriptTypes) }

// hasType takes extensions with spaces between them.
func hasType(name, extensions string) bool {
	return slices.Contains(strings.Fields(extensions), strings.ToLower(path.Ext(name)))
}

// scriptsOf lists the programs at the top of a skill and in scripts/ and bin/.
// Code elsewhere is for reading.
func scriptsOf(dir string) []string {
	return slices.DeleteFunc(filesIn(dir, "scripts", "bin"), func(name string) bool {
		if path.Ext(name) == "" && strings.Contains(name, "/") {
			data, _ := readText(confine.To(dir), filepath.Join(dir, name))
			return !bytes.HasPrefix(data, []byte("#!"))
		}
		return !IsScript(name)
	})
}

// referencesOf lists what a skill keeps for the model to read.
func referencesOf(dir string) []string {
	return slices.DeleteFunc(filesIn(dir, "references", "reference"), func(name string) bool {
		return !strings.Contains(name, "/") || strings.HasPrefix(path.Base(name), ".")
	})
}

// filesIn lists the files at the top of a skill and below some of its folders.
func filesIn(dir string, folders ...string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		top, _, _ := strings.Cut(name, "/")
		switch {
		case name == ".":
		case !entry.IsDir():
			names = append(names, name)
		case !slices.Contains(folders, top) || entry.Name() == "node_modules":
			return fs.SkipDir
		}
		return nil
	})
	return names
}
