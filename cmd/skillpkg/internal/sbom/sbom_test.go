package sbom

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/github/go-spdx/v2/spdxexp/spdxlicenses"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"skillpkg/internal/licence"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

func hash(digit string) string { return "sha256:" + strings.Repeat(digit, 64) }

func everyKind() Project {
	version, _ := skill.ParseVersion("1.2.3")
	tree, commit := skill.Sum(hash("b")), strings.Repeat("c", 40)
	lock := &lockfile.Lock{Skills: map[skill.Name]lockfile.Entry{}}
	for _, entry := range []lockfile.Entry{
		{Name: "set", Source: "oci:vendor/set", Digest: hash("a"), Collection: true, Requires: []string{"pdf@^1"}},
		{Name: "pdf", Source: "ghcr.io/acme/skills/pdf", Version: version, Digest: hash("a"), Tree: tree, Signer: lockfile.Signer{Key: hash("d")}, Requires: []string{"hub"}},
		{Name: "hub", Source: "git+https://github.com/Acme/Skills", Commit: commit, Path: "skills/hub", Tree: tree},
		{Name: "笔记 1", Source: "git+https://example.com/a.git", Commit: commit, Tree: tree, RenamedFrom: "notes", Patch: hash("e"), AdaptedTree: skill.Sum(hash("f"))},
		{Name: "site", Source: "site:https://example.com", URL: "https://example.com/s.zip", Path: "site", Digest: hash("a"), Tree: tree},
		{Name: "listed", Source: "site:https://example.com", Path: "listed", Digest: hash("a"), Tree: tree},
		{Name: "zip", Source: "https://example.com/a.zip?v=1&w=2", Path: "zip", Digest: hash("a"), Tree: tree},
		{Name: "mine", Source: "./mine", Editable: true},
	} {
		lock.Skills[entry.Name] = entry
	}
	return Project{Name: "app", Lock: lock, Direct: []skill.Name{"zip", "set"}, Licences: map[skill.Name]licence.Licence{
		"pdf": {SPDX: "MIT", Place: licence.FrontMatter}, "hub": {SPDX: "MIT AND ISC", Place: licence.Repository},
		"site": {Stated: "Proprietary"}, "zip": {SPDX: "LicenseRef-Acme", Place: licence.FrontMatter},
	}}
}

// publishedSchema compiles the copy that the CycloneDX project ships in its Go module.
func publishedSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").Output()
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	const base = "http://cyclonedx.org/schema/"
	for name, file := range map[string]string{"bom-1.6.schema.json": "bom-1.6.schema.json", "spdx.schema.json": "spdx.schema.json", "jsf-0.82.schema.json": "jsf-0.82.schemax.json"} {
		data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "schema", file))
		if err == nil {
			err = compiler.AddResource(base+name, decoded(t, data))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return compiler.MustCompile(base + "bom-1.6.schema.json")
}

func decoded(t *testing.T, data []byte) any {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func written(t *testing.T, project Project) []byte {
	t.Helper()
	data, err := CycloneDX(project)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestItIsValid(t *testing.T) {
	schema := publishedSchema(t)
	everyLicence := Project{Name: "app", Lock: &lockfile.Lock{Skills: map[skill.Name]lockfile.Entry{}}, Licences: map[skill.Name]licence.Licence{}}
	for _, id := range slices.Concat(spdxlicenses.GetLicenses(), spdxlicenses.GetDeprecated()) {
		everyLicence.Lock.Skills[skill.Name(id)] = lockfile.Entry{Name: skill.Name(id), Source: "./a"}
		everyLicence.Licences[skill.Name(id)] = licence.Licence{SPDX: id}
	}
	for _, project := range []Project{everyKind(), everyLicence, {Name: "empty", Lock: &lockfile.Lock{}}} {
		if err := schema.Validate(decoded(t, written(t, project))); err != nil {
			t.Errorf("%.600v", err)
		}
	}
	spoilt := bytes.Replace(written(t, everyKind()), []byte(`"MIT"`), []byte(`"MTI"`), 1)
	if schema.Validate(decoded(t, spoilt)) == nil {
		t.Error("the schema passes an unknown licence id")
	}
}

func TestWhatItSays(t *testing.T) {
	data := written(t, everyKind())
	if !bytes.Equal(data, written(t, everyKind())) {
		t.Error("two runs differ")
	}
	var bom cdx.BOM
	if err := json.Unmarshal(data, &bom); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, c := range *bom.Components {
		lines = append(lines, c.PackageURL)
	}
	for _, d := range *bom.Dependencies {
		if d.Dependencies != nil && len(*d.Dependencies) > 0 {
			lines = append(lines, d.Ref+" -> "+strings.Join(*d.Dependencies, " "))
		}
	}
	got := strings.NewReplacer(strings.Repeat("a", 64), "HEX", strings.Repeat("c", 40), "COMMIT").Replace(strings.Join(lines, "\n"))
	const want = `pkg:github/acme/skills@COMMIT#skills/hub
pkg:generic/listed
pkg:generic/mine
pkg:oci/pdf@sha256:HEX?repository_url=ghcr.io%2Facme%2Fskills%2Fpdf&tag=1.2.3
pkg:oci/set@sha256:HEX
pkg:generic/site?checksum=sha256:HEX&download_url=https:%2F%2Fexample.com%2Fs.zip
pkg:generic/zip?checksum=sha256:HEX&download_url=https:%2F%2Fexample.com%2Fa.zip%3Fv%3D1%26w%3D2#zip
pkg:git/example.com/a.git@COMMIT
project -> skill:set skill:zip
skill:pdf -> skill:hub
skill:set -> skill:pdf`
	if got != want {
		t.Errorf("got\n%s", got)
	}
	patched := (*bom.Components)[7]
	ancestor := (*patched.Pedigree.Ancestors)[0]
	if (*patched.Hashes)[0].Value[0] != 'f' || (*ancestor.Hashes)[0].Value[0] != 'b' || ancestor.Name != "notes" || len(*patched.Pedigree.Patches) != 1 {
		t.Errorf("the patched skill is not told from upstream's:\n%s", data)
	}
}
