package migrate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// expand fills in the long values that would drown the fixtures.
var expand = strings.NewReplacer("DIGEST", "sha256:"+strings.Repeat("d", 64), "COMMIT", strings.Repeat("c", 40)).Replace

// projectOf writes files. "-> TARGET" makes a link, and HERE is the project.
func projectOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		location := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(location), 0o755)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			if err := os.Symlink(target, location); err != nil {
				t.Skip("no symbolic links:", err)
			}
		} else {
			err = errors.Join(err, os.WriteFile(location, []byte(strings.ReplaceAll(expand(text), "HERE", filepath.ToSlash(dir))), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mainOf(name string, metadata ...string) string {
	text := "---\nname: " + name + "\ndescription: Does things.\n"
	if len(metadata) > 0 {
		text += "metadata:\n    " + strings.Join(metadata, "\n    ") + "\n"
	}
	return text + "---\nBody\n"
}

type outcome struct {
	// skills holds each reference, followed by its pins and its copies.
	skills, dirs []string
	// skipped holds a part of each reason.
	skipped []string
}

func check(t *testing.T, files map[string]string, want outcome) *Findings {
	t.Helper()
	found, err := Read(projectOf(t, files))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range found.Skills {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(s.Ref, s.Version, s.Digest, s.Commit, strings.Join(s.Installed, " "))), " "))
	}
	if got, want := strings.Join(got, "\n"), expand(strings.Join(want.skills, "\n")); got != want {
		t.Errorf("got skills\n%s\nwant\n%s", got, want)
	}
	if !slices.Equal(found.Dirs, want.dirs) {
		t.Errorf("got dirs %q, want %q", found.Dirs, want.dirs)
	}
	if !slices.EqualFunc(found.reasons(), want.skipped, strings.Contains) {
		t.Errorf("got skipped %q, want %q", found.reasons(), want.skipped)
	}
	for _, note := range found.Skipped {
		if len(note.Fixes) == 0 {
			t.Errorf("%q names no way on", note.Message)
		}
	}
	return found
}

const skillsLockText = `{"version": 1, "skills": {
	"Other Name": {"source": "acme/skills", "sourceType": "github"},
	"deploy": {"source": "acme/skills", "sourceUrl": "http://127.0.0.1:8418/acme/skills.git", "sourceType": "git", "ref": "v1.0.0", "skillPath": "skills/deploy/SKILL.md"},
	"gone": {"source": "./gone", "sourceType": "local"},
	"house": {"source": "./skills", "sourceType": "local"},
	"lost": {"source": "acme/skills", "sourceType": "gitlab"},
	"npm": {"source": "left-pad", "sourceType": "node_modules"},
	"old": {"source": "HERE/team/old", "sourceType": "local"},
	"pdf": {"source": "acme/skills", "sourceType": "github", "ref": "COMMIT", "skillPath": "skills\\pdf\\SKILL.md", "computedHash": "00"},
	"secret": {"source": "https://me:hunter2@example.com/a.git", "sourceType": "git"},
	"site": {"source": "example.com", "sourceType": "well-known"},
	"top": {"source": "git@github.com:acme/top.git", "sourceType": "github", "skillPath": "SKILL.md"},
	"x/y": {"source": "acme/skills", "sourceType": "github"}
}}
`

func TestSkillsLock(t *testing.T) {
	for _, text := range []string{skillsLockText, "\ufeff" + strings.ReplaceAll(skillsLockText, "\n", "\r\n")} {
		found := check(t, map[string]string{
			skillsLockFile:                       text,
			".agents/skills/other-name/SKILL.md": mainOf("Other Name"),
			".agents/skills/pdf/SKILL.md":        mainOf("pdf"),
			".claude/skills/pdf":                 "-> ../../.agents/skills/pdf",
			".cursor/skills/mine/SKILL.md":       mainOf("mine"),
			"skills/house/SKILL.md":              mainOf("house"),
			"skills/pdf/SKILL.md":                mainOf("pdf"),
			"team/old/SKILL.md":                  mainOf("old"),
		}, outcome{
			skills: []string{
				"Other Name=github:acme/skills/Other Name .agents/skills/other-name",
				"deploy=git+http://127.0.0.1:8418/acme/skills.git#ref=v1.0.0&skill=skills/deploy",
				"house=./skills#skill=house",
				"old=./team/old",
				"pdf=github:acme/skills/skills/pdf#ref=COMMIT COMMIT .agents/skills/pdf .claude/skills/pdf",
				"site=site:https://example.com#skill=site",
				"top=git+git@github.com:acme/top.git#skill=.",
				"x-y=github:acme/skills/x-y",
			},
			dirs:    []string{".agents/skills", ".claude/skills"},
			skipped: []string{"not on this machine", "was not recorded", "npm package", "no user or token"},
		})
		if strings.Contains(fmt.Sprint(found), "hunter2") || !slices.Equal(found.Files, []string{skillsLockFile}) {
			t.Errorf("got %+v", found)
		}
	}
}

func TestSkillsJSON(t *testing.T) {
	const declared = `{"skills": [{"name": "pdf", "source": "ghcr.io/acme/pdf", "version": "v1.2.0", "additionalBasePaths": [".claude/skills"]}]}`
	lock := func(tag, more string) string {
		return `{"lockfileVersion": 1, "generatedAt": "2026-01-01T00:00:00Z", "skills": [{"name": "pdf", "path": ".agents/skills/pdf", ` + more +
			`"source": {"registry": "ghcr.io", "repository": "acme/pdf", "tag": "` + tag + `", "digest": "DIGEST", "ref": "ghcr.io/acme/pdf:` + tag + `@DIGEST"}}]}`
	}
	pinned, both := []string{"ghcr.io/acme/pdf@1.2.0 1.2.0 DIGEST"}, []string{".agents/skills", ".claude/skills"}
	for name, c := range map[string]struct {
		declared, locked string
		want             outcome
	}{
		"Arconia": {declared, lock("v1.2.0", `"additionalPaths": [".claude/skills/pdf"],`), outcome{skills: pinned, dirs: both}},
		"salaboy": {declared, lock("v1.2.0", `"additionalInstalledPaths": ["HERE/.claude/skills/pdf", "/srv/skills/pdf"],`),
			outcome{pinned, both, []string{"not inside the project"}}},
		"intropy": {`{"skills": [{"name": "pdf", "source": "ghcr.io/acme/pdf"}], "collections": [{"name": "all", "ref": "ghcr.io/acme/all:1"}]}`,
			lock("1.2.0", ""), outcome{pinned, both[:1], []string{"collection"}}},
		"epos": {`{"skills": [{"name": "pdf", "ref": "ghcr.io/acme/pdf:1.2.0"}], "additionalBasePaths": [".agents/skills"]}`,
			`{"skills": [{"name": "pdf", "version": "1.2.0", "ref": "ghcr.io/acme/pdf:1.2.0", "digest": "DIGEST", "basePaths": [".claude/skills"]}]}`,
			outcome{skills: pinned, dirs: both}},
		"no lock":    {declared, "", outcome{skills: []string{"ghcr.io/acme/pdf@1.2.0 1.2.0"}, dirs: both}},
		"lock alone": {"", lock("latest", ""), outcome{skills: []string{"ghcr.io/acme/pdf:latest DIGEST"}, dirs: both[:1]}},
		"range": {strings.Replace(declared, "v1.2.0", "^1", 1), lock("1.2.0", ""),
			outcome{skills: []string{"ghcr.io/acme/pdf@^1 1.2.0 DIGEST"}, dirs: both}},
		"stale pin":   {declared, lock("1.0.0", ""), outcome{[]string{"ghcr.io/acme/pdf@1.2.0 1.2.0"}, both, []string{"it pins ghcr.io/acme/pdf@1.0.0"}}},
		"stale entry": {`{"skills": []}`, lock("1.0.0", ""), outcome{skipped: []string{"no longer lists it"}}},
		"other names": {`{"skills": [{"name": "review", "source": "localhost:5000/skill-review"}, {"source": "a.io/ocr@DIGEST"}, {"name": "x", "source": "acme/x"}]}`, "",
			outcome{[]string{"a.io/ocr@DIGEST DIGEST", "review=localhost:5000/skill-review:latest"}, both[:1], []string{"names no registry"}}},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{}
			for file, text := range map[string]string{declaredFile: c.declared, lockedFile: c.locked} {
				if text != "" {
					files[file] = text
				}
			}
			check(t, files, c.want)
		})
	}
}

const toolHiveText = `version: 1
skills:
  - name: review
    source: review
    resolvedReference: ghcr.io/acme/review:1.0.0
    digest: DIGEST
    explicit: true
    provenance:
      signerIdentity: /.github/workflows/push.yml
      certIssuer: https://token.actions.githubusercontent.com
      repositoryUri: https://github.com/acme/skills
      repositoryRef: refs/heads/main
      sigstoreUrl: https://rekor.sigstore.dev
  - {name: base, source: "ghcr.io/acme/base:v1", digest: "DIGEST", unsigned: true, requiredBy: [review]}
  - {name: git, source: "git://github.com/acme/skills@main#skills/git", digest: COMMIT, provenance: {signerIdentity: a, certIssuer: b}}
  - {name: half, source: ghcr.io/acme/half, digest: "DIGEST", provenance: {signerIdentity: a}}
  - {name: mail, source: ghcr.io/acme/mail, digest: "DIGEST", provenance: {signerIdentity: "*@example.com", certIssuer: "https://example.com", runnerEnvironment: self-hosted}}
  - {name: odd, source: ghcr.io/acme/odd, digest: "md5:00"}
plugins:
  - {name: kit, source: ghcr.io/acme/kit}
`

func TestToolHive(t *testing.T) {
	found := check(t, map[string]string{toolHiveFile: toolHiveText, ".github/skills/review/SKILL.md": mainOf("review")}, outcome{
		skills: []string{
			"ghcr.io/acme/base:v1 DIGEST", "git=github:acme/skills/skills/git#ref=main COMMIT", "ghcr.io/acme/kit:latest", "ghcr.io/acme/mail:latest DIGEST",
			"ghcr.io/acme/review@1.0.0 1.0.0 DIGEST .github/skills/review",
		},
		dirs:    []string{".github/skills"},
		skipped: []string{"who signed its commit", "only in part", "runner", "not a SHA-256 digest"},
	})
	for i, want := range []*lockfile.Rule{
		{Namespace: "ghcr.io/acme/base", Unsigned: true},
		nil,
		nil,
		{Namespace: "ghcr.io/acme/mail", Issuer: "https://example.com", Subject: `\*@example.com`},
		{
			Namespace: "ghcr.io/acme/review", Issuer: "https://token.actions.githubusercontent.com", Repository: "https://github.com/acme/skills",
			Subject: "https://github.com/acme/skills/.github/workflows/push.yml@refs/heads/main",
		},
	} {
		if got := found.Skills[i]; !reflect.DeepEqual(got.Rule, want) || got.Ref.Plugin != (i == 2) {
			t.Errorf("got %+v with %+v", got, got.Rule)
		}
	}
}

func TestTrackingKeys(t *testing.T) {
	const repo = "github-repo: https://github.com/acme/skills"
	pdf := mainOf("pdf", repo, "github-path: skills/pdf", "github-ref: refs/heads/release/1")
	check(t, map[string]string{
		".agents/skills/pdf/SKILL.md":         pdf,
		".claude/skills/pdf/SKILL.md":         pdf,
		".agents/skills/pdf/inner/SKILL.md":   mainOf("inner", repo, "github-ref: main"),
		".pi/agent/skills/pdf/SKILL.md":       strings.Replace(pdf, "release/1", "main", 1),
		".agents/skills/acme/pinned/SKILL.md": mainOf("pinned", repo, "github-path: .", "github-pinned: v1.2.0", "github-ref: refs/tags/v1.2.0"),
		".agents/skills/legacy/SKILL.md":      mainOf("legacy", "github-owner: acme", "github-repo: old", "github-ref: v1", "github-sha: COMMIT"),
		".agents/skills/local/SKILL.md":       mainOf("local", "local-path: HERE/skills/local"),
		".agents/skills/mine/SKILL.md":        mainOf("mine", repo),
		"skills/local/SKILL.md":               mainOf("local"),
		"grimoire.toml":                       "",
	}, outcome{
		skills: []string{
			"legacy=github:acme/old/legacy#ref=v1 COMMIT .agents/skills/legacy",
			"local=./skills/local .agents/skills/local",
			"pdf=github:acme/skills/skills/pdf#ref=release/1 .agents/skills/pdf .claude/skills/pdf .pi/agent/skills/pdf",
			"pinned=github:acme/skills#ref=v1.2.0&skill=. .agents/skills/acme/pinned",
		},
		dirs:    []string{".agents/skills", ".claude/skills", ".pi/agent/skills"},
		skipped: []string{"not github:acme/skills/skills/pdf#ref=main", "grimoire.toml"},
	})
}

func TestUnreadableFileIsNotEmpty(t *testing.T) {
	const small = `{"version": 1}`
	for _, c := range [][3]string{
		{skillsLockFile, "", "unexpected end"},
		{skillsLockFile, "{\n\"version\": 1,\n}", "skills-lock.json: line 3"},
		{skillsLockFile, "{\n<<<<<<< HEAD\n", "conflict markers"},
		{skillsLockFile, `{"version": 3}`, "version 3"},
		{skillsLockFile, `{"version": 1, "skills": []}`, "this array was not expected"},
		{skillsLockFile, small + strings.Repeat(" ", lockfile.MaxBytes-len(small)), "<nil>"},
		{skillsLockFile, small + strings.Repeat(" ", lockfile.MaxBytes-len(small)+1), "larger than"},
		{lockedFile, `{"lockfileVersion": 2}`, "version 2"},
		{declaredFile, `{"skills": [`, "skills.json"},
		{declaredFile, `{"skills": {"pdf": {"active": true}}}`, "not in a known format"},
		{toolHiveFile, "version: 2", "version 2"},
		{toolHiveFile, "version: 1\nskills: [", "toolhive.lock.yaml"},
	} {
		if _, err := Read(projectOf(t, map[string]string{c[0]: c[1]})); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
	if _, err := Read(projectOf(t, map[string]string{".claude/skills/mine/SKILL.md": mainOf("mine")})); !errors.Is(err, ErrNothing) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	names := []string{skillsLockFile, toolHiveFile, declaredFile, lockedFile, ".agents/skills/pdf/SKILL.md"}
	for i, seed := range []string{
		skillsLockText, toolHiveText, `{"skills": [{"name": "a", "source": "a.io/a", "version": "1.0.0"}]}`,
		`{"skills": [{"name": "a", "ref": "a.io/a:1", "basePaths": ["b"]}]}`, mainOf("pdf", "github-repo: https://github.com/a/b", "github-ref: main"),
	} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, file uint8, text string) {
		found, err := Read(projectOf(t, map[string]string{names[int(file)%len(names)]: "\n" + text}))
		if err != nil {
			return
		}
		editor := lockfile.Edit(nil)
		for _, s := range found.Skills {
			editor.SetSkill(s.Ref)
		}
		if _, err := editor.Bytes(); err != nil || slices.ContainsFunc(found.Dirs, func(dir string) bool { return !filepath.IsLocal(dir) }) {
			t.Fatalf("%v in %+v", err, found)
		}
	})
}

func TestPristine(t *testing.T) {
	const (
		upstream = "---\nname: pdf # the name\nversion: 1.10\ndescription: |\n  Reads PDFs.\n---\n\nBody"
		byGH     = "---\ndescription: Reads PDFs.\nmetadata:\n    github-ref: refs/heads/main\n    github-repo: https://github.com/a/b\nname: pdf\nversion: 1.1\n---\nBody\n"
	)
	originals := []skill.File{
		{Path: "SKILL.md", Data: []byte(upstream)}, {Path: "run.sh", Data: []byte("a\nb\n"), Executable: true},
		{Path: "assets/metadata.json"}, {Path: "logo.png", Data: []byte("\x00\n")},
	}
	for _, c := range []struct {
		path, content string // "gone" removes the file
		executable    bool
		want          bool
	}{
		{"run.sh", "a\nb\n", false, true},
		{"run.sh", "a\r\nb\r\n", true, true},
		{"assets/metadata.json", "gone", false, true},
		{"lib/__pycache__/a.pyc", "x", false, false},
		{"SKILL.md", "\ufeff" + upstream, false, true},
		{"SKILL.md", byGH, false, true},
		{"SKILL.md", byGH + "Mine\n", false, false},
		{"SKILL.md", strings.Replace(byGH, "Reads", "Writes", 1), false, false},
		{"SKILL.md", strings.Replace(byGH, "name: pdf", "name: pdf # mine", 1), false, false},
		{"SKILL.md", strings.Replace(byGH, "metadata:", "metadata:\n    owner: me", 1), false, false},
		{"SKILL.md", strings.Replace(upstream, " # the name", "", 1), false, false},
		{"run.sh", "a\nc\n", true, false},
		{"run.sh", "gone", false, false},
		{"logo.png", "\x00\r\n", false, false},
		{"logo.png", "\x00\n", true, false},
		{"assets/metadata.json", "{}", false, false},
		{"notes.md", "", false, false},
		{".env", "KEY=1", false, false},
	} {
		installed := slices.DeleteFunc(slices.Clone(originals), func(file skill.File) bool { return file.Path == c.path })
		if c.content != "gone" {
			installed = append(installed, skill.File{Path: c.path, Data: []byte(c.content), Executable: c.executable})
		}
		if got := Pristine(installed, originals); got != c.want {
			t.Errorf("%s as %q: got %v", c.path, c.content, got)
		}
	}
}
