package source

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"skillpkg/internal/discovery"
	"skillpkg/internal/parallel"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// A Set is the skills of one folder, zip or commit.
type Set struct {
	// Skills are those that lie in no other skill, sorted by path.
	Skills []*Found

	// miscased are the folders that would be skills, but for the case of their SKILL.md.
	miscased []*Found

	files    store
	empty    EmptyError
	listing  parallel.Memo[struct{}, *discovery.Listing]
	offered  parallel.Memo[scopeKey, *discovery.Catalogue]
	licences parallel.Memo[string, []skill.File]
	// nested has the skills inside other skills that were asked for, by path.
	nested sync.Map
	// wantsAll is set by [Set.ExpectAll].
	wantsAll atomic.Bool
}

// IsSkill reports whether the source has a SKILL.md at its top.
func (s *Set) IsSkill() bool { return s.outermostAt("") != nil }

// At returns the skill in the folder at a slash path, which may lie inside
// another skill. Both "" and "." are the top.
func (s *Set) At(folder string) (*Found, error) {
	found, err := s.lookUp(folder)
	if found != nil || err != nil {
		return found, err
	}
	catalogue, err := s.Discover(s.context(), discovery.Scope{})
	if err != nil {
		return nil, err
	}
	return nil, catalogue.NoSuchSkill(cmp.Or(folder, "."))
}

// SkillAt returns the skill in the folder that a selector names, or nil if there
// is none. It reads no other skill, and fetches this one whole.
func (s *Set) SkillAt(selector string) (*Found, error) {
	found, err := s.lookUp(discovery.FolderOf(selector))
	if found == nil {
		return nil, err
	}
	if err := prefetch(s.files, []*Found{found}); err != nil {
		return nil, err
	}
	return cmp.Or(s.original(found), found), nil
}

// Peek is [Set.SkillAt] for discovery.
func (s *Set) Peek(folder string) (*discovery.Skill, error) {
	found, err := s.SkillAt(folder)
	if found == nil {
		return nil, err
	}
	return new(found.Stated()), nil
}

// original returns the skill whose SKILL.md that of f links to, or nil.
// Repositories serve several agents with such links, and git on Windows checks
// each out as a file that holds its target.
func (s *Set) original(f *Found) *Found {
	mayHoldTarget := f.main.kind == kindLink || f.main.kind == kindFile && f.head().name == ""
	if !mayHoldTarget {
		return nil
	}
	text, err := readAll(s.files, f.main, maxLinkBytes)
	target := path.Join(f.Path, strings.TrimSpace(string(text)))
	if err != nil || !skill.IsMainFile(path.Base(target)) {
		return nil
	}
	other, _ := s.lookUp(path.Dir(target))
	if other == nil || slash.Within(f.Path, other.Path) || other.head().name == "" {
		return nil
	}
	return other
}

// lookUp is like At, but returns nil where there is no skill.
func (s *Set) lookUp(folder string) (*Found, error) {
	folder = slash.Clean(folder)
	if found := s.outermostAt(folder); found != nil {
		return found, nil
	}
	root, err := reach(s.files, folder)
	if errors.As(err, new(deadLink)) || err == nil && root.kind != kindFolder {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	entries, err := s.files.list(root)
	main, isSkill := mainFile(entries)
	if !isSkill {
		return nil, err
	}
	return s.foundAt(root, main), nil
}

func (s *Set) outermostAt(folder string) *Found {
	at, ok := slices.BinarySearchFunc(s.Skills, folder, func(f *Found, folder string) int { return strings.Compare(f.Path, folder) })
	if !ok {
		return nil
	}
	return s.Skills[at]
}

// foundAt gives each folder one Found, so that its SKILL.md is read once.
func (s *Set) foundAt(root, main entry) *Found {
	if found := s.outermostAt(root.path); found != nil {
		return found
	}
	found, _ := s.nested.LoadOrStore(root.path, newFound(s.files, root, main))
	return found.(*Found)
}

// Select returns the skill that a manifest's name or path stands for.
func (s *Set) Select(selector string) (*Found, error) {
	if err := s.CheckNotEmpty(); err != nil {
		return nil, err
	}
	folder, err := discovery.Locate(s.context(), s, selector)
	if err != nil {
		return nil, err
	}
	return s.At(folder)
}

// A scopeKey is a [discovery.Scope] that can be compared.
type scopeKey struct{ folder, plugin, agentDirs string }

// Discover returns what the source offers. The caller must not change it.
func (s *Set) Discover(ctx context.Context, scope discovery.Scope) (*discovery.Catalogue, error) {
	key := scopeKey{folder: scope.Folder, agentDirs: strings.Join(scope.AgentDirs, "\n")}
	if scope.Plugin != nil {
		key.plugin = scope.Plugin.Name + "\n" + strings.Join(scope.Plugin.Skills, "\n")
	}
	return s.offered.Get(ctx, key, func() (*discovery.Catalogue, error) {
		listing, err := s.readListing(ctx)
		if err != nil {
			return nil, err
		}
		return discovery.Discover(listing, scope), nil
	})
}

// context returns the one under which the set is read now. What fails because
// that has ended must not be remembered.
func (s *Set) context() context.Context {
	if commit, ok := s.files.(*objects); ok {
		return commit.context()
	}
	return context.Background()
}
