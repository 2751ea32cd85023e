package source

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"skillpkg/internal/git"
	"skillpkg/internal/git/remote"
	"skillpkg/internal/lazy"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// maxTags is the limit that a registry's tags have too.
const maxTags = 100_000

// A NoSuchRefError reports a branch, tag or commit that a repository lacks.
type NoSuchRefError struct {
	Ref string // "" is the default branch
}

func (e *NoSuchRefError) Error() string {
	if e.Ref == "" {
		return "the repository is empty or has no default branch"
	}
	return fmt.Sprintf("the repository has no branch, tag or commit %q", e.Ref)
}

// refs maps HEAD and the full names of refs to commits.
type refs map[string]string

// find reads a name as git does, which puts tags before branches.
func (r refs) find(name string) string {
	return cmp.Or(r[name], r["refs/"+name], r["refs/tags/"+name], r["refs/heads/"+name])
}

func (g *Git) list(ctx context.Context, source skill.Source, which remote.Listing) (listed refs, _ error) {
	from, err := g.reach(ctx, source)
	if err == nil {
		listed, err = from.Refs(ctx, which)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", shown(source), err)
	}
	return listed, nil
}

// listFor lists as few refs as can tell what a name means.
func (g *Git) listFor(ctx context.Context, source skill.Source, name string) (refs, error) {
	if name == "" || name == "HEAD" {
		return g.list(ctx, source, remote.Head)
	}
	listed, err := g.list(ctx, source, remote.Named)
	// Other refs, such as pull/7/head, lie in folders.
	if err == nil && listed.find(name) == "" && strings.Contains(name, "/") {
		return g.list(ctx, source, remote.All)
	}
	return listed, err
}

// Tags returns the commit of each tag.
func (g *Git) Tags(ctx context.Context, source skill.Source) (map[string]string, error) {
	listed, err := g.list(ctx, source, remote.Named)
	if err != nil {
		return nil, err
	}
	tags := map[string]string{}
	for name, commit := range listed {
		if tag, isTag := strings.CutPrefix(name, "refs/tags/"); isTag {
			tags[tag] = commit
		}
	}
	if len(tags) > maxTags {
		return nil, fmt.Errorf("%s has more than %d tags", shown(source), maxTags)
	}
	return tags, nil
}

// IsBranchAt reports whether a name, "" being the default branch, is a branch
// that stands at the commit.
func (g *Git) IsBranchAt(ctx context.Context, source skill.Source, name, commit string) (bool, error) {
	listed, err := g.listFor(ctx, source, name)
	isTag := listed["refs/tags/"+name] != "" || strings.HasPrefix(name, "refs/tags/")
	return !isTag && listed.find(cmp.Or(name, "HEAD")) == commit, err
}

// Git abbreviates to no fewer than four digits.
var abbreviatedCommit = lazy.Pattern(`^[0-9a-fA-F]{4,64}$`)

// Resolve returns the full commit of a branch, a tag or a commit's first
// digits; "" is the default branch. A full commit is taken at its word, so
// that no branch of that name can stand in for it.
func (g *Git) Resolve(ctx context.Context, source skill.Source, ref string) (commit string, err error) {
	commit = strings.ToLower(ref)
	if git.IsID(commit) {
		return commit, nil
	}
	listed, err := g.listFor(ctx, source, ref)
	if err != nil {
		return "", err
	}
	if found := listed.find(cmp.Or(ref, "HEAD")); found != "" {
		return found, nil
	}
	err = &NoSuchRefError{ref}
	if abbreviatedCommit().MatchString(ref) {
		// Any commit shows which hash the repository uses.
		for _, sample := range listed {
			commit, err = g.expand(ctx, source, sample, commit)
			break
		}
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", shown(source), err)
	}
	return commit, nil
}

// expand returns the one commit that starts with the digits.
func (g *Git) expand(ctx context.Context, source skill.Source, sample, digits string) (string, error) {
	held, err := g.copyOf(ctx, source, sample)
	if err != nil {
		return "", err
	}
	runner, err := held.history(ctx, digits)
	if err != nil {
		return "", err
	}
	return commitOf(ctx, runner, digits), ctx.Err()
}

// SplitPage divides what follows /tree/ or /blob/ in a web address into a ref
// and the path of a folder, which is "" for the top.
func (g *Git) SplitPage(ctx context.Context, source skill.Source, page string) (ref, folder string, err error) {
	page = strings.Trim(page, "/")
	if skill.IsMainFile(path.Base(page)) {
		page = slash.Parent(page)
	}
	first, rest, _ := strings.Cut(page, "/")
	if git.IsID(first) || first == "HEAD" || page == "" {
		return first, rest, nil
	}
	listed, err := g.list(ctx, source, remote.Named)
	if err != nil {
		return "", "", err
	}
	for ref = page; ref != ""; ref = slash.Parent(ref) {
		if listed.find(ref) != "" {
			return ref, strings.TrimPrefix(page[len(ref):], "/"), nil
		}
	}
	if abbreviatedCommit().MatchString(first) {
		return first, rest, nil
	}
	return "", "", fmt.Errorf("%s: %w", shown(source), &NoSuchRefError{first})
}
