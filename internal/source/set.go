package source

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"skillpkg/internal/discovery"
	"skillpkg/internal/parallel"
	"skillpkg/skill"
)

// A Set is the skills of one folder, zip or commit.
type Set struct {
	// Skills are those that lie in no other skill, sorted by path.
	Skills []*Found
	// Commit is "" unless the source is a git repository.
	Commit string

	// miscased are the folders that would be skills, but for the case of their SKILL.md.
	miscased []*Found

	files   store
	empty   EmptyError
	listing parallel.Memo[struct{}, *discovery.Listing]
	offered parallel.Memo[scopeKey, *discovery.Catalogue]
	names   parallel.Memo[struct{}, map[skill.Name][]*Found]
	// nested has the skills inside other skills that were asked for, by path.
	nested sync.Map
}

// A Choice is a skill that could have been meant.
type Choice struct {
	Name skill.Name // "" if the front matter gives none
	Path string     // "." for the top; [Set.Select] takes it
}

// A SeveralError reports that more than one skill could be meant.
type SeveralError struct {
	// Name is set when the choices are different skills of that one name.
	Name    skill.Name
	Choices []Choice
}

func (e *SeveralError) Error() string {
	if e.Name != "" {
		return fmt.Sprintf("%d skills with different files are named %q", len(e.Choices), e.Name)
	}
	return fmt.Sprintf("the source holds %d skills, and none was named", len(e.Choices))
}

// A NoSuchSkillError reports a name or path that no skill of the source has.
type NoSuchSkillError struct {
	Selector string
	Choices  []Choice
}

func (e *NoSuchSkillError) Error() string {
	return fmt.Sprintf("the source holds no skill with the name or path %q", e.Selector)
}

// At returns the skill in the folder at a slash path, which may lie inside
// another skill. Both "" and "." are the top.
func (s *Set) At(folder string) (*Found, error) {
	found, err := s.lookUp(folder)
	if err == nil && found == nil {
		err = s.noSuchSkill(cmp.Or(folder, "."))
	}
	return found, err
}

// SkillAt returns the skill in the folder that a selector names, or nil if there
// is none. It reads no other skill, and fetches this one whole.
func (s *Set) SkillAt(selector string) (*Found, error) {
	found, err := s.lookUp(FolderOf(selector))
	if found == nil {
		return nil, err
	}
	if err := prefetch(s.files, []*Found{found}); err != nil {
		return nil, err
	}
	return cmp.Or(s.original(found), found), nil
}

// lookUp is like At, but returns nil where there is no skill.
func (s *Set) lookUp(folder string) (*Found, error) {
	folder = joinInside("", folder)
	if found := s.outermostAt(folder); found != nil {
		return found, nil
	}
	root, err := reach(s.files, folder)
	if is[deadLink](err) || err == nil && root.kind != kindFolder {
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

// Select returns the skill with a front matter name or at a path, or the only
// skill if the selector is "". Copies are one skill.
func (s *Set) Select(selector string) (*Found, error) {
	if err := s.CheckNotEmpty(); err != nil {
		return nil, err
	}
	if selector == "" {
		return s.only()
	}
	atPath, err := s.SkillAt(selector)
	if err != nil {
		return nil, err
	}
	if atPath == nil {
		if found, err := s.InUsualPlace(selector); found != nil || err != nil {
			return found, err
		}
	}
	// Text that can be a name is one, unless only the path settles it.
	var named []*Found
	if name, err := skill.ParseName(selector); err == nil && (atPath == nil || atPath.nameOrNone() != name) {
		groups, err := s.byName()
		if err != nil {
			return nil, err
		}
		named = distinct(groups[name])
	}
	switch {
	case len(named) == 1:
		// Manifests were written when only these skills counted, so they come first.
		return named[0], nil
	case len(named) == 0 && atPath != nil:
		return atPath, nil
	}
	return s.discover(selector)
}

// InUsualPlace returns the skill in skills/NAME if it has that name, and else nil.
// No other copy could be preferred to it, so no other needs to be read.
func (s *Set) InUsualPlace(name string) (*Found, error) {
	found := s.outermostAt("skills/" + name)
	if found == nil {
		return nil, nil
	}
	if err := prefetch(s.files, []*Found{found}); err != nil {
		return nil, err
	}
	stated := found.head()
	if string(stated.name) != name || stated.Fault != "" || stated.Internal || s.original(found) != nil {
		return nil, nil
	}
	return found, nil
}

// FolderOf returns the folder that a selector names if it is a path. The top is "".
func FolderOf(selector string) string {
	folder := path.Clean(strings.ReplaceAll(selector, `\`, "/"))
	if skill.IsMainFile(path.Base(folder)) {
		folder = path.Dir(folder)
	}
	return joinInside("", folder)
}

// discover finds a skill that lies inside another, or of which there are several copies.
func (s *Set) discover(name string) (*Found, error) {
	catalogue, err := s.Discover(s.context(), discovery.Scope{})
	if err != nil {
		return nil, err
	}
	// A manifest's name is exact. Only an unusable skill is found by its folder, since
	// why it is unusable helps more than hearing that it does not exist.
	offers := slices.DeleteFunc(catalogue.Named(name), func(offer discovery.Offer) bool {
		stated, _ := skill.ParseName(offer.Stated)
		return string(stated) != name && offer.Stated != name && offer.Name != ""
	})
	switch {
	case len(offers) == 0:
		return nil, s.noSuchSkill(name)
	case len(offers) > 1:
		return nil, &SeveralError{discovery.NearestName(name), Choices(offers)}
	}
	return s.At(offers[0].Path)
}

func (s *Set) only() (*Found, error) {
	if len(s.Skills) == 1 {
		return s.Skills[0], nil
	}
	if _, err := s.byName(); err != nil {
		return nil, err
	}
	skills := distinct(s.originals())
	if len(skills) > 1 {
		return nil, &SeveralError{Choices: choices(skills)}
	}
	return skills[0], nil
}

// All returns every distinct skill, sorted by path. One whose name cannot be
// read is among them, for the caller to report.
func (s *Set) All() ([]*Found, error) {
	if _, err := s.byName(); err != nil {
		return nil, err
	}
	skills := distinct(s.originals())
	groups := byName(skills)
	for _, found := range skills {
		if name := found.nameOrNone(); name != "" && len(groups[name]) > 1 {
			return nil, &SeveralError{name, choices(groups[name])}
		}
	}
	return skills, nil
}

func (s *Set) noSuchSkill(selector string) error {
	catalogue, err := s.Discover(s.context(), discovery.Scope{})
	if err != nil {
		return err
	}
	return &NoSuchSkillError{selector, Choices(catalogue.All())}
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
		listing, err := s.Listing(ctx)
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

// byName returns the skills that lie in no other skill, by their names.
func (s *Set) byName() (map[skill.Name][]*Found, error) {
	ctx := s.context()
	return s.names.Get(ctx, struct{}{}, func() (map[skill.Name][]*Found, error) {
		if err := readHeads(s.files, s.Skills, ctx.Err); err != nil {
			return nil, err
		}
		return byName(s.Skills), nil
	})
}

// Choices describes offers as an error lists them.
func Choices(offers []discovery.Offer) []Choice {
	list := make([]Choice, len(offers))
	for i, offer := range offers {
		list[i] = Choice{offer.Name, cmp.Or(offer.Path, ".")}
	}
	return list
}

func choices(skills []*Found) []Choice {
	list := make([]Choice, len(skills))
	for i, found := range skills {
		list[i] = Choice{found.nameOrNone(), cmp.Or(found.Path, ".")}
	}
	return list
}

func (f *Found) nameOrNone() skill.Name {
	name, _ := f.Name()
	return name
}
