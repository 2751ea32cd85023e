package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"skillpkg/internal/confine"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

const qwenPawID = "qwenpaw"

type qwenPaw struct {
	workspace string
	channels  []string
	bounds    confine.Bounds
	occasion  Occasion
}

func qwenPawAgent() Agent {
	return Agent{
		ID: qwenPawID, Name: "QwenPaw", ProjectDir: "skills", Tested: "1.1.9b1", aliases: "copaw",
		signs:  "${QWENPAW_WORKING_DIR:-~/.qwenpaw} ${COPAW_WORKING_DIR:-~/.copaw}",
		isRoot: isQwenPaw, locate: locateQwenPaw, hostAt: qwenPawAt, hasWorkspaces: true, hasChannels: true,
		habits: hostHabits,
	}
}

// qwenPawAt recognises a workspace by its skills directory. Of skills/ and
// skill/, only the one that QwenPaw reads counts, so that two targets never want
// the same lock.
func qwenPawAt(dir string, bounds confine.Bounds) host {
	q := qwenPaw{workspace: filepath.Dir(dir), bounds: bounds}
	if q.skillsDir() != dir || !isQwenPawWorkspace(bounds, q.workspace) {
		return nil
	}
	return q
}

type qwenPawConfig struct {
	Agents struct {
		Active   string `json:"active_agent"`
		Profiles map[string]struct {
			Dir string `json:"workspace_dir"`
		}
	}
}

// mentions looks at bytes, so that a damaged file still counts as a sign.
func mentions(bounds confine.Bounds, file, text string) bool {
	data, _ := readText(bounds, file)
	return bytes.Contains(data, []byte(text))
}

// isQwenPawWorkspace wants more than the names skill.json and agent.json,
// which other tools use too.
func isQwenPawWorkspace(bounds confine.Bounds, dir string) bool {
	agent := filepath.Join(dir, "agent.json")
	hasRegister := isFile(filepath.Join(dir, registerLock)) || mentions(bounds, filepath.Join(dir, registerFile), registerSchema)
	amongWorkspaces := filepath.Base(filepath.Dir(dir)) == "workspaces"
	return hasRegister || mentions(bounds, agent, `"workspace_dir"`) || amongWorkspaces && isFile(agent)
}

func isQwenPawWorkingDir(dir string) bool {
	config, _ := readJSON[qwenPawConfig](confine.To(dir), filepath.Join(dir, "config.json"))
	return config != nil && config.Agents.Profiles != nil || isFile(filepath.Join(dir, "skill_pool", registerFile))
}

func isQwenPaw(dir string) bool {
	return isQwenPawWorkingDir(dir) || isQwenPawWorkspace(confine.To(dir), dir)
}

func qwenPawSetting(env Env, name string) string {
	return cmp.Or(env.get("QWENPAW_"+name), env.get("COPAW_"+name))
}

func qwenPawWorkingDir(env Env) string {
	if dir := env.ExpandHome(qwenPawSetting(env, "WORKING_DIR")); dir != "" {
		return absolute(dir)
	}
	if legacy := env.place("~/.copaw", ""); exists(legacy) {
		return legacy
	}
	return env.place("~/.qwenpaw", "")
}

func locateQwenPaw(s Selection) (host, error) {
	if s.Workspace != "" {
		if err := checkWorkspace(s.Workspace, s.Workspace); err != nil {
			return nil, err
		}
	}
	if s.Global {
		return qwenPawIn(qwenPawWorkingDir(s.Env), s)
	}
	project := s.project()
	if isQwenPawWorkingDir(project) {
		q, err := qwenPawIn(project, s)
		if err == nil && !confine.Within(project, q.workspace) {
			err = readsElsewhere("QwenPaw", q.skillsDir(), q)
		}
		return q, err
	}
	// The user has named the host, so a slighter sign will do.
	if !isFile(filepath.Join(project, registerFile)) && !isFile(filepath.Join(project, "agent.json")) && !isQwenPawWorkspace(s.Bounds(), project) {
		return nil, isNoWorkspace("this folder is not a QwenPaw workspace")
	}
	if s.Workspace != "" && s.Workspace != filepath.Base(project) {
		if agent, _ := readJSON[struct{ ID string }](s.Bounds(), filepath.Join(project, "agent.json")); agent == nil || agent.ID != s.Workspace {
			return nil, isNoWorkspace(fmt.Sprintf("this folder is a QwenPaw workspace, but not %q", s.Workspace))
		}
	}
	return qwenPaw{workspace: project, channels: s.Channels, bounds: s.Bounds()}, nil
}

// qwenPawIn finds the selected agent's workspace, else the active agent's.
func qwenPawIn(workingDir string, s Selection) (qwenPaw, error) {
	if workingDir == "" {
		return qwenPaw{}, errNoHome
	}
	config, err := readJSON[qwenPawConfig](s.Bounds(), s.Env.below(workingDir, cmp.Or(qwenPawSetting(s.Env, "CONFIG_FILE"), "config.json")))
	if err != nil {
		return qwenPaw{}, err
	}
	agents := cmp.Or(config, &qwenPawConfig{}).Agents
	id := cmp.Or(s.Workspace, agents.Active, "default")
	if err := checkWorkspace(id, id); err != nil {
		return qwenPaw{}, err
	}
	q := qwenPaw{workspace: filepath.Join(workingDir, "workspaces", id), channels: s.Channels}
	profile, known := agents.Profiles[id]
	if !known && len(agents.Profiles) > 0 {
		return qwenPaw{}, fmt.Errorf("no QwenPaw agent has the id %q; the ids are %q", id, slices.Sorted(maps.Keys(agents.Profiles)))
	}
	// Seen from outside its container, the configured path leads nowhere.
	if configured := s.Env.below(workingDir, profile.Dir); profile.Dir != "" && (exists(configured) || !exists(q.workspace)) {
		q.workspace = configured
	}
	q.bounds = s.hostBounds(q.workspace, q.skillsDir())
	return q, nil
}

// skillsDir is the old skill/ for as long as QwenPaw has not renamed it, since
// creating skills/ would hide what is in it.
func (q qwenPaw) skillsDir() string {
	current, legacy := filepath.Join(q.workspace, "skills"), filepath.Join(q.workspace, "skill")
	if !exists(current) && confine.IsDir(legacy) {
		return legacy
	}
	return current
}

// qwenPawFields reads front matter as python-frontmatter does, or says why
// QwenPaw cannot register the skill.
func qwenPawFields(bounds confine.Bounds, file string) (yamlFields, error) {
	text, err := readPythonText(bounds, file)
	if err != nil {
		return nil, err
	}
	isFence := func(line string) bool {
		line = strings.TrimRightFunc(line, isSpace)
		return len(line) >= 3 && strings.Trim(line, "-") == ""
	}
	lines := strings.Split(strip(text), "\n")
	end := 1 + slices.IndexFunc(lines[1:], isFence)
	if !isFence(lines[0]) || end == 0 {
		return nil, noFrontMatter(text)
	}
	fields, err := parseFields(strings.Join(lines[1:end], "\n") + "\n")
	switch {
	case err != nil:
	case fields.scalar("name") == "" || fields.scalar("description") == "":
		err = errors.New("it lacks a name or a description")
	case fields["content"] != nil || fields["handler"] != nil:
		err = errors.New(`its parser fails on the keys "content" and "handler"`)
	}
	return fields, err
}

const (
	cannotRegister   = "QwenPaw cannot register SKILL.md: "
	unusableMetadata = "QwenPaw does not offer it, because its metadata is not a map"
	mendMetadata     = "write metadata as keys and values"
)

func hasUnusableMetadata(fields yamlFields) bool {
	return fields.scalar("metadata") != "" || isFilledList(fields["metadata"])
}

// isSet reports whether QwenPaw passes a setting on. It takes an empty one for none.
func isSet(setting json.RawMessage) bool {
	return !slices.Contains([]string{"", "null", `""`}, string(setting))
}

// unknownChannels warns of each channel that is not built into QwenPaw.
func unknownChannels(channels ...string) (warnings []report.Note) {
	builtIn := strings.Fields("all console dingtalk discord feishu imessage matrix mattermost mqtt onebot qq sip telegram voice wechat wecom xiaoyi")
	for _, channel := range channels {
		if channel != "" && !slices.Contains(builtIn, channel) {
			warnings = append(warnings, warning("", fmt.Sprintf("%q is not a channel that QwenPaw is known to have", channel),
				"unless a plugin adds it, use one of "+strings.Join(builtIn, ", ")))
		}
	}
	return warnings
}

func (q qwenPaw) visible(view View) (Sight, error) {
	r, registerErr := q.readRegister()
	if registerErr != nil {
		r = &qwenPawRegister{}
	}
	folders, err := skillFolders(q.skillsDir())
	var seen []Seen
	for _, folder := range folders {
		s := found(folder, skillFile, workspaceOrigin)
		s.checkBounds(q.bounds)
		entry := r.entry(s.Name)
		if registerErr == nil && !truthy(entry.get("enabled")) {
			s.exclude(Disabled, SwitchedOff, "not enabled in "+registerFile)
		}
		fields, err := qwenPawFields(q.bounds, s.File)
		if err != nil {
			s.exclude(Disabled, Unloadable, cannotRegister+err.Error())
		}
		if hasUnusableMetadata(fields) {
			s.exclude(Disabled, Unloadable, unusableMetadata)
		}
		s.doubt(registerErr)
		s.Name, s.Description = cmp.Or(fields.scalar("name"), s.Name), strip(fields.scalar("description"))
		if channels := channelsOf(entry); view.Channel != "" && !slices.Contains(channels, allChannels) && !slices.Contains(channels, view.Channel) {
			s.exclude(Filtered, ByDesign, "only for "+strings.Join(channels, ", "))
		}
		config, _ := parseObject(entry.get("config"))
		s.Configured = map[string]bool{}
		for _, setting := range config {
			s.Configured[setting.key] = isSet(config.get(setting.key))
		}
		seen = append(seen, s)
	}
	sight := Sight{Skills: seen}
	for _, unknown := range unknownChannels(view.Channel) {
		sight.Notes = append(sight.Notes, unknown.Message)
	}
	return sight, err
}

func (q qwenPaw) warnings(skills []Installed) (warnings []report.Note) {
	r, err := q.readRegister()
	if err != nil {
		return []report.Note{unreadable(err)}
	}
	q.enrol(r, skills)
	warnings = unknownChannels(q.channels...)
	for _, s := range skills {
		if !truthy(r.entry(string(s.Name)).get("enabled")) {
			warnings = append(warnings, warning(s.Name, "QwenPaw has it switched off in "+registerFile,
				"switch it on in the console, or with `qwenpaw skills config`"))
		}
		fields, err := qwenPawFields(s.boundsFrom(q.bounds), filepath.Join(s.Dir, skillFile))
		if err != nil {
			warnings = append(warnings, warning(s.Name, cannotRegister+err.Error(), "correct the front matter, and put its values in quotes"))
		} else if hasUnusableMetadata(fields) {
			warnings = append(warnings, warning(s.Name, unusableMetadata, mendMetadata))
		}
		if _, err := ReadConfig(s.Dir); err != nil {
			warnings = append(warnings, warning(s.Name, fmt.Sprintf("its defaults are not applied: %v", err), "repair its "+configFile))
		}
	}
	return warnings
}

// reminders checks the channels where no skill was written, so that warnings has not.
func (q qwenPaw) reminders(written []Installed, _ []skill.Name) []report.Note {
	if len(written) > 0 || !q.occasion.NamesChannels {
		return nil
	}
	return unknownChannels(q.channels...)
}

func isFilledList(node *yaml.Node) bool { return kindOf(node)&list != 0 && len(node.Content) > 0 }
