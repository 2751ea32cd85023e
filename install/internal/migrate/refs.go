package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"skillpkg/internal/git"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

var ownerRepo = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

// fromRegistry converts HOST/REPOSITORY[:TAG][@DIGEST]. The other tools have no
// ranges, so a version stays exact.
func fromRegistry(name skill.Name, reference string) (Skill, error) {
	ref, err := skill.ParseRefFor(name, reference)
	if err != nil {
		return Skill{}, err
	}
	if ref.Source.Kind() != skill.Remote {
		return Skill{}, fmt.Errorf("%q names no registry", reference)
	}
	converted := Skill{Ref: ref, Digest: ref.Digest}
	switch version, isVersion := skill.VersionOfTag(ref.Tag); {
	case isVersion:
		converted.Version, converted.Ref.Tag, converted.Ref.Digest = version, "", ""
		converted.Ref.Range, err = skill.ParseRange(version.String())
	case ref.Tag != "":
		converted.Ref.Digest = ""
	case ref.Digest == "" && ref.Range.IsZero():
		converted.Ref.Tag = "latest"
	}
	return converted, err
}

// pin records the manifest digest that a lock gives.
func (s *Skill) pin(digest string) error {
	if digest != "" && !skill.IsDigest(digest) {
		return fmt.Errorf("%q is not a SHA-256 digest", digest)
	}
	s.Digest = cmp.Or(digest, s.Digest)
	return nil
}

// fromGit converts a repository's address. The selector is the skill's name
// or the path of its folder.
func fromGit(name skill.Name, address, gitRef, selector string) (Skill, error) {
	ref, err := skill.ParseRefFor(name, "git+"+address)
	if err != nil {
		return Skill{}, err
	}
	// The other tools take the first element of a page's path for its ref.
	onPage, _, _ := strings.Cut(ref.GitPage, "/")
	gitRef = cmp.Or(gitRef, ref.GitRef, onPage)
	ref.GitRef, ref.Skill, ref.GitPage = gitRef, slashed(selector), ""
	converted := Skill{Ref: ref}
	if git.IsID(gitRef) {
		converted.Commit = gitRef
	}
	return converted, nil
}

// fromFolder converts the path of a folder that is or holds the skill.
func (p *reader) fromFolder(name skill.Name, folder string) (Skill, error) {
	if folder == "" {
		return Skill{}, errors.New("it has no source")
	}
	folder = p.relative(folder)
	location := p.locate(folder)
	ref := skill.Ref{Name: name, Source: skill.PathSource(folder)}
	if _, err := os.Stat(location); err != nil {
		return Skill{}, report.Failure(report.Source, fmt.Sprintf("its source folder %q is not on this machine", folder), installLater("once it is, run", ref))
	}
	if _, err := os.Stat(filepath.Join(location, skill.MainFile)); err != nil {
		ref.Skill = string(name)
	}
	return Skill{Ref: ref}, nil
}

// relative returns a path from the project, unless it is absolute and outside.
func (p *reader) relative(location string) string {
	if inside, err := filepath.Rel(p.dir, location); err == nil && filepath.IsLocal(inside) {
		location = inside
	}
	return slashed(location)
}

// slashed cleans a path that may have been written on Windows. "" becomes ".".
func slashed(location string) string { return path.Clean(strings.ReplaceAll(location, `\`, "/")) }
