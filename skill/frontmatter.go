package skill

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"skillpkg/internal/bom"
	"skillpkg/internal/lazy"
)

// FrontMatter is the YAML block that opens SKILL.md.
type FrontMatter struct {
	root Value
	body []byte
	// lines are those of the block; line n of the file is lines[n-1].
	lines []string
	// pluginFields is set where a plugin's manifest stands for the front matter.
	pluginFields map[string]any
}

// Get returns the value of a top-level key.
func (f *FrontMatter) Get(key string) Value { return f.root.Get(key) }

// Name returns the skill's name.
func (f *FrontMatter) Name() (Name, error) { return ParseName(f.Get("name").Text()) }

// Description returns the description, trimmed.
func (f *FrontMatter) Description() string { return strings.TrimSpace(f.Get("description").Text()) }

// Body returns the instructions that follow the front matter.
func (f *FrontMatter) Body() []byte { return f.body }

// StatedVersion returns metadata.version, else version, as written.
func (f *FrontMatter) StatedVersion() string {
	if version := strings.TrimSpace(f.Get("metadata").Get("version").Text()); version != "" {
		return version
	}
	return strings.TrimSpace(f.Get("version").Text())
}

// AllowedTools returns allowed-tools, split on white space or as listed.
func (f *FrontMatter) AllowedTools() []string {
	tools := strings.Fields(f.Get("allowed-tools").Text())
	for _, item := range f.Get("allowed-tools").List() {
		tools = append(tools, item.Text())
	}
	return tools
}

// ParseFrontMatter reads the bytes of a SKILL.md and reports the problems of
// its syntax. The result is nil when the front matter cannot be read at all.
// [Validate] also checks what it says.
func ParseFrontMatter(data []byte) (*FrontMatter, Problems) {
	var problems Problems
	text := withoutBOM(data)
	if !bytes.Equal(text, data) {
		problems.add(Extension, 1, "the file starts with a byte-order mark, which hides the skill from several agents",
			"save it as plain UTF-8 (packing removes the mark)")
	}
	// An early NUL is the sign of UTF-16 without its mark.
	if !utf8.Valid(text) || bytes.IndexByte(text[:min(len(text), 2)], 0) >= 0 {
		problems.add(Unusable, bom.InvalidLine(text), "the file's encoding is not UTF-8", "save it as UTF-8")
		return nil, problems
	}
	lines, body, ok := splitFences(text, &problems)
	if !ok {
		return nil, problems
	}
	root, ok := parseYAML(lines, &problems)
	if !ok {
		return nil, problems
	}
	return &FrontMatter{root: Value{root}, body: body, lines: lines}, problems
}

// With core.symlinks=false, git checks a link out as a file holding its target.
var gitLinkText = lazy.Pattern(`^([^\s#]\S*|\.\./.*)\.md\s*$`)

// splitFences returns the lines up to the closing fence, the opening one
// blanked so that line numbers hold, and the rest of the text.
func splitFences(text []byte, problems *Problems) (lines []string, body []byte, ok bool) {
	opened := false
	for rest := text; len(rest) > 0; {
		if len(text)-len(rest) > MaxFrontMatter {
			problems.add(Unusable, 1, fmt.Sprintf("the front matter is longer than %d MiB", MaxFrontMatter>>20),
				"close it with a line of three dashes, and keep long text in the body")
			return nil, nil, false
		}
		var line []byte
		line, rest = cutLine(rest)
		trimmed := bytes.TrimRight(line, " \t")
		switch isFence := string(trimmed) == "---"; {
		case isFence && opened:
			return lines, rest, true
		case isFence:
			opened = true
			if len(lines) > 0 {
				problems.add(Violation, 1, "blank lines stand before the front matter", "make --- the first line")
			}
			line = nil
		case !opened && len(trimmed) > 0:
			rest = nil
		case !opened:
			line = nil
		}
		lines = append(lines, string(line))
	}
	switch {
	case opened:
		problems.add(Unusable, 1, "the front matter is not closed", "end it with --- on a line of its own")
	case len(text) <= maxLinkBytes && gitLinkText().Match(text):
		problems.add(Unusable, 1, fmt.Sprintf("the file is an unresolved git link to %q", bytes.TrimSpace(text)),
			"clone with core.symlinks=true, or use the folder that it points to")
	default:
		problems.add(Unusable, 1, "the file does not start with front matter",
			"begin with --- on a line of its own, then name and description, then --- again")
	}
	return nil, nil, false
}

// cutLine splits at YAML's line breaks: LF, CRLF and CR.
func cutLine(text []byte) (line, rest []byte) {
	end := bytes.IndexAny(text, "\r\n")
	if end < 0 {
		return text, nil
	}
	if bytes.HasPrefix(text[end:], []byte("\r\n")) {
		return text[:end], text[end+2:]
	}
	return text[:end], text[end+1:]
}

func decodeYAML(lines []string) (*yaml.Node, error) {
	var document yaml.Node
	err := yaml.Unmarshal([]byte(strings.Join(lines, "\n")+"\n"), &document)
	return &document, err
}

// falseSeparator finds what a web page or a Chinese keyboard puts around a key.
var falseSeparator = lazy.Pattern(`^ *([\x{a0}\x{3000}]|[\w.-]+(:[\x{a0}\x{3000}]|：))`)

func parseYAML(lines []string, problems *Problems) (*yaml.Node, bool) {
	for i, line := range lines {
		if at := strings.IndexFunc(line, notYAMLText); at >= 0 {
			r, _ := utf8.DecodeRuneInString(line[at:])
			problems.add(Unusable, i+1, fmt.Sprintf("the front matter contains the control character %U", r), "remove it")
			return nil, false
		}
	}
	document, err := decodeYAML(lines)
	if err != nil {
		document, err = decodeYAML(quoteBareValues(lines, problems))
	}
	if err != nil {
		line, message := yamlFault(err)
		fix := "check the quotes and brackets, and indent with spaces"
		if at := slices.IndexFunc(lines, falseSeparator().MatchString); at >= 0 {
			line, message, fix = at+1, "a no-break or full-width character stands for a space or a colon", "type the plain one"
		}
		problems.add(Unusable, min(line, len(lines)), "the front matter is not valid YAML: "+excerpt(message), fix)
		return nil, false
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		problems.add(Unusable, 1, "the front matter holds no fields", "write name: and description: between the dashes")
		return nil, false
	}
	root := document.Content[0]
	if budget := maxExpandedBytes; !fits(root, &budget, 0) {
		problems.add(Unusable, 1, "the front matter nests too deeply or its aliases expand too far", "write the values out")
		return nil, false
	}
	checkSyntax(root, false, problems)
	return root, true
}

func notYAMLText(r rune) bool {
	return r < ' ' && r != '\t' || r >= 0x7f && r <= 0x9f && r != 0x85 || r == 0xfffe || r == 0xffff
}

var yamlMessage = lazy.Pattern(`(?s)^yaml: (?:line (\d+): )?(.*)`)

func yamlFault(err error) (line int, message string) {
	match := yamlMessage().FindStringSubmatch(err.Error())
	if match == nil {
		return 1, err.Error()
	}
	line, _ = strconv.Atoi(match[1])
	return max(line, 1), match[2]
}
