package migrate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"skillpkg/skill"
)

// skillsLockFile is written by `npx skills`. Its hashes are left unread: they
// depend on the locale, and on files that the tool does not install.
const skillsLockFile = "skills-lock.json"

type skillsLock struct {
	Version int
	Skills  map[string]skillsLockEntry
}

type skillsLockEntry struct {
	Source, SourceURL, SourceType, Ref, SkillPath string
}

func (p *project) readSkillsLock() error {
	lock, found, err := load[skillsLock](p, skillsLockFile, decodeJSON)
	if !found {
		return err
	}
	if lock.Version != 1 {
		return unknownVersion(skillsLockFile, lock.Version)
	}
	for _, key := range slices.Sorted(maps.Keys(lock.Skills)) {
		p.add(skillsLockFile, key, func(name skill.Name) (Skill, error) { return lock.Skills[key].convert(p, name) })
	}
	return nil
}

func (e skillsLockEntry) convert(p *project, name skill.Name) (Skill, error) {
	address := cmp.Or(e.SourceURL, e.Source)
	switch e.SourceType {
	case "local":
		return p.fromFolder(name, e.Source)
	case "github":
		if ownerRepo.MatchString(address) {
			address = "https://github.com/" + address
		}
	case "git", "gitlab":
		if ownerRepo.MatchString(address) {
			return Skill{}, fmt.Errorf("the host of %q was not recorded", address)
		}
	case "node_modules":
		return Skill{}, fmt.Errorf("it comes with the npm package %q", e.Source)
	default:
		return Skill{}, fmt.Errorf("its source is of type %q, not a git repository or a folder", e.SourceType)
	}
	selector := string(name)
	if e.SkillPath != "" {
		selector = path.Dir(slashed(e.SkillPath))
	}
	return fromGit(name, address, e.Ref, selector)
}

func unknownVersion(file string, version int) error {
	return fmt.Errorf("%s: the file has version %d, and only version 1 is known", file, version)
}

// decodeJSON adds the line to a fault, and leaves out our Go types.
func decodeJSON(text []byte, into any) error {
	err := json.Unmarshal(text, into)
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", lineAt(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: %w: this %s was not expected", lineAt(wrong.Offset), errShape, wrong.Value)
	}
	return err
}

var errShape = errors.New("the file is not in a known format")
