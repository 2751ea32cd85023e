package skill

import (
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"skillpkg/internal/lazy"
	"skillpkg/internal/slash"
)

// A Source is where a skill comes from, written as the lock writes it.
type Source string

// A Kind is one of the forms of a [Source].
type Kind int

// The kinds of source, each with an example.
const (
	Short    Kind = iota // pdf, oss/pdf: not yet expanded with a registry
	Remote               // ghcr.io/acme/skills/pdf
	Layout               // oci:vendor/skills/pdf
	Local                // local/pdf: a layout in the user's data directory
	Path                 // ./pdf, ./skills.zip
	Git                  // git+https://github.com/acme/skills
	Site                 // site:https://docs.example.com: a site's well-known index
	Download             // https://example.com/pdf.zip: a zip, a tarball or one SKILL.md
)

// LocalRegistry is the built-in registry that needs no set-up.
const LocalRegistry Namespace = "local"

const (
	layoutPrefix = "oci:"
	gitPrefix    = "git+"
	// maxRepositoryLength counts the host too, as most clients and registries do.
	maxRepositoryLength = 255
)

var (
	filePath = lazy.Pattern(`^(\.\.?($|[/\\])|[/\\]|[A-Za-z]:[/\\])`)
	// climbs finds "..", however Windows or a web server lets it be spelled.
	climbs       = lazy.Pattern(`(?i)(^|[/\\]|%2f|%5c)(\.|%2e){2}($|[/\\;]|%2f|%5c)`)
	registryHost = lazy.Pattern(`^(\[[0-9a-f:.]+\]|[a-z0-9]([a-z0-9.-]*[a-z0-9])?)(:[0-9]{1,5})?$`)
)

// Kind returns the form of the source.
func (s Source) Kind() Kind {
	text := string(s)
	first, _, hasSlash := strings.Cut(text, "/")
	switch {
	case strings.HasPrefix(text, layoutPrefix):
		return Layout
	case strings.HasPrefix(text, gitPrefix):
		return Git
	case strings.HasPrefix(text, sitePrefix) && isWebAddress(text[len(sitePrefix):]):
		return Site
	case isDownload(text):
		return Download
	case filePath().MatchString(text):
		return Path
	case hasSlash && first == string(LocalRegistry):
		return Local
	case hasSlash && isHost(first):
		return Remote
	}
	return Short
}

func isHost(element string) bool { return element == "localhost" || strings.ContainsAny(element, ".:") }

// Same reports whether two sources are one, however GitHub's names are capitalised.
func (s Source) Same(other Source) bool { return s.folded() == other.folded() }

func (s Source) folded() Source {
	if strings.HasPrefix(string(s), gitPrefix+gitHubURL) {
		return Source(strings.ToLower(string(s)))
	}
	return s
}

// IsOCI reports whether the source is a repository of OCI artifacts.
func (s Source) IsOCI() bool {
	kind := s.Kind()
	return kind == Remote || kind == Layout || kind == Local
}

// Location returns the source without its prefix: a repository, a path or a URL.
func (s Source) Location() string {
	prefix := map[Kind]string{Layout: layoutPrefix, Git: gitPrefix, Site: sitePrefix, Local: string(LocalRegistry) + "/"}[s.Kind()]
	return strings.TrimPrefix(string(s), prefix)
}

// LastElement returns the name of an OCI source's repository within its namespace.
func (s Source) LastElement() string { return path.Base(s.Location()) }

// Namespace returns the namespace that holds an OCI source and its siblings.
func (s Source) Namespace() Namespace {
	if s.Kind() == Layout {
		return Namespace(layoutAt(s.Location() + "/.."))
	}
	return Namespace(slash.Parent(string(s)))
}

// A Namespace holds one repository per skill: "ghcr.io/acme/skills",
// "oci:vendor/skills" or "local".
type Namespace string

// ParseNamespace reads a namespace. A registry's is put in lower case, since
// GitHub's owners have capitals and repository names cannot.
func ParseNamespace(text string) (Namespace, error) {
	clean := withoutScheme(strings.TrimSpace(text))
	if folder, ok := strings.CutPrefix(clean, layoutPrefix); ok && folder != "" {
		return Namespace(layoutAt(folder)), nil
	}
	clean = strings.ToLower(strings.TrimRight(clean, "/"))
	if strings.Contains(clean, "@") {
		return "", fmt.Errorf("a registry is written without a user, password or version, such as ghcr.io/acme/skills")
	}
	elements := strings.Split(clean, "/")
	if host := elements[0]; host != string(LocalRegistry) && (!isHost(host) || !registryHost().MatchString(host)) {
		return "", fmt.Errorf("%q is not a registry: write HOST/PATH such as ghcr.io/acme/skills, oci:FOLDER, or local", text)
	}
	for _, element := range elements[1:] {
		if !repositoryElement().MatchString(element) {
			return "", fmt.Errorf("%q in %q cannot be part of a repository's name: use letters, digits and single . _ - between them", element, text)
		}
	}
	if len(clean) > maxRepositoryLength {
		return "", fmt.Errorf("the repository %q is longer than %d characters", excerpt(text), maxRepositoryLength)
	}
	return Namespace(clean), nil
}

// withoutScheme drops the prefixes with which other tools write registries.
func withoutScheme(text string) string {
	for _, scheme := range []string{"oci://", "https://", "http://"} {
		text = strings.TrimPrefix(text, scheme)
	}
	return text
}

// hasShares is set where \\server\share is a network share. Tests change it.
var hasShares = runtime.GOOS == "windows"

// sharePath is the start of a share's path, once that has slashes.
var sharePath = lazy.Pattern(`^//[^/]+/[^/]+`)

// layoutAt returns the layout in a folder. A share keeps its two backslashes,
// since "oci://" is how other tools write a registry.
func layoutAt(folder string) Source {
	folder = cleanPath(folder)
	if share, ok := strings.CutPrefix(folder, "//"); ok {
		folder = `\\` + share
	}
	return Source(layoutPrefix + folder)
}

// cleanPath returns a path with slashes, as the manifest and the lock hold it.
func cleanPath(text string) string {
	text = strings.ReplaceAll(text, `\`, "/")
	share := sharePath().FindString(text)
	if !hasShares || share == "" {
		return path.Clean(text)
	}
	// With one slash, a network share would become a folder on the current drive.
	return share + strings.TrimSuffix(path.Clean("/"+text[len(share):]), "/")
}

// Source returns the repository in the namespace that holds the named skill.
func (n Namespace) Source(name Name) Source { return n.Join(name.Repository()) }

// Join returns the repository at a path below the namespace.
func (n Namespace) Join(repository string) Source {
	if folder, ok := strings.CutPrefix(string(n), layoutPrefix); ok {
		return layoutAt(folder + "/" + repository)
	}
	return Source(string(n) + "/" + repository)
}

// Contains reports whether source is the namespace itself or lies below it,
// counting whole path elements. A site's namespace also holds the downloads
// below its address.
func (n Namespace) Contains(source Source) bool {
	if n == layoutPrefix+"." {
		return source.Kind() == Layout && filepath.IsLocal(source.Location())
	}
	if source.Kind() == Download && Source(n).Kind() == Site {
		source = sitePrefix + source
	}
	n, source = Namespace(Source(n).folded()), source.folded()
	below, ok := strings.CutPrefix(string(source), strings.TrimSuffix(string(n), "/")+"/")
	return string(source) == string(n) || ok && !climbs().MatchString(below)
}

// ParseRegistry reads what can serve short names: a namespace, a git
// repository, or a site. A site needs its "site:", since https://HOST alone
// has always been a namespace here.
func ParseRegistry(text string) (Namespace, error) {
	clean := strings.TrimSpace(text)
	if !isGitAddress(clean) && !isForgePage(clean) && !hasSitePrefix(clean) {
		return ParseNamespace(text)
	}
	ref, err := ParseRefFor("", clean)
	if err != nil {
		return "", err
	}
	if ref.Target() != (Ref{Source: ref.Source}).Target() {
		return "", fmt.Errorf("a registry is a whole repository or site, with no version, branch or folder: write %s", Ref{Source: ref.Source}.Target())
	}
	return Namespace(ref.Source), nil
}

// ParseSourcePrefix reads a namespace, or the start of a git address, a site's
// or a path, such as "github:acme", "site:https://example.com" or "./skills".
// It is for lists of sources.
func ParseSourcePrefix(text string) (Namespace, error) {
	switch clean := strings.TrimRight(strings.TrimSpace(text), "/"); {
	case hasSitePrefix(clean) || isDownload(clean):
		ref, err := ParseRefFor("", clean)
		return Namespace(ref.Source), err
	case strings.HasPrefix(clean, gitHubShorthand) || gitHubAddress().MatchString(strings.TrimPrefix(clean, gitPrefix)):
		below := gitHubAddress().ReplaceAllString(strings.TrimPrefix(strings.TrimPrefix(clean, gitHubShorthand), gitPrefix), "")
		return Namespace(gitPrefix + gitHubURL + strings.TrimSuffix(below, ".git")), nil
	case isGitAddress(clean):
		return Namespace(gitPrefix + strings.TrimPrefix(clean, gitPrefix)), nil
	case filePath().MatchString(clean):
		return Namespace(PathSource(clean)), nil
	}
	return ParseNamespace(text)
}
