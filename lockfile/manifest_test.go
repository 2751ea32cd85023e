package lockfile

import (
	"maps"
	"reflect"
	"testing"

	"skillpkg/skill"
)

func TestManifestVersion1(t *testing.T) {
	got, refs := meaning(must(ParseManifest(golden(ManifestName))))
	want := Manifest{
		Agents: []string{"claude-code", "codex"}, Dirs: []string{"skills"}, Workspace: "default", Channels: []string{"console"}, DescriptionBudget: 8000,
		Registries:      map[string]skill.Namespace{"default": "ghcr.io/acme/skills", "vendor": "oci:vendor/skills"},
		AcceptedSources: []skill.Namespace{"quay.io/acme"},
		Policy: Policy{
			AllowedSources: []skill.Namespace{"ghcr.io/acme", "git+https://github.com/acme", "./team"},
			Trust: []Rule{
				{Namespace: "ghcr.io/acme/skills", Issuer: "https://token.actions.githubusercontent.com", Repository: "https://github.com/acme/skills", RepositoryID: "42"},
				{Namespace: "quay.io/acme", Key: "-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----\n"},
				{Namespace: "oci:vendor/skills", Unsigned: true},
			},
		},
		Exceptions: []Exception{{Skill: "pdf", Rule: "pipe-to-shell", Tree: skill.Sum(digest("a"))}},
		Machine:    Machine{Mirrors: map[skill.Namespace]skill.Namespace{}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if !maps.Equal(refs, map[skill.Name]string{
		"pdf": "ghcr.io/acme/skills/pdf@^1.2", "ocr": "ocr@^2", "review": "review=quay.io/acme/skill-review:latest",
		"deploy": "deploy=github:acme/skills/deploy#ref=main", "技能": "技能=./team/技能",
	}) {
		t.Errorf("got %q", refs)
	}
}

func TestManifestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"":                                        "",
		"\nagent = []":                            `:2: unknown key "agent"`,
		"Agents = []":                             `:1: unknown key "Agents"`,
		"[[trust]]\nnamspace = 'a.io'":            `:2: unknown key "trust.namspace"`,
		"agents = 'codex'":                        ":1: a list of quoted strings",
		"agents = [1]":                            ":1: a quoted string belongs here",
		"require-signatures = 'yes'":              ":1: true or false",
		"description-budget = '9'":                ":1: a number",
		"description-budget = -1":                 ":1: description-budget cannot be negative",
		"skills = ['pdf']":                        ":1: a table",
		"[skills]\npdf = 1.2":                     ":2: a quoted string",
		"[skills]\npdf = { version = '1' }":       ":2: a quoted string",
		"[skills]\na.b = '1'":                     ":2: a quoted string",
		"[skills]\npdf = '1'\npdf = '2'":          ":3:",
		"[skills]\npdf = '1'\nPDF = '2'":          "would share one folder",
		"[skills]\npdf = 'latest'":                `:2: "latest" is no range`,
		"[skills]\npdf = '^one'":                  ":2: \"^one\" is not a version range",
		"[skills]\n'../x' = '1'":                  ":2: the name",
		"[skills]\nagents = ['a']":                ":2: agents stands inside the table",
		ruleText("a.io") + "dirs = []":            ":4: dirs stands inside the table",
		"[registries]\nlocal = 'a.io'":            ":2: \"local\" cannot name a registry",
		"[registries]\noss = 'acme'":              ":2: \"acme\" is not a registry",
		"[trust]\nnamespace = 'a.io'":             ":1: a table in double brackets",
		ruleText("a.io") + "[[trust]]\nkey='k'":   ":4: a trust rule needs a namespace",
		ruleText("a.io") + "key = 'k'":            ":1: a trust rule needs exactly one",
		"[[trust]]\nnamespace='a.io'\nissuer='i'": ":1: a keyless trust rule needs",
		"[[exception]]\nskill = 'pdf'":            ":1: an exception needs",
		"[hosts.'a.io']\nplain-http = true":       ":1: hosts can be set only in your own",
		"[mirrors]\n'a.io' = 'b.io'":              ":1: mirrors can be set only in your own",
		"allowed-dirs = ['/']":                    ":1: allowed-dirs can be set only in your own",
		"\n# caf\xe9":                             ":2: the file's encoding is not UTF-8",
		"a\x00g\x00":                              ":1: the file's encoding is not UTF-8",
	} {
		_, err := ParseManifest([]byte(text))
		t.Run(text, func(t *testing.T) { wantError(t, err, want) })
	}
}

func TestEmptyListIsNotAbsent(t *testing.T) {
	empty, absent := must(ParseManifest([]byte("agents = []\nallowed-sources = []"))), must(ParseManifest(nil))
	if empty.Agents == nil || empty.AllowedSources == nil || absent.Agents != nil || absent.AllowedSources != nil {
		t.Errorf("got %+v and %+v", empty, absent)
	}
}

func TestUserManifest(t *testing.T) {
	got := must(ParseUserManifest([]byte("allowed-dirs = ['/srv']\n[hosts.'a.io:5000']\nplain-http = true\n[mirrors]\n'A.io/x/' = 'b.io'"))).Machine
	if want := (Machine{map[string]Host{"a.io:5000": {PlainHTTP: true}}, map[skill.Namespace]skill.Namespace{"a.io/x": "b.io"}, []string{"/srv"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestRangeOrReference(t *testing.T) {
	for value, want := range map[string]string{
		"*": "pdf@*", "1": "pdf@1", "1.2.x": "pdf@1.2.x", "v1.2.3": "pdf@v1.2.3", "1.0.0-rc.1": "pdf@1.0.0-rc.1", "1 || 2": "pdf@1 || 2",
		"127.0.0.1:5000/pdf": "127.0.0.1:5000/pdf", "1password": "pdf=1password", "oss/pdf@1": "oss/pdf@1",
	} {
		if got := must(ParseManifest([]byte("skills.pdf = " + quote(value)))).Skills["pdf"].String(); got != want {
			t.Errorf("%q reads as %q, want %q", value, got, want)
		}
	}
}
