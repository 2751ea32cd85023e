package sbom

import (
	"testing"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

func TestPackageURLsOfRepositories(t *testing.T) {
	for address, want := range map[skill.Source]string{
		"git@github.com:Acme/Skills.git":           "pkg:github/acme/skills@c0#pdf",
		"ssh://git@ssh.github.com:443/acme/skills": "pkg:github/acme/skills@c0#pdf",
		"https://bitbucket.org/Acme/skills.git":    "pkg:bitbucket/acme/skills@c0#pdf",
		"https://git.example/Acme/team/skills":     "pkg:git/git.example/Acme%2Fteam%2Fskills@c0#pdf",
		"deploy@git.example:acme/skills.git":       "pkg:git/git.example/acme%2Fskills.git@c0#pdf",
		"https://git.example:8443/skills":          "pkg:generic/pdf?vcs_url=git%2Bhttps:%2F%2Fgit.example:8443%2Fskills%40c0#pdf",
		"file:///srv/skills":                       "pkg:generic/pdf?vcs_url=git%2Bfile:%2F%2F%2Fsrv%2Fskills%40c0#pdf",
	} {
		entry := lockfile.Entry{Name: "pdf", Source: "git+" + address, Commit: "c0", Path: "pdf"}
		if got := packageURL(entry).ToString(); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}
