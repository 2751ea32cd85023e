package migrate

import (
	"context"
	"errors"
	"path"
	"slices"

	"skillpkg/install/internal/decide"
	"skillpkg/install/internal/project"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An Import is what it takes to carry other tools' skills into a project.
type Import struct {
	// Add, Trust, Agents and Dirs are as the user would give them.
	Add          []skill.Ref
	Trust        []lockfile.Rule
	Agents, Dirs []string
	// Known has the skills as they were found at their sources, and Pins what the other tools had pinned.
	Known map[skill.Name]origin.Found
	Pins  map[skill.Name]origin.Offer
	// Notes name what cannot be carried over.
	Notes []report.Note
}

// Plan reads the other tools' files, and asks the sources what those do not record.
func Plan(ctx context.Context, place project.Place, origins *origin.Set) (*Import, error) {
	findings, err := readFor(place)
	if err != nil {
		return nil, err
	}
	known, err := lookUp(ctx, origins, findings)
	if err != nil {
		return nil, err
	}
	if len(findings.Skills) == 0 {
		return nil, errors.New(report.List("no skill can be carried over", findings.Skipped))
	}
	im := &Import{Known: known, Pins: map[skill.Name]origin.Offer{}}
	for _, s := range findings.Skills {
		im.addSkill(place, s)
	}
	for _, dir := range findings.Dirs {
		im.addDir(place, dir)
	}
	for _, reason := range findings.Skipped {
		im.Notes = append(im.Notes, NotCarried("", reason))
	}
	return im, nil
}

// NotCarried describes what stays behind.
func NotCarried(name skill.Name, reason string) report.Note {
	return report.Note{Skill: name, Kind: report.Source, Message: "not carried over: " + reason}
}

func readFor(place project.Place) (*Findings, error) {
	if place.IsGlobal() {
		return ReadUser(place.Env.Home, place.Env.Get("XDG_STATE_HOME"))
	}
	return Read(place.Dir)
}

func (im *Import) addSkill(place project.Place, s Skill) {
	ref := s.Ref
	ref.Source = origin.KindOf(ref.Source).Rebased(ref.Source, place.Path)
	im.Add = append(im.Add, ref)
	if s.Rule != nil {
		im.Trust = append(im.Trust, *s.Rule)
	}
	if s.Digest+s.Commit != "" {
		im.Pins[ref.Name] = pinOf(s, im.Known)
	}
	for _, folder := range s.Installed {
		if path.Base(folder) != string(ref.Name) {
			im.Notes = append(im.Notes, decide.Stray(ref.Name, folder, "the other tool's copy in "+folder+" has another name, and is not taken over"))
		}
	}
}

// addDir serves the agent whose directory that is, or else the directory.
func (im *Import) addDir(place project.Place, dir string) {
	isTheirs := func(a agent.Agent) bool { return a.ProjectDir == dir && dir != "skills" }
	absolute := place.Path(dir)
	if place.IsGlobal() {
		absolute = confine.From(place.Env.Home, dir)
		isTheirs = func(a agent.Agent) bool { return a.UserDir(place.Env.ForAgents()) == absolute }
	}
	table := agent.Table()
	if at := slices.IndexFunc(table, isTheirs); at >= 0 {
		im.Agents = append(im.Agents, table[at].ID)
	} else if place.IsGlobal() || confine.Within(place.Dir, place.RealPath(dir)) {
		im.Dirs = append(im.Dirs, absolute)
	}
}

func pinOf(s Skill, settled map[skill.Name]origin.Found) origin.Offer {
	if found, ok := settled[s.Ref.Name]; ok {
		s.Ref = found.Ref
	}
	offer := origin.Offer{
		Name: s.Ref.Name, Source: s.Ref.Source, Version: s.Version,
		Digest: s.Digest, Commit: s.Commit, Ref: s.Ref.GitRef, Path: origin.SelectedPath(s.Ref),
	}
	if offer.Commit != "" && s.Ref.Range.IsZero() {
		offer.Version = skill.Version{}
	}
	if _, isVersion := skill.VersionOfTag(s.Ref.Tag); !isVersion && s.Ref.Tag != "" {
		offer.Ref, offer.Version = s.Ref.Tag, skill.Version{}
	}
	return offer
}
