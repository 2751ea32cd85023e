package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"skillpkg/internal/confine"
	"skillpkg/internal/ignore"
	"skillpkg/internal/jsontext"
)

// Switches are an agent's own way to turn a skill off.
type switches struct {
	// files are its settings, weakest first.
	files []place
	read  func(file settingsFile) ([]setting, error)
}

type settingsFile struct {
	data   []byte
	origin string
	env    Env
}

// A setting gives a state to the skills that it matches. Of several, the last
// one decides.
type setting struct {
	matches func(candidate, string) bool
	state   State
	// file is where it was made.
	file string
}

func (f settingsFile) decode(value any) error {
	// In brackets, a file that is blank or only comments parses too.
	data, err := hujson.Standardize([]byte("[" + string(f.data) + "\n]"))
	if err != nil {
		// The fault is told of the file itself, which has no such brackets.
		_, plain := hujson.Parse(f.data)
		return errors.New(strings.TrimPrefix(cmp.Or(plain, err).Error(), "hujson: "))
	}
	data = data[1 : len(data)-1]
	if strings.TrimSpace(string(data)) == "" {
		return nil
	}
	return jsontext.Decode(data, value)
}

func named(name string, state State) setting {
	return setting{matches: func(_ candidate, other string) bool { return other == name }, state: state}
}

// skillOverrides reads Claude Code's {"skillOverrides": {"NAME": "off"}}, and which plugins it has switched off.
func skillOverrides(file settingsFile) (settings []setting, _ error) {
	var document struct {
		Overrides map[string]string          `json:"skillOverrides"`
		Plugins   map[string]json.RawMessage `json:"enabledPlugins"`
	}
	err := file.decode(&document)
	for key, value := range document.Plugins {
		next := setting{matches: func(c candidate, _ string) bool { return c.plugin+"@skills-dir" == key }, state: Active}
		if string(value) == "false" {
			next.state = Disabled
		}
		settings = append(settings, next)
	}
	for name, value := range document.Overrides {
		switch value {
		case "off":
			settings = append(settings, named(name, Disabled))
		case "user-invocable-only":
			settings = append(settings, named(name, Manual))
		default:
			settings = append(settings, named(name, Active))
		}
	}
	return settings, err
}

// skillsConfig reads Codex's [[skills.config]], whose entries have the name of
// a skill or the path of its SKILL.md.
func skillsConfig(file settingsFile) (settings []setting, _ error) {
	var document struct {
		Skills struct {
			Config []struct {
				Name, Path string
				Enabled    bool
			}
		}
	}
	err := toml.Unmarshal(file.data, &document)
	for _, entry := range document.Skills.Config {
		next := named(entry.Name, Disabled)
		if entry.Enabled {
			next.state = Active
		}
		if entry.Path != "" {
			wanted := confine.Real(file.env.ExpandHome(entry.Path))
			next.matches = func(c candidate, _ string) bool { return confine.Real(c.file()) == wanted }
		}
		settings = append(settings, next)
	}
	return settings, err
}

// disabledSkills reads Copilot's {"disabledSkills": ["NAME"]}.
func disabledSkills(file settingsFile) (settings []setting, _ error) {
	var document struct {
		Disabled []string `json:"disabledSkills"`
	}
	err := file.decode(&document)
	for _, name := range document.Disabled {
		settings = append(settings, named(name, Disabled))
	}
	return settings, err
}

// skillsDisabled reads {"skills": {"disabled": ["NAME"]}}, of Gemini CLI and
// Qwen Code. Both ignore case.
func skillsDisabled(file settingsFile) (settings []setting, _ error) {
	var document struct{ Skills struct{ Disabled []string } }
	err := file.decode(&document)
	for _, name := range document.Skills.Disabled {
		matches := func(_ candidate, other string) bool { return strings.EqualFold(name, other) }
		settings = append(settings, setting{matches: matches, state: Disabled})
	}
	return settings, err
}

// skillPermissions reads OpenCode's {"permission": {"skill": {"NAME": "deny"}}}.
// Both keys may hold wildcards, and a word in place of a map stands for all.
func skillPermissions(file settingsFile) (settings []setting, _ error) {
	var document struct{ Permission json.RawMessage }
	err := file.decode(&document)
	for _, tool := range permissionRules(document.Permission) {
		if !wildcard(tool.key).MatchString("skill") {
			continue
		}
		for _, rule := range permissionRules(tool.value) {
			pattern := wildcard(rule.key)
			next := setting{matches: func(_ candidate, name string) bool { return pattern.MatchString(name) }, state: Active}
			if string(rule.value) == `"deny"` {
				next.state = Disabled
			}
			settings = append(settings, next)
		}
	}
	return settings, err
}

func permissionRules(value json.RawMessage) object {
	rules, err := parseObject(value)
	if err != nil && value != nil {
		return object{{key: "*", value: value}}
	}
	return rules
}

func wildcard(pattern string) *regexp.Regexp {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")))
	return regexp.MustCompile("^" + expression + "$")
}

// skillPatterns reads Pi's {"skills": ["!PATTERN", "+PATH", "-PATH"]}. A file
// governs only the skills of its own scope, and of the three kinds each
// overrules the one before.
func skillPatterns(file settingsFile) (settings []setting, _ error) {
	var document struct{ Skills []string }
	err := file.decode(&document)
	for _, sign := range []string{"!", "+", "-"} {
		for _, entry := range document.Skills {
			pattern, signed := strings.CutPrefix(filepath.ToSlash(entry), sign)
			if !signed {
				continue
			}
			next := setting{state: Disabled}
			if sign == "+" {
				next.state = Active
			}
			next.matches = func(c candidate, _ string) bool {
				return c.origin == file.origin && matchesPath(c, strings.TrimPrefix(pattern, "./"), sign == "!")
			}
			settings = append(settings, next)
		}
	}
	return settings, err
}

// matchesPath tries the whole path of a skill's folder and of its file, and
// their paths from the folder that holds the skills directory. A glob may also
// match the folder's name.
func matchesPath(c candidate, pattern string, isGlob bool) bool {
	below := path.Join(filepath.Base(c.skillsDir), c.below)
	spellings := []string{below, path.Join(below, skillFile), filepath.ToSlash(c.dir()), filepath.ToSlash(c.file())}
	if !isGlob {
		return slices.Contains(spellings, pattern)
	}
	patterns := ignore.Parse("", []byte("/"+strings.TrimPrefix(pattern, "/")))
	return slices.ContainsFunc(append(spellings, path.Base(below)), func(spelling string) bool {
		return patterns.Match(strings.TrimPrefix(spelling, "/"), false)
	})
}
