package trust

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/git/remote"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// shortestCommit is the fewest digits that git shows of one.
const shortestCommit = 7

// Deny refuses a release that denied lists, or that was republished from one. A lineage
// has the release first.
func (p Policy) Deny(lineage []skill.Upstream) error { return p.deny("it", lineage) }

// DenyFiles is [Policy.Deny] for a release and for each skill among its files, such as a plugin's.
func (p Policy) DenyFiles(lineage []skill.Upstream, tree *skill.Tree) error {
	if err := p.Deny(lineage); err != nil {
		return err
	}
	for _, file := range tree.Files() {
		folder := path.Dir(file.Path)
		if folder == "." || !skill.IsMainFile(path.Base(file.Path)) {
			continue
		}
		names, version := []string{path.Base(folder)}, skill.Version{}
		if front, _ := skill.ParseFrontMatter(file.Data); front != nil {
			names = append(names, front.Get("name").Text())
			version, _ = skill.ParseVersion(front.StatedVersion())
		}
		for _, name := range names {
			inner := slices.Clone(lineage)
			for i, outer := range lineage {
				inner[i].Name, inner[i].Path = name, path.Join(outer.Path, folder)
				inner[i].Version = cmp.Or(version.String(), outer.Version)
			}
			if err := p.deny("its skill "+folder, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p Policy) deny(subject string, lineage []skill.Upstream) error {
	for _, layer := range p.layers() {
		for _, denial := range layer.Denied {
			at := slices.IndexFunc(lineage, func(release skill.Upstream) bool { return means(denial.Ref, release) })
			if at < 0 {
				continue
			}
			err := fmt.Errorf("%s is denied as %q", subject, denial.Text)
			if at > 0 {
				err = fmt.Errorf("%s was republished from %s, which is denied as %q", subject, lineage[at], denial.Text)
			}
			return &PolicyError{File: layer.File, Key: "denied", OfProject: layer.File == p.Project.File, Err: err}
		}
	}
	return nil
}

// means reports whether a denial's reference takes in a release.
func means(ref skill.Ref, release skill.Upstream) bool {
	isNamed := func(name string) bool { return strings.EqualFold(name, release.Name) }
	switch {
	case ref.Source != "" && !strings.HasPrefix(placeOf(release.Source), placeOf(ref.Source)):
		return false
	case ref.Name != "" && !isNamed(string(ref.Name)):
		return false
	case ref.Skill != "" && !isNamed(ref.Skill) && !strings.Contains("/"+release.Path+"/", path.Clean("/"+ref.Skill)+"/"):
		return false
	case ref.Digest != "":
		return slices.Contains([]string{release.Digest, string(release.Tree)}, ref.Digest)
	}
	stated, _ := skill.ParseVersion(release.Version)
	versions := slices.DeleteFunc([]skill.Version{stated, source.VersionOfTag(release.Ref, release.Name)}, skill.Version.IsZero)
	if label := cmp.Or(ref.Tag, ref.GitRef); label != "" {
		isCommit := len(label) >= shortestCommit && strings.HasPrefix(release.Commit, strings.ToLower(label))
		isVersion := slices.ContainsFunc(versions, func(version skill.Version) bool { return version.IsStatedBy(label) })
		return isCommit || isVersion || label == release.Ref
	}
	if ref.Range.IsZero() || ref.Range.String() == "*" {
		return true
	}
	return slices.ContainsFunc(versions, func(version skill.Version) bool {
		// A range passes over pre-releases, which would let those of a denied version in.
		core, _ := skill.ParseVersion(strings.Split(version.String(), "-")[0])
		return ref.Range.Allows(version) || ref.Range.Allows(core)
	})
}

// hostAliases gives the usual name of a host that has several.
var hostAliases = map[string]string{
	"index.docker.io": "docker.io", "registry-1.docker.io": "docker.io",
	"raw.githubusercontent.com": "github.com", "codeload.github.com": "github.com",
}

// placeOf spells a source without its protocol, user, capitals and query, and with a
// slash at its end. What is allowed must be exact, but what is denied must hold by every route.
func placeOf(from skill.Source) string {
	address := from.Location()
	switch from.Kind() {
	case skill.Path, skill.Layout, skill.Local:
		return strings.TrimSuffix(string(from), "/") + "/"
	case skill.Remote, skill.Short:
		address = "https://" + address
	}
	address = strings.ToLower(cmp.Or(remote.WebAddress(address), address))
	host, below, _ := strings.Cut(strings.TrimPrefix(address, "https://"), "/")
	host = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(host, "www."), ":443"), ".")
	return path.Join(cmp.Or(hostAliases[host], host), below) + "/"
}
