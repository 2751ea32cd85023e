package target

import (
	"slices"
	"testing"

	"skillpkg/skill"
)

func TestOfferedPatternsCanBeKept(t *testing.T) {
	shipped := []skill.Entry{{Path: "SKILL.md"}, {Path: "config.json"}, {Path: "guide.md"}, {Path: "scripts/run.py"}, {Path: "scripts/cache/read.py"}}
	for edit, want := range map[Edit][]string{
		{Added, ".env"}:               {".env"},
		{Added, "data/2026/a.json"}:   {"data/"},
		{Added, "scripts/state.json"}: {"scripts/state.json"},
		{Added, "cache/a"}:            {"/cache/"},
		{Added, "logs/shared.txt"}:    nil,
		{Added, "logs/mine.txt"}:      {"logs/mine.txt"},
		{Added, "run.py"}:             {"/run.py"},
		{Added, "#draft [1].txt"}:     {`/#draft \[1].txt`},
		{Modified, "config.json"}:     {"config.json"},
		{Modified, "guide.md"}:        nil,
		{Modified, "scripts/run.py"}:  nil,
		{Deleted, "config.json"}:      nil,
	} {
		got := KeepPatterns([]Edit{edit}, shipped, []string{"logs/shared.txt"})
		unkeepable := Unkeepable(got, shipped)
		if !slices.Equal(got, want) || len(unkeepable) > 0 {
			t.Errorf("%v: got %q, which covers %q", edit, got, unkeepable)
		}
	}
}
