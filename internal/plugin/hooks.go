package plugin

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/jsontext"
	"skillpkg/skill"
)

// programsDir is put on the PATH of the agent's shell.
const programsDir = "bin/"

// A Hook is something that a plugin starts by itself: a hook proper, a server, a
// monitor, or a program that can stand in for one of the system's.
type Hook struct {
	// When is an event such as "SessionStart", or names a server or a monitor.
	When string `json:"when"`
	// Command is a command line, or else the address or prompt that stands for one.
	Command string `json:"command"`
	// Unpinned is set where what runs comes from the network, so that no lock pins it.
	Unpinned bool `json:"unpinned,omitempty"`
}

func (h Hook) String() string {
	text := strings.Join(strings.Fields(h.When+": "+h.Command), " ")
	if h.Unpinned {
		return text + " (the lock cannot pin this)"
	}
	return text
}

// Server returns the name of the MCP server that is started, if it is one.
func (h Hook) Server() (name string, isServer bool) { return strings.CutPrefix(h.When, serverLabel) }

// Hooks are all that one plugin starts by itself.
type Hooks struct {
	List []Hook
	// declarations holds each part's JSON, with its keys sorted and no white space.
	declarations []string
	// declaredIn holds the paths of the files that those were read from.
	declaredIn []string
	files      []skill.File
}

// HooksOf reads what a skill would start. One that is no plugin starts nothing.
func HooksOf(files []skill.File) Hooks {
	hooks := Hooks{files: files}
	if _, isPlugin := hooks.file(Manifest); !isPlugin {
		return Hooks{}
	}
	manifest, _ := hooks.read(Manifest).(map[string]any)
	experimental, _ := manifest["experimental"].(map[string]any)
	for _, part := range parts {
		if part.file == "" {
			continue
		}
		hooks.collect(part, hooks.read(part.file), true)
		hooks.collect(part, manifest[part.key], true)
		hooks.collect(part, experimental[part.key], true)
	}
	hooks.collectStatusLine(manifest)
	if _, isSkill := hooks.file(skill.MainFile); !isSkill {
		hooks.collectCopilots()
	}
	for _, file := range files {
		if isProgram(file) {
			hooks.add(Hook{When: "on the PATH", Command: file.Path})
		}
	}
	return hooks
}

// collectStatusLine reads the one setting of a plugin's by which Claude Code runs a command.
func (h *Hooks) collectStatusLine(manifest map[string]any) {
	const key = "subagentStatusLine"
	inManifest, _ := manifest["settings"].(map[string]any)
	var inFile map[string]any
	file, _ := h.file("settings.json")
	_ = jsontext.Decode(file.Data, &inFile) // a broken file sets nothing
	for _, settings := range []map[string]any{inManifest, inFile} {
		if line := settings[key]; line != nil {
			h.collect(part{}, map[string]any{key: line}, false)
		}
	}
}

// collectCopilots reads the further files from which Copilot starts things. It is
// told only of whole plugins.
func (h *Hooks) collectCopilots() {
	for _, part := range parts {
		for _, file := range part.copilots {
			h.collect(part, h.read(file), true)
		}
		for _, folder := range []string{"", ".plugin", ".github/plugin"} {
			if manifest, _ := h.read(path.Join(folder, pluginFile)).(map[string]any); part.file != "" {
				h.collect(part, manifest[part.key], true)
			}
		}
	}
}

func isProgram(file skill.File) bool {
	return strings.HasPrefix(strings.ToLower(file.Path), programsDir)
}

// file ignores case, as the file systems of macOS and Windows do.
func (h *Hooks) file(name string) (skill.File, bool) {
	at := slices.IndexFunc(h.files, func(file skill.File) bool { return strings.EqualFold(file.Path, path.Clean(name)) })
	if at < 0 {
		return skill.File{}, false
	}
	return h.files[at], true
}

// read returns nil for a file that is missing. One that is not JSON counts as a
// hook, since an agent may make more of it than is made here.
func (h *Hooks) read(name string) (value any) {
	file, found := h.file(name)
	if !found {
		return nil
	}
	h.declaredIn = append(h.declaredIn, file.Path)
	if jsontext.Decode(file.Data, &value) != nil {
		h.add(Hook{When: file.Path, Command: "it is not valid JSON, and may start anything"})
		h.declarations = append(h.declarations, string(file.Data))
	}
	return value
}

// collect takes a part's definitions, the path of a file of them, or a list of
// either. A path in a file that a path led to is not followed.
func (h *Hooks) collect(part part, value any, followPaths bool) {
	switch value := value.(type) {
	case string:
		if _, isOwn := h.file(value); !isOwn {
			h.add(Hook{When: part.key, Command: value, Unpinned: true})
		} else if followPaths {
			h.collect(part, h.read(value), false)
		}
	case []any:
		for _, item := range value {
			h.collect(part, item, followPaths)
		}
	case map[string]any:
		// What was decoded from JSON can be encoded again.
		declaration, _ := json.Marshal(value)
		h.declarations = append(h.declarations, string(declaration))
		walk(part.key, "", value, func(when string, definition map[string]any) {
			name, _ := definition["name"].(string)
			for _, command := range commandsOf(definition) {
				h.add(Hook{When: part.label + cmp.Or(when, name), Command: command, Unpinned: comesFromNetwork(command)})
			}
		})
	}
}

// walk visits every object in a part's JSON value, with the outermost key above
// it that is not the part's own.
func walk(partKey, when string, value any, visit func(when string, definition map[string]any)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			walk(partKey, when, item, visit)
		}
	case map[string]any:
		visit(when, value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key == partKey {
				walk(partKey, when, value[key], visit)
			} else {
				walk(partKey, cmp.Or(when, key), value[key], visit)
			}
		}
	}
}

func (h *Hooks) add(hook Hook) {
	if !slices.Contains(h.List, hook) {
		h.List = append(h.List, hook)
	}
}

// commandKeys each hold something to run. Copilot's hooks have one for each shell
// or system, and a remote server may have a program that gives its headers.
var commandKeys = []string{"command", "exec", "bash", "powershell", "linux", "osx", "windows", "headersHelper"}

// commandsOf falls back on a definition's type, so that a kind of hook which is
// unknown here still needs consent.
func commandsOf(definition map[string]any) (commands []string) {
	for _, key := range slices.Concat(commandKeys, []string{"url", "prompt"}) {
		if text, _ := definition[key].(string); text != "" {
			commands = append(commands, text)
		}
	}
	if commands == nil {
		kind, _ := definition["type"].(string)
		commands = []string{kind}
	}
	words := slices.Concat(commands[:1], textsIn(definition["args"]))
	commands[0] = strings.TrimSpace(strings.Join(words, " "))
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}

// textsIn returns the strings of a JSON list.
func textsIn(value any) (texts []string) {
	items, _ := value.([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// launchers download a program, and run it.
var launchers = []string{"npx", "bunx", "pnpx", "dlx", "uvx", "pipx", "docker", "podman"}

func comesFromNetwork(command string) bool {
	return slices.ContainsFunc(strings.Fields(command), func(word string) bool {
		return slices.Contains(launchers, path.Base(word)) || strings.Contains(word, "://")
	})
}
