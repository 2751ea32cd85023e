package agent

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"skillpkg/internal/confine"
	"skillpkg/internal/lazy"
	"skillpkg/internal/needs/packages"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// The three hosts are Python programs. This file reads text as they do.

var errNotUTF8 = errors.New("it is not UTF-8")

// readPythonText keeps a byte-order mark, as Python's "utf-8" does.
func readPythonText(bounds confine.Bounds, path string) (string, error) {
	data, err := readSkillFile(bounds, path)
	if err != nil {
		return "", err
	}
	if !utf8.Valid(data) {
		return "", errNotUTF8
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n"), nil
}

func isSpace(r rune) bool        { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }
func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
func strip(text string) string   { return strings.TrimFunc(text, isSpace) }

// oneLine collapses white space and control characters.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return isSpace(r) || unicode.IsControl(r) }), " ")
}

// cutLine splits where Python's splitlines does.
func cutLine(text string) (line, rest string) {
	end := strings.IndexAny(text, "\n\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
	if end < 0 {
		return text, ""
	}
	_, size := utf8.DecodeRuneInString(text[end:])
	return text[:end], text[end+size:]
}

// fencedLines returns the lines between "---" on the first line and the next
// "---", however that is indented.
func fencedLines(text string) (lines []string, closed bool) {
	line, rest := cutLine(text)
	if strip(line) != "---" {
		return nil, false
	}
	for rest != "" {
		line, rest = cutLine(rest)
		if strip(line) == "---" {
			return lines, true
		}
		lines = append(lines, line)
	}
	return lines, false
}

// yamlFields are the top-level keys of a front matter. The last duplicate wins.
type yamlFields map[string]*yaml.Node

func parseFields(text string) (yamlFields, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, errors.New("its front matter is not valid YAML, often for an unquoted colon")
	}
	if anyNode(&document, unloadable) {
		return nil, errors.New("its front matter has a value that PyYAML refuses, such as an unquoted {{...}}, !tag or impossible date")
	}
	return fieldsOf(&document), nil
}

func fieldsOf(document *yaml.Node) yamlFields {
	fields := yamlFields{}
	if len(document.Content) > 0 && document.Content[0].Kind == yaml.MappingNode {
		for pairs := document.Content[0].Content; len(pairs) >= 2; pairs = pairs[2:] {
			fields[pairs[0].Value] = cmp.Or(pairs[1].Alias, pairs[1])
		}
	}
	return fields
}

// UploadWarnings says what goes wrong when a host is given a zip with this SKILL.md.
func UploadWarnings(name skill.Name, skillMD []byte) []report.Note {
	lines, _ := fencedLines(strings.ReplaceAll(string(skillMD), "\r\n", "\n"))
	fields, err := parseFields(strings.Join(lines, "\n"))
	switch {
	case err != nil:
		return []report.Note{report.Warning(report.Host, name, "QwenPaw will refuse the zip, and AstrBot read no description, because "+err.Error())}
	case hasUnusableMetadata(fields):
		return []report.Note{warning(name, unusableMetadata, mendMetadata)}
	}
	return nil
}

// importsOf returns the top-level modules that Python code imports, in its functions too.
func importsOf(code string) (modules []string) {
	for line := range strings.Lines(code) {
		modules = append(modules, packages.Imported(packages.PyPI, strings.TrimSpace(line))...)
	}
	return modules
}

func anyNode(node *yaml.Node, test func(*yaml.Node) bool) bool {
	return test(node) || slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return anyNode(child, test) })
}

// unloadable reports valid YAML that PyYAML's safe loader has no value for.
func unloadable(node *yaml.Node) bool {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if kind := node.Content[i].Kind; kind == yaml.MappingNode || kind == yaml.SequenceNode {
			return true
		}
	}
	return hasOwnTag(node) || node.Style == 0 && (node.Value == "=" || isImpossibleDate(node.Value))
}

var datePattern = lazy.Pattern(`^\d{4}-\d\d-\d\d($|([Tt]| +)\d\d?:\d\d:\d\d)`)

// isImpossibleDate reports what PyYAML takes for a date, and then fails to make one of.
func isImpossibleDate(text string) bool {
	if !datePattern().MatchString(text) {
		return false
	}
	_, err := time.Parse(time.DateOnly, text[:len(time.DateOnly)])
	return err != nil || strings.HasPrefix(text, "0000")
}

// hasBareTab reports a tab outside quotes, blocks and comments. PyYAML's own
// scanner refuses one, though libyaml does not.
func hasBareTab(text string) bool {
	const standIn = "\ue000"
	var document yaml.Node
	return strings.Contains(text, "\t") && (yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", standIn)), &document) != nil ||
		anyNode(&document, func(node *yaml.Node) bool { return node.Style == 0 && strings.Contains(node.Value, standIn) }))
}

// PyYAML follows YAML 1.1, where these are booleans and numbers in base 60.
var oldScalar = lazy.Pattern(`^(yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF|[-+]?[1-9][0-9_]*(:[0-5]?[0-9])+)$`)

// text returns a value that PyYAML reads as a string, else "".
func (f yamlFields) text(key string) string {
	node := f[key]
	if node == nil || node.ShortTag() != "!!str" || node.Style == 0 && oldScalar().MatchString(node.Value) {
		return ""
	}
	return node.Value
}

// scalar returns any scalar as written, or "" for one that Python finds false.
func (f yamlFields) scalar(key string) string {
	node := f[key]
	if node == nil {
		return ""
	}
	if f.text(key) == "" && slices.Contains(strings.Fields("~ null false no off 0"), strings.ToLower(node.Value)) {
		return ""
	}
	return node.Value
}

// noFrontMatter says why a host finds no front matter in text.
func noFrontMatter(text string) error {
	if strings.HasPrefix(text, "\ufeff") {
		return errors.New("it starts with a byte-order mark")
	}
	return errors.New("it does not start with front matter between lines of ---")
}
