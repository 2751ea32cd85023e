package check

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"sync"
	"weak"

	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// treeMemory is how many bytes of trees stay in memory between Plan and Apply.
// The rest is read back from the cache.
const treeMemory = 16 << 20

// archiveBuffer lets a usual skill be read or written in one system call.
const archiveBuffer = 64 << 10

// treeRoot is the folder in a stored tree's archive.
const treeRoot = "skill"

// Trees keeps checked trees by their hash. It is safe for concurrent use.
type Trees struct {
	cache cache.Cache

	mu     sync.Mutex
	listed map[skill.Sum][]skill.Entry
	held   map[skill.Sum]*skill.Tree
	size   int
	// dropped has the trees that are not held, until they are collected. Reading
	// one back before then would put it into memory again: installing a skill
	// of 200 MB for two agents peaks at 230 MB with this, and at 610 MB without.
	dropped map[skill.Sum]weak.Pointer[skill.Tree]
}

func newTrees(store cache.Cache) *Trees {
	return &Trees{
		cache: store, listed: map[skill.Sum][]skill.Entry{}, held: map[skill.Sum]*skill.Tree{}, dropped: map[skill.Sum]weak.Pointer[skill.Tree]{},
	}
}

// Put stores a tree that has passed its checks.
func (s *Trees) Put(tree *skill.Tree) error {
	sum := tree.Sum()
	err := s.cache.Fill(cache.Trees, string(sum), func(file io.Writer) error {
		archive := bufio.NewWriterSize(file, archiveBuffer)
		if err := tree.WriteTar(archive, treeRoot); err != nil {
			return err
		}
		return archive.Flush()
	})
	if err != nil {
		return err
	}
	// A read-only cache has not taken the tree, which must then stay in memory.
	s.hold(sum, tree, !confine.Exists(s.cache.Path(cache.Trees, string(sum))))
	return nil
}

// Entries describes a tree's files, and reads it at most once for that.
func (s *Trees) Entries(sum skill.Sum) ([]skill.Entry, bool) {
	s.mu.Lock()
	entries, ok := s.listed[sum]
	s.mu.Unlock()
	if ok {
		return entries, true
	}
	tree, ok := s.Tree(sum)
	if !ok {
		return nil, false
	}
	return tree.Entries(), true
}

// Tree hashes what it reads, so a damaged entry is a miss.
func (s *Trees) Tree(sum skill.Sum) (*skill.Tree, bool) {
	s.mu.Lock()
	tree := cmp.Or(s.held[sum], s.dropped[sum].Value())
	s.mu.Unlock()
	if tree != nil || sum == "" {
		return tree, tree != nil
	}
	archive, err := os.Open(s.cache.Path(cache.Trees, string(sum)))
	if err != nil {
		return nil, false
	}
	defer archive.Close()
	var files skill.Collector
	if files.AddTar(bufio.NewReaderSize(archive, archiveBuffer)) != nil {
		return nil, false
	}
	if tree, err = files.Tree(treeRoot); err != nil || tree.Sum() != sum {
		return nil, false
	}
	s.hold(sum, tree, false)
	return tree, true
}

func (s *Trees) hold(sum skill.Sum, tree *skill.Tree, whateverItsSize bool) {
	size := sizeOf(tree)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed[sum] = tree.Entries()
	if s.held[sum] == nil && (whateverItsSize || s.size+size <= treeMemory) {
		s.held[sum] = tree
		s.size += size
	} else {
		s.dropped[sum] = weak.Make(tree)
	}
}

func sizeOf(tree *skill.Tree) (size int) {
	for _, file := range tree.Files() {
		size += len(file.Data)
	}
	return size
}
