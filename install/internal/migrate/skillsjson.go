package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/report"
	"skillpkg/skill"
)

// The files of the Agent Skills OCI draft. The types below join the dialects
// of Arconia, salaboy, liatrio, intropy and epos.
const (
	declaredFile = "skills.json"
	lockedFile   = "skills.lock.json"
	// defaultDir is where all of them install.
	defaultDir = ".agents/skills"
)

type declarations struct {
	Skills              []declaration
	Collections         []declaration
	AdditionalBasePaths []string
}

type declaration struct {
	Name, Source, Version, Ref string
	AdditionalBasePaths        []string
}

type lockedSkills struct {
	LockfileVersion int
	Skills          []lockedSkill
}

type lockedSkill struct {
	Name, Path, Ref, Digest string
	Source                  struct{ Registry, Repository, Tag, Digest, Ref string }

	BasePaths, AdditionalPaths, AdditionalInstalledPaths []string
}

func (p *reader) readSkillsJSON() error {
	declared, hasDeclared, err := load[declarations](p, declaredFile, decodeJSON)
	if errors.Is(err, errShape) {
		// Unrelated programs use the same name.
		p.leave(err)
		err = nil
	}
	locked, _, lockErr := load[lockedSkills](p, lockedFile, decodeJSON)
	if err := errors.Join(err, lockErr); err != nil {
		return err
	}
	if locked.LockfileVersion > 1 {
		return unknownVersion(lockedFile, locked.LockfileVersion, 1)
	}
	if hasDeclared {
		locked.Skills = p.addDeclared(declared, locked.Skills)
	}
	for _, entry := range locked.Skills {
		if hasDeclared {
			p.skip(lockedFile, entry.Name, fmt.Errorf("%s no longer lists it", declaredFile))
			continue
		}
		p.add(lockedFile, entry.Name, entry.convert)
		p.useDirsOf(entry)
	}
	return nil
}

// addDeclared returns the lock's entries that no declaration has used.
func (p *reader) addDeclared(declared declarations, locked []lockedSkill) (unused []lockedSkill) {
	for _, wanted := range declared.Skills {
		reference := wanted.reference()
		if ref, err := skill.ParseRef(reference); wanted.Name == "" && err == nil {
			wanted.Name = string(ref.Name)
		}
		var entry lockedSkill
		if at := slices.IndexFunc(locked, func(e lockedSkill) bool { return e.Name == wanted.Name }); at >= 0 {
			entry = locked[at]
			locked = slices.Delete(locked, at, at+1)
		}
		p.add(declaredFile, wanted.Name, func(name skill.Name) (Skill, error) { return p.withLocked(name, reference, entry) })
		p.useDirs(declaredFile, slices.Concat(declared.AdditionalBasePaths, wanted.AdditionalBasePaths)...)
		p.useDirsOf(entry)
	}
	for _, collection := range declared.Collections {
		fix := report.Run("to take all of it, run", "install", skill.MaskSecrets(collection.Ref))
		p.skip(declaredFile, collection.Name, report.Failure(report.Source, "it is a collection to choose from", fix))
	}
	return locked
}

func (d declaration) reference() string {
	reference := cmp.Or(d.Ref, d.Source)
	switch {
	case d.Version == "" || strings.ContainsAny(path.Base(reference), ":@"):
		return reference
	case strings.ContainsAny(d.Version, "^~<>=*|:"):
		return reference + "@" + d.Version
	}
	return reference + ":" + d.Version
}

// withLocked converts a declaration, with the lock's pins if they still fit it.
func (p *reader) withLocked(name skill.Name, reference string, entry lockedSkill) (Skill, error) {
	wanted, err := fromRegistry(name, reference)
	if err != nil || entry.Name == "" {
		return wanted, err
	}
	installed, err := entry.convert(name)
	fits := wanted.Ref.Target() == installed.Ref.Target() || wanted.Ref.Range.Allows(installed.Version) && wanted.Ref.Tag == ""
	switch {
	case err != nil:
		p.skip(lockedFile, entry.Name, err)
	case wanted.Ref.Source == installed.Ref.Source && !strings.ContainsAny(path.Base(reference), ":@"):
		// No tag was declared, so the lock says which one was taken.
		return installed, nil
	case wanted.Ref.Source == installed.Ref.Source && fits && (wanted.Digest == "" || wanted.Digest == installed.Digest):
		wanted.Digest, wanted.Version = installed.Digest, installed.Version
	case wanted.Digest == "":
		p.skip(lockedFile, entry.Name, fmt.Errorf("it pins %s, but %s asks for %s", installed.Ref.Target(), declaredFile, wanted.Ref.Target()))
	}
	return wanted, nil
}

func (e lockedSkill) convert(name skill.Name) (Skill, error) {
	inParts := strings.TrimSuffix(e.Source.Registry+"/"+e.Source.Repository+":"+e.Source.Tag, ":")
	converted, err := fromRegistry(name, cmp.Or(e.Source.Ref, e.Ref, inParts))
	if err != nil {
		return Skill{}, err
	}
	err = converted.pin(cmp.Or(e.Source.Digest, e.Digest))
	return converted, err
}

func (p *reader) useDirsOf(e lockedSkill) {
	if len(e.BasePaths) == 0 && e.Path == "" {
		p.useDirs(declaredFile, defaultDir)
	}
	p.useDirs(lockedFile, e.BasePaths...)
	for _, folder := range slices.Concat([]string{e.Path}, e.AdditionalPaths, e.AdditionalInstalledPaths) {
		if folder != "" {
			p.useDirs(lockedFile, strings.TrimSuffix(slashed(folder), "/"+e.Name))
		}
	}
}
