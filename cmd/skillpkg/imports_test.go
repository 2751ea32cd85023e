package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// mayImport lists what each package may import of ours. A public package never
// leads to the command, and the formats at the bottom lead nowhere.
var mayImport = map[string]string{
	"skill":              "",
	"lockfile":           "skill",
	"registry":           "skill internal/atomicfs internal/parallel",
	"verify":             "skill lockfile",
	"verify/scan":        "skill",
	"internal/parallel":  "",
	"internal/atomicfs":  "",
	"internal/cache":     "internal/atomicfs",
	"internal/resolve":   "skill",
	"internal/source":    "skill internal/cache internal/parallel",
	"internal/agent":     "skill internal/atomicfs",
	"internal/migrate":   "skill lockfile internal/source",
	"internal/publish":   "skill lockfile registry verify verify/scan internal/source internal/parallel",
	"internal/authoring": "skill verify/scan internal/source internal/agent internal/parallel",
	"internal/script":    "skill internal/agent",
	"internal/search":    "skill registry internal/parallel",
	"internal/inventory": "skill lockfile install internal/agent",
	"internal/review":    "skill lockfile install registry verify/scan",
	"internal/doctor":    "skill install internal/agent internal/inventory internal/script",
	"cmd/skillpkg":       "internal/cli",
	"install": "skill lockfile registry verify verify/scan internal/agent internal/atomicfs internal/cache " +
		"internal/migrate internal/parallel internal/resolve internal/source",
}

// soleImporter names the one package that may use each large library.
var soleImporter = map[string]string{"oras.land/": "registry", "github.com/sigstore/": "verify", "github.com/spf13/": "internal/cli"}

func TestImportRules(t *testing.T) {
	listing, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	seen := 0
	for line := range strings.Lines(string(listing)) {
		imports := strings.Fields(line)
		name, ours := strings.CutPrefix(imports[0], "skillpkg/")
		if !ours {
			continue
		}
		seen++
		for _, imported := range imports[1:] {
			if own, ours := strings.CutPrefix(imported, "skillpkg/"); ours && name != "internal/cli" && !slices.Contains(strings.Fields(mayImport[name]), own) {
				t.Errorf("%s may not import %s", name, own)
			}
			for library, owner := range soleImporter {
				if strings.HasPrefix(imported, library) && name != owner {
					t.Errorf("only %s may import %s, and %s does", owner, imported, name)
				}
			}
		}
	}
	if seen != len(mayImport)+1 {
		t.Errorf("the command links %d of our packages, and the rules name %d beside internal/cli", seen, len(mayImport))
	}
}
