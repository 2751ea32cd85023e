package skill

import (
	"errors"
	"net/url"
	"strings"

	"skillpkg/internal/lazy"
)

var errSiteVersion = errors.New("a site has no versions, and one of its skills is named with #skill=NAME")

const (
	sitePrefix = "site:"
	// archiveEnding is how the name of a zip or a tarball ends. A .skill is a zip.
	archiveEnding = `\.(?i:zip|skill|tar|tar\.gz|tgz)`
)

var (
	// bareHost is an address with no path, which cannot name a skill in a registry.
	bareHost = lazy.Pattern(`^https?://[^/?#]+/?($|#)`)
	// wellKnown finds the index, or one skill of it, in a site's address.
	wellKnown = lazy.Pattern(`/\.well-known/(?:agent-)?skills(?:/index\.json|/([^/#]+))?/?($|#)`)
	// downloadAddress looks at the path alone, whatever query follows it.
	downloadAddress = lazy.Pattern(`^https?://[^/?#]+/([^?#]*` + archiveEnding + `|([^?#]*/)?(SKILL|skill)\.md)($|[?#]|@sha256:)`)
	archiveName     = lazy.Pattern(archiveEnding + `$`)
	// listedSite is the page on which the directory skills.sh shows a site, or one skill of it.
	listedSite = lazy.Pattern(`^(?:https?://)?(?:www\.)?skills\.sh/site/([\w.-]+)(?:/([^/?#]+))?/?$`)
	// gitHubFile is where GitHub serves a file itself, and not a page about it.
	gitHubFile = lazy.Pattern(`^https://github\.com/[^/]+/[^/]+/(releases|archive|raw|files)/|^https://github\.com/user-attachments/`)
)

// IsArchive reports whether a file's name is that of a zip or a tarball.
func IsArchive(name string) bool { return archiveName().MatchString(name) }

func isWebAddress(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// hasSitePrefix leaves "site:5000/pdf" to the registry on a host named site.
func hasSitePrefix(text string) bool {
	address, ok := strings.CutPrefix(text, sitePrefix)
	return ok && !portFirst().MatchString(address)
}

var portFirst = lazy.Pattern(`^\d[\d.]*($|[/@+_-])|^[\w-]*($|@)`)

func isDownload(text string) bool {
	if !downloadAddress().MatchString(text) {
		return false
	}
	if gitHubAddress().MatchString(text) {
		return gitHubFile().MatchString(text)
	}
	_, isPage := forgePage(text)
	return !isPage
}

func isSite(text string) bool {
	if hasSitePrefix(text) || bareHost().MatchString(text) {
		return true
	}
	return isWebAddress(text) && !isDownload(text) && !isGitAddress(text) && wellKnown().MatchString(text)
}

func (r *Ref) parseSite(text string) error {
	address, fragment, _ := strings.Cut(strings.TrimPrefix(text, sitePrefix), "#")
	address, r.Digest = cutDigest(address)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	if match := wellKnown().FindStringSubmatch(address); match != nil {
		address, r.Skill = strings.TrimSuffix(address, match[0]), match[1]
	}
	if strings.Contains(address, "?") {
		return errors.New("a site's address has no query")
	}
	if at := strings.LastIndex(address, "@"); at > strings.LastIndex(address, "/")+1 {
		return errSiteVersion
	}
	address, err := cleanWebAddress(strings.TrimRight(address, "/"))
	if err != nil {
		return err
	}
	r.Source = Source(sitePrefix + address)
	return r.parseSkillOption(fragment)
}

func (r *Ref) parseDownload(text string) error {
	address, fragment, _ := strings.Cut(text, "#")
	address, r.Digest = cutDigest(address)
	if strings.Contains(address, "@sha256:") {
		return errors.New("a digest is sha256: and 64 lower-case hex digits")
	}
	address, err := cleanWebAddress(address)
	if err != nil {
		return err
	}
	r.Source = Source(address)
	return r.parseSkillOption(fragment)
}

// parseSkillOption reads the options of a source that has no branches.
func (r *Ref) parseSkillOption(fragment string) error {
	if err := r.parseOptions(fragment); err != nil {
		return err
	}
	if r.GitRef != "" || r.GitPage != "" {
		return errors.New("#ref= goes with a git repository")
	}
	return nil
}

// cleanWebAddress gives an address one spelling, so that rules about it hold
// however it was typed.
func cleanWebAddress(address string) (string, error) {
	parsed, err := url.Parse(address)
	if err != nil || !isWebAddress(address) || parsed.Hostname() == "" || parsed.User != nil {
		return "", errors.New("a web address has the form https://HOST/PATH")
	}
	if climbs().MatchString(parsed.EscapedPath()) {
		return "", errors.New(`a web address cannot hold ".."`)
	}
	defaultPort := map[string]string{"https": ":443", "http": ":80"}[parsed.Scheme]
	parsed.Host = strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort)
	return parsed.String(), nil
}

func cutDigest(address string) (rest, digest string) {
	at := strings.LastIndex(address, "@")
	if at < 0 || !IsDigest(address[at+1:]) {
		return address, ""
	}
	return address[:at], address[at+1:]
}
