package plugin

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// A Launch is what a hook or a server runs or contacts.
type Launch struct {
	// When is a hook's event, or a server's name.
	When, Command, URL string
	Args               []string
}

// Launches returns the hooks and the MCP servers that one file declares, be it a
// plugin's or an agent's own settings. One that is not JSON declares none.
func Launches(text []byte) (hooks, servers []Launch) {
	var settings map[string]any
	_ = json.Unmarshal(text, &settings)
	servers = launchesOf(serversKey, settings)
	// What lies deeper in a server, such as its variables, is not started.
	return launchesOf(hooksKey, settings), slices.CompactFunc(servers, func(a, b Launch) bool { return a.When == b.When })
}

func launchesOf(partKey string, settings map[string]any) (launches []Launch) {
	walk(partKey, "", inAnyCase(settings, partKey), func(when string, definition map[string]any) {
		launch := Launch{When: when, Args: textsIn(inAnyCase(definition, "args"))}
		var commands []any
		for _, key := range commandKeys {
			commands = append(commands, inAnyCase(definition, key))
		}
		launch.Command = strings.Join(textsIn(commands), "\n")
		launch.URL, _ = inAnyCase(definition, "url").(string)
		if launch.Command != "" || launch.URL != "" || len(launch.Args) > 0 {
			launches = append(launches, launch)
		}
	})
	return launches
}

// inAnyCase prefers the key as agents spell it, so that another spelling cannot hide that one.
func inAnyCase(object map[string]any, key string) any {
	if value, exists := object[key]; exists {
		return value
	}
	for _, other := range slices.Sorted(maps.Keys(object)) {
		if strings.EqualFold(other, key) {
			return object[other]
		}
	}
	return nil
}
