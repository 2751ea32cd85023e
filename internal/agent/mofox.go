package agent

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"skillpkg/internal/confine"
	"skillpkg/internal/lazy"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

const (
	moFoxID          = "neo-mofox"
	moFoxDefaultPath = "skill"
	moFoxConfigFile  = "config/plugins/skill_manager/config.toml"
	moFoxOff         = "Neo-MoFox loads no skills while manager.enabled is false"
	moFoxNoCatalogue = "Neo-MoFox tells its model of no skill while inject_actor_reminder and inject_sub_actor_reminder are both false"
)

type moFox struct {
	root    string
	bounds  confine.Bounds
	enabled bool
	// announces is set if the model is given the catalogue of skills.
	announces bool
	// paths are all that it reads, and dir is the one to write.
	paths []string
	dir   string
}

func moFoxAgent() Agent {
	return Agent{
		ID: moFoxID, Name: "Neo-MoFox", ProjectDir: moFoxDefaultPath, Tested: "1.2.0-rc.2", aliases: "mofox",
		isRoot: isMoFox, locate: locateMoFox, habits: hostHabits,
	}
}

func isMoFox(dir string) bool {
	has := func(name string) bool { return isFile(filepath.Join(dir, name)) }
	if has("plugins/skill_manager/manifest.json") || has(moFoxConfigFile) || has("config/core.toml") && has("main.py") {
		return true
	}
	var file struct{ Project struct{ Name string } }
	data, _ := readText(confine.To(dir), filepath.Join(dir, "pyproject.toml"))
	return toml.Unmarshal(data, &file) == nil && strings.EqualFold(file.Project.Name, moFoxID)
}

func locateMoFox(s Selection) (host, error) {
	if s.Global {
		return nil, report.Failure(report.Agent, "there is no user directory for Neo-MoFox", report.Advice("run this in its root folder, without -g"))
	}
	m := moFox{root: s.project(), bounds: s.Bounds()}
	if err := m.readConfig(s.Env); err != nil {
		return nil, err
	}
	// A path that holds SKILL.md is one skill, and is searched no further.
	open := slices.DeleteFunc(slices.Clone(m.paths), func(dir string) bool { return isFile(filepath.Join(dir, skillFile)) })
	m.dir = slices.Concat(open, m.paths)[0]
	if i := slices.IndexFunc(open, func(dir string) bool { return confine.Within(m.root, dir) }); i >= 0 {
		m.dir = open[i]
	}
	if !confine.Within(m.root, m.dir) {
		return nil, readsElsewhere("Neo-MoFox", m.dir, m)
	}
	m.bounds = s.hostBounds(m.dir, m.dir)
	return m, nil
}

var variableReference = lazy.Pattern(`\$\w+|\$\{[^}]*\}|%\w+%`)

func (m *moFox) readConfig(env Env) error {
	file := filepath.Join(m.root, moFoxConfigFile)
	data, err := readText(m.bounds, file)
	if err != nil {
		return err
	}
	var config struct {
		Manager struct {
			Enabled    bool
			Paths      []string
			ToActor    bool `toml:"inject_actor_reminder"`
			ToSubActor bool `toml:"inject_sub_actor_reminder"`
		}
	}
	config.Manager.Enabled, config.Manager.ToActor, config.Manager.ToSubActor = true, true, true
	if err := toml.Unmarshal(data, &config); err != nil {
		return unparsable(file, err)
	}
	m.enabled = config.Manager.Enabled
	m.announces = config.Manager.ToActor || config.Manager.ToSubActor
	for _, entry := range config.Manager.Paths {
		// Python leaves an unset variable as it is written.
		entry = variableReference().ReplaceAllStringFunc(strip(entry), func(reference string) string {
			if reference[0] == '%' && filepath.Separator == '/' {
				return reference
			}
			return cmp.Or(env.get(strings.Trim(reference, "${}%")), reference)
		})
		if dir := env.below(m.root, entry); entry != "" {
			m.paths = append(slices.DeleteFunc(m.paths, func(earlier string) bool { return earlier == dir }), dir)
		}
	}
	if len(m.paths) == 0 {
		m.paths = []string{filepath.Join(m.root, moFoxDefaultPath)}
	}
	return nil
}

func (m moFox) skillsDir() string { return m.dir }

// moFoxFields reads front matter as Neo-MoFox does: line by line, with no
// regard for YAML, and the last match wins.
func moFoxFields(text string) (name, description string) {
	lines, closed := fencedLines(text)
	if !closed && len(lines) < 2 {
		return "", ""
	}
	for _, line := range lines {
		key, value, _ := strings.Cut(line, ":")
		value = strip(value)
		if value == "" {
			continue
		}
		value = strip(withoutQuotes(value))
		switch strings.ToLower(strip(key)) {
		case "name":
			name = value
		case "description":
			description = value
		}
	}
	return name, description
}

// scan lists the skills, the last read first. broken is a SKILL.md that ends
// Neo-MoFox's own scan.
func (m moFox) scan() (seen []Seen, broken string, err error) {
	for _, dir := range m.paths {
		if _, err := m.bounds.Resolve(dir); err != nil {
			seen = append(seen, unread(dir, projectOrigin, err))
			continue
		}
		folders := []string{dir}
		if !isFile(filepath.Join(dir, skillFile)) {
			folders, err = skillFolders(dir)
			if err != nil {
				return nil, "", err
			}
		}
		for _, folder := range folders {
			s := found(folder, skillFile, projectOrigin)
			s.checkBounds(m.bounds)
			text, err := readPythonText(m.bounds, s.File)
			if err != nil && s.State != Unknown {
				broken = fmt.Sprintf("Neo-MoFox loads no skills, since it cannot read %s: %v", s.File, err)
			}
			name, description := moFoxFields(text)
			s.Name, s.Description = cmp.Or(name, strip(s.Name)), description
			seen = append(seen, s)
		}
	}
	slices.Reverse(seen)
	return seen, broken, nil
}

func (m moFox) visible(View) (Sight, error) {
	seen, reason, err := m.scan()
	if !m.enabled {
		reason = moFoxOff
	}
	for i := range seen {
		if reason != "" {
			seen[i].exclude(Disabled, Unloadable, reason)
		} else if !m.announces {
			seen[i].exclude(Manual, SwitchedOff, moFoxNoCatalogue)
		}
	}
	return Sight{Skills: seen}, err
}

func (m moFox) warnings(skills []Installed) (warnings []report.Note) {
	seen, broken, err := m.scan()
	switch own := filepath.Join(m.dir, skillFile); {
	case !m.enabled:
		warnings = append(warnings, warning("", moFoxOff, "set it to true in "+moFoxConfigFile))
	case !m.announces:
		warnings = append(warnings, warning("", moFoxNoCatalogue, "set one of them to true in "+moFoxConfigFile))
	case err != nil:
		warnings = append(warnings, unreadable(err))
	case broken != "":
		warnings = append(warnings, warning("", broken, "save that file as UTF-8"))
	case isFile(own):
		warnings = append(warnings, warning("", fmt.Sprintf("Neo-MoFox takes %s for one skill, and loads none inside it", m.dir),
			fmt.Sprintf("move %s into a folder of its own", own)))
	}
	hostHabits.settleDuplicates(seen)
	for _, s := range skills {
		warnings = append(warnings, m.misreadings(s)...)
		dir := filepath.Join(m.dir, string(s.Name))
		if i := slices.IndexFunc(seen, func(other Seen) bool { return other.Dir == dir && other.State == Shadowed }); i >= 0 {
			warnings = append(warnings, warning(s.Name, "in Neo-MoFox it is "+seen[i].Reason, "move that folder away"))
		}
		if scripts := withoutTypes(scriptsOf(s.Dir), ".py .sh .ps1 .bat .cmd"); len(scripts) > 0 {
			warnings = append(warnings, warning(s.Name, "Neo-MoFox cannot run "+firstOf(scripts), "call it from a .py, .sh, .ps1, .bat or .cmd script"))
		}
		if scripts := importersOfNeighbours(s.Dir); len(scripts) > 0 {
			warnings = append(warnings, warning(s.Name, "Neo-MoFox lets no script import its neighbours, and so cannot run "+firstOf(scripts),
				"add the script's folder to sys.path before the import, or call it from a .sh script"))
		}
		if references := withoutTypes(referencesOf(s.Dir), ".md"); len(references) > 0 {
			warnings = append(warnings, warning(s.Name, "Neo-MoFox reads only .md files as references, and so not "+firstOf(references),
				"put that text into a .md file, or print it from a script"))
		}
		if s.Upgraded {
			warnings = append(warnings, warning(s.Name, "Neo-MoFox keeps the old instructions until a restart", "restart it; /skill refresh is not enough"))
		}
	}
	return warnings
}

// reminders asks for a refresh, without which the host's list of skills stays as it was.
func (m moFox) reminders(written []Installed, removed []skill.Name) []report.Note {
	gains := slices.ContainsFunc(written, func(s Installed) bool { return s.New })
	if !m.enabled || !isMoFox(m.root) || (!gains && len(removed) == 0) {
		return nil
	}
	return []report.Note{warning("", "a running Neo-MoFox does not notice that skills have come or gone", "send it /skill refresh, or restart it")}
}

// importersOfNeighbours lists the Python scripts that count on their folder being
// on the import path. Neo-MoFox runs them inside its own process, where it is not.
func importersOfNeighbours(dir string) (scripts []string) {
	imported := map[string]bool{}
	for _, script := range scriptsOf(dir) {
		if !hasType(script, ".py") {
			continue
		}
		code, _ := readPythonText(confine.To(dir), filepath.Join(dir, script))
		for _, module := range importsOf(code) {
			neighbour := path.Join(path.Dir(script), module)
			if !isFile(filepath.Join(dir, neighbour+".py")) && !isFile(filepath.Join(dir, neighbour, "__init__.py")) {
				continue
			}
			imported[neighbour+".py"] = true
			if !strings.Contains(code, "sys.path") {
				scripts = append(scripts, script)
			}
		}
	}
	// A module has the path that its importer has set.
	return slices.DeleteFunc(slices.Compact(scripts), func(script string) bool { return imported[script] })
}

// misreadings compares what Neo-MoFox reads with what the YAML says.
func (m moFox) misreadings(s Installed) (warnings []report.Note) {
	text, _ := readPythonText(s.boundsFrom(m.bounds), filepath.Join(s.Dir, skillFile))
	front, _ := skill.ParseFrontMatter([]byte(text))
	if front == nil {
		return nil
	}
	name, description := moFoxFields(text)
	if name != "" && name != strip(front.Get("name").Text()) {
		warnings = append(warnings, warning(s.Name, fmt.Sprintf("Neo-MoFox will misread the name as %.60q", name),
			"keep one line that starts with name:, without a comment"))
	}
	if description != front.Description() {
		warnings = append(warnings, warning(s.Name, fmt.Sprintf("Neo-MoFox will misread the description as %.60q", description),
			"write it on the line of description:, without escapes, and use that key only once"))
	}
	return warnings
}

// withoutTypes leaves out the files that have one of the extensions.
func withoutTypes(names []string, extensions string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return hasType(name, extensions) })
}

func firstOf(names []string) string {
	if len(names) == 1 {
		return fmt.Sprintf("%q", names[0])
	}
	return fmt.Sprintf("%q and %d more", names[0], len(names)-1)
}
