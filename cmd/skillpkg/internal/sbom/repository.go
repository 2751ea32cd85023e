package sbom

import (
	"net/url"
	"path"
	"strings"

	purl "github.com/package-url/packageurl-go"
)

// forgeTypes are the hosts that have a type of package URL to themselves.
var forgeTypes = map[string]string{"github.com": purl.TypeGithub, "ssh.github.com": purl.TypeGithub, "bitbucket.org": purl.TypeBitbucket}

// A repository is the part of a package URL that names one of git's, whichever
// protocol reaches it.
type repository struct{ kind, namespace, name string }

// repositoryAt fails for an address that has no host, or whose port a package URL would lose.
func repositoryAt(address string) (repository, bool) {
	if !strings.Contains(address, "://") {
		address = "ssh://" + strings.Replace(address, ":", "/", 1)
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return repository{}, false
	}
	host, name := strings.ToLower(parsed.Hostname()), strings.Trim(parsed.Path, "/")
	if kind, isForge := forgeTypes[host]; isForge {
		name = strings.TrimSuffix(strings.ToLower(name), ".git")
		return repository{kind, path.Dir(name), path.Base(name)}, true
	}
	return repository{"git", host, name}, parsed.Port() == ""
}
