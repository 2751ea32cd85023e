package source

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"runtime"
	"strings"

	"skillpkg/internal/discovery"
	"skillpkg/internal/parallel"
	"skillpkg/skill"
)

// A head is what a skill's SKILL.md says of it.
type head struct {
	discovery.Skill
	name skill.Name
	// err says why there is no name.
	err error
}

// Name returns the name in the front matter, reading no other file.
func (f *Found) Name() (skill.Name, error) { return f.head().name, f.head().err }

// Stated returns what SKILL.md says of the skill, as discovery sees it.
func (f *Found) Stated() discovery.Skill { return f.head().Skill }

// head reads the file once, unless the repository failed to give it.
func (f *Found) head() head {
	f.reading.Lock()
	defer f.reading.Unlock()
	if f.known == nil || errors.As(f.known.err, new(*repositoryError)) {
		read := f.readHead()
		f.known = &read
	}
	return *f.known
}

func (f *Found) readHead() head {
	h := head{Skill: discovery.Skill{Path: f.Path}}
	data, err := f.Main()
	if err != nil {
		h.err, h.Fault = err, err.Error()
		return h
	}
	sum := sha256.Sum256(data)
	h.Identity = string(sum[:])
	front, problems := skill.ParseFrontMatter(data)
	if front != nil {
		h.Stated = strings.TrimSpace(front.Get("name").Text())
		if !front.Get("name").Exists() {
			h.Stated = f.Folder
		}
		h.Description, h.Version = front.Description(), front.StatedVersion()
		h.Internal = strings.EqualFold(front.Get("metadata").Get("internal").Text(), "true")
		h.Tracked = discovery.IsTracked(front.Metadata())
		problems = append(problems, front.CheckRequired()...)
	}
	if faults, _ := problems.Judge(skill.Lenient); len(faults) > 0 {
		h.err, h.Fault = &skill.InvalidError{Problems: faults}, faults[0].Message
	}
	switch {
	case h.Stated != "":
		h.name, h.err = skill.ParseName(h.Stated)
	case h.err == nil:
		h.Fault = "the front matter has no name, and the skill has no folder to take one from"
		h.err = errors.New(h.Fault)
	}
	return h
}

// readHeads reads many skills' SKILL.md files. It fails if the source does, since
// a skill that could not be read must not pass for one that is unusable or absent.
func readHeads(skills []*Found, stop func() error) error {
	return cmp.Or(parallel.Each(skills, runtime.GOMAXPROCS(0), func(found *Found) error {
		if err := stop(); err != nil {
			return err
		}
		if err := found.head().err; errors.As(err, new(*repositoryError)) {
			return err
		}
		return nil
	})...)
}
