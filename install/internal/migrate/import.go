package migrate

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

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
	// Only has the agents of each skill that not all of them had.
	Only map[skill.Name][]string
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
	if len(findings.Skills)+len(findings.Plugins) == 0 {
		var fixes []report.Fix
		for _, note := range findings.Skipped {
			fixes = append(fixes, note.Fixes...)
		}
		return nil, report.Failure(report.Source, report.List("no skill can be carried over", findings.reasons()), fixes...)
	}
	im := &Import{Known: known, Pins: map[skill.Name]origin.Offer{}, Only: map[skill.Name][]string{}}
	for _, s := range findings.Skills {
		im.addSkill(place, s)
		im.limit(place, s, findings.Dirs)
	}
	for _, found := range findings.Plugins {
		im.addPlugin(place, found)
	}
	for _, dir := range findings.Dirs {
		im.addDir(place, dir)
	}
	for _, note := range findings.Skipped {
		im.Notes = append(im.Notes, notCarried("", note.Message, note.Fixes...))
	}
	return im, nil
}

func notCarried(name skill.Name, reason string, fixes ...report.Fix) report.Note {
	return report.Warning(report.Source, name, "not carried over: "+reason, fixes...)
}

// Failed describes a skill that stays behind because it could not be installed.
func (im *Import) Failed(name skill.Name, err error) report.Note {
	note := notCarried(name, report.Of(err).Message)
	isNamed := func(ref skill.Ref) bool { return cmp.Or(ref.Name, skill.Name(ref.Skill)) == name }
	if at := slices.IndexFunc(im.Add, isNamed); at >= 0 {
		note.Fixes = []report.Fix{installAlone(im.Add[at])}
	}
	return note
}

func installAlone(ref skill.Ref) report.Fix {
	const why = "to try it alone, and see the ways on, run"
	if !ref.Plugin || origin.TraitsOf(ref.Source).Artifacts {
		return installLater(why, ref)
	}
	selector := cmp.Or(ref.Skill, string(ref.Name))
	ref.Name, ref.Skill = "", ""
	return installLater(why, ref).With("--plugin", selector)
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

// limit keeps a skill with the agents that had it, where other skills are in further directories.
func (im *Import) limit(place project.Place, s Skill, all []string) {
	lacking := slices.DeleteFunc(slices.Clone(all), func(dir string) bool { return slices.Contains(s.Dirs, dir) })
	if len(s.Dirs) == 0 || len(lacking) == 0 {
		return
	}
	var agents []string
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(s.Dirs))) {
		id, _ := agentAt(place, dir)
		if id == "" {
			message := "it will also be installed in " + strings.Join(lacking, ", ") + ", since " + dir + " is no known agent's directory"
			im.Notes = append(im.Notes, report.Warning(report.Source, s.Ref.Name, message,
				report.Run("to give it to some agents only, run", "install", s.Ref.Name).With("--for", "NAME")))
			return
		}
		agents = append(agents, id)
	}
	im.Only[s.Ref.Name] = agents
}

// addDir serves the agent whose directory that is, or else the directory.
func (im *Import) addDir(place project.Place, dir string) {
	if id, absolute := agentAt(place, dir); id != "" {
		im.Agents = append(im.Agents, id)
	} else if place.IsGlobal() || confine.Within(place.Dir, place.RealPath(dir)) {
		im.Dirs = append(im.Dirs, absolute)
	}
}

// agentAt returns the agent whose skills directory that is, or "", and the directory's path.
func agentAt(place project.Place, dir string) (id, absolute string) {
	isTheirs := func(a agent.Agent) bool { return a.ProjectDir == dir && dir != "skills" }
	absolute = place.Path(dir)
	if place.IsGlobal() {
		absolute = confine.From(place.Env.Home, dir)
		isTheirs = func(a agent.Agent) bool { return a.UserDir(place.Env.ForAgents()) == absolute }
	}
	table := agent.Table()
	if at := slices.IndexFunc(table, isTheirs); at >= 0 {
		id = table[at].ID
	}
	return id, absolute
}

func pinOf(s Skill, settled map[skill.Name]origin.Found) origin.Offer {
	if found, ok := settled[s.Ref.Name]; ok {
		s.Ref = found.Ref
	}
	offer := origin.Offer{
		Name: s.Ref.Name, Source: s.Ref.Source, Version: s.Version,
		Digest: s.Digest, Commit: s.Commit, Ref: s.Ref.GitRef, Path: origin.SelectedPath(s.Ref), Plugin: s.Ref.Plugin,
	}
	if offer.Commit != "" && s.Ref.Range.IsZero() {
		offer.Version = skill.Version{}
	}
	if _, isVersion := skill.VersionOfTag(s.Ref.Tag); !isVersion && s.Ref.Tag != "" {
		offer.Ref, offer.Version = s.Ref.Tag, skill.Version{}
	}
	return offer
}
