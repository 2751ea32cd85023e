package authoring

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/discovery"
	"skillpkg/internal/source"
	"skillpkg/skill"
)

// A Plugin is one that a path on the command line leads to.
type Plugin struct {
	*discovery.Plugin
	// Label is its path as the user would type it.
	Label string
	Set   *source.Set
}

// Plugins returns those that lie in the folder or zip at a path, with the warnings about its
// marketplaces. One that is a single skill is among them.
func Plugins(ctx context.Context, folders *source.Folders, path string) (plugins []Plugin, warnings []string, _ error) {
	set, err := folders.Browse(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	catalogue, err := set.Discover(ctx, discovery.Scope{})
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, found := range catalogue.Plugins {
		if found.IsLocal() {
			plugins = append(plugins, Plugin{found, filepath.Join(path, filepath.FromSlash(found.Folder())), set})
		}
	}
	return plugins, catalogue.Warnings, nil
}

// Read returns the plugin as it would be installed. It fails for what would have to be omitted.
func (p Plugin) Read() (*source.Content, error) {
	_, content, _, err := p.Set.ReadPlugin(p.Plugin, "")
	if err == nil && len(content.Omitted) > 0 {
		err = &content.Omitted[0]
	}
	return content, err
}

// validatePlugins checks those at a path that is a plugin's or a marketplace's own folder.
func validatePlugins(path string, strictness skill.Strictness) (results []Validation) {
	if !confine.Exists(filepath.Join(path, filepath.Dir(skill.PluginFile))) && !confine.Exists(filepath.Join(path, "plugin.json")) {
		return nil
	}
	// A path that cannot be read fails as a skill's.
	plugins, warnings, _ := Plugins(context.Background(), new(source.Folders), path)
	for _, found := range plugins {
		if found.IsOneSkill() {
			continue
		}
		var problems skill.Problems
		if content, err := found.Read(); err != nil {
			problems = unusable(err)
		} else {
			_, problems = skill.Validate(content.Tree, "")
		}
		result := judged(found.Label, skill.Name(found.Stated), problems, strictness)
		result.Plugin = true
		results = append(results, result)
	}
	if len(results) == 0 && len(warnings) > 0 && !confine.Exists(filepath.Join(path, skill.MainFile)) {
		result := judged(path, "", unusable(errors.New(strings.Join(warnings, "\n"))), strictness)
		result.Plugin = true
		return []Validation{result}
	}
	return results
}
