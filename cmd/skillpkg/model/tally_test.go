package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A tally counts how each kind of step has ended, which shows whether a run reached anything.
type tally map[string]struct{ done, refused int }

func (t tally) add(s step, r result) {
	kinds := []string{"all steps", s[0]}
	if s[0] == "skillpkg" {
		kinds[1] += " " + s[1]
	}
	for _, word := range s {
		if flag, _, _ := strings.Cut(word, "="); strings.HasPrefix(flag, "-") {
			kinds = append(kinds, "with "+flag)
		}
	}
	if s[0] == "follow" && len(r.args) > 0 {
		kinds = append(kinds, "follow, to "+r.args[0])
	}
	for _, kind := range kinds {
		count := t[kind]
		if r.ok() {
			count.done++
		} else {
			count.refused++
		}
		t[kind] = count
	}
}

func (t tally) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%-24s %7s %7s\n", "", "done", "refused")
	for _, kind := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&text, "%-24s %7d %7d\n", kind, t[kind].done, t[kind].refused)
	}
	return text.String()
}
