package lockfile

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillpkg/skill"
)

// A Denial is one element of a policy's denied: a name, the start of a source or a
// reference, each with or without versions, or else a digest or a commit.
type Denial struct {
	// Text is as it was written.
	Text string

	ref skill.Ref
}

// shortestCommit is the fewest digits that git shows of one.
const shortestCommit = 7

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

// Matches reports whether a release is one that the denial means.
func (d Denial) Matches(release skill.Upstream) bool {
	ref := d.ref
	isNamed := func(name string) bool { return strings.EqualFold(name, release.Name) }
	switch {
	case ref.Source != "" && !skill.Namespace(ref.Source).Contains(release.Source):
		return false
	case ref.Name != "" && !isNamed(string(ref.Name)):
		return false
	case ref.Skill != "" && !isNamed(ref.Skill) && !strings.Contains("/"+release.Path+"/", path.Clean("/"+ref.Skill)+"/"):
		return false
	case ref.Digest != "":
		return slices.Contains([]string{release.Digest, string(release.Tree)}, ref.Digest)
	}
	version, _ := skill.ParseVersion(release.Version)
	if label := cmp.Or(ref.Tag, ref.GitRef); label != "" {
		isCommit := len(label) >= shortestCommit && strings.HasPrefix(release.Commit, label)
		isVersion := !version.IsZero() && version.IsStatedBy(label)
		return isCommit || isVersion || label == release.Ref
	}
	if ref.Range.IsZero() || ref.Range.String() == "*" {
		return true
	}
	// A range passes over pre-releases, which would let those of a denied version in.
	core, _ := skill.ParseVersion(strings.Split(release.Version, "-")[0])
	return !version.IsZero() && (ref.Range.Allows(version) || ref.Range.Allows(core))
}

// Lineage returns the release that the entry pins, and then those that it was republished from.
func (e Entry) Lineage() []skill.Upstream {
	own := skill.Upstream{
		Name: e.UpstreamName(), Source: e.Source, Path: e.Path, Version: e.Version.String(),
		Ref: e.Ref, Commit: e.Commit, Digest: e.Digest, Tree: e.Tree, Patch: e.Patch,
	}
	return append([]skill.Upstream{own}, e.From...)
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
