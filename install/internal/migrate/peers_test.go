package migrate

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillpkg/skill"
)

func TestAPM(t *testing.T) {
	found := check(t, map[string]string{
		apmFile: `name: app
dependencies:
  mcp: [{name: other}]
  apm:
  - acme/skills/skills/pdf#v1.0.0
  - gitlab.com/group/sub/repo
  - dev.azure.com/org/project/_git/repo/kit
  - ./team
  - acme/prompts/review.prompt.md
  - {name: check, marketplace: acme}
  - https://me:hunter2@example.com/a.git
devDependencies:
  apm:
  - {git: "https://github.com/acme/more.git", ref: ^1.2.0, skills: [notes]}
`,
		apmLockFile:                     "dependencies:\n- {repo_url: acme/more, resolved_commit: COMMIT, resolved_tag: more--v1.5.3}\n",
		"team/a/SKILL.md":               mainOf("a"),
		".github/skills/notes/SKILL.md": mainOf("notes"),
		".claude/skills/pdf/SKILL.md":   mainOf("pdf"),
	}, outcome{
		skills:  []string{"notes=github:acme/more/notes@^1.2.0 1.5.3 COMMIT .github/skills/notes"},
		dirs:    []string{".github/skills"},
		skipped: []string{"not a skill", "marketplace", `"https://example.com/a.git"`, "servers"},
	})
	var packages []string
	for _, whole := range found.Packages {
		packages = append(packages, whole.Ref.String())
	}
	want := []string{"github:acme/skills/skills/pdf#ref=v1.0.0", "git+https://gitlab.com/group/sub/repo", "git+https://dev.azure.com/org/project/_git/repo#skill=kit", "./team"}
	if !slices.Equal(packages, want) {
		t.Errorf("got packages %q", packages)
	}
	found.Add(Skill{Ref: skill.Ref{Name: "pdf", Source: found.Packages[0].Ref.Source}})
	if !slices.Equal(found.Dirs, []string{".claude/skills", ".github/skills"}) {
		t.Errorf("with the package's skill, the directories are %q", found.Dirs)
	}
}

func TestRepositoriesOfAnyType(t *testing.T) {
	check(t, map[string]string{skillsLockFile: `{"version": 1, "skills": {
		"a": {"source": "acme/skills", "sourceType": "github-private"},
		"b": {"source": "b", "sourceUrl": "https://bitbucket.org/acme/skills", "sourceType": "bitbucket"},
		"c": {"source": "acme/skills", "sourceType": "curated", "skillPath": "x/c"},
		"d": {"source": "acme/d", "sourceType": "hub"},
		"e": {"source": "https://example.com/page", "sourceType": "manual"}}}`}, outcome{
		skills:  []string{"a=github:acme/skills/a", "b=git+https://bitbucket.org/acme/skills.git#skill=b", "c=github:acme/skills/x/c"},
		skipped: []string{"was not recorded", `of type "manual"`},
	})
}

func TestUserLock(t *testing.T) {
	lock := `{"version": 3, "skills": {"%s": {"source": "acme/skills", "sourceType": "github", "pinnedRef": "v1", "skillFolderHash": "abc"}}}`
	home := projectOf(t, map[string]string{userLockFile: fmt.Sprintf(lock, "a"), "state/skills/.skill-lock.json": fmt.Sprintf(lock, "b")})
	found, err := ReadUser(home, filepath.Join(home, "state"))
	if err != nil || len(found.Skills) != 2 || found.Skills[0].Hash != "abc" || found.Skills[1].Ref.String() != "b=github:acme/skills/b#ref=v1" {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestToolHiveKey(t *testing.T) {
	der, err := x509.MarshalPKIXPublicKey(ed25519.PublicKey(make([]byte, ed25519.PublicKeySize)))
	if err != nil {
		t.Fatal(err)
	}
	entry := "- {name: %s, source: 'a.io/s/pdf:1.0.0', provenance: {publicKey: %s}}\n"
	found := check(t, map[string]string{
		toolHiveFile: "skills:\n" + fmt.Sprintf(entry, "pdf", base64.StdEncoding.EncodeToString(der)) + fmt.Sprintf(entry, "bad", "AAAA"),
	}, outcome{skills: []string{"a.io/s/pdf@1.0.0 1.0.0"}, skipped: []string{"not a public key"}})
	if block, _ := pem.Decode([]byte(found.Skills[0].Rule.Key)); block == nil || !slices.Equal(block.Bytes, der) {
		t.Errorf("the rule has the key %q", found.Skills[0].Rule.Key)
	}
}

func TestHasHash(t *testing.T) {
	// This is the order that Node.js gives these names in English.
	ordered := strings.Fields("_a .b a_b a-b a.md a/b a10 a2 ab B é LICENSE.txt scripts/x SKILL.md")
	var files []skill.File
	var lf, crlf string
	for _, name := range ordered {
		files = append(files, skill.File{Path: name, Data: []byte("x\n")})
		lf, crlf = lf+name+"x\n", crlf+name+"x\r\n"
	}
	slices.Reverse(files)
	files = append(files, skill.File{Path: "node_modules/x"})
	for text, want := range map[string]bool{lf: true, crlf: true, lf + "x": false} {
		if got := HasHash(files, fmt.Sprintf("%x", sha256.Sum256([]byte(text))), nil); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestHashesOfOtherCheckoutsAndTools(t *testing.T) {
	files := []skill.File{{Path: "b.txt", Data: []byte("b\n")}, {Path: "a.txt", Data: []byte("a\n")}}
	sum := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	oneConverted := sum("a.txta\r\nb.txtb\n")
	if HasHash(files, oneConverted, nil) || !HasHash(files, oneConverted, func(name string) bool { return name == "a.txt" }) {
		t.Error("only the installed copy can tell that one of two .txt files was converted")
	}
	if !HasHash(files, sum("a.txt:"+sum("a\n")+"\nb.txt:"+sum("b\n")), nil) {
		t.Error("the hash of autoskills is not recognised")
	}
}

func TestWhatOnlyAPMsLockKnows(t *testing.T) {
	check(t, map[string]string{
		apmFile: "dependencies:\n  apm:\n  - kit@acme\n  - {git: 'org-1@a.io:b/c', skills: [ssh]}\n",
		apmLockFile: `dependencies:
- {repo_url: acme/kit, marketplace_plugin_name: kit, resolved_commit: COMMIT, skill_subset: [plugin]}
- {repo_url: g/r, host: a.io, port: 8443, depth: 2, resolved_commit: COMMIT, skill_subset: [port]}
- {repo_url: "https://a.io/g/full.git", resolved_by: acme/kit, skill_subset: [full]}
- {repo_url: _local/team, local_path: ./team, depth: 2, skill_subset: [near]}
`,
		"team/near/SKILL.md": mainOf("near"),
	}, outcome{skills: []string{
		"full=git+https://a.io/g/full.git#skill=full", "near=./team#skill=near", "plugin=github:acme/kit/plugin COMMIT",
		"port=git+https://a.io:8443/g/r#skill=port COMMIT", "ssh=git+org-1@a.io:b/c#skill=ssh",
	}})
}
