package skill

import (
	"fmt"
	"strings"
	"testing"
)

var someDigest = "sha256:" + strings.Repeat("a", 64)

// parts spells out a reference's fields, leaving out the empty ones.
func parts(r Ref) string {
	text := fmt.Sprint([]string{"short", "remote", "layout", "local", "path", "git", "site", "download"}[r.Source.Kind()], " ", r.Source)
	for _, field := range [][2]string{
		{"name", string(r.Name)}, {"range", r.Range.text}, {"tag", r.Tag}, {"digest", r.Digest}, {"ref", r.GitRef}, {"page", r.GitPage}, {"skill", r.Skill},
	} {
		if field[1] != "" {
			text += " " + field[0] + "=" + field[1]
		}
	}
	return text
}

const acme = "git git+https://github.com/acme/skills"

var goodRefs = map[string]string{
	"pdf":                             "short pdf name=pdf",
	" pdf@^1 ":                        "short pdf name=pdf range=^1",
	"pdf@>=1 <3":                      "short pdf name=pdf range=>=1 <3",
	"oss/pdf@~2.1":                    "short oss/pdf name=pdf range=~2.1",
	"QA_Index":                        "short qa_index name=QA_Index",
	"ghcr.io/Acme/skills/pdf:1.2.3+b": "remote ghcr.io/acme/skills/pdf name=pdf tag=1.2.3_b",
	"oci://localhost:5000/pdf:latest": "remote localhost:5000/pdf name=pdf tag=latest",
	"[::1]:5000/pdf":                  "remote [::1]:5000/pdf name=pdf",
	"a.io/pdf:1@" + someDigest:        "remote a.io/pdf name=pdf tag=1 digest=" + someDigest,
	"review=quay.io/a/skill-review@1": "remote quay.io/a/skill-review name=review range=1",
	"local/pdf":                       "local local/pdf name=pdf",
	"oci:vendor/skills/pdf@^1":        "layout oci:vendor/skills/pdf name=pdf range=^1",
	`pdf=oci:C:\Out\Layout:1.0.0`:     "layout oci:C:/Out/Layout name=pdf tag=1.0.0",

	".":                     "path .",
	"./#skill=pdf":          "path . skill=pdf",
	"./pdf/":                "path ./pdf",
	`..\team\pdf`:           "path ../team/pdf",
	`C:\skills\pdf`:         "path C:/skills/pdf",
	"./a@b=c":               "path ./a@b=c",
	"Skills.ZIP":            "path ./Skills.ZIP",
	"skills.zip#skill=pdf":  "path ./skills.zip skill=pdf",
	"pdf/SKILL.md":          "path ./pdf",
	`pdf\SKILL.md`:          "path ./pdf",
	"./all#skill=a/b%20%26": "path ./all skill=a/b &",

	"github:acme/skills":                                     acme,
	"github:acme/skills/pdf@^1":                              acme + " range=^1 skill=pdf",
	"pdf=github:acme/skills.git/a/pdf#ref=fix/x":             acme + " name=pdf ref=fix/x skill=a/pdf",
	"github:acme/skills#ref=v1.0.0+b":                        acme + " ref=v1.0.0+b",
	"github:acme/skills#skill=c++":                           acme + " skill=c++",
	"github.com/acme/skills/":                                acme,
	"https://www.github.com/acme/skills?tab=readme#readme":   acme,
	"https://github.com/acme/skills/tree/main/a%20b":         acme + " page=main/a b",
	"https://github.com/acme/skills/tree/main/c%23/@x":       acme + " page=main/c#/@x",
	"https://github.com/acme/skills/tree/main/all#skill=pdf": acme + " page=main/all skill=pdf",
	"https://github.com/acme/skills/blob/v1/pdf/SKILL.md#L3": acme + " page=v1/pdf",
	"git@example.com:a/b.git":                                "git git+git@example.com:a/b.git",
	"git+ssh://git@example.com:22/a@^1#skill=.":              "git git+ssh://git@example.com:22/a range=^1 skill=.",
	"https://example.com/a.git#ref=main":                     "git git+https://example.com/a.git ref=main",
	"git+file:///srv/a b+c":                                  "git git+file:///srv/a b+c",

	"https://a.io/g/sub/r/-/tree/fix/T-1/libs?ref_type=heads":                          "git git+https://a.io/g/sub/r.git page=fix/T-1/libs",
	"https://a.io/g/r/-/blob/main/a%20b/SKILL.md#L3":                                   "git git+https://a.io/g/r.git page=main/a b",
	"gitlab.com/g/sub/r@^1#skill=pdf":                                                  "git git+https://gitlab.com/g/sub/r.git range=^1 skill=pdf",
	"git+https://gitlab.com/g/r":                                                       "git git+https://gitlab.com/g/r",
	"https://gitlab.com/g/r.git#ref=main":                                              "git git+https://gitlab.com/g/r.git ref=main",
	"https://codeberg.org/o/r/src/branch/main/pdf":                                     "git git+https://codeberg.org/o/r.git page=main/pdf",
	"https://bitbucket.org/w/r/src/v1/pdf/":                                            "git git+https://bitbucket.org/w/r.git page=v1/pdf",
	"https://me@bitbucket.org/w/r.git":                                                 "git git+https://bitbucket.org/w/r.git",
	"https://a.io/projects/AI/repos/r/browse/pdf?at=refs%2Fheads%2Fx":                  "git git+https://a.io/scm/ai/r.git ref=refs/heads/x skill=pdf",
	"https://dev.azure.com/o/p/_git/r?path=/a/pdf/SKILL.md&version=GBfix/x&_a=preview": "git git+https://dev.azure.com/o/p/_git/r ref=fix/x skill=a/pdf",
	"https://o@dev.azure.com/o/My%20Project/_git/r":                                    "git git+https://dev.azure.com/o/My%20Project/_git/r",
	"o@vs-ssh.visualstudio.com:v3/o/p/r":                                               "git git+o@vs-ssh.visualstudio.com:v3/o/p/r",

	"org-1@a.io:b/c":                                                "git git+org-1@a.io:b/c",
	"me@work:b/c.git@^1":                                            "git git+me@work:b/c.git range=^1",
	"https://a.io/users/Me/repos/r/browse/pdf":                      "git git+https://a.io/scm/~me/r.git skill=pdf",
	"https://a.io/o/r/tree/v1.2":                                    "git git+https://a.io/o/r.git page=v1.2",
	"https://a.io/o/r/blob/main/pdf/SKILL.md#L3":                    "git git+https://a.io/o/r.git page=main/pdf",
	"https://a.io/o/r/tree/main/pdf.zip":                            "download https://a.io/o/r/tree/main/pdf.zip",
	"https://github.a.io/o/r":                                       "git git+https://github.a.io/o/r.git",
	"https://gist.github.com/me/0123456789abcdef0123#file-skill-md": "git git+https://gist.github.com/me/0123456789abcdef0123.git",
	"https://www.skills.sh/acme/skills/pdf":                         acme + " skill=pdf",
	"skills.sh/acme/skills":                                         acme,
	"https://skills.sh/site/a.io/pdf":                               "site site:https://a.io skill=pdf",
	"https://a.io/pdf.skill":                                        "download https://a.io/pdf.skill",
	"https://github.com/acme/pdf.skill":                             "git git+https://github.com/acme/pdf.skill",
	"pdf.tar.gz":                                                    "path ./pdf.tar.gz",

	"https://Docs.Example.com:443/":                             "site site:https://docs.example.com",
	"http://127.0.0.1:8000#skill=pdf":                           "site site:http://127.0.0.1:8000 skill=pdf",
	"pdf=site:https://a.io/Docs/":                               "site site:https://a.io/Docs name=pdf",
	"site:a.io/docs":                                            "site site:https://a.io/docs",
	"https://a.io/docs/.well-known/agent-skills/index.json":     "site site:https://a.io/docs",
	"https://a.io/.well-known/skills/pdf":                       "site site:https://a.io skill=pdf",
	"https://a.io/files/All.ZIP?dl=1#skill=pdf":                 "download https://a.io/files/All.ZIP?dl=1 skill=pdf",
	"https://a.io/pdf@1.tar.gz":                                 "download https://a.io/pdf@1.tar.gz",
	"https://a.io/a.tgz@" + someDigest:                          "download https://a.io/a.tgz digest=" + someDigest,
	"site:https://a.io@" + someDigest + "#skill=pdf":            "site site:https://a.io digest=" + someDigest + " skill=pdf",
	"https://a.io/SKILL.md":                                     "download https://a.io/SKILL.md",
	"https://gitlab.com/g/r/-/archive/main/r.tgz":               "download https://gitlab.com/g/r/-/archive/main/r.tgz",
	"https://github.com/acme/skills/releases/download/v1/a.zip": "download https://github.com/acme/skills/releases/download/v1/a.zip",

	// These named a registry in the first release, and still do.
	"https://codeberg.org/o/pdf":             "remote codeberg.org/o/pdf name=pdf",
	"https://registry.gitlab.com/g/r/pdf@^1": "remote registry.gitlab.com/g/r/pdf name=pdf range=^1",
	"a.io/o/r/src/branch/main/pdf":           "remote a.io/o/r/src/branch/main/pdf name=pdf",
	"site:5000/pdf":                          "remote site:5000/pdf name=pdf",
	"site:1.2.3":                             "short site name=site tag=1.2.3",
	"site:latest":                            "short site name=site tag=latest",
}

func TestParseRef(t *testing.T) {
	for text, want := range goodRefs {
		ref, err := ParseRef(text)
		again, _ := ParseRef(ref.String())
		if err != nil || parts(ref) != want || parts(again) != want {
			t.Errorf("%s: %v\ngot   %s\nagain %s\nwant  %s", text, err, parts(ref), parts(again), want)
		}
	}
}

func TestBadRefs(t *testing.T) {
	longest := "a.io/" + strings.Repeat("x", maxRepositoryLength-len("a.io/"))
	for text, want := range map[string]string{
		"": "empty", "pdf@": "not a version range", "pdf@latest": "leave it out", "pdf:^1": "a range follows", "pdf:1@^1": "both a tag and a range",
		"a.io/pdf#ref=main": "go with git", "./a /": "would mean something else", "oci://git+https://a.io/b": "must follow", "pdf@sha256:abc": "not a digest", "a.io/../pdf": "cannot be part", "Acme/pdf": "neither", "a.io/": "empty", "p\x1bdf": "control character",
		".x=./a": "starts with a dot", "github:acme": "OWNER/REPO", "github:acme/..": "OWNER/REPO", "github:acme/skills@main": "#ref=",
		"github:acme/skills@^1#ref=main": "both a git ref and a range", "github:acme/skills#main": "unknown option",
		"me@a.io:5000/pdf": "without a user", "git+ext::sh -c x": "a git address", "git+-oX:y": "has the form", "git+ssh://-oX/a": "a git address", "git+git://a.io/b": "a git address",
		"https://me:hunter2@a.io/b.git": "no user or token", "git+https://hunter2@a.io/b": "no user or token", "me:hunter2@a.io/pdf": "no user or token",
		"https://a.io@^1": "no versions", "site:http://a.io:8080@1.2.0": "no versions", "https://hunter2@10.0.0.1": "no user or token",
		"site:https://me:hunter2@a.io": "no user or token", "https://me:hunter2@bitbucket.org/w/r.git": "no user or token",
		"site:ftp://a.io": "has the form", "site:https://a.io/docs@^1": "no versions", "https://a.io#ref=main": "goes with a git",
		"https://a.io/ok/../b.zip": `cannot hold ".."`,
		longest:                    "", "a" + longest: "longer than 255",
		"./" + strings.Repeat("x", maxRefLength-2): "", "./" + strings.Repeat("x", maxRefLength-1): "longer than 2048",
	} {
		_, err := ParseRef(text)
		t.Run(excerpt(text), func(t *testing.T) { wantError(t, err, want) })
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%v repeats the secret", err)
		}
	}
}

func FuzzParseRef(f *testing.F) {
	for text := range goodRefs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ref, err := ParseRef(text)
		if err != nil {
			return
		}
		if again, err := ParseRef(ref.String()); err != nil || parts(again) != parts(ref) {
			t.Fatalf("%q is written %q: %v\nfirst %q\nagain %q", text, ref, err, parts(ref), parts(again))
		}
	})
}

func TestNamespaces(t *testing.T) {
	for _, c := range []struct {
		prefix string
		source Source
		want   bool
	}{
		{"https://GHCR.io/Acme/", "ghcr.io/acme/pdf", true},
		{"ghcr.io/acme/pdf", "ghcr.io/acme/pdf", true},
		{"ghcr.io/acme", "ghcr.io/acme-2/pdf", false},
		{"ghcr.io", "ghcr.io.example.com/pdf", false},
		{"local", "local/pdf", true},
		{"oci:./vendor/", "oci:vendor/pdf", true},
		{"oci:.", "oci:pdf", true},
		{"oci:.", "oci:../pdf", false},
		{"github:acme", "git+https://github.com/acme/skills", true},
		{"https://github.com/acme/skills.git", "git+https://github.com/acme/skills", true},
		{"git+https://a.io/acme", "git+https://a.io/acme/../other", false},
		{"git+https://a.io/acme", "git+https://a.io/acme/%2e%2E/other", false},
		{"site:https://A.io/", "site:https://a.io/docs", true},
		{"site:https://a.io", "site:https://a.io.example.com", false},
		{"site:https://a.io/files", "https://a.io/files/pdf.zip", true},
		{"site:https://a.io/files", "https://a.io/pdf.zip", false},
		{"https://a.io/pdf.zip", "https://a.io/pdf.zip", true},
		{"https://a.io", "https://a.io/pdf.zip", false},
		{"https://a.io", "site:https://a.io", false},
		{"./team/", "./team/pdf", true},
		{"./team", `./team/..\else`, false},
		{".", "../pdf", false},
	} {
		if got := must(ParseSourcePrefix(c.prefix)).Contains(c.source); got != c.want {
			t.Errorf("%s contains %s: %v", c.prefix, c.source, got)
		}
	}
	for _, namespace := range []Namespace{"a.io", "a.io/b", "oci:vendor", "oci:.", LocalRegistry} {
		if source := namespace.Source("PDF"); !source.IsOCI() || source.Namespace() != namespace || !strings.HasSuffix(source.Location(), "pdf") {
			t.Errorf("%s holds %s", namespace, source)
		}
	}
	for text, want := range map[string]string{"acme": "not a registry", "oci:": "not a registry", "me@a.io": "without a user", "a.io/a b": "cannot be part"} {
		_, err := ParseNamespace(text)
		wantError(t, err, want)
	}
}

func TestShortNamesInAnyRegistry(t *testing.T) {
	for registry, want := range map[string]string{
		"https://a.io":       "remote a.io/pdf name=PDF",
		"github:acme/skills": acme + " name=PDF skill=PDF",
		"site:https://a.io":  "site site:https://a.io name=PDF skill=PDF",
	} {
		if got := parts(must(ParseRef("PDF")).In(must(ParseRegistry(registry)))); got != want {
			t.Errorf("in %s: got %s, want %s", registry, got, want)
		}
	}
	_, err := ParseRegistry("github:acme/skills/pdf#ref=main")
	wantError(t, err, "write github:acme/skills")
}

func TestNetworkShares(t *testing.T) {
	defer func(before bool) { hasShares = before }(hasShares)
	hasShares = true
	registry := must(ParseNamespace(`oci:\\server\share\reg\`))
	if registry != `oci:\\server/share/reg` || must(ParseNamespace(string(registry))) != registry || registry.Source("pdf").Namespace() != registry {
		t.Errorf("the registry is %s", registry)
	}
	for text, want := range map[string]Source{
		`oci:\\server\share\reg\pdf@^1`: registry.Source("pdf"), `x=oci:\\server\share\reg`: Source(registry),
		`\\server\share\pdf\SKILL.md`: "//server/share/pdf", "//server/share/a/../..": "//server/share", `\reg\x`: "/reg/x",
	} {
		ref := must(ParseRef(text))
		if again := must(ParseRef(ref.String())); ref.Source != want || again.Source != want {
			t.Errorf("%s: got %s, and then %s", text, ref.Source, again.Source)
		}
	}
	hasShares = false
	if got := PathSource("//srv/skills"); got != "/srv/skills" {
		t.Errorf("without shares, the path is %s", got)
	}
}
