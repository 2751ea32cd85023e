package discovery_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"skillpkg/internal/discovery"
	"skillpkg/internal/slash"
)

// An around is a source in memory, which counts what is asked of it.
type around struct {
	skill string
	files map[string][]byte
	err   error
	asked int
}

func (a *around) Skill() string { return a.skill }

func (a *around) Err() error { return a.err }

func (a *around) Above() (folders []string) {
	for folder := a.skill; folder != ""; {
		folder = slash.Parent(folder)
		folders = append(folders, folder)
	}
	return folders
}

func (a *around) Stat(name string) (isFolder, exists bool) {
	isFolder = len(a.List(name)) > 0
	return isFolder, isFolder || a.files[name] != nil
}

func (a *around) List(folder string) (names []string) {
	a.asked++
	for file := range a.files {
		if inside, ok := strings.CutPrefix(file, folder+"/"); ok {
			name, _, _ := strings.Cut(inside, "/")
			names = append(names, name)
		}
	}
	return names
}

func (a *around) Read(names ...string) map[string][]byte {
	a.asked += len(names)
	read := map[string][]byte{}
	for _, name := range names {
		if a.files[name] != nil && a.err == nil {
			read[name] = a.files[name]
		}
	}
	return read
}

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
				if owner, _ := new(discovery.Owners).Of(&around{skill: "skills/s7", files: manifests}); owner.Name != want {
					t.Errorf("with strict %t, the owner is %q, want %q", strict, owner.Name, want)
				}
			})
		}
		if few, many := allocations(40), allocations(400); many > 12*few {
			t.Errorf("with strict %t, 40 entries take %.0f allocations and 400 take %.0f", strict, few, many)
		}
	}
}

func TestFurtherSkillsCostTheSameInAnyMarketplace(t *testing.T) {
	for folder, want := range map[string]string{"kits/p7/skills/s7": "p7", "loose/s7": "p7", "loose/other": ""} {
		cost := func(plugins int) (allocations float64, asked int) {
			var entries []string
			files := map[string][]byte{}
			for i := range plugins {
				entries = append(entries, fmt.Sprintf(`{"name": "p%d", "source": "./kits/p%d"}`, i, i))
				files[fmt.Sprintf("kits/p%d/skills/s%d/SKILL.md", i, i)] = []byte("text")
			}
			files[".claude-plugin/marketplace.json"] = []byte(`{"plugins": [` + strings.Join(entries, ",") + `]}`)
			var owners discovery.Owners
			// The run that warms up is not counted.
			allocations = testing.AllocsPerRun(2, func() {
				from := &around{skill: folder, files: files}
				if owner, _ := owners.Of(from); owner.Name != want {
					t.Errorf("the owner of %s is %q, want %q", folder, owner.Name, want)
				}
				asked = from.asked
			})
			return allocations, asked
		}
		few, _ := cost(40)
		if many, asked := cost(400); many > 2*few || asked > 1 {
			t.Errorf("%s takes %.0f allocations among 40 plugins, and %.0f and %d looks among 400", folder, few, many, asked)
		}
	}
}

func TestAFailureToReadManifestsIsNotRemembered(t *testing.T) {
	var owners discovery.Owners
	files := sharedRoot(9, false)
	owners.Of(&around{skill: "skills/s7", files: files, err: errors.New("offline")})
	if owner, _ := owners.Of(&around{skill: "skills/s7", files: files}); owner.Name != "p7" {
		t.Errorf("the owner is %q, want p7", owner.Name)
	}
}

func TestAPluginThatListsItsSkillsOwnsNoOther(t *testing.T) {
	const small, all = `{"name": "small", "source": "./", "skills": ["./skills/a"]}`, `{"name": "all", "source": "./"}`
	for entries, want := range map[string]string{small: "small true", small + "," + all: "all false"} {
		files := map[string][]byte{".claude-plugin/marketplace.json": []byte(`{"plugins": [` + entries + `]}`)}
		owner, _ := new(discovery.Owners).Of(&around{skill: "skills/b", files: files})
		if got := fmt.Sprint(owner.Name, " ", owner.LeavesOut); got != want {
			t.Errorf("among %s, the owner and whether it leaves the skill out are %s, want %s", entries, got, want)
		}
	}
}
