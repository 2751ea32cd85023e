package migrate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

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
			findings.leave(report.Wrap(report.Source, fmt.Errorf("%s: %w", whole.From, err), fix))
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
		if s.Commit == "" {
			var err error
			if s.Commit, err = commitOfHash(ctx, origins, *s, findings.hadCRLF(*s)); err != nil {
				fix := report.Run("see how your copy differs with", "diff", s.Ref.Name)
				findings.leave(report.Wrap(report.Source, fmt.Errorf("%s: the pin of %s: %w", s.From, s.Ref.Name, err), fix))
			}
		}
		// A source that fails here fails again in the plan, which reports it.
		if skills, _ := discover(ctx, origins, *s, discovery.Query{}); len(skills) == 1 && skills[0].Err == nil && skills[0].Name() == s.Ref.Name {
			settled[s.Ref.Name] = skills[0]
		}
	}
	return settled, ctx.Err()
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
		skills[i].Needs = nil
	}
	return skills, err
}

// commitOfHash returns the commit that has the recorded files.
func commitOfHash(ctx context.Context, origins *origin.Set, s Skill, hadCRLF func(path string) bool) (string, error) {
	from, err := origins.For(ctx, s.Ref.Source)
	history, ok := from.(origin.History)
	if !ok {
		return "", err
	}
	commit, err := history.FindState(ctx, s.Ref, func(state source.State) (bool, error) {
		isTreeID := len(s.Hash) != 2*sha256.Size
		if isTreeID || state.Tree == s.Hash {
			// For a skill at the top, GitHub's API gives the commit's id as the tree's.
			return state.Tree == s.Hash || state.Commit == s.Hash, nil
		}
		files, err := state.Files()
		return HasHash(files, s.Hash, hadCRLF), err
	})
	if commit == "" && err == nil {
		err = errors.New("no commit has the files of the recorded hash, so the newest is locked")
	}
	return commit, err
}
