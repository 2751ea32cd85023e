package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/bom"
	"skillpkg/internal/confine"
)

const configFile = "config.json"

// A Config is the config.json that describes a skill in place of SKILL.md, in a
// layout published for QwenPaw. Its "security" key is never read: a skill has
// no say in how it is checked.
type Config struct {
	Name        string
	Description string
	// Version is as it was written.
	Version  string
	Channels []string
	Tools    []string
	// Env holds defaults for the variables of the skill's scripts.
	Env map[string]string
}

// ReadConfig reads the config.json of a skill's folder. It returns nil when
// there is none, or when the file has another purpose. It follows no link out of
// the folder.
func ReadConfig(dir string) (*Config, error) {
	path := filepath.Join(dir, configFile)
	if !isFile(path) {
		return nil, nil
	}
	data, err := readSkillFile(confine.To(absolute(dir)), absolute(path))
	if err != nil {
		return nil, err
	}
	config, err := parseConfig(data)
	if err != nil {
		return nil, unparsable(path, err)
	}
	return config, nil
}

// parseConfig is [ReadConfig] for the file's bytes. The name is a common one,
// so a fault is an error only in a file that has "name" and "channels".
func parseConfig(data []byte) (*Config, error) {
	fields, _ := parseObject(bom.Decode(data))
	has := func(key string) bool { return fields.get(key) != nil }
	if !has("name") || !slices.ContainsFunc([]string{"description", "channels", "tools", "env", "security"}, has) {
		return nil, nil
	}
	config, err := configOf(fields)
	if has("channels") {
		return config, err
	}
	return config, nil
}

func configOf(fields object) (*Config, error) {
	config := &Config{Name: strip(fields.text("name")), Description: strip(fields.text("description")), Version: strip(fields.text("version"))}
	var channelsErr, toolsErr, envErr error
	config.Channels, channelsErr = nameList(fields, "channels")
	config.Tools, toolsErr = nameList(fields, "tools")
	config.Env, envErr = variables(fields.get("env"))
	if err := cmp.Or(channelsErr, toolsErr, envErr); err != nil {
		return nil, err
	}
	return config, nil
}

// nameList reads a list of names, or of objects that have one.
func nameList(fields object, key string) ([]string, error) {
	var items []json.RawMessage
	if truthy(fields.get(key)) && json.Unmarshal(fields.get(key), &items) != nil {
		return nil, fmt.Errorf("%q is not a list", key)
	}
	var names []string
	for i, item := range items {
		described, err := parseObject(item)
		if err != nil {
			described.set("name", item)
		}
		name := strip(described.text("name"))
		if name == "" {
			return nil, fmt.Errorf("item %d of %q has no name", i+1, key)
		}
		names = append(names, name)
	}
	return names, nil
}

func variables(raw json.RawMessage) (map[string]string, error) {
	if !truthy(raw) {
		return nil, nil
	}
	members, err := parseObject(raw)
	if err != nil {
		return nil, errors.New(`"env" is not a map of variables to their values`)
	}
	env := map[string]string{}
	for _, m := range members {
		value := object{m}.text(m.key)
		if m.key == "" || strings.ContainsAny(m.key, "=\x00") || oneLine(m.key) != m.key {
			return nil, fmt.Errorf(`%q in "env" cannot be a variable's name`, m.key)
		}
		if m.value[0] == '{' || m.value[0] == '[' || strings.Contains(value, "\x00") {
			return nil, fmt.Errorf(`%q in "env" does not have text as its value`, m.key)
		}
		env[m.key] = value
	}
	return env, nil
}
