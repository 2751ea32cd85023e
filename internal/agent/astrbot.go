package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/lazy"
	"skillpkg/internal/report"
)

const (
	astrBotID         = "astrbot"
	astrBotHome       = "${ASTRBOT_ROOT:-~/.astrbot}"
	astrBotConfigFile = "cmd_config.json"
	// workspaceReadLimit is how many characters of a workspace's SKILL.md
	// AstrBot reads.
	workspaceReadLimit = 64 << 10

	workspaceRuntimeRule = `AstrBot loads workspace skills only when computer_use_runtime is "local"`
	astrBotAdminRule     = "AstrBot lets only its administrators run a skill's code while computer_use_require_admin is on"
	astrBotNameRule      = "its name has characters other than letters, digits, dots, hyphens and underscores"
)

type astrBot struct {
	data string
	// workspace is a conversation's folder, or "" for all conversations.
	workspace string
	global    bool
	bounds    confine.Bounds
}

func astrBotAgent() Agent {
	return Agent{
		ID: astrBotID, Name: "AstrBot", ProjectDir: "data/skills", Tested: "4.27.4", signs: "./data/skills " + astrBotHome,
		isRoot: isAstrBot, locate: locateAstrBot, hasWorkspaces: true, habits: hostHabits,
	}
}

// astrBotAt recognises a root, its data folder, and a conversation's workspace.
func astrBotAt(dir string) (astrBot, bool) {
	isData := func(dir string) bool {
		// ~/.astrbot is a folder, and does not make the home directory a root.
		return isFile(filepath.Join(dir, astrBotConfigFile)) ||
			filepath.Base(dir) == "data" && isFile(filepath.Join(dir, "..", ".astrbot"))
	}
	if parent := filepath.Dir(dir); filepath.Base(parent) == "workspaces" && isData(filepath.Dir(parent)) {
		return astrBot{data: filepath.Dir(parent), workspace: dir}, true
	}
	if isData(dir) {
		return astrBot{data: dir}, true
	}
	data := filepath.Join(dir, "data")
	return astrBot{data: data}, isData(data)
}

func isAstrBot(dir string) bool {
	_, ok := astrBotAt(dir)
	return ok
}

var notInWorkspaceName = lazy.Pattern(`[^A-Za-z0-9._-]+`)

func locateAstrBot(s Selection) (host, error) {
	bot := astrBot{data: s.Env.place(astrBotHome+"/data", ""), global: true}
	if !s.Global {
		bot, _ = astrBotAt(s.project())
	}
	if bot.data == "" {
		return nil, errNoHome
	}
	bot.bounds = s.hostBounds(bot.data, filepath.Join(bot.data, "skills"))
	if bot.workspace != "" {
		// The project is one conversation's folder, and the installation lies above it.
		bot.bounds = bot.bounds.And(bot.data)
	}
	if s.Workspace == "" {
		return bot, nil
	}
	folder := cmp.Or(notInWorkspaceName().ReplaceAllString(strip(s.Workspace), "_"), "unknown")
	if err := checkWorkspace(s.Workspace, folder); err != nil {
		return nil, err
	}
	own := bot.workspace
	bot.workspace = filepath.Join(bot.data, "workspaces", folder)
	if own == "" {
		bot.bounds = s.hostBounds(bot.data, bot.skillsDir())
	} else if own != bot.workspace {
		return nil, readsElsewhere("AstrBot", bot.skillsDir(), bot)
	}
	return bot, nil
}

func (b astrBot) skillsDir() string { return filepath.Join(cmp.Or(b.workspace, b.data), "skills") }

type astrBotSettings struct {
	// runtime is "none", "local" or "sandbox"; or "" with no configuration.
	runtime string
	// adminsOnly is set if other people's messages cannot run code.
	adminsOnly bool
	off        map[string]bool
}

func (b astrBot) settings() (astrBotSettings, error) {
	config, configErr := readJSON[struct {
		Provider struct {
			Runtime      string          `json:"computer_use_runtime"`
			RequireAdmin json.RawMessage `json:"computer_use_require_admin"`
		} `json:"provider_settings"`
	}](b.bounds, filepath.Join(b.data, astrBotConfigFile))
	switches, switchesErr := readJSON[struct {
		Skills map[string]struct{ Active json.RawMessage }
	}](b.bounds, filepath.Join(b.data, "skills.json"))

	settings := astrBotSettings{off: map[string]bool{}}
	if config != nil {
		settings.runtime = cmp.Or(config.Provider.Runtime, "none")
		required := config.Provider.RequireAdmin == nil || truthy(config.Provider.RequireAdmin)
		settings.adminsOnly = settings.runtime == "local" && required
	}
	if switches != nil {
		for name, entry := range switches.Skills {
			settings.off[name] = entry.Active != nil && !truthy(entry.Active)
		}
	}
	return settings, cmp.Or(configErr, switchesErr)
}

func isAstrBotName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("._-", r) })
}

// astrBotDescription reads a description, or says why AstrBot finds none.
func astrBotDescription(bounds confine.Bounds, file string, inWorkspace bool) (string, error) {
	text, err := readPythonText(bounds, file)
	if err != nil {
		return "", err
	}
	if inWorkspace && len(text) > workspaceReadLimit {
		characters := []rune(text)
		text = string(characters[:min(len(characters), workspaceReadLimit)])
	}
	lines, closed := fencedLines(text)
	if !closed || !strings.HasPrefix(text, "---") {
		return "", noFrontMatter(text)
	}
	block := strings.Join(lines, "\n")
	if hasBareTab(block) {
		return "", errors.New("its front matter has a tab outside quotes")
	}
	fields, err := parseFields(block)
	if err != nil {
		return "", err
	}
	description := strip(fields.text("description"))
	if description == "" {
		return "", errors.New("its description is missing, or is not a YAML string")
	}
	if inWorkspace {
		description = sanitised(description)
	}
	return description, nil
}

// sanitised treats a description as AstrBot does one that the model can write.
func sanitised(description string) string { return oneLine(strings.ReplaceAll(description, "`", "")) }

func (b astrBot) warnings(skills []Installed) []report.Note {
	settings, err := b.settings()
	warnings := b.runtimeWarnings(settings.runtime, anyChanged(skills))
	if err != nil {
		warnings = []report.Note{unreadable(err)}
	}
	for _, s := range skills {
		if b.workspace == "" && settings.off[string(s.Name)] {
			warnings = append(warnings, warning(s.Name, "AstrBot has it switched off in skills.json", "switch it on in AstrBot's WebUI"))
		}
		// The default is a sound one, so it is told once and is no lasting problem.
		if settings.adminsOnly && s.New && len(scriptsOf(s.Dir)) > 0 {
			warnings = append(warnings, warning(s.Name, astrBotAdminRule, "make those who need its scripts administrators, under admins_id"))
		}
		if !isAstrBotName(string(s.Name)) {
			warnings = append(warnings, warning(s.Name, "AstrBot cannot offer it: "+astrBotNameRule, "rename the skill"))
		}
		if _, err := astrBotDescription(s.boundsFrom(b.bounds), filepath.Join(s.Dir, skillFile), b.workspace != ""); err != nil {
			warnings = append(warnings, warning(s.Name, "AstrBot reads no description from SKILL.md: "+err.Error(),
				"make --- the first line, and put the values in quotes"))
		}
	}
	return warnings
}

func (b astrBot) runtimeWarnings(runtime string, changed bool) (warnings []report.Note) {
	const setLocal = `set Computer Use to "local" in AstrBot's configuration`
	if b.global && !confine.IsDir(filepath.Join(b.data, "plugins")) && runtime == "" {
		warnings = append(warnings, warning("", "AstrBot has never run in "+filepath.Dir(b.data), "set ASTRBOT_ROOT to the folder that it runs in"))
	}
	switch {
	case b.workspace != "" && runtime != "local":
		warnings = append(warnings, warning("", fmt.Sprintf("%s, and it is %q", workspaceRuntimeRule, cmp.Or(runtime, "none")), setLocal))
	case runtime == "none":
		warnings = append(warnings, warning("", `AstrBot lists skills but cannot run them while computer_use_runtime is "none"`, setLocal))
	case runtime == "sandbox" && changed:
		warnings = append(warnings, warning("", "a running AstrBot sandbox keeps the skills that it started with", "restart the sandbox"))
	}
	return warnings
}

func (b astrBot) visible(View) (Sight, error) {
	settings, settingsErr := b.settings()
	workspace, workspaceErr := b.workspaceSkills(settings.runtime)
	local, localErr := b.skillsIn(filepath.Join(b.data, "skills"), "local")
	plugins, pluginsErr := b.pluginSkills()
	shared := slices.Concat(local, plugins)
	if settings.runtime == "sandbox" || settings.runtime == "" {
		shared = append(shared, b.sandboxSkills(shared)...)
	}
	for i, s := range shared {
		if settings.off[s.Name] {
			shared[i].exclude(Disabled, SwitchedOff, "switched off in skills.json")
		}
	}
	sight := Sight{Skills: append(workspace, shared...), personaExempts: workspaceOrigin}
	for i := range sight.Skills {
		sight.Skills[i].doubt(settingsErr)
	}
	if settings.adminsOnly {
		sight.Notes = append(sight.Notes, astrBotAdminRule)
	}
	return sight, cmp.Or(workspaceErr, localErr, pluginsErr)
}

func (b astrBot) skillsIn(dir, origin string) (seen []Seen, err error) {
	if _, err := b.bounds.Resolve(dir); err != nil && confine.IsDir(dir) {
		return []Seen{unread(dir, origin, err)}, nil
	}
	folders, err := subfolders(dir)
	for _, folder := range folders {
		if s, ok := b.skillAt(folder, filepath.Base(folder), origin); ok {
			seen = append(seen, s)
		}
	}
	return seen, err
}

// skillAt goes by the folder's listing, as AstrBot does, so that case
// matters on every file system.
func (b astrBot) skillAt(dir, name, origin string) (Seen, bool) {
	entries, _ := os.ReadDir(dir)
	i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return e.Name() == skillFile || e.Name() == legacySkillFile })
	if i < 0 || !isFile(filepath.Join(dir, entries[i].Name())) {
		return Seen{}, false
	}
	s := found(dir, entries[i].Name(), origin)
	s.Name = name
	s.checkBounds(b.bounds)
	// A skill with no description still loads.
	s.Description, _ = astrBotDescription(b.bounds, s.File, origin == workspaceOrigin)
	if origin != "local" && !isAstrBotName(name) {
		s.exclude(Disabled, Unloadable, astrBotNameRule)
	}
	return s, true
}

func (b astrBot) workspaceSkills(runtime string) ([]Seen, error) {
	if b.workspace == "" {
		return nil, nil
	}
	seen, err := b.skillsIn(b.skillsDir(), workspaceOrigin)
	for i, s := range seen {
		switch {
		case runtime != "local" && runtime != "":
			seen[i].exclude(Disabled, Unloadable, workspaceRuntimeRule)
		case filepath.Base(s.File) != skillFile:
			seen[i].exclude(Disabled, Unloadable, "in a workspace the file must be named SKILL.md")
		case !resolvesWithin(b.workspace, b.skillsDir()) || !resolvesWithin(b.skillsDir(), s.File):
			seen[i].exclude(Disabled, Unloadable, "it is linked from outside the workspace's skills")
		}
	}
	return seen, err
}

// pluginSkills finds built-in plugins only in a checkout of AstrBot's source.
func (b astrBot) pluginSkills() ([]Seen, error) {
	builtIn, builtInErr := subfolders(filepath.Join(b.data, "..", "astrbot", "builtin_stars"))
	added, addedErr := subfolders(filepath.Join(b.data, "plugins"))
	var seen []Seen
	for _, plugin := range slices.Concat(builtIn, added) {
		name, dir := filepath.Base(plugin), filepath.Join(plugin, "skills")
		if s, ok := b.skillAt(dir, name, "plugin:"+name); ok {
			seen = append(seen, s)
		}
		nested, err := b.skillsIn(dir, "plugin:"+name)
		if err != nil {
			return nil, err
		}
		seen = append(seen, nested...)
	}
	return seen, cmp.Or(builtInErr, addedErr)
}

// sandboxSkills lists what AstrBot last saw in its sandbox, apart from its
// copies of the skills on disk. Like AstrBot, it takes a damaged cache for empty.
func (b astrBot) sandboxSkills(onDisk []Seen) (seen []Seen) {
	cache, _ := readJSON[struct{ Skills []json.RawMessage }](b.bounds, filepath.Join(b.data, "sandbox_skills_cache.json"))
	if cache == nil {
		return nil
	}
	for _, raw := range cache.Skills {
		entry, _ := parseObject(raw)
		name := strip(entry.text("name"))
		if !isAstrBotName(name) || slices.ContainsFunc(onDisk, func(s Seen) bool { return s.Name == name }) {
			continue
		}
		file := strings.ReplaceAll(strip(entry.text("path")), `\`, "/")
		if !strings.HasSuffix("/"+file, "/"+name+"/"+skillFile) || slices.Contains(strings.Split(file, "/"), "..") {
			file = path.Join("/workspace/skills", name, skillFile)
		}
		seen = append(seen, Seen{Name: name, Description: sanitised(entry.text("description")), File: file, Origin: "sandbox", State: Active})
	}
	return seen
}
