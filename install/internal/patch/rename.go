// Package patch renames, patches and merges skills. It takes trees and gives
// trees, and does no I/O.
//
// A project's copy of a skill is upstream's tree, renamed and then patched.
package patch

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"skillpkg/internal/plugin"
	"skillpkg/skill"
)

// ErrCannotRename reports front matter whose name cannot change by itself, as
// when another key is an alias of it.
var ErrCannotRename = errors.New("the name in SKILL.md is written so that it cannot be changed alone")

// StatedName returns the name as SKILL.md writes it, which may be one that no
// folder can have. It is empty if the front matter cannot be read.
func StatedName(tree *skill.Tree) string {
	front := frontMatter(tree)
	if front == nil {
		return ""
	}
	return strings.TrimSpace(front.Get("name").Text())
}

func frontMatter(tree *skill.Tree) *skill.FrontMatter {
	front, _ := tree.Head()
	return front
}

// Rename returns the tree with another name in its front matter. Every other
// byte stays as it was.
func Rename(tree *skill.Tree, name skill.Name) (*skill.Tree, error) {
	main, _ := tree.File(skill.MainFile)
	front, problems := tree.Head()
	if front == nil {
		return nil, &skill.InvalidError{Problems: problems}
	}
	if StatedName(tree) == string(name) {
		return tree, nil
	}
	if tree.IsPlugin() {
		return skill.NewTree(plugin.Renamed(tree.Files(), name))
	}
	// YAML has many ways to write a value, and its parser gives no byte offsets.
	// So each likely edit is tried, and the parser says which one is right.
	for _, text := range renamings(main.Data, front, name) {
		renamed, _ := skill.ParseFrontMatter(text)
		if renamed == nil || !onlyNameDiffers(front, renamed, name) {
			continue
		}
		files := slices.Clone(tree.Files())
		at := slices.IndexFunc(files, func(file skill.File) bool { return file.Path == skill.MainFile })
		files[at].Data = text
		return skill.NewTree(files)
	}
	return nil, ErrCannotRename
}

// maxMentions bounds the places tried. The value is the first mention of the
// name on its line, unless the key, an anchor or a flow map comes before it.
const maxMentions = 8

var nameLine = regexp.MustCompile(`(?m)^ *["']?name["']? *:([^\r\n]*)`)

// renamings returns texts of SKILL.md that may state the new name.
func renamings(text []byte, front *skill.FrontMatter, name skill.Name) [][]byte {
	head := text[:len(text)-len(front.Body())]
	old := []byte(strings.TrimSpace(front.Get("name").Text()))
	written := yamlText(string(name))
	replaced := func(start, end int, with string) []byte { return slices.Concat(text[:start], []byte(with), text[end:]) }

	if !front.Get("name").Exists() {
		end := len(head) - len(bytes.TrimLeft(head, " \t\r\n"))
		end += bytes.IndexByte(head[end:], '\n') + 1
		return [][]byte{replaced(end, end, "name: "+written+"\n")}
	}
	var texts [][]byte
	from := startOfLine(head, front.Get("name").Line())
	for range maxMentions {
		offset := bytes.Index(head[from:], old)
		if offset < 0 || len(old) == 0 {
			break
		}
		start := from + offset
		end := start + len(old)
		texts = append(texts, replaced(start, end, written))
		// Between quotes, or in a block, the name needs no quotes of its own.
		texts = append(texts, replaced(start, end, string(name)))
		from = start + 1
	}
	if value := nameLine.FindSubmatchIndex(head); value != nil {
		texts = append(texts, replaced(value[2], value[3], " "+written))
	}
	return texts
}

// startOfLine counts lines from 1. It returns 0 for a line that is not there.
func startOfLine(text []byte, number int) int {
	offset := 0
	for line := range bytes.Lines(text) {
		number--
		if number == 0 {
			return offset
		}
		offset += len(line)
	}
	return 0
}

// yamlText quotes a name that agents would read as a number, a date or syntax.
func yamlText(name string) string {
	plain, err := yaml.Marshal(name)
	if err == nil && string(plain) == name+"\n" {
		return name
	}
	return strconv.Quote(name)
}

func onlyNameDiffers(old, renamed *skill.FrontMatter, name skill.Name) bool {
	if strings.TrimSpace(renamed.Get("name").Text()) != string(name) {
		return false
	}
	// An alias of the name would have changed with it.
	return old.Description() == renamed.Description() && sameValue(old.Get("metadata"), renamed.Get("metadata"))
}

func sameValue(a, b skill.Value) bool {
	sameKey := func(keyA, keyB string) bool { return keyA == keyB && sameValue(a.Get(keyA), b.Get(keyB)) }
	return a.Text() == b.Text() && slices.EqualFunc(a.List(), b.List(), sameValue) && slices.EqualFunc(a.Keys(), b.Keys(), sameKey)
}
