package skill

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"
)

// Lengths in code points, from the Agent Skills specification.
const (
	MaxNameLength          = 64
	MaxDescriptionLength   = 1024
	maxCompatibilityLength = 500
)

var specifiedKeys = []string{"name", "description", "license", "compatibility", "allowed-tools", "metadata"}

// agentKeys are defined by Claude Code, OpenClaw, QwenPaw, ToolHive and others.
var agentKeys = []string{
	"agent", "argument-hint", "arguments", "command-arg-mode", "command-dispatch", "command-tool", "context",
	"disable-model-invocation", "disallowed-tools", "effort", "homepage", "hooks", "model", "paths", "requires",
	"shell", "toolhive.requires", "user-invocable", "version", "when_to_use",
}

// Validate reports every problem of the skill in tree. If folder is not empty,
// the skill's name must equal it. The front matter is nil if it is unreadable.
func Validate(tree *Tree, folder string) (*FrontMatter, Problems) {
	if tree.IsPlugin() {
		return validatePlugin(tree)
	}
	front, problems := ParseFrontMatter(tree.mainAsSaved)
	if front != nil {
		front.checkKeys(&problems)
		problems = append(problems, front.CheckRequired()...)
		front.checkName(folder, &problems)
		front.checkLength("description", MaxDescriptionLength, &problems)
		front.checkCompatibility(&problems)
		front.advise(&problems)
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return front, append(problems, tree.advise(front)...)
}

// CheckRequired reports a missing name or description. Without a name, a skill
// goes by its folder's.
func (f *FrontMatter) CheckRequired() Problems {
	var problems Problems
	for _, field := range [][2]string{
		{"name", "add name: with the folder's name"},
		{"description", "add description: with what the skill does and when to use it"},
	} {
		key, fix := field[0], field[1]
		switch value := f.Get(key); {
		case !value.Exists() && key == "name":
			problems.add(Violation, 1, "the front matter has no name", fix)
		case !value.Exists():
			problems.add(Unusable, 1, "the front matter has no "+key, fix)
		case !value.is(yaml.ScalarNode):
			problems.add(Unusable, value.Line(), "the "+key+" is a list or a map, not text", "put it in quotes")
		case strings.TrimSpace(value.Text()) == "":
			problems.add(Unusable, value.Line(), "the "+key+" is empty", fix)
		}
	}
	return problems
}

func (f *FrontMatter) checkKeys(problems *Problems) {
	for key := range f.root.pairs() {
		switch {
		case slices.Contains(specifiedKeys, key.Text()):
		case slices.Contains(agentKeys, key.Text()):
			problems.add(Extension, key.Line(), fmt.Sprintf("the key %q is some agents' own, not in the specification", key.Text()),
				"keep it only if the skill is meant for them")
		default:
			problems.add(Violation, key.Line(), fmt.Sprintf("unknown key %q", excerpt(key.Text())),
				"move it under metadata, or use one of "+strings.Join(specifiedKeys, ", "))
			(*problems)[len(*problems)-1].ForAuthor = true
		}
	}
}

func (f *FrontMatter) checkName(folder string, problems *Problems) {
	value := f.Get("name")
	if strings.TrimSpace(value.Text()) == "" {
		return
	}
	name, err := f.Name()
	if err != nil {
		problems.add(Unusable, value.Line(), err.Error(), "use lower-case letters, digits and hyphens")
		return
	}
	for _, fault := range name.faults() {
		problems.add(Violation, value.Line(), fmt.Sprintf("the name %q %s", name, fault[0]), fault[1])
	}
	if folder != "" && norm.NFKC.String(folder) != string(name) {
		problems.add(Violation, value.Line(), fmt.Sprintf("the name %q differs from its folder %q", name, folder), "rename one of them")
	}
}

// faults lists the specification's rules that the name breaks, each with a fix.
func (n Name) faults() [][2]string {
	name := string(n)
	var faults [][2]string
	breaks := func(broken bool, fault, fix string) {
		if broken {
			faults = append(faults, [2]string{fault, fix})
		}
	}
	breaks(utf8.RuneCountInString(name) > MaxNameLength, fmt.Sprintf("is longer than %d characters", MaxNameLength), "shorten it")
	breaks(name != strings.ToLower(name), "is not lower case", fmt.Sprintf("write %q", strings.ToLower(name)))
	breaks(name != strings.Trim(name, "-"), "starts or ends with a hyphen", "remove that hyphen")
	breaks(strings.Contains(name, "--"), "has two hyphens in a row", "keep one")
	breaks(strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '-' }),
		"has characters other than letters, digits and hyphens", "join its words with hyphens")
	return faults
}

func (f *FrontMatter) checkLength(key string, limit int, problems *Problems) {
	value := f.Get(key)
	if length := utf8.RuneCountInString(value.Text()); length > limit {
		problems.add(Violation, value.Line(), fmt.Sprintf("the %s has %d characters, and the limit is %d", key, length, limit),
			"move the detail into the body")
	}
}

func (f *FrontMatter) checkCompatibility(problems *Problems) {
	if value := f.Get("compatibility"); value.Exists() && !value.is(yaml.ScalarNode) {
		problems.add(Violation, value.Line(), "the compatibility is a list or a map, not text", "write it as a sentence")
	}
	f.checkLength("compatibility", maxCompatibilityLength, problems)
}

// FrontMatter returns the tree's front matter and name, judging nothing else.
func (t *Tree) FrontMatter() (*FrontMatter, Name, error) {
	front, problems := t.Head()
	if front == nil {
		errs, _ := problems.Judge(Lenient)
		return nil, "", &InvalidError{errs}
	}
	name, err := front.Name()
	return front, name, err
}
