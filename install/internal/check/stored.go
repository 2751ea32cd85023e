package check

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"slices"

	"skillpkg/internal/cache"
	"skillpkg/skill"
)

// The cache has a tree as a tar, which is whole, or as an overlay: a line of JSON, and
// a tar of the files that differ from a whole one. 120 updates of one line in a
// patched skill of 1 MB take 243 MB without overlays, and 2 MB with them.

// archiveBuffer lets a usual skill be read or written in one system call.
const archiveBuffer = 64 << 10

// treeRoot is the folder in a stored tree's archive.
const treeRoot = "skill"

// An overlay says what a stored archive lies over. It is zero for a whole one.
type overlay struct {
	Base skill.Sum `json:"base"`
	// Gone are the base's files that the tree lacks.
	Gone []string `json:"gone,omitempty"`
}

func treePath(store cache.Cache, sum skill.Sum) string { return store.Path(cache.Trees, string(sum)) }

func writeStored(file io.Writer, over overlay, files *skill.Tree) error {
	archive := bufio.NewWriterSize(file, archiveBuffer)
	if over.Base != "" {
		if err := json.NewEncoder(archive).Encode(over); err != nil {
			return err
		}
	}
	if err := files.WriteTar(archive, treeRoot); err != nil {
		return err
	}
	return archive.Flush()
}

func readStored(path string) (overlay, *skill.Tree, error) {
	file, err := os.Open(path)
	if err != nil {
		return overlay{}, nil, err
	}
	defer file.Close()
	archive := bufio.NewReaderSize(file, archiveBuffer)
	over := readOverlay(archive)
	var files skill.Collector
	if err := files.AddTar(archive); err != nil {
		return over, nil, err
	}
	tree, err := files.Tree(treeRoot)
	return over, tree, err
}

// readOverlay leaves damage to be found by the tree's hash.
func readOverlay(archive *bufio.Reader) (over overlay) {
	if start, _ := archive.Peek(1); string(start) == "{" {
		line, _ := archive.ReadBytes('\n')
		_ = json.Unmarshal(line, &over)
	}
	return over
}

// wholeOf returns the whole archive that a stored tree needs, which may be its
// own. It is "" for a tree that is not stored.
func wholeOf(store cache.Cache, sum skill.Sum) skill.Sum {
	if sum == "" {
		return ""
	}
	file, err := os.Open(treePath(store, sum))
	if err != nil {
		return ""
	}
	defer file.Close()
	if over := readOverlay(bufio.NewReader(file)); over.Base != "" {
		return over.Base
	}
	return sum
}

// overlayOn returns what must be stored of a tree beside a base. That is all of it, unless
// the two share more than half of each: reading an overlay takes reading its base.
func overlayOn(base, tree *skill.Tree) (overlay, *skill.Tree) {
	inBase := map[skill.Entry]bool{}
	for _, entry := range base.Entries() {
		inBase[entry] = true
	}
	var own []skill.File
	shared := 0
	for i, file := range tree.Files() {
		// Without its head, the rest would be no tree.
		isHead := file.Path == skill.MainFile || file.Path == skill.PluginFile
		if isHead || !inBase[tree.Entries()[i]] {
			own = append(own, file)
		} else {
			shared += len(file.Data)
		}
	}
	if 2*shared <= max(base.Size(), tree.Size()) {
		return overlay{}, tree
	}
	rest, err := skill.NewTree(own)
	if err != nil {
		return overlay{}, tree
	}
	over := overlay{Base: base.Sum()}
	for _, file := range base.Files() {
		if _, stays := tree.File(file.Path); !stays {
			over.Gone = append(over.Gone, file.Path)
		}
	}
	return over, rest
}

// applyTo undoes [overlayOn].
func (o overlay) applyTo(base, own *skill.Tree) (*skill.Tree, error) {
	files := slices.Clone(own.Files())
	for _, file := range base.Files() {
		_, isReplaced := own.File(file.Path)
		_, isGone := slices.BinarySearch(o.Gone, file.Path)
		if !isReplaced && !isGone {
			files = append(files, file)
		}
	}
	return skill.NewTree(files)
}
