package skill

import (
	"iter"

	"go.yaml.in/yaml/v3"
)

// A Value is part of the front matter: text, a list or a map. Every scalar is
// text as it was written, so `version: 1.10` is "1.10". The zero Value is what
// a missing key gives, and its methods return nothing.
type Value struct {
	node *yaml.Node
}

func valueOf(node *yaml.Node) Value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Value{node}
}

func (v Value) is(kind yaml.Kind) bool { return v.node != nil && v.node.Kind == kind }

// Exists reports whether the value was written at all.
func (v Value) Exists() bool { return v.node != nil }

// Line returns the line of SKILL.md on which the value starts.
func (v Value) Line() int {
	if v.node == nil {
		return 0
	}
	return v.node.Line
}

// Text returns a scalar, or "" for a list or map.
func (v Value) Text() string {
	if !v.is(yaml.ScalarNode) {
		return ""
	}
	return v.node.Value
}

// List returns the items of a list.
func (v Value) List() []Value {
	if !v.is(yaml.SequenceNode) {
		return nil
	}
	items := make([]Value, len(v.node.Content))
	for i, item := range v.node.Content {
		items[i] = valueOf(item)
	}
	return items
}

// Keys returns the keys of a map, in file order.
func (v Value) Keys() []string {
	var keys []string
	for key := range v.pairs() {
		keys = append(keys, key.Text())
	}
	return keys
}

// Get returns the value of key in a map.
func (v Value) Get(key string) Value {
	for k, value := range v.pairs() {
		if k.Text() == key {
			return value
		}
	}
	return Value{}
}

func (v Value) pairs() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		if !v.is(yaml.MappingNode) {
			return
		}
		for i := 0; i+1 < len(v.node.Content); i += 2 {
			if !yield(valueOf(v.node.Content[i]), valueOf(v.node.Content[i+1])) {
				return
			}
		}
	}
}
