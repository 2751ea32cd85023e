package skill

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"skillpkg/internal/lazy"
)

// maxExpandedBytes bounds the front matter with its aliases written out. Text
// without aliases cannot reach it.
const maxExpandedBytes = 4 * MaxFrontMatter

// fits reports whether node, with aliases expanded, stays within budget and
// MaxDepth. It is what makes every later walk of the values safe.
func fits(node *yaml.Node, budget *int, depth int) bool {
	node = valueOf(node).node
	*budget -= 1 + len(node.Value)
	if *budget < 0 || depth > MaxDepth {
		return false
	}
	for _, child := range node.Content {
		if !fits(child, budget, depth+1) {
			return false
		}
	}
	return true
}

// checkSyntax reports the YAML that the reference validator refuses, and
// settles repeated keys as the hosts do: the last one wins.
func checkSyntax(node *yaml.Node, inFlow bool, problems *Problems) {
	if node.Anchor != "" {
		problems.add(Violation, node.Line, "a YAML anchor is not allowed", "write the value out, in quotes if it starts with &")
	}
	if node.Style&yaml.TaggedStyle != 0 {
		problems.add(Violation, node.Line, "a YAML tag is not allowed", "remove it, or quote a value that starts with !")
	}
	if node.Style&yaml.FlowStyle != 0 && !inFlow {
		inFlow = true
		problems.add(Extension, node.Line, "flow style ([...] or {...}) is not read by every agent",
			"write one item a line, or quote the value if it is text")
	}
	for _, child := range node.Content {
		checkSyntax(child, inFlow, problems)
	}
	if node.Kind == yaml.MappingNode {
		dropRepeatedKeys(node, problems)
	}
}

func dropRepeatedKeys(mapping *yaml.Node, problems *Problems) {
	var kept []*yaml.Node
	position := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := valueOf(pair[0]).Text()
		if at, repeated := position[key]; repeated {
			problems.add(Violation, pair[0].Line, fmt.Sprintf("the key %q appears twice", excerpt(key)), "keep one")
			copy(kept[at:], pair)
			continue
		}
		position[key] = len(kept)
		kept = append(kept, pair...)
	}
	mapping.Content = kept
}

var keyAndValue = lazy.Pattern(`^( *)([\w.-]+):[ \t]+([^\s#].*)$`)

// quoteBareValues mends the commonest mistake in real skills, text such as
// `Use when: deploying` or `[file] or name` written without quotes, and reports
// each case with its quoted form. Line numbers are kept.
func quoteBareValues(lines []string, problems *Problems) []string {
	mended := slices.Clone(lines)
	for start, end := 0, 0; start < len(lines); start = end {
		end = start + 1
		match := keyAndValue().FindStringSubmatch(lines[start])
		if match == nil {
			continue
		}
		indent, key, words := match[1], match[2], []string{strings.TrimSpace(match[3])}
		for ; end < len(lines) && (strings.TrimSpace(lines[end]) == "" || strings.HasPrefix(lines[end], indent+" ")); end++ {
			words = append(words, strings.TrimSpace(lines[end]))
		}
		text := strings.TrimSpace(strings.Join(words, " "))
		if _, err := decodeYAML(lines[start:end]); err == nil || !readsAsText(text, words[1:]) {
			continue
		}
		clear(mended[start:end])
		mended[start] = indent + key + ": " + strconv.Quote(text)
		problems.add(Violation, start+1, fmt.Sprintf("the value of %s is not valid YAML without quotes", key),
			fmt.Sprintf("write %s: %q", key, excerpt(text)))
	}
	return mended
}

var fieldLine = lazy.Pattern(`^[a-z][\w.-]*:( |$)`)

// readsAsText is false where quoting would be a guess: a block, an unclosed
// quote or bracket, or a further field that was indented by mistake.
func readsAsText(text string, continuation []string) bool {
	if slices.ContainsFunc(continuation, fieldLine().MatchString) {
		return false
	}
	switch first := text[:1]; first {
	case "|", ">":
		return false
	case `"`, "'":
		return strings.Count(text, first) > 1
	case "[", "{":
		return strings.Count(text, "[") == strings.Count(text, "]") && strings.Count(text, "{") == strings.Count(text, "}")
	}
	return true
}
