package migrate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"

	"skillpkg/install/internal/draft"
	"skillpkg/internal/discovery"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// lookUp asks the sources what the other tools did not record: which
// skills a package has, and at which commit a skill had the recorded hash. It
// adds that to the findings, and returns the skills as they were found there.
func lookUp(ctx context.Context, origins *origin.Set, findings *Findings) (map[skill.Name]origin.Found, error) {
	settled := map[skill.Name]origin.Found{}
	for _, whole := range findings.Packages {
		skills, err := discover(ctx, origins, whole, discovery.Query{All: true})
		if err != nil {
			fix := installLater("once that is mended, run", whole.Ref).With("--all")
			findings.leave(report.Wrap(report.Source, fmt.Errorf("%s: %q: %w", whole.From, whole.Ref.Target(), err), fix))
		}
		for _, found := range skills {
			if found.Err != nil {
				fix := report.Run("see what the source offers with", "install", whole.Ref.Target()).With("--list")
				findings.leave(report.Wrap(report.Source, fmt.Errorf("%s: %w", whole.From, found.Err), fix))
				continue
			}
			one := whole
			one.Ref, one.Ref.Name = found.Ref, found.Name()
			if findings.Add(one) {
				settled[found.Name()] = found
			}
		}
	}
	var refs []skill.Ref
	for _, s := range findings.Skills {
		refs = append(refs, s.Ref)
	}
	draft.Expect(origins, refs)
	for i := range findings.Skills {
		s := &findings.Skills[i]
		if _, done := settled[s.Ref.Name]; done || s.Commit+s.Hash == "" {
			continue
		}
		var unpinned error
		if s.Commit == "" {
			s.Commit, unpinned = commitOfHash(ctx, origins, *s, findings.hadCRLF(*s))
		}
		found, ok := findings.settle(ctx, origins, s)
		if !ok {
			// A source that fails here fails again in the plan, which reports it.
			continue
		}
		settled[s.Ref.Name] = found
		if unpinned != nil {
			fix := report.Run("see how your copy differs with", "diff", s.Ref.Name)
			findings.leave(report.Wrap(report.Source, fmt.Errorf("%s: the pin of %s: %w", s.From, s.Ref.Name, unpinned), fix))
		}
	}
	return settled, ctx.Err()
}

// settle finds a skill at its source. One that was recorded under its folder's
// name, as autoskills does, gets the name that it states and that agents know it by.
func (f *Findings) settle(ctx context.Context, origins *origin.Set, s *Skill) (origin.Found, bool) {
	skills, _ := discover(ctx, origins, *s, discovery.Query{})
	if len(skills) != 1 {
		return origin.Found{}, false
	}
	found := skills[0]
	wrong, isMisnamed := errors.AsType[*origin.WrongNameError](found.Err)
	if isMisnamed && path.Base(found.Path) == string(s.Ref.Name) && f.indexOf(wrong.Found) < 0 {
		s.Ref.Name, s.Ref.Skill = wrong.Found, found.Path
		return f.settle(ctx, origins, s)
	}
	return found, found.Err == nil && found.Name() == s.Ref.Name
}

// discover looks in the commit that was installed, where that is known.
// Upstream may since have renamed or dropped the skill.
func discover(ctx context.Context, origins *origin.Set, s Skill, query discovery.Query) ([]origin.Found, error) {
	pinned := s.Ref
	if s.Commit != "" {
		pinned.GitRef, pinned.Range = s.Commit, skill.Range{}
	}
	from, err := origins.For(ctx, pinned.Source)
	if err != nil {
		return nil, err
	}
	discovery, err := from.Discover(ctx, pinned, query)
	skills := discovery.Skills
	for i := range skills {
		skills[i].Ref.GitRef, skills[i].Ref.Range = s.Ref.GitRef, s.Ref.Range
		// The set that it would read ends with this call.
		skills[i].Linked = nil
	}
	return skills, err
}

// commitOfHash returns the commit that has the recorded files.
func commitOfHash(ctx context.Context, origins *origin.Set, s Skill, hadCRLF func(path string) bool) (string, error) {
	history, err := origins.HistoryOf(ctx, s.Ref.Source)
	if history == nil {
		return "", err
	}
	hasHash := func(state source.State) (bool, error) {
		isTreeID := len(s.Hash) != 2*sha256.Size
		if isTreeID || state.Tree == s.Hash {
			// For a skill at the top, GitHub's API gives the commit's id as the tree's.
			return state.Tree == s.Hash || state.Commit == s.Hash, nil
		}
		files, err := state.Files()
		return HasHash(files, s.Hash, hadCRLF), err
	}
	commit, err := history.FindState(ctx, s.Ref, hasHash)
	if commit == "" && err == nil && origin.SelectedPath(s.Ref) == "" {
		// Older locks have no path. A skill that upstream has since renamed was most likely here.
		s.Ref.Skill = "skills/" + string(s.Ref.Name)
		commit, err = history.FindState(ctx, s.Ref, hasHash)
	}
	if commit == "" && err == nil {
		err = errors.New("no commit has the files of the recorded hash, so the newest is locked")
	}
	return commit, err
}
