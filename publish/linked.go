package publish

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"skillpkg/internal/discovery"
	"skillpkg/internal/needs"
	"skillpkg/registry"
	"skillpkg/skill"
)

const requiresKey = "skillpkg.requires"

// withLinked adds the siblings that the inputs refer to, and theirs in turn, and
// makes each skill require its own.
func withLinked(inputs []Input, excluded []skill.Name) []Input {
	for i := 0; i < len(inputs); i++ {
		input := inputs[i]
		tree, err := input.Tree()
		if err != nil {
			// The push reports it.
			continue
		}
		var required []string
		for _, name := range input.unrequiredSiblings(tree) {
			if slices.Contains(excluded, name) {
				continue
			}
			if !slices.ContainsFunc(inputs, func(other Input) bool { return other.isCalled(name) }) {
				sibling, err := input.sibling(name)
				if _, noSkill := errors.AsType[*discovery.NoSuchSkillError](err); noSkill || errors.Is(err, registry.ErrNotFound) {
					continue
				}
				if err != nil {
					input.Tree = func() (*skill.Tree, error) {
						return nil, fmt.Errorf("it refers to the skill %s beside it: %w", name, err)
					}
				} else {
					inputs = append(inputs, sibling)
				}
			}
			required = append(required, string(name))
		}
		if len(required) > 0 {
			inputs[i].Tree = func() (*skill.Tree, error) {
				tree, err := input.Tree()
				if err != nil {
					return nil, err
				}
				return requiring(tree, required, false)
			}
		}
	}
	return inputs
}

// unrequiredSiblings returns the skills that the files refer to as ../NAME, and
// that the front matter does not require.
func (i Input) unrequiredSiblings(tree *skill.Tree) (names []skill.Name) {
	front, own, err := tree.FrontMatter()
	if err != nil || i.around == nil || tree.IsPlugin() {
		return nil
	}
	requires, _ := front.Requires()
	for _, folder := range needs.Siblings(needs.Paths(tree.Files(), i.around())) {
		name, invalid := skill.ParseName(folder)
		required := slices.ContainsFunc(requires, func(ref skill.Ref) bool { return ref.Name == name })
		if invalid == nil && name != own && !required && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// requiring returns the files with more requirements in SKILL.md, or with others. They
// go there because installers hold the artifact's annotation to the front matter.
func requiring(tree *skill.Tree, names []string, replace bool) (_ *skill.Tree, err error) {
	files := slices.Clone(tree.Files())
	main := slices.IndexFunc(files, func(file skill.File) bool { return skill.IsMainFile(file.Path) })
	files[main].Data, err = addRequirements(files[main].Data, names, replace)
	if err != nil {
		return nil, fmt.Errorf("its requirements cannot be added, so list %v under metadata.%s by hand: %w", names, requiresKey, err)
	}
	return skill.NewTree(files)
}

func addRequirements(mainFile []byte, names []string, replace bool) ([]byte, error) {
	parts := regexp.MustCompile(`(?s)\A(.*?---[^\n]*\n)(.*?\n)(---.*)\z`).FindSubmatch(mainFile)
	if parts == nil {
		return nil, errors.New("its front matter is not between two lines of ---")
	}
	var document yaml.Node
	if err := yaml.Unmarshal(parts[2], &document); err != nil {
		return nil, err
	}
	metadata, err := valueIn(document.Content[0], "metadata")
	if err != nil {
		return nil, err
	}
	requires, err := valueIn(metadata, requiresKey)
	if err != nil {
		return nil, err
	}
	if replace {
		*requires = *textNode("")
	}
	for _, name := range names {
		if requires.Kind == yaml.SequenceNode {
			requires.Content = append(requires.Content, textNode(name))
		} else {
			*requires = *textNode(strings.TrimSpace(strings.TrimSpace(requires.Value) + "\n" + name))
		}
	}
	var front bytes.Buffer
	encoder := yaml.NewEncoder(&front)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(&document), encoder.Close())
	return slices.Concat(parts[1], front.Bytes(), parts[3]), err
}

// valueIn returns the value of a key in a map, after adding the key if need be.
// Of a repeated key the last counts, as it does when the front matter is read.
func valueIn(mapping *yaml.Node, key string) (*yaml.Node, error) {
	if mapping.Kind == yaml.ScalarNode && mapping.Value == "" {
		*mapping = yaml.Node{Kind: yaml.MappingNode}
	}
	if mapping.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d of its front matter is not a map", mapping.Line)
	}
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if value := mapping.Content[i+1]; mapping.Content[i].Value == key {
			if value.Kind == yaml.AliasNode {
				return nil, fmt.Errorf("its %s is an alias", key)
			}
			return value, nil
		}
	}
	value := textNode("")
	mapping.Content = append(mapping.Content, textNode(key), value)
	return value, nil
}

func textNode(text string) *yaml.Node {
	node := &yaml.Node{}
	node.SetString(text)
	return node
}
