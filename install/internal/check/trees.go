package check

import (
	"cmp"
	"io"
	"sync"
	"weak"

	"skillpkg/internal/cache"
	"skillpkg/internal/confine"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// treeMemory is how many bytes of trees stay in memory between Plan and Apply.
// The rest is read back from the cache.
const treeMemory = 16 << 20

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

// Put stores an entry's tree that has passed its checks. Like is the hash of a tree
// that it may share most of its files with, or "".
func (s *Trees) Put(entry lockfile.Entry, tree *skill.Tree, like skill.Sum) error {
	// No lock pins an editable skill's files, so nothing could ask for them again.
	if entry.Editable {
		s.Hold(tree)
		return nil
	}
	sum := tree.Sum()
	over, files := overlay{}, tree
	// What is whole stays so, since overlays may lie on it.
	if whole := wholeOf(s.cache, like); whole != "" && whole != sum && wholeOf(s.cache, sum) != sum {
		if base, ok := s.base(whole); ok {
			cache.Touch(treePath(s.cache, whole))
			over, files = overlayOn(base, tree)
		}
	}
	err := s.cache.Fill(cache.Trees, string(sum), func(file io.Writer) error { return writeStored(file, over, files) })
	if err != nil {
		return err
	}
	// A read-only cache has not taken the tree, which must then stay in memory.
	s.hold(sum, tree, !confine.Exists(treePath(s.cache, sum)))
	return nil
}

// Hold keeps a tree for this call alone. It suits one that each call makes anew.
func (s *Trees) Hold(tree *skill.Tree) { s.hold(tree.Sum(), tree, true) }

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
	over, tree, err := readStored(treePath(s.cache, sum))
	if err == nil && over.Base != "" {
		base, ok := s.base(over.Base)
		if !ok {
			return nil, false
		}
		tree, err = over.applyTo(base, tree)
	}
	if err != nil || tree.Sum() != sum {
		return nil, false
	}
	s.hold(sum, tree, false)
	return tree, true
}

// base returns a tree only if it is stored whole, so that overlays form no chain.
func (s *Trees) base(sum skill.Sum) (*skill.Tree, bool) {
	if wholeOf(s.cache, sum) != sum {
		return nil, false
	}
	return s.Tree(sum)
}

func (s *Trees) hold(sum skill.Sum, tree *skill.Tree, whateverItsSize bool) {
	size := tree.Size()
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
