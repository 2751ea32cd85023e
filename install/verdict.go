package install

import (
	"bytes"
	"encoding/json"
	"os"
	"sync"

	"skillpkg/internal/cache"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
	"skillpkg/verify/scan"
)

// checksVersion rises when a check is added or tightened, so that what an
// earlier release passed is checked again.
const checksVersion = 1

// verdictKey holds everything on which the checks of an entry depend. That the
// cache has a file under it is the verdict.
func (r *run) verdictKey(lock *lockfile.Lock, entry lockfile.Entry) (string, error) {
	policy, err := r.policyFor(entry.Source)
	if err != nil {
		return "", about(entry.Name, err)
	}
	policy.AcceptSigner, policy.AllowUnsigned = false, false
	var root string
	if path := r.sigstore.TrustedRoot; path != "" {
		if root, err = r.readRoot(path); err != nil {
			return "", err
		}
	}
	key, err := json.Marshal(struct {
		Checks              int
		Rules, Signed, Root string
		Entry               lockfile.Entry
		Policy              verify.Policy
		Exceptions          []string
	}{checksVersion, scan.RuleSet, signedDigest(lock, entry), root, entry, policy, r.exceptedRules(entry)})
	return string(key), err
}

func (r *run) hasVerdict(lock *lockfile.Lock, entry lockfile.Entry) (bool, error) {
	key, err := r.verdictKey(lock, entry)
	return err == nil && exists(r.cache.Path(cache.Verdicts, key)), err
}

func (r *run) keepVerdict(lock *lockfile.Lock, result checked) error {
	key, err := r.verdictKey(lock, lock.Skills[result.entry.Name])
	if err != nil {
		return err
	}
	if err := r.rememberArtifact(result.entry, digestsOf(usedSignatures(result.trust))); err != nil {
		return err
	}
	return r.cache.Write(cache.Verdicts, key, nil)
}

// treeMemory is how many bytes of trees stay in memory between Plan and Apply.
// The rest is read back from the cache.
const treeMemory = 16 << 20

// A treeStore keeps checked trees by their hash.
type treeStore struct {
	cache cache.Cache

	mu     sync.Mutex
	listed map[skill.Sum][]skill.Entry
	held   map[skill.Sum]*skill.Tree
	size   int
}

// treeRoot is the folder in a stored tree's archive.
const treeRoot = "skill"

func (s *treeStore) put(tree *skill.Tree) error {
	var archive bytes.Buffer
	archive.Grow(sizeOf(tree) + (len(tree.Files())+8)<<11)
	if err := tree.WriteTar(&archive, treeRoot); err != nil {
		return err
	}
	s.hold(tree)
	return s.cache.Write(cache.Trees, string(tree.Sum()), archive.Bytes())
}

// entries describes a tree's files, and reads it at most once for that.
func (s *treeStore) entries(sum skill.Sum) ([]skill.Entry, bool) {
	s.mu.Lock()
	entries, ok := s.listed[sum]
	s.mu.Unlock()
	if ok {
		return entries, true
	}
	tree, ok := s.get(sum)
	if !ok {
		return nil, false
	}
	return tree.Entries(), true
}

// get hashes what it reads, so a damaged entry is a miss.
func (s *treeStore) get(sum skill.Sum) (*skill.Tree, bool) {
	s.mu.Lock()
	tree := s.held[sum]
	s.mu.Unlock()
	if tree != nil {
		return tree, true
	}
	archive, err := os.ReadFile(s.cache.Path(cache.Trees, string(sum)))
	var files skill.Collector
	if err != nil || files.AddTar(bytes.NewReader(archive)) != nil {
		return nil, false
	}
	if tree, err = files.Tree(treeRoot); err != nil || tree.Sum() != sum {
		return nil, false
	}
	s.hold(tree)
	return tree, true
}

func (s *treeStore) hold(tree *skill.Tree) {
	sum, size := tree.Sum(), sizeOf(tree)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed[sum] = tree.Entries()
	if s.held[sum] == nil && s.size+size <= treeMemory {
		s.held[sum], s.size = tree, s.size+size
	}
}

func sizeOf(tree *skill.Tree) (size int) {
	for _, file := range tree.Files() {
		size += len(file.Data)
	}
	return size
}
