package flow

import (
	"slices"
	"strings"

	"skillpkg/verify/scan/internal/ascii"
	"skillpkg/verify/scan/internal/places"
)

// A taint is the set of places that a value may have come from.
type taint uint16

const (
	unknown      taint = 1 << iota // anywhere that the scan cannot see
	input                          // arguments or standard input
	download                       // a network reply
	decoded                        // Base64, hex and the like
	private                        // a key store, a browser's data or a transcript
	settings                       // a whole file of the project's own secrets
	environment                    // every environment variable at once
	vendorKey                      // one variable that holds a known service's key
	connection                     // an open socket or request
	subshell                       // a running shell
	scrambled                      // the result of an exclusive or
	givenCommand                   // an option that the script's help calls a command

	sensitive = private | settings | environment
)

const (
	// hole stands for the part of a string that is not known. Every lexer here
	// takes this private-use character as a letter.
	hole = "\uE000"
	// maxKnown bounds the text kept of a variable or a joined string, and maxItems
	// the elements kept of a list. The taint of the rest is kept.
	maxKnown = 2048
	maxItems = 32
)

// A value is what the scan knows of an expression.
type value struct {
	taint taint
	// itemsWeight is the memory that the items take.
	itemsWeight int32
	text        string
	url         string        // where a download came from, or a connection leads
	store       *places.Store // which secret it holds
	origin      origin
	// ref is the dotted name of the module, function or object that it stands for.
	ref string
	// variable is the name that it was just read from.
	variable string
	// key is the keyword or property that it was given under.
	key   string
	items []value
	fn    *function
	// module is set on another script of the skill, once that is imported.
	module *flow
	// file is set on an open file, whose text is its content.
	file string
}

func opaque(t taint) value { return value{taint: t | unknown, text: hole} }

// ownFolder is where the code lies or runs: a path that is not known, but that nobody feeds it.
func ownFolder() value { return value{text: hole} }

// contentOf is what a store of secrets holds.
func contentOf(s *places.Store) value {
	taints := [...]taint{
		places.Private: private, places.Logins: private, places.Settings: settings,
		places.AllVariables: environment, places.VendorKey: vendorKey,
	}
	return opaque(taints[s.Kind]).withStore(s)
}

// absorb adds where other came from to v.
func (v *value) absorb(other value) {
	// The origin is that of the part which matters most.
	hasNoTaint := (v.taint|other.taint)&^unknown == 0
	if other.taint&^v.taint&^unknown != 0 || (hasNoTaint && v.origin.doc == nil) {
		v.origin = other.origin
	}
	v.taint |= other.taint
	if v.url == "" {
		v.url = other.url
	}
	if v.store == nil || (other.store != nil && other.taint&private != 0) {
		v.store = other.store
	}
}

// derived is a value computed from others in some way that is not known.
func derived(from ...value) value {
	result := value{text: hole}
	for _, v := range from {
		result.absorb(v)
	}
	return result
}

func (v value) withStore(s *places.Store) value {
	v.store = s
	return v
}

func (v value) without(t taint) value {
	v.taint &^= t
	return v
}

// part is one field or line of v. A single setting is not the whole set.
func (v value) part() value { return derived(v).without(environment | settings) }

func join(separator string, parts ...value) value {
	if len(parts) == 1 {
		return parts[0]
	}
	var result value
	var text strings.Builder
	for i, part := range parts {
		result.absorb(part)
		if text.Len() < maxKnown {
			if i > 0 {
				text.WriteString(separator)
			}
			text.WriteString(bounded(part.text))
		}
	}
	result.text = bounded(text.String())
	return result
}

func bounded(text string) string {
	if len(text) <= maxKnown+len(hole) {
		return text
	}
	return ascii.Clip(text, 0, maxKnown) + hole
}

func list(items []value) value {
	result := derived(items...)
	if len(items) > 0 {
		result.text = join(" ", items...).text
	}
	if len(items) > maxItems {
		items = slices.Clone(items[:maxItems])
	}
	result.setItems(items)
	return result
}

// setItems keeps lists inside lists only while they are small. Their taint is kept in any case.
func (v *value) setItems(items []value) {
	weight := 0
	for i := range items {
		weight += items[i].weight()
	}
	if weight > maxListWeight {
		items, weight = slices.Clone(items), 0
		for i := range items {
			items[i].items = nil
			weight += items[i].weight()
		}
	}
	v.items, v.itemsWeight = slices.Clip(items), int32(weight)
}

// gather is append for values whose number the skill decides. Past a point only
// their taint is kept, or a table of numbers would take a hundred times its size.
func gather(values []value, v value) []value {
	const short = maxKnown / 8
	if len(values) >= 2*maxItems {
		v.items = nil
		if len(v.text) > short {
			v.text = ascii.Clip(v.text, 0, short) + hole
		}
	}
	if len(values) < maxKnown {
		return append(values, v)
	}
	values[len(values)-1].absorb(v)
	return values
}

// extended returns v as a list with one more item.
func extended(v, item value) value {
	if len(v.items) < maxItems {
		return list(append(elements(v), item))
	}
	v.absorb(item)
	return v
}

// isWhole reports whether nothing of v's text is known: it is a program in its
// own right, and not a string with something spliced in.
func (v value) isWhole() bool { return strings.Trim(v.text, hole+" \n\"'") == "" }

func (v value) isNothing() bool { return ascii.OneOf(v.text, "null none undefined") }

func (v value) isKnown() bool { return v.text != "" && !strings.Contains(v.text, hole) }

// keyed returns the first value given under one of the keys, looking inside
// option objects too.
func keyed(values []value, keys string) (value, bool) {
	for _, v := range values {
		if ascii.OneOf(ascii.Lower(v.key), keys) {
			return v, true
		}
		for _, item := range v.items {
			if ascii.OneOf(ascii.Lower(item.key), keys) {
				return item, true
			}
		}
	}
	return value{}, false
}

// nth returns the zero value past the end.
func nth(values []value, n int) value {
	if n < 0 || n >= len(values) {
		return value{}
	}
	return values[n]
}

// elements returns the items of a list, or any other value alone.
func elements(v value) []value {
	if len(v.items) > 0 {
		return v.items
	}
	return []value{v}
}
