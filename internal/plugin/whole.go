package plugin

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"skillpkg/internal/jsontext"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// The keys of Claude's manifest that describe a plugin, and those that make it what it is.
var (
	describingKeys = []string{"version", "description", "author", "homepage", "repository", "license", "keywords"}
	definingKeys   = []string{"skills", "commands", "agents", hooksKey, serversKey, "lspServers", "outputStyles", "dependencies"}
)

type object = map[string]any

// JSON returns what a marketplace's entry says of its plugin, without where that lies.
func (d Definition) JSON() string { return only(d.keys, slices.Concat(describingKeys, definingKeys)) }

// only encodes those of an object's fields that have one of the keys, or returns "" if none does.
func only[Value any](fields map[string]Value, keys []string) string {
	said := maps.Clone(fields)
	maps.DeleteFunc(said, func(key string, _ Value) bool { return !slices.Contains(keys, key) })
	if len(said) == 0 {
		return ""
	}
	return string(jsontext.Encode(said))
}

// Defines reports whether a marketplace's entry gives its plugin parts or dependencies.
func (d Definition) Defines() bool {
	return slices.ContainsFunc(definingKeys, func(key string) bool { return d.keys[key] != nil })
}

func indented(text []byte) []byte {
	var out bytes.Buffer
	if json.Indent(&out, text, "", "  ") != nil {
		return text
	}
	return append(out.Bytes(), '\n')
}

func fileIn(files []skill.File, name string) ([]byte, bool) {
	at := slices.IndexFunc(files, func(file skill.File) bool { return file.Path == name })
	if at < 0 {
		return nil, false
	}
	return files[at].Data, true
}

// objectIn is empty for a file that is missing or broken.
func objectIn(files []skill.File, name string) object {
	data, _ := fileIn(files, name)
	var fields object
	if jsontext.Decode(data, &fields) != nil || fields == nil {
		return object{}
	}
	return fields
}

// A Completion makes a folder the plugin that its marketplace offers. The zero
// value leaves it as it is.
type Completion struct {
	// Manifest takes the place of the folder's own, if that has one.
	Manifest string
	// ListedOnly leaves out the skills that Manifest does not list, which are other plugins'.
	ListedOnly bool
}

// Complete works out what a plugin's files lack. Claude Code reads no marketplace for
// a plugin in a skills directory, and ignores one without a manifest of its own format.
func Complete(files []skill.File, name string, entry Definition, listedOnly bool) Completion {
	own := objectIn(files, Manifest)
	manifest := maps.Clone(own)
	var said object
	_ = json.Unmarshal([]byte(entry.JSON()), &said)

	_, hasOwn := fileIn(files, Manifest)
	switch {
	case hasOwn && len(own) == 0:
		// Validation names the fault.
		return Completion{}
	case !hasOwn:
		manifest = translated(files)
		fill(manifest, said, describingKeys)
	case listedOnly:
		delete(manifest, "skills")
		delete(manifest, "description")
		fill(manifest, said, describingKeys)
	}
	if !hasOwn || listedOnly || own["name"] == nil {
		manifest["name"] = name
	}
	fill(manifest, said, definingKeys)
	if listed, isList := manifest["dependencies"].([]any); isList {
		manifest["dependencies"] = withoutMarketplaces(listed)
	}
	if !listedOnly && reflect.DeepEqual(manifest, own) {
		return Completion{}
	}
	return Completion{Manifest: string(jsontext.Encode(manifest)), ListedOnly: listedOnly}
}

// InstructionsIn returns what a written manifest itself tells a model, in a form that
// can be compared, or "". What it starts is left to the consent.
func InstructionsIn(manifest string) string {
	var said object
	_ = json.Unmarshal([]byte(manifest), &said) // validation refuses a broken one
	return only(said, []string{"commands", "agents", "outputStyles", "settings"})
}

// withoutMarketplaces lets Claude Code find each dependency beside the plugin. It would
// otherwise not load the plugin until it had installed that from the marketplace itself.
func withoutMarketplaces(dependencies []any) []any {
	plain := slices.Clone(dependencies)
	for i, dependency := range plain {
		switch dependency := dependency.(type) {
		case string:
			plain[i], _, _ = strings.Cut(dependency, "@")
		case object:
			dependency = maps.Clone(dependency)
			delete(dependency, "marketplace")
			plain[i] = dependency
		}
	}
	return plain
}

// fill gives a manifest the values that it lacks, and adds to its lists.
func fill(manifest, from object, keys []string) {
	for _, key := range keys {
		value, own := from[key], manifest[key]
		switch {
		case value == nil || reflect.DeepEqual(value, own):
		case own == nil:
			manifest[key] = value
		case slices.Contains(definingKeys, key):
			manifest[key] = union(own, value)
		}
	}
}

func union(own, more any) any {
	all := listOf(own)
	for _, item := range listOf(more) {
		if !slices.ContainsFunc(all, func(known any) bool { return reflect.DeepEqual(known, item) }) {
			all = append(all, item)
		}
	}
	if len(all) == len(listOf(own)) {
		return own
	}
	return all
}

func listOf(value any) []any {
	if list, isList := value.([]any); isList {
		return slices.Clone(list)
	}
	return []any{value}
}

// claudesWords are for the terms of Agent Plugins in a server's definition.
var claudesWords = strings.NewReplacer("${PLUGIN_ROOT}", "${CLAUDE_PLUGIN_ROOT}", "${PLUGIN_DATA}", "${CLAUDE_PLUGIN_DATA}", `"type":"streamable-http"`, `"type":"http"`)

// translated returns what Claude Code can use of another agent's manifest. Hooks are
// left out, since each agent has its own events.
func translated(files []skill.File) object {
	manifest := object{}
	for _, folder := range manifestFolders {
		fill(manifest, objectIn(files, path.Join(folder, pluginFile)), append(slices.Clip(describingKeys), "skills"))
	}
	if data, _ := fileIn(files, pluginFile); isAgentPlugin(data) {
		fill(manifest, objectIn(files, pluginFile), describingKeys)
		if servers := objectIn(files, "mcp.json")[serversKey]; servers != nil {
			manifest[serversKey] = json.RawMessage(claudesWords.Replace(string(jsontext.Encode(servers))))
		}
	}
	var listed pathList
	if json.Unmarshal(jsontext.Encode(manifest["skills"]), &listed) == nil && len(listed) > 0 {
		var paths []any
		for _, folder := range listed {
			paths = append(paths, "./"+path.Clean(folder))
		}
		manifest["skills"] = paths
	}
	return manifest
}

// Apply returns the files of the plugin. An old lock depends on what it does.
func (c Completion) Apply(files []skill.File) []skill.File {
	if c.Manifest == "" {
		return files
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file skill.File) bool { return file.Path == Manifest })
	files = append(files, skill.File{Path: Manifest, Data: indented([]byte(c.Manifest))})
	if !c.ListedOnly {
		return files
	}
	listed := listedSkills(files)
	isListed := func(name string) bool {
		return slices.ContainsFunc(listed, func(folder string) bool { return slash.Within(folder, name) })
	}
	others := map[string]bool{}
	for _, file := range files {
		if skill.IsMainFile(path.Base(file.Path)) {
			others[path.Dir(file.Path)] = true
		}
	}
	return slices.DeleteFunc(files, func(file skill.File) bool {
		isOthers := skill.IsMainFile(file.Path)
		for folder := path.Dir(file.Path); folder != "."; folder = path.Dir(folder) {
			isOthers = isOthers || others[folder]
		}
		return isOthers && !isListed(file.Path)
	})
}

func definitionOf(files []skill.File) (own Definition) {
	// Validation reports a manifest that cannot be read.
	data, _ := fileIn(files, Manifest)
	_ = jsontext.Decode(data, &own)
	return own
}

func listedSkills(files []skill.File) (folders []string) {
	for _, item := range definitionOf(files).Skills {
		if folder, inside := ListedFolder("", item); inside {
			folders = append(folders, folder)
		}
	}
	return folders
}

// ListedFolder returns where an item of a plugin's skills leads, which may name the main file.
func ListedFolder(root, item string) (folder string, inside bool) {
	return Join(root, strings.TrimSuffix(item, skill.MainFile))
}

// offersSkillIn reports whether a folder is listed, or lies directly in a listed one or in "skills".
func offersSkillIn(listed []string, folder string) bool {
	isHome := func(at string) bool { return at == "skills" || slices.Contains(listed, slash.Clean(at)) }
	return isHome(folder) || isHome(path.Dir(folder))
}

// SkillFolders returns those of the skills that Claude Code loads from a plugin. A
// [Layout] counts more: what any agent's manifest lists, in any case.
func SkillFolders(files []skill.File) (folders []string) {
	listed := listedSkills(files)
	for _, file := range files {
		if folder := path.Dir(file.Path); path.Base(file.Path) == skill.MainFile && offersSkillIn(listed, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// PartsOf names what a plugin has beside skills.
func PartsOf(files []skill.File) []string {
	has := func(name string) bool {
		return slices.ContainsFunc(files, func(file skill.File) bool { return slash.Within(name, file.Path) })
	}
	return Parts(has, definitionOf(files))
}

// Renamed returns a plugin's files with another name in its manifest.
func Renamed(files []skill.File, name skill.Name) []skill.File {
	manifest := objectIn(files, Manifest)
	manifest["name"] = name
	return Completion{Manifest: string(jsontext.Encode(manifest))}.Apply(files)
}
