package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists our packages from the bottom up. Each may import only those of a
// lower layer, so a public package never leads to the command.
var layers = []string{
	"skill internal/atomicfs internal/confine internal/nearest internal/parallel",
	"internal/git",
	"lockfile internal/adapt internal/cache internal/discovery internal/ignore internal/licence internal/oci internal/outside internal/plugin internal/resolve internal/typed",
	"registry verify verify/scan internal/agent internal/source internal/target",
	"internal/migrate internal/site internal/script internal/authoring",
	"internal/origin",
	"internal/trust",
	"install",
	"publish internal/inventory internal/review internal/sbom internal/search",
	"internal/doctor",
	"internal/cli",
	"cmd/skillpkg",
}

// knowsNothingOf lists what a package must not reach, even through another.
var knowsNothingOf = map[string]string{
	"internal/target":    "net/http lockfile registry verify internal/source internal/agent",
	"internal/resolve":   "net/http os/exec lockfile internal/atomicfs",
	"internal/adapt":     "net/http lockfile internal/atomicfs",
	"internal/discovery": "net/http os/exec lockfile internal/atomicfs",
	"internal/source":    "lockfile registry verify",
	"internal/origin":    "verify verify/scan internal/target internal/agent",
}

// soleImporter names the one package that may use each large library.
var soleImporter = map[string]string{"oras.land/": "registry", "github.com/sigstore/": "verify", "github.com/spf13/": "internal/cli"}

// layerOf counts the scan's engines to the scan.
func layerOf(name string) int {
	if strings.HasPrefix(name, "verify/scan/") {
		name = "verify/scan"
	}
	return slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(strings.Fields(layer), name) })
}

func TestImportRules(t *testing.T) {
	listing, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	var linked []string
	for line := range strings.Lines(string(listing)) {
		columns := strings.Split(line, "|")
		name, ours := strings.CutPrefix(columns[0], "skillpkg/")
		if !ours {
			continue
		}
		linked = append(linked, name)
		checkImports(t, name, strings.Fields(columns[1]))
		reached := strings.Fields(strings.ReplaceAll(columns[2], "skillpkg/", ""))
		for _, stranger := range strings.Fields(knowsNothingOf[name]) {
			if slices.Contains(reached, stranger) {
				t.Errorf("%s must know nothing of %s", name, stranger)
			}
		}
	}
	for _, name := range strings.Fields(strings.Join(layers, " ")) {
		if !slices.Contains(linked, name) {
			t.Errorf("the rules name %s, which the command does not link", name)
		}
	}
}

func checkImports(t *testing.T, name string, imports []string) {
	if layerOf(name) < 0 {
		t.Errorf("%s is in no layer", name)
	}
	for _, imported := range imports {
		own, ours := strings.CutPrefix(imported, "skillpkg/")
		withinScan := strings.HasPrefix(name, "verify/scan") && strings.HasPrefix(own, "verify/scan/")
		if ours && !withinScan && layerOf(own) >= layerOf(name) {
			t.Errorf("%s may not import %s", name, own)
		}
		for library, owner := range soleImporter {
			if strings.HasPrefix(imported, library) && name != owner {
				t.Errorf("only %s may import %s, and %s does", owner, imported, name)
			}
		}
	}
}
