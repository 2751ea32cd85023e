package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"skillpkg/internal/confine"
	"skillpkg/skill"
)

// SkillFromConfig returns a SKILL.md for a folder that has a config.json in its
// place. The skill is named after its folder, as QwenPaw names it, if the
// specification allows that name; else after the nearest that it allows.
func SkillFromConfig(dir string) (skillMD []byte, err error) {
	path := filepath.Join(dir, configFile)
	data, err := readText(confine.To(absolute(dir)), absolute(path))
	if err != nil {
		return nil, err
	}
	if data == nil {
		return nil, fmt.Errorf("%s has no %s", dir, configFile)
	}
	fields, err := parseObject(data)
	if err != nil {
		return nil, unparsable(path, err)
	}
	config, err := configOf(fields)
	if err != nil {
		return nil, unparsable(path, err)
	}
	name := filepath.Base(absolute(dir))
	if specName(name) != name {
		name = cmp.Or(specName(config.Name), specName(name))
	}
	if name == "" || oneLine(config.Description) == "" {
		return nil, unparsable(path, errors.New(`a skill needs a "name" and a "description"`))
	}
	return []byte(config.frontMatter(name) + config.instructions(name, os.DirFS(dir))), nil
}

// specName makes a name of lower-case letters, digits and single hyphens.
func specName(text string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool { return !isAlphanumeric(r) })
	return strings.TrimRight(fmt.Sprintf("%.*s", skill.MaxNameLength, strings.Join(words, "-")), "-")
}

func (c *Config) frontMatter(name string) string {
	// Text always encodes, and gets quotes where YAML would read another type.
	nameLine, _ := yaml.Marshal(map[string]string{"name": name})
	description := strip(fmt.Sprintf("%.*s", skill.MaxDescriptionLength, oneLine(c.Description)))
	var metadata string
	if c.Version != "" {
		metadata = "  version: " + quoted(c.Version) + "\n"
	}
	// QwenPaw passes a script only the variables that the skill declares.
	if len(c.Env) > 0 {
		metadata += "  qwenpaw:\n    requires:\n      env:\n"
		for _, variable := range slices.Sorted(maps.Keys(c.Env)) {
			metadata += "        - " + quoted(variable) + "\n"
		}
	}
	if metadata != "" {
		metadata = "metadata:\n" + metadata
	}
	return fmt.Sprintf("---\n%sdescription: %s\n%s---\n", nameLine, quoted(description), metadata)
}

// quoted writes text as a YAML string on one line. It avoids escapes, which
// Neo-MoFox does not undo, and three dashes, where skills-ref cuts the file.
func quoted(text string) string {
	escaped := strings.ReplaceAll(strconv.QuoteToGraphic(text), "---", `--\x2d`)
	onlyQuotesAndBackslashes := escaped == `"`+strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(text)+`"`
	if onlyQuotesAndBackslashes && strings.ContainsAny(text, `"\`) && !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	return escaped
}

func (c *Config) instructions(name string, files fs.FS) string {
	var body strings.Builder
	fmt.Fprintf(&body, "\n# %s\n\n%s\n", cmp.Or(oneLine(c.Name), name), oneLine(c.Description))
	section := func(title, introduction string, items []string, format func(string) string) {
		if len(items) > 0 {
			fmt.Fprintf(&body, "\n## %s\n\n%s\n\n", title, introduction)
		}
		for _, item := range items {
			fmt.Fprintf(&body, "- %s\n", format(item))
		}
	}
	code := func(text string) string { return "`" + sanitised(text) + "`" }
	link := func(path string) string {
		return fmt.Sprintf("[%s](%s)", code(path), (&url.URL{Path: path}).EscapedPath())
	}
	matching := func(pattern string) []string {
		// The patterns are well formed.
		paths, _ := fs.Glob(files, pattern)
		return slices.DeleteFunc(paths, func(path string) bool {
			info, err := fs.Stat(files, path)
			return err != nil || info.IsDir() || strings.Contains(path, "/.") || strings.Contains(path, "/__")
		})
	}
	section("Instructions", "Read the guide in the user's language before you start:", matching("md_files/*/README.md"), link)
	section("Prompts", "Read the prompts that are defined in this file, and follow them:", matching("prompts.py"), link)
	section("Tools", "This skill uses these tools:", c.Tools, code)
	section("Scripts", "Run these from the skill's folder:", matching("scripts/*"), link)
	section("Requirements", "The scripts need Python packages. Install them with `pip install -r` and this file:", matching("requirements.txt"), link)
	section("Environment", "The scripts read these variables, whose defaults are in `config.json`:", slices.Sorted(maps.Keys(c.Env)), code)
	return body.String()
}
