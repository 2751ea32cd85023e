package skill

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"skillpkg/internal/bom"
	"skillpkg/internal/jsontext"
	"skillpkg/internal/slash"
)

// PluginFile is a plugin's manifest. In a tree without a [MainFile] it stands
// for the front matter: it gives the name, the version and the requirements.
const PluginFile = ".claude-plugin/plugin.json"

// IsPlugin reports whether the tree is a plugin, and not one skill.
func (t *Tree) IsPlugin() bool {
	_, isSkill := t.File(MainFile)
	return !isSkill
}

// Head returns what the tree says of itself, or nil if that cannot be read.
func (t *Tree) Head() (*FrontMatter, Problems) {
	if !t.IsPlugin() {
		return ParseFrontMatter(t.mainAsSaved)
	}
	manifest, _ := t.File(PluginFile)
	return ParsePluginFile(manifest.Data)
}

// ParsePluginFile is [ParseFrontMatter] for the bytes of a [PluginFile].
func ParsePluginFile(data []byte) (*FrontMatter, Problems) {
	if len(data) > MaxFrontMatter {
		return nil, Problems{{Weight: Unusable, File: PluginFile, Message: fmt.Sprintf("it is longer than %d MiB", MaxFrontMatter>>20)}}
	}
	fields := map[string]any{}
	var root yaml.Node
	if err := cmp.Or(json.Unmarshal(bom.Decode(data), &fields), root.Encode(fields)); err != nil {
		return nil, Problems{jsonProblem(Unusable, File{Path: PluginFile, Data: data}, err)}
	}
	return &FrontMatter{root: Value{&root}, pluginFields: fields}, nil
}

func jsonProblem(weight Weight, file File, err error) Problem {
	problem := Problem{Weight: weight, File: file.Path, Line: 1, Message: "it holds no JSON object"}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		problem.Line, problem.Message = jsontext.LineAt(bom.Decode(file.Data), syntax.Offset), "it is not valid JSON: "+syntax.Error()
	}
	return problem
}

// dependencies reads a plugin's. Each is NAME, NAME@MARKETPLACE, or an object with
// a name and a range, and is looked for beside the plugin.
func (f *FrontMatter) dependencies() (refs []Ref, _ error) {
	for _, item := range f.Get("dependencies").List() {
		text, _, _ := strings.Cut(cmp.Or(item.Get("name").Text(), item.Text()), "@")
		name, err := ParseName(text)
		if err != nil {
			return nil, fmt.Errorf("bad dependency: %w", err)
		}
		text = string(name)
		if wanted := item.Get("version").Text(); wanted != "" {
			text += "@" + wanted
		}
		ref, err := ParseRequirement(text)
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	slices.SortStableFunc(refs, func(a, b Ref) int { return cmp.Compare(a.Name, b.Name) })
	return refs, nil
}

// A pluginCheck gathers the problems of a plugin.
type pluginCheck struct {
	tree     *Tree
	fields   map[string]any
	problems Problems
}

// validatePlugin reports what makes Claude Code reject a plugin, or a part of it.
func validatePlugin(tree *Tree) (*FrontMatter, Problems) {
	front, problems := tree.Head()
	if front == nil {
		return nil, problems
	}
	c := pluginCheck{tree: tree, fields: front.pluginFields}
	if name, err := front.Name(); err != nil {
		c.add(Unusable, "name", "the plugin has no usable name", "give it one of lower-case letters, digits and hyphens")
	} else if strings.Contains(string(name), " ") {
		c.reject("name", "has a space", "join its words with hyphens")
	}
	if _, err := front.Requires(); err != nil {
		c.add(Uninstallable, "dependencies", err.Error(), "write a plugin's name")
	}
	for _, item := range front.Get("dependencies").List() {
		if strings.Contains(item.Text(), "@") || item.Get("marketplace").Exists() {
			c.reject("dependencies", "names a marketplace, and a plugin in a skills directory has none", "write the name alone")
		}
	}
	c.checkTypes()
	for _, key := range []string{"skills", "commands", "agents", "hooks", "mcpServers", "lspServers", "outputStyles"} {
		for _, listed := range append(front.Get(key).List(), front.Get(key)) {
			c.checkPath(key, listed.Text())
		}
	}
	for _, name := range []string{"hooks/hooks.json", ".mcp.json", ".lsp.json"} {
		file, exists := tree.File(name)
		if err := json.Unmarshal(bom.Decode(file.Data), new(map[string]any)); exists && err != nil {
			c.problems = append(c.problems, jsonProblem(Violation, file, err))
		}
	}
	return front, append(c.problems, tree.advise(front)...)
}

func (c *pluginCheck) add(weight Weight, key, message, fix string) {
	manifest, _ := c.tree.File(PluginFile)
	at := bytes.Index(manifest.Data, []byte(`"`+key+`"`))
	line := jsontext.LineAt(manifest.Data, int64(at+1))
	c.problems = append(c.problems, Problem{Weight: weight, File: PluginFile, Line: line, Message: message, Fix: fix})
}

func (c *pluginCheck) reject(key, fault, fix string) {
	c.add(Violation, key, fmt.Sprintf("Claude Code will not load the plugin, since %q %s", key, fault), fix)
}

func (c *pluginCheck) checkTypes() {
	if isOtherThan[string](c.fields, "version") {
		c.reject("version", "is not a string", "put it in quotes")
	}
	if isOtherThan[[]any](c.fields, "dependencies") {
		c.reject("dependencies", "is not a list", "put it in square brackets")
	}
}

func isOtherThan[T any](fields map[string]any, key string) bool {
	value, exists := fields[key]
	_, fits := value.(T)
	return exists && !fits
}

func (c *pluginCheck) checkPath(key, listed string) {
	isThere := func(file File) bool { return slash.Within(slash.Clean(listed), file.Path) }
	switch {
	case listed == "" || listed == "." || strings.Contains(listed, "://"):
	case !strings.HasPrefix(listed, "./"):
		c.reject(key, fmt.Sprintf("has the path %q, which does not start with ./", excerpt(listed)), "write it from the plugin's folder")
	case key == "agents" && path.Ext(listed) != ".md":
		c.reject(key, fmt.Sprintf("has %q, which is no Markdown file", excerpt(listed)), "list each file, or drop the key for the folder agents")
	case !slices.ContainsFunc(c.tree.files, isThere):
		c.add(Violation, key, fmt.Sprintf("%q has the path %q, which is not in the plugin", key, excerpt(listed)), "correct it")
	}
}
