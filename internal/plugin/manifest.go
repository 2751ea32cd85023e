// Package plugin reads the files that make a folder a plugin of a coding agent:
// manifests, marketplaces, and what declares hooks and servers. It does no I/O.
package plugin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/jsontext"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

const (
	// Manifest is the file that makes Claude Code load a skill's folder as a plugin.
	Manifest = skill.PluginFile

	pluginFile      = "plugin.json"
	marketplaceFile = "marketplace.json"

	hooksKey   = "hooks"
	serversKey = "mcpServers"

	serverLabel = "MCP server "
)

// manifestFolders hold the manifests of Claude Code, Codex, Cursor and Copilot,
// in the order in which they count.
var manifestFolders = []string{".claude-plugin", ".agents/plugins", ".codex-plugin", ".cursor-plugin", ".github/plugin"}

// A part is something that a plugin may hold beside skills.
type part struct {
	// name is for a person, and key declares it in a manifest.
	name, key string
	// signs are the files and folders at a plugin's top that show that it has one.
	signs []string
	// file is set for a part that starts by itself, and label goes before the name of each.
	file, label string
	// copilots are the further files in which Copilot looks for it.
	copilots []string
}

var parts = []part{
	{"hooks", hooksKey, []string{"hooks", "hooks.json"}, "hooks/hooks.json", "", []string{"hooks.json", "com.github.copilot/hooks.json", "com.github.copilot/hooks/hooks.json"}},
	{"agents", "agents", []string{"agents"}, "", "", nil},
	{"commands", "commands", []string{"commands"}, "", "", nil},
	{"MCP servers", serversKey, []string{".mcp.json", "mcp.json"}, ".mcp.json", serverLabel, []string{"mcp.json", ".github/mcp.json"}},
	{"language servers", "lspServers", []string{".lsp.json"}, ".lsp.json", "language server ", []string{"lsp.json", ".github/lsp.json", "com.github.copilot/lsp.json"}},
	{"monitors", "monitors", nil, "monitors/monitors.json", "monitor ", nil},
}

// IsPart reports whether a file or folder may be a part of a plugin other than its skills.
func IsPart(name string) bool {
	base := path.Base(name)
	return slices.ContainsFunc(parts, func(kind part) bool { return slices.Contains(kind.signs, base) })
}

// Parts names what a plugin has beside skills: what one of its definitions
// declares, and what has reports to lie at its top.
func Parts(has func(name string) bool, definitions ...Definition) (names []string) {
	for _, kind := range parts {
		declares := func(d Definition) bool { return d.keys[kind.key] != nil }
		if slices.ContainsFunc(kind.signs, has) || slices.ContainsFunc(definitions, declares) {
			names = append(names, kind.name)
		}
	}
	return names
}

// IsManifest reports whether a [Reader] needs the content of a file.
func IsManifest(file string) bool {
	_, isMarketplace := rootOf(file, marketplaceFile)
	return isMarketplace || path.Base(file) == pluginFile
}

// ManifestsIn returns where a folder may have a plugin's or a marketplace's manifest.
func ManifestsIn(folder string) []string {
	files := []string{path.Join(folder, pluginFile)}
	for _, place := range manifestFolders {
		files = append(files, path.Join(folder, place, pluginFile), path.Join(folder, place, marketplaceFile))
	}
	return files
}

// rootOf returns the folder that a manifest of that name describes.
func rootOf(file, name string) (string, bool) {
	for _, folder := range manifestFolders {
		if root, ok := strings.CutSuffix("/"+file, "/"+folder+"/"+name); ok {
			return strings.TrimPrefix(root, "/"), true
		}
	}
	return "", false
}

// A Definition is a plugin.json, or an entry of a marketplace.
type Definition struct {
	Name, Description string
	Source            pluginSource
	Skills            pathList
	// Strict is false for an entry whose parts, if it has any, stand in for those of the plugin's own manifest.
	Strict        *bool
	Policy        struct{ Installation string }
	HeadersHelper json.RawMessage

	keys map[string]json.RawMessage
}

// UnmarshalJSON also notes the keys, which declare the plugin's parts.
func (d *Definition) UnmarshalJSON(data []byte) error {
	type fields Definition
	if err := json.Unmarshal(data, (*fields)(d)); err != nil {
		return err
	}
	return json.Unmarshal(data, &d.keys)
}

// Head returns the definition as a skill's front matter would give it. It is never nil.
func (d Definition) Head() *skill.FrontMatter {
	head, _ := skill.ParsePluginFile([]byte(cmp.Or(d.JSON(), "{}")))
	if head == nil {
		return Definition{}.Head()
	}
	return head
}

// A pathList is written as one path, or as a list of paths or of objects that have one.
type pathList []string

func (p *pathList) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var items []json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil {
		return errors.New(`"skills" is neither a path nor a list of them`)
	}
	for _, item := range items {
		var listed struct {
			Source pluginSource
			Path   string
		}
		if json.Unmarshal(item, &listed.Path) != nil && json.Unmarshal(item, &listed) != nil {
			return errors.New(`"skills" has an item that is no path`)
		}
		if folder := cmp.Or(listed.Path, listed.Source.Path); folder != "" {
			*p = append(*p, folder)
		}
	}
	return nil
}

// A Reader reads the manifests of one source.
type Reader struct {
	// Files has, by their slash paths, those that [IsManifest] names.
	Files map[string][]byte
	// Warnings are about what could not be used.
	Warnings []string
}

// Warn adds a warning, once.
func (r *Reader) Warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// decode reports whether a file is there and could be read.
func (r *Reader) decode(file string, into any) bool {
	data, exists := r.Files[file]
	if !exists {
		return false
	}
	err := jsontext.Decode(data, into)
	if err != nil {
		r.Warn("%s is not used: %v", file, err)
	}
	return err == nil
}

// Folders returns those that have a plugin's manifest.
func (r *Reader) Folders() (folders []string) {
	for _, file := range slices.Sorted(maps.Keys(r.Files)) {
		if folder, ok := rootOf(file, pluginFile); ok {
			folders = append(folders, folder)
		} else if path.Base(file) == pluginFile && isAgentPlugin(r.Files[file]) {
			folders = append(folders, slash.Parent(file))
		}
	}
	return folders
}

// DefinitionIn returns the plugin.json of a folder, which is empty if there is none.
func (r *Reader) DefinitionIn(folder string) Definition {
	places := manifestFolders
	if isAgentPlugin(r.Files[path.Join(folder, pluginFile)]) {
		places = slices.Concat(places, []string{""})
	}
	for _, place := range places {
		var own Definition
		if r.decode(path.Join(folder, place, pluginFile), &own) {
			return own
		}
	}
	return Definition{}
}

// isAgentPlugin tells the plugin.json of Agent Plugins from the many other files of that name.
func isAgentPlugin(data []byte) bool {
	var head struct {
		Schema string `json:"$schema"`
	}
	return jsontext.Decode(data, &head) == nil && strings.HasPrefix(head.Schema, "https://agent-plugins.org/schemas/")
}

// Join adds a path from a manifest to a folder. It fails for one that leaves the source.
func Join(folder, relative string) (string, bool) {
	relative = strings.ReplaceAll(relative, `\`, "/")
	joined := slash.Clean(path.Join(folder, relative))
	if path.IsAbs(relative) || slash.LeavesTop(joined) {
		return "", false
	}
	return joined, true
}
