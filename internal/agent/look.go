package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// A looking is one pass over the skills of a coding agent.
type looking struct {
	Agent
	view     View
	settings []setting
	// settingsErr is set if a settings file could not be read.
	settingsErr error
}

// look tells what a coding agent finds, best first, once the planned skills
// have been written.
func look(a Agent, view View, planned []Planned) Sight {
	l := &looking{Agent: a, view: view}
	l.readSettings()
	trees := treesByDir(planned)
	var seen []Seen
	// A project may be the home directory, or link one folder to another.
	searched, read := map[string]bool{}, map[string]bool{}
	for _, at := range view.locate(a.habits.places, a.habits.climb) {
		realDir := confine.Real(at.path)
		if searched[realDir] {
			continue
		}
		searched[realDir] = true
		s := &search{location: at, layout: a.habits.layout, planned: trees[realDir]}
		for _, c := range s.run() {
			if file := confine.Real(c.file()); !read[file] {
				read[file] = true
				seen = append(seen, l.judge(s, c))
			}
		}
	}
	a.habits.settleDuplicates(seen)
	for i := range seen {
		seen[i].doubt(l.settingsErr)
	}
	outOfReach := l.outOfReach(searched)
	return Sight{Skills: append(seen, outOfReach...), Notes: l.notes(seen)}
}

// treesByDir groups skills by the real path of their skills directory.
func treesByDir(planned []Planned) map[string]map[string]*skill.Tree {
	trees := map[string]map[string]*skill.Tree{}
	for _, p := range planned {
		if p.Tree == nil {
			continue
		}
		dir := confine.Real(filepath.Dir(p.Dir))
		if trees[dir] == nil {
			trees[dir] = map[string]*skill.Tree{}
		}
		trees[dir][filepath.Base(p.Dir)] = p.Tree
	}
	return trees
}

func (l *looking) readSettings() {
	var files []location
	for _, p := range l.habits.switches.files {
		located := l.view.locate([]place{p}, l.habits.climb)
		// Of one file in several folders, the nearest is the strongest.
		slices.Reverse(located)
		files = append(files, located...)
	}
	for _, at := range files {
		if _, err := os.Stat(at.path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		data, err := readText(at.bounds, at.path)
		if err != nil {
			l.settingsErr = cmp.Or(l.settingsErr, err)
			continue
		}
		settings, err := l.habits.switches.read(settingsFile{data, at.origin, l.view.Env})
		if err != nil {
			l.settingsErr = cmp.Or(l.settingsErr, unparsable(at.path, err))
			continue
		}
		for _, next := range settings {
			next.file = at.path
			l.settings = append(l.settings, next)
		}
	}
}

// judge gives a skill the state that it would have were it alone.
func (l *looking) judge(in *search, c candidate) Seen {
	if c.err != nil {
		return unread(c.dir(), c.origin, c.err)
	}
	data, err := in.read(path.Join(c.below, skillFile))
	if err != nil {
		return unread(c.dir(), c.origin, err)
	}
	s := found(c.dir(), skillFile, c.origin)
	p := l.habits.parser
	if p == nil {
		l.readPlainly(&s, data)
		return s
	}
	r, err := p.read(data, s.Name)
	s.Name, s.Description, s.misread = l.pluginPrefix(in, c)+r.name, r.description, r.misread
	if c.plugin != "" {
		s.Name = c.plugin + ":" + s.Name
		start := confine.Real(cmp.Or(l.view.StartDir, l.view.project()))
		if top := filepath.Dir(filepath.Dir(c.skillsDir)); c.origin == projectOrigin && confine.Real(top) != start {
			s.exclude(Disabled, Unloadable, "its plugin is loaded only when "+l.Name+" is started in "+top)
		}
	}
	if file := in.hiddenBy(c); file != "" {
		s.exclude(Disabled, SwitchedOff, "hidden by "+file)
	}
	if err != nil {
		s.exclude(Disabled, Unloadable, err.Error())
	}
	l.applySettings(&s, c)
	if p.isManual(r.fields) {
		s.exclude(Manual, ByDesign, "only you can invoke it, by its disable-model-invocation")
	}
	if p.policyFile != "" && forbidsImplicitUse(in, path.Join(c.below, p.policyFile)) {
		s.exclude(Manual, ByDesign, "only you can invoke it, by its "+p.policyFile)
	}
	if paths := p.condition(r.fields); paths != "" {
		s.exclude(Conditional, ByDesign, "offered once a file in "+paths+" is touched")
	}
	return s
}

// readPlainly reads a skill as skillpkg does, for an agent whose parser is not known.
func (l *looking) readPlainly(s *Seen, data []byte) {
	refusal := Unknown
	if l.ID == universalID {
		refusal = Disabled
	}
	front, problems := skill.ParseFrontMatter(data)
	if front == nil {
		s.exclude(refusal, Unloadable, problems[len(problems)-1].Message)
		return
	}
	if name, err := front.Name(); err == nil {
		s.Name = string(name)
	}
	s.Description = front.Description()
	if s.Description == "" {
		s.exclude(refusal, Unloadable, "it has no description")
	}
}

func (l *looking) applySettings(s *Seen, c candidate) {
	for _, setting := range slices.Backward(l.settings) {
		if !setting.matches(c, s.Name) {
			continue
		}
		switch setting.state {
		case Disabled:
			s.exclude(Disabled, SwitchedOff, "switched off in "+setting.file)
		case Manual:
			s.exclude(Manual, ByDesign, "only you can invoke it, by "+setting.file)
		}
		return
	}
}

func forbidsImplicitUse(in *search, file string) bool {
	var document struct {
		Policy struct {
			Allow *bool `yaml:"allow_implicit_invocation"`
		}
	}
	data, _ := in.read(file)
	err := yaml.Unmarshal(data, &document)
	return err == nil && document.Policy.Allow != nil && !*document.Policy.Allow
}

// pluginPrefix returns "PLUGIN:" for a skill in the folder of a plugin, or "".
func (l *looking) pluginPrefix(in *search, c candidate) string {
	for folder := c.below; folder != "."; folder = path.Dir(folder) {
		for _, file := range l.habits.pluginManifests {
			var manifest struct{ Name string }
			data, _ := in.read(path.Join(folder, file))
			if json.Unmarshal(data, &manifest) == nil {
				return cmp.Or(strings.TrimSpace(manifest.Name), path.Base(folder)) + ":"
			}
		}
	}
	return ""
}

func (h habits) settleDuplicates(seen []Seen) {
	winners := map[string]Seen{}
	for i := range seen {
		s := &seen[i]
		isHidden := s.State == Manual || s.State == Conditional
		if s.State != Active && !isHidden {
			continue
		}
		winner, taken := winners[s.Name]
		switch {
		case taken:
			h.lose(s, winner)
		case s.Origin == projectOrigin && slices.Contains(h.reserved, s.Name):
			s.State, s.Cause, s.Reason = Shadowed, Duplicate, "shadowed by the skill of that name that is built in"
		case !isHidden || h.hiddenWins:
			winners[s.Name] = *s
		}
	}
}

func (h habits) lose(s *Seen, winner Seen) {
	switch h.duplicates {
	case firstWins:
		s.loseTo(winner)
	case firstUsuallyWins:
		s.loseTo(winner)
		s.Reason = "usually " + s.Reason + ", though the winner can change from run to run"
	case notKnown:
		s.loseTo(winner)
		s.State, s.Reason = Unknown, fmt.Sprintf("%s has the same name, and which of them is used is not known", winner.Dir)
	case allOffered:
		s.Rival = winner.Dir
	}
}

// outOfReach lists the project's skills that the agent misses because it was
// started in a folder below.
func (l *looking) outOfReach(searched map[string]bool) (seen []Seen) {
	fromProject := l.view
	fromProject.StartDir = ""
	for _, at := range fromProject.locate(l.habits.places, l.habits.climb) {
		if searched[confine.Real(at.path)] {
			continue
		}
		in := &search{location: at, layout: l.habits.layout}
		for _, c := range in.run() {
			s := l.judge(in, c)
			if l.Tested != "" {
				s.exclude(Disabled, Unloadable, "it is found only when "+l.Name+" is started in "+l.view.project())
			}
			seen = append(seen, s)
		}
	}
	return seen
}

func (l *looking) notes(seen []Seen) (notes []string) {
	switch {
	case l.ID == universalID:
	case l.Tested == "":
		notes = append(notes, l.Name+" has never been run against these rules: only its folders are known, and not what it loads from them")
	default:
		notes = append(notes, "an agent may offer more, which cannot be known here: built-in skills, plugins' skills, and folders that its settings add")
	}
	if l.habits.needsTrust && slices.ContainsFunc(seen, func(s Seen) bool { return s.Origin == projectOrigin }) {
		notes = append(notes, l.Name+" offers the project's skills only once you have told it to trust this folder")
	}
	return notes
}
