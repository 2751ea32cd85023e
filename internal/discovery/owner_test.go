package discovery_test

import (
	"fmt"
	"strings"
	"testing"

	"skillpkg/internal/discovery"
)

// sharedRoot has a plugin for each skill, all in one folder, whose own manifest lists every skill too.
func sharedRoot(skills int, strict bool) map[string][]byte {
	var entries, listed []string
	for i := range skills {
		listed = append(listed, fmt.Sprintf(`"./skills/s%d"`, i))
		entries = append(entries, fmt.Sprintf(`{"name": "p%d", "source": "./", "strict": %t, "skills": [%s]}`, i, strict, listed[i]))
	}
	return map[string][]byte{
		".claude-plugin/marketplace.json": []byte(`{"plugins": [` + strings.Join(entries, ",") + `]}`),
		".claude-plugin/plugin.json":      []byte(`{"name": "all", "skills": [` + strings.Join(listed, ",") + `]}`),
	}
}

func TestAnOwnerIsFoundInOnePassOverItsMarketplace(t *testing.T) {
	// A strict entry also has all that the manifest lists, so the first one has every skill.
	for strict, want := range map[bool]string{false: "p7", true: "p0"} {
		allocations := func(skills int) float64 {
			manifests := sharedRoot(skills, strict)
			return testing.AllocsPerRun(2, func() {
				if owner := discovery.OwnerOf("skills/s7", manifests, func(string) bool { return false }); owner.Name != want {
					t.Errorf("with strict %t, the owner is %q, want %q", strict, owner.Name, want)
				}
			})
		}
		if few, many := allocations(40), allocations(400); many > 12*few {
			t.Errorf("with strict %t, 40 entries take %.0f allocations and 400 take %.0f", strict, few, many)
		}
	}
}
