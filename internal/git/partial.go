package git

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// PartlyIgnored finds the folders of which `git add -A` would take some files and
// leave others. It is given absolute folders, each with the slash paths of its
// files, and returns for each such folder the paths that `git add --force` needs.
func PartlyIgnored(ctx context.Context, environ []string, folders map[string][]string) (map[string][]string, error) {
	// Git is asked once for all the folders that lie side by side.
	asked := map[Checkout][]string{}
	for folder, files := range folders {
		if checkout, found := Find(filepath.Dir(folder)); found && !IsTop(folder) {
			for _, file := range files {
				asked[checkout] = append(asked[checkout], path.Join(below(checkout.Top, folder), file))
			}
		}
	}
	leftOut := map[string]bool{}
	for checkout, names := range asked {
		left, err := checkout.leftOut(ctx, environ, names)
		if err != nil && !IsNoRepository(err) {
			return nil, err
		}
		for name := range left {
			leftOut[filepath.Join(checkout.Top, name)] = true
		}
	}
	partial := map[string][]string{}
	for folder, files := range folders {
		isTaken := func(file string) bool { return !leftOut[filepath.Join(folder, file)] }
		left := slices.DeleteFunc(slices.Clone(files), isTaken)
		if len(left) > 0 && len(left) < len(files) {
			partial[folder] = shortened(os.DirFS(folder), left)
		}
	}
	return partial, nil
}

// leftOut returns those of the paths that git ignores and does not track.
func (c Checkout) leftOut(ctx context.Context, environ, names []string) (map[string]bool, error) {
	matches, err := c.match(ctx, environ, names)
	leftOut := map[string]bool{}
	for i, m := range matches {
		if m.ignores() {
			leftOut[names[i]] = true
		}
	}
	if len(leftOut) == 0 {
		return nil, err
	}
	listing, err := c.Git(environ).With("--literal-pathspecs").Run(ctx, "ls-files", "-z", "--cached", "--", "./"+c.Inside)
	for _, tracked := range Records(listing) {
		delete(leftOut, tracked)
	}
	return leftOut, err
}

// maxNamedFiles is how many files a command names one by one.
const maxNamedFiles = 10

// shortened names a folder in place of many files, if it holds no other file.
func shortened(root fs.FS, files []string) (names []string) {
	if len(files) <= maxNamedFiles {
		return files
	}
	files = slices.Sorted(slices.Values(files))
	holdsOthers := map[string]bool{".": true}
	_ = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		_, isListed := slices.BinarySearch(files, name)
		// A dot-file is always named, so that a private one can be told.
		if err != nil || !entry.IsDir() && (!isListed || entry.Name()[0] == '.') {
			for ; !holdsOthers[name]; name = path.Dir(name) {
				holdsOthers[name] = true
			}
		}
		return nil
	})
	for _, name := range files {
		for !holdsOthers[path.Dir(name)] {
			name = path.Dir(name)
		}
		names = append(names, name)
	}
	return slices.Compact(names)
}
