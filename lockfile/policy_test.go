package lockfile

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"skillpkg/skill"
)

const policyText = `require-signatures = true
allowed-sources = ["ghcr.io/acme", "github:acme"]
min-age = "7d"
allowed-licenses = [
  "MIT",
  "Apache2",
]
exclusive = true
blocking-rules = ["prompt-conceal"]

[[trust]]
namespace = "ghcr.io/acme"
key = "k"
accept-findings = true

[[trust]]
namespace = "github.com/acme/skills"
certificate = "c"
`

func TestPolicyReadsAsInAManifest(t *testing.T) {
	want := Policy{
		RequireSignatures: true, AllowedSources: []skill.Namespace{"ghcr.io/acme", "git+https://github.com/acme"}, MinAge: 7 * 24 * time.Hour,
		AllowedLicenses: []string{"MIT", "Apache2"}, Exclusive: true, BlockingRules: []string{"prompt-conceal"},
		Trust: []Rule{{Namespace: "ghcr.io/acme", Key: "k", AcceptFindings: true}, {Namespace: "git+https://github.com/acme/skills", Certificate: "c"}},
	}
	if got := must(ParsePolicy("org.toml", []byte(crlf(policyText)))); !reflect.DeepEqual(got, want) {
		t.Errorf("the policy is %+v", got)
	}
	if got := must(ParseManifest([]byte(policyText))).Policy; !reflect.DeepEqual(got, want) {
		t.Errorf("the manifest's policy is %+v", got)
	}
	editor := Edit(nil)
	for _, rule := range want.Trust {
		editor.AddRule(rule)
	}
	if got := must(ParseManifest(must(editor.Bytes()))).Trust; !reflect.DeepEqual(got, want.Trust) {
		t.Errorf("the written rules are %+v", got)
	}
}

func TestPolicyFaults(t *testing.T) {
	for text, want := range map[string]string{
		"\nminage = '7d'":                           `org.toml:2: unknown key "minage"`,
		"[skills]":                                  `org.toml:1: unknown key "skills"`,
		"\nmin-age = '7'":                           `org.toml:2: "7" is not an age`,
		"\nmin-age = ''":                            `org.toml:2: "" is not an age`,
		"min-age = 7":                               "org.toml:1: a quoted string",
		"allowed-sources = [\n'a.io',\n'x']":        `org.toml:3: "x" is not a registry`,
		ruleText("a.io") + "exclusive = true":       ":4: exclusive stands inside the table",
		ruleText("a.io") + "accept-findings = true": ":1: accept-findings needs a key or an issuer",
		ruleText("github:acme"):                     "",
		ruleText("./team"):                          ":1: a trust rule is for a registry, git or a site",
		"[[trust]]\nnamespace = 'site:https://a.io'\ncertificate = 'c'": "",
		"[[trust]]\nnamespace = 'a.io/b'\ncertificate = 'c'":            ":1: a certificate is for git or a site",
		"[[trust]]\nnamespace = 'github:acme'\nkey = 'k'":               ":1: a key or an issuer is for a registry",
	} {
		_, err := ParsePolicy("org.toml", []byte(text))
		t.Run(text, func(t *testing.T) { wantError(t, err, want) })
	}
}

func TestParseAge(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "90m": 90 * time.Minute, "36h": 36 * time.Hour, "2 days": 48 * time.Hour, "9999w": 9999 * 168 * time.Hour} {
		if got, err := ParseAge(text); got != want || err != nil {
			t.Errorf("%q is %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"-1d", "1.5d", "1M", "1 month", "10000w", "d"} {
		_, err := ParseAge(text)
		wantError(t, err, "is not an age")
	}
}

func TestMisspeltIDHasItsLine(t *testing.T) {
	only := func(known string) func(string) error {
		return func(id string) error {
			if id != known {
				return errors.New(id + " is unknown")
			}
			return nil
		}
	}
	wantError(t, IDChecks{License: only("MIT")}.Check("org.toml", []byte(policyText)), "org.toml:6: allowed-licenses: Apache2 is unknown")
	wantError(t, IDChecks{Rule: only("x")}.Check("org.toml", []byte(policyText)), "org.toml:9: blocking-rules: prompt-conceal")
	wantError(t, IDChecks{Rule: only("prompt-conceal")}.Check("org.toml", []byte(policyText)), "")
}

func TestRegistriesMayBeGitOrSites(t *testing.T) {
	got := must(ParseManifest([]byte("[registries]\ndefault = 'github:acme/skills'\ndocs = 'site:https://a.io'\nold = 'https://github.com/acme'"))).Registries
	want := map[string]skill.Namespace{"default": "git+https://github.com/acme/skills", "docs": "site:https://a.io", "old": "github.com/acme"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
