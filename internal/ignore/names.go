package ignore

import (
	"path"
	"slices"
	"strings"
)

// Names are compared in lower case, since Windows varies theirs.

// systemNames are what Finder and Explorer leave.
var systemNames = []string{".ds_store", "__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini"}

func isLeftBySystem(name string, isFolder bool) bool {
	name = strings.ToLower(name)
	// macOS keeps a file's attributes in "._name", and Windows a download's
	// origin in a stream that WSL shows as a file.
	attributes := strings.HasPrefix(name, "._") || strings.HasSuffix(name, ":zone.identifier")
	return slices.Contains(systemNames, name) || attributes && !isFolder
}

func isAnyOf(name string, names ...string) bool { return slices.Contains(names, strings.ToLower(name)) }

// IsNeverShipped reports whether a file or folder of this name is no part of a
// skill, whatever git or a .skillignore says.
func IsNeverShipped(name string, isFolder bool) bool {
	return isAnyOf(name, ".git", ".skillpkg", ".env") || IsBytecodeCache(name) || isLeftBySystem(name, isFolder)
}

// IsLitter reports whether tools or the system make a file or folder of this name again.
func IsLitter(name string, isFolder bool) bool {
	isCache := IsBytecodeCache(name) || isAnyOf(name, ".pytest_cache", ".mypy_cache", ".ruff_cache")
	return isCache || HoldsPackages(name) || isLeftBySystem(name, isFolder)
}

// HoldsPackages reports whether a folder of this name is one that a package
// manager fills. That takes the network, and people mend things in it.
func HoldsPackages(name string) bool { return isAnyOf(name, ".venv", "node_modules") }

// IsBytecodeCache reports whether a folder of this name is Python's cache.
func IsBytecodeCache(name string) bool { return isAnyOf(name, "__pycache__") }

// IsBytecode reports whether a file of this name is compiled Python. Outside
// Python's cache it is imported as a source file would be.
func IsBytecode(name string) bool { return isAnyOf(path.Ext(name), ".pyc", ".pyo") }

// isByproduct knows what git is told to ignore because working on a skill leaves it behind.
func isByproduct(name string) bool {
	isLogOrScratch := isAnyOf(path.Ext(name), ".log", ".tmp", ".pid", ".egg-info") || isAnyOf(name, "log", "logs", "tmp", "temp")
	return isLogOrScratch || isAnyOf(name, "venv", "coverage", "htmlcov") || strings.HasPrefix(name, ".")
}

// isLeftByEditor knows backups, the swap and lock files of Vim and Emacs, and what a merge leaves.
func isLeftByEditor(name string) bool {
	isSwap := strings.HasPrefix(name, ".") && isAnyOf(path.Ext(name), ".swp", ".swo")
	isEmacs := strings.HasPrefix(name, ".#") || strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#")
	return isSwap || isEmacs || strings.HasSuffix(name, "~") || isAnyOf(path.Ext(name), ".bak", ".orig", ".rej")
}
