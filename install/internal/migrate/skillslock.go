package migrate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/internal/jsontext"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// The files of `npx skills`, and the versions that they have.
const (
	skillsLockFile    = "skills-lock.json"
	skillsLockVersion = 1
	// userLockFile lies below the home folder. `gh skill` writes it too.
	userLockFile    = ".agents/.skill-lock.json"
	userLockVersion = 3
	// autoskillsType marks the entries of autoskills, which serves copies of skills on GitHub.
	autoskillsType = "autoskills-registry"
)

type skillsLock struct {
	Version int
	Skills  map[string]skillsLockEntry
}

type skillsLockEntry struct {
	Source, SourceURL, SourceBaseURL, SourceType, Ref, PinnedRef, SkillPath string
	ComputedHash, SkillFolderHash                                           string
}

func (p *reader) readSkillsLock(file string, version int) error {
	lock, found, err := load[skillsLock](p, file, decodeJSON)
	if !found {
		return err
	}
	if lock.Version != version {
		return unknownVersion(file, lock.Version, version)
	}
	for _, key := range slices.Sorted(maps.Keys(lock.Skills)) {
		p.add(file, key, func(name skill.Name) (Skill, error) { return lock.Skills[key].convert(p, name) })
	}
	return nil
}

func (e skillsLockEntry) convert(p *reader, name skill.Name) (Skill, error) {
	switch e.SourceType {
	case "local":
		return p.fromFolder(name, e.Source)
	case "node_modules":
		return e.fromPackage(p, name)
	case "well-known":
		return e.fromSite(name)
	}
	var inSource, inURL string
	e.Source, inSource, _ = strings.Cut(e.Source, "#")
	e.SourceURL, inURL, _ = strings.Cut(e.SourceURL, "#")
	address, err := e.repository()
	if err != nil {
		return Skill{}, err
	}
	selector := string(name)
	if e.SkillPath != "" {
		selector = folderOf(e.SkillPath)
	}
	converted, err := fromGit(name, address, cmp.Or(e.PinnedRef, e.Ref, inURL, inSource), selector)
	converted.Hash = cmp.Or(e.ComputedHash, e.SkillFolderHash)
	return converted, err
}

// fromPackage converts a skill that an npm package brought.
func (e skillsLockEntry) fromPackage(p *reader, name skill.Name) (Skill, error) {
	folder := path.Join("node_modules", slashed(e.Source), folderOf(e.SkillPath))
	converted, err := p.fromFolder(name, folder)
	if err != nil {
		fix := installLater("install the project's npm packages, and then run", skill.Ref{Name: name, Source: skill.PathSource(folder)})
		err = report.Failure(report.Source, fmt.Sprintf("it comes with the npm package %q, which is not installed", e.Source), fix)
	}
	return converted, err
}

// folderOf takes a skill's folder, or the path of its SKILL.md. The top is ".".
func folderOf(location string) string { return cmp.Or(discovery.FolderOf(location), ".") }

// repository returns the entry's git address. Other tools write this file too,
// with types of their own, so the address counts for more than the type.
func (e skillsLockEntry) repository() (string, error) {
	address := cmp.Or(e.SourceURL, e.Source)
	namesGit := e.SourceType == "git" || e.SourceType == "gitlab"
	isGitHub := e.SourceType == "" || e.SourceType == autoskillsType || strings.Contains(strings.ToLower(e.SourceType), "github")
	hasPathInRepository := e.SkillPath != "" && !namesGit
	switch {
	case !ownerRepo.MatchString(address):
	case isGitHub || hasPathInRepository:
		return "https://github.com/" + address, nil
	default:
		return "", fmt.Errorf("the host of %q was not recorded", address)
	}
	if namesGit || e.SourceType == "github" {
		return address, nil
	}
	if ref, err := skill.ParseRefFor("", address); err == nil && ref.Source.Kind() == skill.Git {
		return ref.Source.Location(), nil
	}
	return "", fmt.Errorf("its source is of type %q, not a git repository, a site or a folder", e.SourceType)
}

func (e skillsLockEntry) fromSite(name skill.Name) (Skill, error) {
	address, _, _ := strings.Cut(cmp.Or(e.SourceBaseURL, e.SourceURL, e.Source), "/.well-known/")
	ref, err := skill.ParseRefFor(name, "site:"+address)
	if err == nil && ref.Source.Kind() != skill.Site {
		err = fmt.Errorf("%q is not the address of a site", address)
	}
	ref.Skill = string(name)
	return Skill{Ref: ref}, err
}

func unknownVersion(file string, version, known int) error {
	return fmt.Errorf("%s: the file has version %d, and only version %d is known", file, version, known)
}

// decodeJSON adds the line to a fault, and leaves out our Go types.
func decodeJSON(text []byte, into any) error {
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", jsontext.LineAt(text, syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: %w: this %s was not expected", jsontext.LineAt(text, wrong.Offset), errShape, wrong.Value)
	}
	return err
}

var errShape = errors.New("the file is not in a known format")
