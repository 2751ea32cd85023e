package lockfile

import (
	"errors"
	"fmt"
	"strings"

	"skillpkg/skill"
)

// A Denial is one element of a policy's denied: a name, the start of a source or a
// reference, each with or without versions, or else a digest or a commit.
type Denial struct {
	// Text is as it was written.
	Text string
	// Ref has no source for a name alone, and only a digest or a git ref for those.
	Ref skill.Ref `json:"-"`
}

func parseDenial(text string) (Denial, error) {
	text = strings.TrimSpace(text)
	switch {
	case skill.IsDigest(text):
		return Denial{text, skill.Ref{Digest: text}}, nil
	case commitPattern.MatchString(text):
		return Denial{text, skill.Ref{GitRef: text}}, nil
	case strings.Contains(strings.Split(text, "@")[0], "*"):
		return Denial{}, fmt.Errorf("%q has a *: write the start of a source without it, which covers all below", text)
	}
	ref, err := skill.ParseRef(text)
	isShort := err == nil && ref.Source.Kind() == skill.Short
	isFullRef := err == nil && !isShort
	if prefix, notPrefix := skill.ParseSourcePrefix(text); notPrefix == nil && !isFullRef && !strings.ContainsAny(text, "@#") {
		return Denial{text, skill.Ref{Source: skill.Source(prefix)}}, nil
	}
	switch {
	case err != nil:
		return Denial{}, err
	case ref.GitPage != "":
		return Denial{}, errors.New("the address of a page cannot be denied: write the repository and the skill, as github:OWNER/REPO/SKILL")
	case isShort && strings.Contains(string(ref.Source), "/"):
		return Denial{}, fmt.Errorf("%q means different things in different projects: write it in full, such as github:%s", text, text)
	case isShort:
		ref.Source = ""
	case ref.Source.IsOCI():
		// Its last element may be a namespace's.
		ref.Name = ""
	}
	return Denial{text, ref}, nil
}

// Lineage returns the release that the entry pins, and then those that it was republished from.
func (e Entry) Lineage() []skill.Upstream {
	own := skill.Upstream{
		Name: e.UpstreamName(), Source: e.Source, Path: e.Path, Version: e.Version.String(),
		Ref: e.Ref, Commit: e.Commit, Digest: e.Digest, Tree: e.Tree, Patch: e.Patch,
	}
	return append([]skill.Upstream{own}, e.From...)
}

// LineageOf is [Entry.Lineage] once upstream's files are at hand. They may state the version that the lock lacks.
func (e Entry) LineageOf(tree *skill.Tree) []skill.Upstream {
	lineage := e.Lineage()
	if front, _ := tree.Head(); front != nil && e.Version.IsZero() {
		stated, _ := skill.ParseVersion(front.StatedVersion())
		lineage[0].Version = stated.String()
	}
	return lineage
}

func (f *fields) upstreams(key string, releases []skill.Upstream) {
	var tables []string
	for _, release := range releases {
		var table fields
		table.text("name", release.Name)
		table.text("source", string(release.Source))
		table.text("path", release.Path)
		table.text("version", release.Version)
		table.text("ref", release.Ref)
		table.text("commit", release.Commit)
		table.text("digest", release.Digest)
		table.text("tree", string(release.Tree))
		table.text("patch", release.Patch)
		tables = append(tables, table.inline())
	}
	if len(tables) > 0 {
		*f = append(*f, key+" = ["+strings.Join(tables, ", ")+"]")
	}
}
