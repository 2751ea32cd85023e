package install

import (
	"slices"
	"testing"

	"skillpkg/install/internal/target"
	"skillpkg/skill"
)

func TestOfferedPatternsCanBeKept(t *testing.T) {
	shipped := []skill.Entry{{Path: "SKILL.md"}, {Path: "config.json"}, {Path: "guide.md"}, {Path: "scripts/run.py"}, {Path: "scripts/cache/read.py"}}
	for edit, want := range map[Edit][]string{
		{EditAdded, ".env"}:               {".env"},
		{EditAdded, "data/2026/a.json"}:   {"data/"},
		{EditAdded, "scripts/state.json"}: {"scripts/state.json"},
		{EditAdded, "cache/a"}:            {"/cache/"},
		{EditAdded, "logs/shared.txt"}:    nil,
		{EditAdded, "logs/mine.txt"}:      {"logs/mine.txt"},
		{EditAdded, "run.py"}:             {"/run.py"},
		{EditAdded, "#draft [1].txt"}:     {`/#draft \[1].txt`},
		{EditModified, "config.json"}:     {"config.json"},
		{EditModified, "guide.md"}:        nil,
		{EditModified, "scripts/run.py"}:  nil,
		{EditDeleted, "config.json"}:      nil,
	} {
		got := keepPatterns([]Edit{edit}, shipped, []string{"logs/shared.txt"})
		unkeepable, err := target.Unkeepable(got, shipped)
		if !slices.Equal(got, want) || len(unkeepable) > 0 || err != nil {
			t.Errorf("%v: got %q, which covers %q: %v", edit, got, unkeepable, err)
		}
	}
}
