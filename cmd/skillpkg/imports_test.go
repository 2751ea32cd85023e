package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The compiler keeps each package below the one that uses it. These rules hold
// what it cannot.

// phases are in the order of an install. None may reach a later one.
var phases = []string{"project", "draft", "resolve", "check", "adapt", "decide"}

// knowsNothingOf lists what a package must not reach, even through another.
var knowsNothingOf = map[string]string{
	"install/internal/target":          "net/http lockfile registry verify internal/source",
	"install/internal/resolve/pubgrub": "net/http os/exec lockfile internal/atomicfs",
	"install/internal/patch":           "net/http lockfile internal/atomicfs",
	"internal/discovery":               "net/http os/exec lockfile internal/atomicfs",
	"internal/source":                  "lockfile registry verify",
	"internal/origin":                  "verify verify/scan internal/agent",
}

// soleImporter names the one package that may use each large library.
var soleImporter = map[string]string{"oras.land/": "registry", "github.com/sigstore/": "verify", "github.com/spf13/": "cmd/skillpkg/internal/cli"}

func TestImportRules(t *testing.T) {
	listing, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		columns := strings.Split(line, "|")
		name, ours := strings.CutPrefix(columns[0], "skillpkg/")
		if !ours {
			continue
		}
		for _, imported := range strings.Fields(columns[1]) {
			for library, owner := range soleImporter {
				if strings.HasPrefix(imported, library) && name != owner {
					t.Errorf("only %s may import %s, and %s does", owner, imported, name)
				}
			}
		}
		reached := strings.Fields(strings.ReplaceAll(columns[2], " skillpkg/", " "))
		for _, stranger := range strangersTo(name) {
			if slices.Contains(reached, stranger) {
				t.Errorf("%s must know nothing of %s", name, stranger)
			}
		}
	}
}

func strangersTo(name string) []string {
	strangers := strings.Fields(knowsNothingOf[name])
	if !strings.HasPrefix(name, "cmd/") && name != "publish" {
		strangers = append(strangers, "install", "publish")
	}
	if at := slices.Index(phases, strings.TrimPrefix(name, "install/internal/")); at >= 0 {
		for _, later := range phases[at+1:] {
			strangers = append(strangers, "install/internal/"+later)
		}
	}
	return strangers
}
