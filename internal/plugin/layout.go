package plugin

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"skillpkg/internal/bom"
	"skillpkg/internal/jsontext"
	"skillpkg/skill"
)

// A Layout says what an agent does with each file of a plugin. Its zero value is
// that of a plain skill. It ignores case, as macOS and Windows do.
type Layout struct {
	// Subagents and Commands are the files and folders that may hold those, and Settings
	// the files that may say what is started. They are spelt as the manifest has them.
	Subagents, Commands, Settings []string

	files []skill.File
	// instructions are the files and folders whose Markdown an agent follows.
	instructions map[string]bool
	// skills are the folders that hold a skill each, and listedSkills what any manifest lists as such.
	skills       map[string]bool
	listedSkills []string
	// declarations has the part's key for each file that says what is to be started.
	declarations map[string]string
}

// LayoutOf reads a tree that has a plugin's manifest, or no SKILL.md, at its top.
func LayoutOf(files []skill.File) Layout {
	isSkill := slices.ContainsFunc(files, func(file skill.File) bool { return skill.IsMainFile(file.Path) })
	manifests := slices.DeleteFunc(slices.Clone(files), func(file skill.File) bool { return !isTopManifest(file) })
	if isSkill && len(manifests) == 0 {
		return Layout{}
	}
	l := Layout{
		Subagents:    []string{"agents"},
		Commands:     []string{"commands"},
		files:        files,
		instructions: map[string]bool{"commands": true, "agents": true, "output-styles": true, "rules": true},
		skills:       map[string]bool{},
		declarations: map[string]string{},
	}
	for _, part := range parts {
		if part.file == "" {
			continue
		}
		for _, file := range append([]string{part.file}, part.copilots...) {
			l.declarations[file] = part.key
			l.Settings = append(l.Settings, file)
		}
	}
	for _, manifest := range manifests {
		l.readManifest(manifest)
	}
	for _, file := range files {
		folder := path.Dir(strings.ToLower(file.Path))
		isOffered := folder == "." || offersSkillIn(l.listedSkills, folder)
		if isOffered && skill.IsMainFile(path.Base(file.Path)) {
			l.skills[folder] = true
		}
	}
	return l
}

func isTopManifest(file skill.File) bool {
	root, isManifest := rootOf(strings.ToLower(file.Path), pluginFile)
	return (isManifest && root == "") || (file.Path == pluginFile && isAgentPlugin(file.Data))
}

// readManifest adds the places that a manifest names beside the usual ones.
func (l *Layout) readManifest(file skill.File) {
	var manifest map[string]any
	_ = jsontext.Decode(file.Data, &manifest) // no agent loads what a broken one names
	experimental, _ := manifest["experimental"].(map[string]any)
	l.Subagents = append(l.Subagents, pathsIn(manifest["agents"])...)
	l.Commands = append(l.Commands, pathsIn(manifest["commands"])...)
	for _, name := range pathsIn([]any{manifest["commands"], manifest["agents"], manifest["outputStyles"], manifest["rules"]}) {
		l.instructions[strings.ToLower(name)] = true
	}
	for _, name := range pathsIn(manifest["skills"]) {
		folder, _ := ListedFolder("", name) // pathsIn gives none that leaves the plugin
		l.listedSkills = append(l.listedSkills, strings.ToLower(folder))
	}
	for _, part := range parts {
		for _, name := range pathsIn([]any{manifest[part.key], experimental[part.key]}) {
			if part.file != "" && strings.EqualFold(path.Ext(name), ".json") {
				l.declarations[strings.ToLower(name)] = part.key
				l.Settings = append(l.Settings, name)
			}
		}
	}
	l.declarations[strings.ToLower(file.Path)] = manifestKey
}

// manifestKey stands for the parts of a manifest, each of which has its own key.
const manifestKey = "manifest"

// pathsIn takes every string in a JSON value for a path.
func pathsIn(value any) (paths []string) {
	switch value := value.(type) {
	case string:
		if name, isInside := Join("", value); isInside {
			paths = append(paths, path.Clean(name))
		}
	case []any:
		for _, item := range value {
			paths = append(paths, pathsIn(item)...)
		}
	case map[string]any:
		for _, item := range value {
			paths = append(paths, pathsIn(item)...)
		}
	}
	return paths
}

// within returns the nearest of some places that is a file or lies above it.
func within(places map[string]bool, file string) (place string, found bool) {
	for place = strings.ToLower(file); !places[place]; place = path.Dir(place) {
		if place == path.Dir(place) {
			return "", false
		}
	}
	return place, true
}

// IsFollowed reports whether a file is a command, a subagent, a rule or an output style.
func (l Layout) IsFollowed(file string) bool {
	_, isInstruction := within(l.instructions, file)
	return isInstruction && slices.Contains([]string{".md", ".mdc"}, strings.ToLower(path.Ext(file)))
}

// InSkill returns a file's path, in lower case, below the plugin's skill that holds it.
// For a file that lies in none it is the whole path.
func (l Layout) InSkill(file string) string {
	folder, _ := within(l.skills, file)
	return strings.TrimPrefix(strings.ToLower(file), folder+"/")
}

// Declares reports whether an agent reads a file for hooks, servers or monitors to start.
func (l Layout) Declares(file string) bool { return l.declarations[strings.ToLower(file)] != "" }

// Launches is [Launches] for a file of the plugin, which may leave out its part's
// key. Language servers count as servers, and monitors as hooks.
func (l Layout) Launches(file string, text []byte) (hooks, servers []Launch) {
	key := l.declarations[strings.ToLower(file)]
	var value any
	if key == "" || json.Unmarshal(text, &value) != nil {
		return Launches(text)
	}
	settings, _ := value.(map[string]any)
	if key != manifestKey {
		settings = map[string]any{key: value}
	}
	experimental, _ := settings["experimental"].(map[string]any)
	monitors := slices.Concat(launchesOf("monitors", settings), launchesOf("monitors", experimental))
	for i := range monitors {
		monitors[i].When = "monitor"
	}
	hooks = slices.Concat(launchesOf(hooksKey, settings), monitors)
	return hooks, slices.Concat(launchesOf(serversKey, settings), launchesOf("lspServers", settings))
}

// Prompts returns what a file of declarations tells a model: the prompts of its
// hooks, and the commands that a manifest spells out.
func (l Layout) Prompts(file string, text []byte) (prompts []string) {
	var value any
	if !l.Declares(file) || json.Unmarshal(text, &value) != nil {
		return nil
	}
	walk("", "", value, func(_ string, definition map[string]any) {
		prompts = append(prompts, textsIn([]any{definition["prompt"], definition["content"]})...)
	})
	return prompts
}

func endsPath(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("_./-", r)
}

// Unused returns the paths of the files that belong to no part of the plugin, and
// to which no part leads. A plugin is often a whole repository, with its makers' tools.
func (l Layout) Unused() map[string]bool {
	unused := map[string]bool{}
	var texts []string
	for _, file := range l.files {
		_, isOfSkill := within(l.skills, file.Path)
		if isOfSkill || l.IsFollowed(file.Path) || l.Declares(file.Path) || skill.IsMainFile(path.Base(file.Path)) {
			texts = append(texts, string(bom.Decode(file.Data)))
		} else {
			unused[file.Path] = true
		}
	}
	if len(texts) == 0 {
		return nil // it is no plugin, so nothing is known of its use
	}
	starts := HooksOf(l.files)
	starts.files = l.files
	var leads []string
	for _, text := range texts {
		leads = append(leads, leadsIn(text, unused)...)
	}
	for _, lead := range leads {
		delete(unused, lead)
		// Skills name README.md and package.json all the time, and mean the user's.
		if strings.Contains(lead, "/") && !isDocument(skill.File{Path: lead}) {
			starts.declarations = append(starts.declarations, lead)
		}
	}
	for _, file := range starts.reached() {
		delete(unused, file.Path)
	}
	return unused
}

// leadsIn returns those of some paths that a text names, and its lines that name the plugin's folder.
func leadsIn(text string, paths map[string]bool) (leads []string) {
	for line := range strings.Lines(text) {
		if strings.Contains(line, "PLUGIN_ROOT") {
			leads = append(leads, line)
		}
	}
	for name := range strings.FieldsFuncSeq(text, endsPath) {
		const longest = 1024
		name = strings.TrimRight(name[max(0, len(name)-longest):], ".")
		for ; name != ""; _, name, _ = strings.Cut(name, "/") {
			if paths[name] {
				leads = append(leads, name)
			}
		}
	}
	return leads
}
