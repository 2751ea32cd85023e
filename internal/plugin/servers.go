package plugin

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/jsontext"
)

// ManifestsIn returns where a folder may have a plugin's or a marketplace's manifest.
func ManifestsIn(folder string) []string {
	files := []string{path.Join(folder, pluginFile)}
	for _, place := range manifestFolders {
		files = append(files, path.Join(folder, place, pluginFile), path.Join(folder, place, marketplaceFile))
	}
	return files
}

// ServersIn returns the names of the MCP servers that a manifest or an .mcp.json declares.
func ServersIn(file string, data []byte) []string {
	var top, servers map[string]json.RawMessage
	if jsontext.Decode(data, &top) != nil {
		return nil
	}
	// A file of servers may leave out the key.
	if json.Unmarshal(top[serversKey], &servers) != nil && strings.HasSuffix(file, "mcp.json") {
		servers = top
	}
	return slices.Sorted(maps.Keys(servers))
}

// EventsIn returns the hooks proper that a manifest or a hooks.json declares.
func EventsIn(data []byte) []Hook {
	var top struct{ Hooks map[string]any }
	// A manifest may give a path here, which declares nothing itself.
	_ = jsontext.Decode(data, &top)
	var hooks Hooks
	hooks.collect(part{key: hooksKey}, top.Hooks, false)
	return hooks.List
}
