package verify

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

func TestMatching(t *testing.T) {
	var all []lockfile.Rule
	for _, namespace := range []string{"ghcr.io/acme/skills", "ghcr.io", "ghcr.io/acme", "ghcr.io/acme/skills", "ghcr.io/acme/skills/pdf", "oci:.", "oci:v", "local", ""} {
		all = append(all, lockfile.Rule{Namespace: namespace})
	}
	for source, want := range map[skill.Source][]string{
		"ghcr.io/acme/skills/pdf":   {"ghcr.io/acme/skills/pdf"},
		"ghcr.io/acme/skills/pdf-2": {"ghcr.io/acme/skills", "ghcr.io/acme/skills"},
		"ghcr.io/acme/skills-2/pdf": {"ghcr.io/acme"},
		"ghcr.io/acme-labs/pdf":     {"ghcr.io"},
		"ghcr.io.example/acme/pdf":  nil,
		"ghcr.io:8443/acme/pdf":     nil,
		"oci:v/pdf":                 {"oci:v"},
		"oci:vendor/pdf":            {"oci:."},
		"oci:../pdf":                nil,
		"local/pdf":                 {"local"},
		"/srv/pdf":                  nil,
	} {
		var got []string
		for _, rule := range Matching(all, source) {
			got = append(got, rule.Namespace)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", source, got, want)
		}
	}
}

func TestSubjectPatterns(t *testing.T) {
	const tag, branch = workflow + "@refs/tags/v1.2", workflow + "@refs/heads/main"
	for _, c := range []struct {
		pattern, subject string
		want             bool
	}{
		{tag, tag, true},
		{tag, tag + ".1", false},
		{workflow, branch, true},
		{workflow + "@refs/tags/*", tag, true},
		{workflow + "@refs/tags/*", branch, false},
		{workflow + "@refs/tags/*", workflow, false},
		{"https://github.com/acme/*", tag, true},
		{"https://github.com/acme/*", "https://github.com/acme-labs/x@refs/heads/main", false},
		{"https://github.com/acme/*/release.yml", "https://github.com/acme/skills/.github/workflows/test.yml@refs/heads/release.yml", false},
		{"https://github.com/acme/*@refs/tags/*", workflow + "@refs/heads/a@refs/tags/v1", false},
		{"acme/skills", tag, false},
		{strings.Replace(workflow, "github.com", "github?com", 1), tag, false},
		{"ana@acme.example", "ana@acme.example", true},
		{"ana@acme.example", "diana@acme.example", false},
		{"ana", "ana@acme.example", false},
		{"*@acme.example", "ana@acme.example", true},
		{"*@acme.example", "ana@acme.example.org", false},
		{"*@acme.example", "ana@acme-example", false},
		{"a*a", "a", false},
	} {
		if got := matchSubject(c.pattern, c.subject); got != c.want {
			t.Errorf("%q against %q = %v", c.pattern, c.subject, got)
		}
	}
}

func TestRepositoryPatterns(t *testing.T) {
	for _, c := range []struct {
		issuer, pattern, repository string
		want                        bool
	}{
		{gitHubIssuer, "https://github.com/acme/skills", "https://github.com/Acme/Skills", true},
		{gitHubIssuer, "https://github.com/acme/skills", "https://github.com/acme/skills-2", false},
		{gitHubIssuer, "https://github.com/acme/*", "https://github.com/acme/skills-2", true},
		{gitHubIssuer, "https://github.com/acme/*", "", false},
		{"https://git.example", "https://git.example/acme/skills", "https://git.example/Acme/skills", false},
	} {
		if got := admits(lockfile.Rule{Issuer: c.issuer, Repository: c.pattern}, lockfile.Signer{Issuer: c.issuer, Subject: workflow, Repository: c.repository}); got != c.want {
			t.Errorf("%q against %q = %v", c.pattern, c.repository, got)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("a*b*", "aXbb")
	f.Add(`a\*\\*`, `a*\x`)
	f.Add("**a*a", "aa")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if quoted := quotePattern(text); !matchPattern(quoted, text) || matchPattern(quoted, pattern) != (pattern == text) {
			t.Errorf("%q does not match %q alone", quoted, text)
		}
		if !utf8.ValidString(pattern) || !utf8.ValidString(text) || strings.Contains(pattern, `\`) {
			return
		}
		oracle := regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `$`)
		if got := matchPattern(pattern, text); got != oracle.MatchString(text) {
			t.Errorf("%q against %q = %v", pattern, text, got)
		}
	})
}

func TestCheckRule(t *testing.T) {
	key, root := newKey().rule.Key, startInstance(t).inline(releaseRule).TrustedRoot
	const issuer, anyone = gitHubIssuer, "would trust anyone"
	for rule, want := range map[lockfile.Rule]string{
		{Key: key}:                                                                  "",
		{Unsigned: true}:                                                            "",
		{Issuer: issuer, Subject: workflow}:                                         "",
		{Issuer: issuer, Subject: "*@acme.example"}:                                 "",
		{Issuer: issuer, Subject: "https://github.com/acme/*"}:                      "",
		{Issuer: issuer, Subject: workflow + "@refs/tags/v1.*"}:                     "",
		{Issuer: issuer, Subject: "*@refs/tags/*", Repository: release.Repository}:  "",
		{Issuer: issuer, Subject: "*", RepositoryID: "42"}:                          "",
		{Issuer: issuer, Subject: "*", TrustedRoot: root}:                           "",
		{Issuer: issuer, Subject: workflow, TrustedRoot: root, TimestampOnly: true}: "",

		{}:                         "exactly one of",
		{Key: key, Unsigned: true}: "exactly one of",
		{Key: key, Issuer: issuer}: "exactly one of",
		{Unsigned: true, Issuer: issuer, Subject: workflow}:               "exactly one of",
		{Key: "skillpkg.pub"}:                                             "not in PEM form",
		{Key: key, TrustedRoot: root}:                                     "with an issuer only",
		{Issuer: issuer}:                                                  "a subject or a repository",
		{Subject: workflow}:                                               "needs an issuer",
		{Issuer: "https://*", Subject: workflow}:                          "not an exact URL",
		{Issuer: issuer, Repository: "acme/skills"}:                       "is not a URL",
		{Issuer: issuer, Subject: workflow, TimestampOnly: true}:          "needs trusted-root",
		{Issuer: issuer, Subject: workflow, TrustedRoot: "root.json"}:     "trusted root cannot be read",
		{Issuer: issuer, Subject: workflow, TrustedRoot: emptyRoot}:       "no certificate authority",
		{Issuer: issuer, Subject: workflow + " "}:                         "with a space",
		{Issuer: issuer, Subject: "^https://github.com/acme/"}:            "regular expression",
		{Issuer: issuer, Subject: "https://github.com/acme/.*"}:           "regular expression",
		{Issuer: issuer, Subject: `ana@acme\.example`}:                    "regular expression",
		{Issuer: issuer, Subject: "*"}:                                    anyone,
		{Issuer: issuer, Subject: "ana@*"}:                                anyone,
		{Issuer: issuer, Subject: "*release.yml"}:                         anyone,
		{Issuer: issuer, Subject: "*@refs/heads/main"}:                    anyone,
		{Issuer: issuer, Subject: "https://*.acme.example/skills"}:        anyone,
		{Issuer: issuer, Repository: "https://github.com/*/skills"}:       anyone,
		{Issuer: issuer, Subject: "*", Repository: "https://github.com*"}: anyone,
	} {
		if err := CheckRule(under(namespace, rule)); want != "" {
			says(t, err, want, namespace)
		} else if err != nil {
			t.Error(err)
		}
	}
}

const emptyRoot = `{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`

func TestDescribe(t *testing.T) {
	key := newKey()
	for rule, want := range map[lockfile.Rule]string{
		key.rule:     key.identity.String(),
		{Key: "x"}:   "a key that cannot be read",
		unsignedRule: "anyone, signed or not",
		releaseRule:  "any workflow in https://github.com/acme/skills (" + gitHubIssuer + ")",
		{Issuer: "i", Subject: "s\n", RepositoryID: "42", TrustedRoot: "{}", TimestampOnly: true}: `s\n (i, repository id 42, own trusted root, timestamp only)`,
	} {
		if got := Describe(rule); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
